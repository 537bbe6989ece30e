"""Sampled against exact edge probabilities, on columns of networks that did not guide the sampler.

Each table has 16 connected columns, or 12 and four copies of them.
"""

from itertools import product

import numpy as np

import mdlstudy
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.graph.constraints import Constraints
from mdlstudy.posterior.exact import ExactPosterior
from mdlstudy.posterior.order_mcmc import OrderMcmc
from mdlstudy.search.local.iterated_search import run_local_search

NETWORK_NAMES = ("link", "diabetes", "munin2", "munin3", "munin4")
ROW_COUNTS = (200, 1000, 3000)
COLUMN_COUNT = 16
MAX_PARENTS = 4
# The number of copies, and the fraction of their cells that are shuffled.
COPY_SETTINGS = ((0, 0), (4, 0), (4, 0.003), (4, 0.03))


def sample_connected_variables(dag, count, rng):
    edges = [*dag.edges, *((child, parent) for parent, child in dag.edges)]
    variables = [edges[rng.integers(len(edges))][0]]
    while len(variables) < count:
        neighbors = [end for start, end in edges if start in variables and end not in variables]
        others = [start for start, _ in edges if start not in variables]
        variables.append(int(rng.choice(neighbors or others)))
    return variables


def sample_table(network, row_count, copy_count, noise, rng):
    variables = sample_connected_variables(network.dag, COLUMN_COUNT - copy_count, rng)
    variables += rng.choice(variables, copy_count).tolist()
    codes = network.sample_codes(row_count, rng)[variables]
    for column in codes[COLUMN_COUNT - copy_count :]:
        column[:] = np.where(rng.random(row_count) < noise, rng.permutation(column), column)
    names = tuple(map(str, range(COLUMN_COUNT)))
    states = tuple(network.states[variable] for variable in variables)
    return mdlstudy.Dataset(mdlstudy.Schema.of(names, states), codes)


def measure_errors(dataset, rng):
    """Return the largest actual error of a pair's probability, and the reported error."""
    scorer = Adaptive().bind(dataset)
    constraints = Constraints.from_limits(COLUMN_COUNT, MAX_PARENTS)
    initial_dag = run_local_search(scorer, constraints, rng, perturbation_count=2)
    sampler = OrderMcmc(scorer, constraints, initial_dag, rng)
    estimates, reported_error = sampler.estimate_edge_probabilities()
    deviations = estimates - ExactPosterior(scorer, constraints).compute_edge_probabilities()
    return np.abs(deviations + deviations.T).max(), reported_error


def main():
    errors = []
    networks = map(mdlstudy.read_network, NETWORK_NAMES)
    for seed, (network, row_count, setting) in enumerate(
        product(networks, ROW_COUNTS, COPY_SETTINGS)
    ):
        rng = np.random.default_rng(seed)
        errors.append(measure_errors(sample_table(network, row_count, *setting, rng), rng))
    actual, reported = np.transpose(errors)
    is_large = actual > 0.1
    print(f"{len(actual)} tables: median error {np.median(actual):.3f}, largest {actual.max():.3f}")
    print(
        f"errors above 0.1: {actual[is_large].round(2)}, reported as {reported[is_large].round(2)}"
    )


if __name__ == "__main__":
    main()
