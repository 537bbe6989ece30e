"""Are the edge probabilities under `hybrid` calibrated on linear-Gaussian and logistic truths?

It prints, for each range of probability, the number of pairs and the fraction that are joined.
"""

import numpy as np
import pandas as pd

from mdlstudy.api.constraints import build_constraints
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.builtin.hybrid import Hybrid
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.posterior.edges import compute_edge_probabilities

ROW_COUNT = 300
PROBABILITY_BINS = [0, 0.02, 0.1, 0.3, 0.7, 0.9, 0.98, 1.001]
# The fraction of binary variables, the mean number of parents, and the counts of variables and
# of truths.
EXPERIMENTS = {
    "linear-Gaussian, exact": (0.0, 1.2, 8, 20),
    "linear-Gaussian, sampled": (0.0, 1.2, 16, 6),
    "logistic and Gaussian": (0.5, 1.2, 8, 20),
    "logistic": (1.0, 2.0, 10, 20),
    "noise": (0.3, 0.0, 8, 20),
}


def simulate_truth(binary_fraction, mean_parent_count, variable_count, rng):
    """Return rows, and the mask of the true edges by [parent, child]."""
    has_edge = np.triu(rng.random((variable_count,) * 2), 1)
    has_edge = has_edge > 1 - 2 * mean_parent_count / (variable_count - 1)
    values = np.zeros((ROW_COUNT, variable_count))
    columns = []
    for child in range(variable_count):
        predictor = values @ (has_edge[:, child] * rng.normal(0, 0.5, variable_count))
        if rng.random() < binary_fraction:
            column = 2 * predictor + rng.logistic(size=ROW_COUNT) > 0
        else:
            column = (predictor + rng.normal(size=ROW_COUNT)).round(3)
        values[:, child] = (column - column.mean()) / column.std()
        columns.append(column)
    order = rng.permutation(variable_count)
    frame = pd.DataFrame({f"x{index:02}": columns[source] for index, source in enumerate(order)})
    return frame, has_edge[np.ix_(order, order)]


def compute_forecasts(experiment, seed):
    rng = np.random.default_rng(seed)
    frame, has_edge = simulate_truth(*experiment, rng)
    dataset, _ = read_dataset(frame, {})
    constraints = build_constraints(
        dataset, required=(), forbidden=(), max_parents=None, max_cells=None
    )
    result = fit_model(Hybrid(), dataset, constraints, rng)
    scorer = result.create_posterior_scorer()
    matrix = compute_edge_probabilities(scorer, constraints, result.dag, rng).matrix
    pairs = np.triu_indices(len(matrix), 1)
    is_joined = (has_edge | has_edge.T)[pairs]
    return pd.DataFrame({"probability": (matrix + matrix.T)[pairs], "is_joined": is_joined})


if __name__ == "__main__":
    for name, (*experiment, truth_count) in EXPERIMENTS.items():
        forecasts = pd.concat(compute_forecasts(experiment, seed) for seed in range(truth_count))
        ranges = pd.cut(forecasts.probability.to_numpy(), PROBABILITY_BINS, right=False)
        groups = forecasts.groupby(ranges, observed=True)
        summary = groups.mean().assign(pair_count=groups.size())
        gap = np.average((summary.probability - summary.is_joined).abs(), weights=groups.size())
        print(f"\n{name}: mean gap {gap:.3f}, largest {forecasts.probability.max():.2f}")
        print(summary.round(3).to_string())
