"""What the rules need while Snakemake plans a run: jobs, resources and the Python environment."""
