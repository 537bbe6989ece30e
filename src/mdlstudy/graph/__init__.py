"""Graphs over variable indices, and what can be computed from them without data."""
