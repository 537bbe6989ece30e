"""The report of a learned model, as one self-contained HTML page."""
