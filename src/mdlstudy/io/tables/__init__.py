"""Readers for tables as users save them, and a CSV writer."""
