"""Regressions of one variable on others, with terms that are chosen by description length."""
