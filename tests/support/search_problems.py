"""Seeded search problems, and brute-force answers, for the tests of `search` and `posterior`."""

from functools import cache
from itertools import permutations

import numpy as np

from mdlstudy import read_network
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.search.candidates import CandidateList
from mdlstudy.search.local.iterated_search import run_local_search

from support import reference
from support.examples import create_dataset, create_random_network, create_scorer, sample_dataset

UNLIMITED = 10**9  # as a budget of families or of work


def create_sample_scorer(network, row_count, criterion):
    """Bind `criterion` to a sample of `network`, which may be a standard network's name."""
    if isinstance(network, str):
        network = read_network(network)
    return create_scorer(sample_dataset(network, row_count), parse_criterion(criterion))


def create_binary_scorer(codes, criterion):
    """Bind `criterion` to binary `codes` of shape (variable_count, row_count)."""
    return create_scorer(create_dataset(codes, (2,) * len(codes)), parse_criterion(criterion))


def create_constraints(required, forbidden_masks, max_parents):
    """Require the DAG `required`, and forbid the other parents in each child's bit set."""
    masks = zip(forbidden_masks, required.parent_masks, strict=True)
    forbidden = Digraph(tuple(int(mask) & ~required_mask for mask, required_mask in masks))
    return Constraints(required, forbidden, max_parents)


def create_random_problem(criterion, seed):
    """Create a scorer and constraints, which are trivial for every third `seed`."""
    rng = np.random.default_rng([seed, *criterion.encode()])
    variable_count = int(rng.integers(3, 9))
    arities = tuple(rng.choice([1, 2, 2, 2, 2, 3, 3, 4], variable_count).tolist())
    truth = create_random_network(arities, int(rng.integers(1000)), edge_count=variable_count)
    scorer = create_sample_scorer(truth, int(rng.choice([4, 30, 200, 1500])), criterion)
    if seed % 3 == 0:
        return scorer, Constraints.from_limits(variable_count)
    required = create_random_network(arities, int(rng.integers(1000)), edge_count=2).dag
    masks = rng.integers(1 << variable_count, size=(2, variable_count))
    max_parents = int(rng.integers(2, variable_count + 1))
    return scorer, create_constraints(required, masks[0] & masks[1], max_parents)


def run_seeded_local_search(scorer, constraints=None, seed=0, **options):
    """Run iterated local search from `seed`, by default without constraints."""
    constraints = constraints or Constraints.from_limits(scorer.dataset.variable_count)
    return run_local_search(scorer, constraints, np.random.default_rng(seed), **options)


@cache
def list_reference_dags(variable_count):
    """List every DAG, as the reference implementation enumerates them."""
    return CandidateList(list(map(Dag.from_parents, reference.enumerate_dags(variable_count))))


def is_acyclic(dag):
    """Test `dag` for cycles with the reference implementation."""
    return reference.is_acyclic(dag.parents)


def generate_neighbor_dags(dag):
    """Yield every DAG that is one addition, removal or reversal of an edge away from `dag`."""
    for parent, child in permutations(range(dag.variable_count), 2):
        if dag.has_edge(parent, child):
            neighbor = dag.remove_edge(parent, child)
        else:
            neighbor = dag.remove_edge(child, parent).add_edge(parent, child)
        if is_acyclic(neighbor):
            yield neighbor


def sum_family_costs(dag, families, costs):
    """Sum the entries of `costs` for those of `families` that `dag` has."""
    cost_by_family = dict(zip(families, costs, strict=True))
    return sum(cost_by_family[family] for family in enumerate(dag.parents))
