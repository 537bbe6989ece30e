"""Presentation of results: plots, and tables for a terminal, Markdown and LaTeX."""
