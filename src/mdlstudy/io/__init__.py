"""Readers and writers for data tables and network files."""
