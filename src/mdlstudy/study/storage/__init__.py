"""The formats of the files that one step writes and another reads."""
