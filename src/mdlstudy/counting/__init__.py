"""Counts of families and of all variable subsets in a complete dataset."""
