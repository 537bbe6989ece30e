"""Rules that fit a conditional distribution to the counts of a family."""
