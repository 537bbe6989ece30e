"""Are the edge probabilities calibrated on truths from the prior? Draws docs/calibration.png.

The tables come from the code's five priors that have a uniform mean. The means of the others depend
on the data, so nothing can be drawn from them.
"""

from math import comb, prod
from pathlib import Path

import numpy as np

import mdlstudy
from mdlstudy.criteria.builtin.adaptive import (
    CONCENTRATIONS,
    UNIFORM_PRIOR_COUNT,
    Adaptive,
    get_parent_set_bits,
)
from mdlstudy.graph.constraints import Constraints
from mdlstudy.posterior.edges import compute_edge_probabilities
from mdlstudy.reporting.plots import style
from mdlstudy.search.local.iterated_search import run_local_search

MAX_PARENTS = 3
ROW_COUNT = 200
PROBABILITY_BINS = np.array([0, 0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98, 1.001])
# The number of variables, and of truths.
EXPERIMENTS = {"Exact, 10 variables": (10, 400), "Sampled, 24 variables": (24, 80)}


def sample_truth_from_prior(variable_count, rng):
    order = rng.permutation(variable_count)
    arities = rng.integers(2, 4, variable_count)
    parent_set_bits = get_parent_set_bits(variable_count)[: MAX_PARENTS + 1]
    parents = [()] * variable_count
    tables = [None] * variable_count
    for position, child in enumerate(order):
        weights = [comb(position, size) for size in range(MAX_PARENTS + 1)] / 2**parent_set_bits
        parent_count = rng.choice(MAX_PARENTS + 1, p=weights / weights.sum())
        child_parents = rng.choice(order[:position], parent_count, replace=False)
        alpha = rng.choice(CONCENTRATIONS[:UNIFORM_PRIOR_COUNT]) / arities[child]
        parents[child] = tuple(child_parents.tolist())
        row_count = prod(arities[child_parents].tolist())
        tables[child] = rng.dirichlet([alpha] * arities[child], row_count)
    names = tuple(map(str, range(variable_count)))
    states = tuple(tuple("abc"[:arity]) for arity in arities)
    return mdlstudy.Network(names, states, tuple(parents), tuple(tables))


def compute_forecasts(variable_count, seed):
    """Return [probabilities, outcomes] of each pair's edge, and of each true edge's direction."""
    rng = np.random.default_rng([variable_count, seed])
    truth = sample_truth_from_prior(variable_count, rng)
    scorer = Adaptive().bind(mdlstudy.Dataset(truth.schema, truth.sample_codes(ROW_COUNT, rng)))
    constraints = Constraints.from_limits(variable_count, MAX_PARENTS)
    initial_dag = run_local_search(scorer, constraints, rng, perturbation_count=1)
    probabilities = compute_edge_probabilities(scorer, constraints, initial_dag, rng).matrix
    has_edge = np.zeros_like(probabilities)
    for edge in truth.dag.edges:
        has_edge[edge] = 1
    pairs = np.triu_indices(variable_count, 1)
    adjacency_probabilities = (probabilities + probabilities.T)[pairs]
    is_adjacent = (has_edge + has_edge.T)[pairs]
    has_direction = (is_adjacent == 1) & (adjacency_probabilities > 0)
    direction_probabilities = (
        probabilities[pairs][has_direction] / adjacency_probabilities[has_direction]
    )
    return {
        "Edges": [adjacency_probabilities, is_adjacent],
        "Directions": [direction_probabilities, has_edge[pairs][has_direction]],
    }


def plot_reliability(axes, probabilities, outcomes, **line_options):
    """Plot one reliability curve, and return its mean absolute calibration error."""
    counts, _ = np.histogram(probabilities, PROBABILITY_BINS)
    expected, _ = np.histogram(probabilities, PROBABILITY_BINS, weights=probabilities)
    observed, _ = np.histogram(probabilities, PROBABILITY_BINS, weights=outcomes)
    axes.plot(expected / counts, observed / counts, **line_options)
    return np.abs(expected - observed).sum() / counts.sum()


def main():
    figure, panels = style.create_panels(2, height=3.4, sharey=True)
    for index, (label, (variable_count, truth_count)) in enumerate(EXPERIMENTS.items()):
        forecasts = [compute_forecasts(variable_count, seed) for seed in range(truth_count)]
        for axes, title in zip(panels, ("Edges", "Directions"), strict=True):
            pooled = np.concatenate([forecast[title] for forecast in forecasts], axis=1)
            error = plot_reliability(axes, *pooled, label=label, **style.get_series_style(index))
            axes.set(title=title, xlabel="Probability given", aspect="equal")
            print(f"{label}, {title.lower()}: mean calibration error {error:.3f}")
    for axes in panels:
        axes.plot([0, 1], [0, 1], ":", color=style.BLACK, zorder=0, label="Calibrated")
    panels[0].set(ylabel="Share that are true")
    style.add_legend_below(figure, panels[0], 3)
    style.save_figure(figure, [Path(__file__).parents[1] / "docs/calibration.png"])


if __name__ == "__main__":
    with style.use_style():
        main()
