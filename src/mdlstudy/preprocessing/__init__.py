"""Turn a table of text into a dataset: parsing, type inference and the encoder."""
