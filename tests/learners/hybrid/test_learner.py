"""The networks that `hybrid` learns, through the public function."""

import numpy as np
import pandas as pd
import pytest

import mdlstudy


def learn(rows, **options):
    return mdlstudy.learn(rows, criterion="hybrid", probabilities=False, **options)


def get_skeleton(learned):
    return {frozenset((edge.parent, edge.child)) for edge in learned.edges}


def compute_f1(learned, true_edges):
    shared_count = len(get_skeleton(learned) & set(map(frozenset, true_edges)))
    return 2 * shared_count / (len(learned.edges) + len(true_edges))


def create_gaussian_rows(seed, row_count=1000, variable_count=8):
    """Return rows from a random linear network, in random column order, and its edges."""
    rng = np.random.default_rng(seed)
    names = [f"x{index}" for index in rng.permutation(variable_count)]
    columns = {}
    edges = []
    for position, name in enumerate(names):
        columns[name] = rng.normal(size=row_count)
        for parent in rng.permutation(names[:position])[:2]:
            columns[name] += rng.choice([-1, 1]) * rng.uniform(0.5, 1) * columns[parent]
            edges.append((str(parent), name))
    return pd.DataFrame(columns).round(2), edges


def test_additive_risks_keep_every_cause():
    rng = np.random.default_rng(0)
    causes = rng.random((3000, 10)) < 0.4
    rows = pd.DataFrame(causes).add_prefix("f")
    rows["event"] = 0.6 * causes.sum(axis=1) - 3.5 + rng.logistic(size=3000) > 0
    assert learn(rows).parents["event"] == [f"f{index}" for index in range(10)]
    assert len(mdlstudy.learn(rows, criterion="adaptive").parents["event"]) < 10


@pytest.mark.parametrize(("seed", "effort"), [(0, 0), (1, 1)])
def test_linear_gaussian_skeleton_is_recovered(seed, effort):
    rows, edges = create_gaussian_rows(seed)
    learned = learn(rows, effort=effort)
    # Paths may cancel, and then a graph with fewer edges is shorter than the truth.
    assert learned.bits <= learn(rows, required=edges, max_parents=2).bits + 3
    assert compute_f1(learned, edges) >= 0.8


def test_independent_noise_gets_no_edge():
    rng = np.random.default_rng(0)
    size = (500, 2)
    blocks = [
        rng.normal(size=size).round(2),
        rng.standard_t(2, size).round(2),
        rng.lognormal(size=size).round(2) * (rng.random(size) < 0.6),
        rng.poisson(20, size),
        rng.integers(3, size=size),
    ]
    rows = pd.DataFrame(np.hstack(blocks)).add_prefix("x")
    assert not learn(rows).edges
    is_shared_gap = rng.random(500) < 0.3
    rows.loc[is_shared_gap, ["x0", "x2", "x8"]] = None
    assert not learn(rows).edges


def test_constraints_are_kept():
    rows, edges = create_gaussian_rows(2, row_count=300, variable_count=5)
    rows["noise"] = np.random.default_rng(0).normal(size=300).round(2)
    first, second = edges[0]
    forbidden = [(first, second), (second, first)]
    learned = learn(rows, required=["noise->x0"], forbidden=forbidden, max_parents=2)
    assert "noise" in learned.parents["x0"]
    assert {first, second} not in get_skeleton(learned)
    assert max(map(len, learned.parents.values())) == 2


def test_threads_and_order_of_rows_change_nothing():
    rows, _ = create_gaussian_rows(3, row_count=4000, variable_count=4)  # the search subsamples
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.05)
    expected = learn(rows, threads=1)
    learned = learn(rows.iloc[::-1, ::-1], threads=2)
    assert (learned.structure, learned.bits) == (expected.structure, expected.bits)


def test_missing_values_keep_the_skeleton():
    rows, edges = create_gaussian_rows(4, variable_count=5)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.2)
    assert compute_f1(learn(rows), edges) >= 0.8


def test_skipped_numbers_get_no_edge_to_the_question_that_skips_them():
    rng = np.random.default_rng(0)
    weekdays = 5 * rng.poisson(2.5, 1500) + rng.binomial(4, 0.1, 1500)
    weekends = weekdays + 5 * rng.poisson(0.6, 1500)
    rows = pd.DataFrame({"weekdays": weekdays, "weekends": weekends}, dtype=float)
    rows["smokes"] = np.where(rng.random(1500) < 0.25, "yes", "no")
    rows.loc[rows["smokes"] == "no", ["weekdays", "weekends"]] = None
    learned = learn(rows)
    assert get_skeleton(learned) == {frozenset(("weekdays", "weekends"))}
    expected = (rows["smokes"] == "yes").mean()
    assert learned.network.query("smokes")["yes"] == pytest.approx(expected, abs=0.005)


def test_intervals_of_small_tables_cover_new_rows():
    coverages = []
    for seed in range(8):
        rows, edges = create_gaussian_rows(seed, row_count=360, variable_count=5)
        _, target = edges[-1]
        predictions = mdlstudy.predict(learn(rows[:60]).network, rows[60:], target)
        coverages.append(rows[target][60:].between(predictions["low"], predictions["high"]).mean())
    assert 0.93 < np.mean(coverages) < 0.985


def test_large_frequencies_with_blanks_get_no_false_edge():
    cells = [(a, b, c) for a in range(15) for b in [*range(15), None] for c in ["p", "q", None]]
    rows = pd.DataFrame(cells, columns=["a", "b", "c"]).assign(count=100_000)
    assert not learn(rows, weights="count", weight_type="frequency").edges


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_scale_of_the_numbers_changes_no_edge(scale):
    rows, _ = create_gaussian_rows(5, row_count=200, variable_count=3)
    assert get_skeleton(learn(rows * scale)) == get_skeleton(learn(rows))


def test_small_categorical_network_is_that_of_adaptive():
    rows = mdlstudy.sample("asia", rows=2000, seed=1)
    learned = learn(rows)
    expected = mdlstudy.learn(rows, criterion="adaptive")
    assert learned.structure == expected.structure
    for table, expected_table in zip(learned.network.tables, expected.network.tables, strict=True):
        np.testing.assert_array_equal(table, expected_table)
