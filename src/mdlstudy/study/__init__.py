"""Studies: the Python side of the Snakemake workflow, from a config to result tables."""
