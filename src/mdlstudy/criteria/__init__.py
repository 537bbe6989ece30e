"""Criteria that score a family's counts, in bits."""
