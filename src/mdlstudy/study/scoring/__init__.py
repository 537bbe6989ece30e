"""The work of the scoring steps: from cases to the rows of a study's table."""
