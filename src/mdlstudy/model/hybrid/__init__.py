"""Networks with regressions or numbers, and their approximation by tables of bins."""
