"""One case: its evidence and interventions, and the answers and samples that they give."""
