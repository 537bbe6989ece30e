"""Exact inference by variable elimination, on plain arrays."""
