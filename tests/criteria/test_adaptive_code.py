"""The criterion `adaptive`: it is a code, and it adds no spurious edges."""

from itertools import product

import numpy as np
import pytest

import mdlstudy
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import enumerate_families

from support import reference
from support.examples import (
    create_dataset,
    create_random_network,
    create_scorer,
    get_rows,
    sample_dataset,
)


@pytest.mark.parametrize(
    ("arities", "row_count"), [((2, 2), 4), ((3, 2), 3), ((2, 2, 2), 2), ((2,), 5)]
)
def test_kraft_inequality_holds_over_all_datasets_and_dags(arities, row_count):
    dags = list(map(Dag.from_parents, reference.enumerate_dags(len(arities))))
    possible_rows = product(*map(range, arities))
    kraft_sum = 0.0
    for rows in product(possible_rows, repeat=row_count):
        scorer = Adaptive().bind(create_dataset(np.transpose(rows), arities))
        kraft_sum += sum(2 ** -scorer.score_dag(dag) for dag in dags)
    assert 0.005 < kraft_sum <= 1


@pytest.mark.parametrize(("arities", "row_count"), [((2, 3, 2), 3000), ((9, 7, 8, 6), 12)])
@pytest.mark.parametrize("use_lattice", [False, True])
def test_large_counts_and_sparse_tables_match_the_reference(arities, row_count, use_lattice):
    dataset = sample_dataset(create_random_network(arities, seed=2), row_count)
    rows = get_rows(dataset)
    families = enumerate_families(len(arities))
    expected = [
        reference.compute_family_bits("adaptive", rows, arities, child, parents)
        for child, parents in families
    ]
    scorer = create_scorer(dataset, Adaptive(), use_lattice)
    assert scorer.score_families(families) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("state_count", "column_count", "row_count"), [(50, 5, 500), (300, 5, 2000), (3, 12, 200)]
)
@pytest.mark.parametrize("zipf_exponent", [0.0, 1.5])
def test_independent_columns_get_no_edge(state_count, column_count, row_count, zipf_exponent):
    rng = np.random.default_rng(state_count)
    weights = 1 / np.arange(1, state_count + 1) ** zipf_exponent
    first_column = rng.choice(state_count, row_count, p=weights / weights.sum())
    ternary_columns = rng.integers(3, size=(column_count - 1, row_count))
    arities = (state_count, *[3] * len(ternary_columns))
    dataset = create_dataset(np.array([first_column, *ternary_columns]), arities)
    assert not mdlstudy.learn(dataset).edges


def test_constant_or_duplicate_column_is_not_an_additional_parent():
    frame = mdlstudy.sample("cancer", rows=2000)[["Smoker", "Cancer"]]
    frame = frame.assign(constant="x", first_copy=frame.Smoker, second_copy=frame.Smoker)
    learned = mdlstudy.learn(frame)
    assert max(map(len, learned.parents.values())) == 1
    assert len(learned.edges) <= 3
