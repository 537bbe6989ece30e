"""Typed variables, schemas and datasets. Nothing here parses a user's text."""
