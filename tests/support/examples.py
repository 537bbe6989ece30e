"""Seeded random networks and datasets, and conversions to and from the reference's rows."""

from math import prod

import numpy as np
import pandas as pd

from mdlstudy import Dataset, Network, Schema
from mdlstudy._runtime.specification import list_builtins
from mdlstudy.counting.cache import CountCache
from mdlstudy.simulate.dags import count_max_edges, sample_dag

CRITERION_NAMES = list_builtins("criteria")

# Every decomposable criterion, first with its defaults and then with each option.
CRITERION_SPECIFICATIONS = [
    *CRITERION_NAMES,
    "mdl(per_row=true)",
    "mdl(estimate=ml)",
    "mdl(precision=full)",
    "mdl(data_weight=4)",
    "bdeu(ess=10)",
]

# A worked example over the binary variables H, B and J.
HBJ_ROWS = [
    tuple(map(int, row))
    for row in ("000", "000", "000", "001", "010", "000", "111", "110", "111", "101")
]
HBJ_NETWORK = Network(
    names=("H", "B", "J"),
    states=(("0", "1"),) * 3,
    parents=((), (0,), (0,)),
    tables=(
        np.array([[3 / 4, 1 / 4]]),
        np.array([[7 / 8, 1 / 8], [1 / 4, 3 / 4]]),
        np.array([[3 / 4, 1 / 4], [0.0, 1.0]]),
    ),
)


def create_random_network(arities, seed, edge_count=None):
    """Create a network with skewed tables, probabilities of 0 and 1, and unsorted parents."""
    rng = np.random.default_rng(seed)
    if edge_count is None:
        edge_count = rng.integers(count_max_edges(len(arities)) + 1)
    dag = sample_dag(len(arities), edge_count, rng)
    parent_sets = tuple(tuple(rng.permutation(parents).tolist()) for parents in dag.parents)
    tables = []
    for arity, parents in zip(arities, parent_sets, strict=True):
        table = rng.dirichlet([0.6] * arity, size=prod(arities[parent] for parent in parents))
        table[table < 0.1 * table.max(axis=1, keepdims=True)] = 0
        tables.append(table / table.sum(axis=1, keepdims=True))
    names = tuple(f"V{index}" for index in range(len(arities)))
    return Network(names, _create_states(arities), parent_sets, tuple(tables))


def _create_states(arities):
    return tuple(tuple(map(str, range(arity))) for arity in arities)


def create_dataset(codes, arities, weights=None):
    """Create a dataset of `codes`, with the variables A, B, … and the states 0, 1, …."""
    names = [chr(ord("A") + index) for index in range(len(arities))]
    return Dataset(Schema.of(names, _create_states(arities)), codes, weights)


def create_dataset_from_rows(rows, arities):
    """Create a dataset from `rows`, each a tuple of state indices."""
    return create_dataset(np.array(rows, dtype=np.uint16).T.copy(), arities)


def sample_dataset(network, row_count, seed=0):
    """Draw `row_count` rows from `network`, with the variables named A, B, …."""
    codes = network.sample_codes(row_count, np.random.default_rng(seed))
    return create_dataset(codes, network.arities)


def get_rows(dataset):
    """Return the rows of `dataset` as tuples of state indices."""
    return [tuple(row) for row in dataset.codes.T.tolist()]


def create_scorer(dataset, criterion, use_lattice=False):
    """Bind `criterion` to `dataset` with a new count cache, whose lattice is built on request."""
    count_cache = CountCache(dataset)
    if use_lattice:
        count_cache.build_lattice()
    return criterion.bind(dataset, count_cache)


def create_district_frame():
    """Create columns that nearly determine each other, as those of a customer's district do."""
    rng = np.random.default_rng(0)
    districts = rng.integers(12, size=(60, 8))
    codes = districts[rng.integers(60, size=300)]
    return "x" + pd.DataFrame(codes).astype(str)
