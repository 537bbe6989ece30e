"""How the result of `learn` is shown: its wording, its graph, and its HTML report."""
