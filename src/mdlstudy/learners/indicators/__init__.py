"""Learning where a blank cell depends on the other cells of its row."""
