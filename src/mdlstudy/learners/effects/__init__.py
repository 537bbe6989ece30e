"""The average effect of a treatment on an outcome, adjusted for confounders."""
