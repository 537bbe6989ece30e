"""Conditional distributions: the forms in which a variable can depend on its parents."""
