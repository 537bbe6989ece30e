"""Figures. Each `plot_*` function takes tables and returns a Matplotlib figure."""
