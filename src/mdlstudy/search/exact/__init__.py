"""Exact search: prune the families, then combine them by dynamic or integer programming."""
