"""How often are probable edges of the standard networks true, and what makes them false?

Each condition removes one possible cause. Prints the tables of docs/adaptive.md.
"""

import argparse

import numpy as np

import mdlstudy
from mdlstudy.criteria.builtin.adaptive import CONCENTRATIONS, UNIFORM_PRIOR_COUNT, Adaptive
from mdlstudy.graph.constraints import Constraints
from mdlstudy.posterior.edges import compute_edge_probabilities
from mdlstudy.search.local.iterated_search import run_local_search

NETWORK_NAMES = {
    "development": "child insurance alarm hailfinder hepar2 win95pts water pathfinder",
    "held-out": "sachs mildew barley munin1 andes pigs",
}
ROW_COUNTS = (200, 2000)
PROBABILITY_RANGES = ((0.99, np.inf), (0.9, 0.99), (0.5, 0.9))
# longer: three times the sweeps and scored families. true-start: the chains start at the truth, so
# its families are candidates. noisy-tables: no table is deterministic. prior-tables: the same
# graph, with tables from the code's prior.
CONDITIONS = ("default", "longer", "true-start", "noisy-tables", "prior-tables")
NOISE_FRACTION = 0.1


def create_truth(network_name, condition, rng):
    network = mdlstudy.read_network(network_name)
    tables = network.tables
    if condition == "noisy-tables":
        tables = [
            (1 - NOISE_FRACTION) * table + NOISE_FRACTION / table.shape[1] for table in tables
        ]
    elif condition == "prior-tables":
        tables = [sample_table_from_prior(*table.shape, rng) for table in tables]
    return mdlstudy.Network(network.names, network.states, network.parents, tuple(tables))


def sample_table_from_prior(row_count, arity, rng):
    concentration = rng.choice(CONCENTRATIONS[:UNIFORM_PRIOR_COUNT])
    return rng.dirichlet([concentration / arity] * arity, row_count)


def compute_forecasts(network_name, row_count, condition):
    """Return each pair's [probability, outcome], and the reported error."""
    rng = np.random.default_rng([row_count, *network_name.encode()])
    truth = create_truth(network_name, condition, rng)
    scorer = Adaptive().bind(mdlstudy.Dataset(truth.schema, truth.sample_codes(row_count, rng)))
    constraints = Constraints.from_limits(len(truth.names))
    initial_dag = truth.dag
    if condition != "true-start":
        initial_dag = run_local_search(scorer, constraints, rng, perturbation_count=2)
    effort = 3 if condition == "longer" else 1
    matrix, error = compute_edge_probabilities(scorer, constraints, initial_dag, rng, effort)
    has_edge = np.zeros_like(matrix)
    for edge in truth.dag.edges:
        has_edge[edge] = 1
    pairs = np.triu_indices(len(matrix), 1)
    return np.array([(matrix + matrix.T)[pairs], (has_edge + has_edge.T)[pairs]]), error or 0


def format_reliability(forecasts):
    probabilities, outcomes = np.concatenate(forecasts, axis=1)
    cells = []
    for low, high in PROBABILITY_RANGES:
        selected = outcomes[(low < probabilities) & (probabilities <= high)]
        cells.append(f"{low:.0%}+: {selected.sum():4.0f} of {len(selected):4}")
    return "   ".join(cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=NETWORK_NAMES)
    parser.add_argument("conditions", nargs="*", choices=CONDITIONS, help="default: all")
    arguments = parser.parse_args()
    for condition in arguments.conditions or CONDITIONS:
        print(f"{condition}: true edges by stated probability")
        all_forecasts = []
        for name in NETWORK_NAMES[arguments.group].split():
            results = [compute_forecasts(name, row_count, condition) for row_count in ROW_COUNTS]
            forecasts, errors = zip(*results, strict=True)
            all_forecasts += forecasts
            print(f"  {name:11}{format_reliability(forecasts)}   errors {np.round(errors, 2)}")
        print(f"  {'all':11}{format_reliability(all_forecasts)}", flush=True)


if __name__ == "__main__":
    main()
