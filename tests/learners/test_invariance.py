"""With missing values, no column's name, sign or labels change what is learned."""

import numpy as np
import pandas as pd
import pytest

import mdlstudy

TARGET = "group"


def create_rows(seed, row_count=150):
    """Create weakly dependent columns of every type, so that many choices are close."""
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=row_count)
    size = group + rng.normal(size=row_count)
    rows = pd.DataFrame(
        {
            TARGET: np.array(["p", "q", "r"])[group],
            "size": size.round(2),
            "mass": (size + rng.normal(size=row_count)).round(1),
            "depth": group * size + 2 * rng.normal(size=row_count),
            "grade": (size + rng.normal(size=row_count)).round().clip(0, 2) + 0,
            "flag": np.where(size + rng.normal(size=row_count) > 1, "on", "off"),
        }
    )
    rows = rows.mask(rng.random(rows.shape) < 0.1)
    rows.loc[group == 0, ["depth", "flag"]] = None
    return rows


def learn_summary(rows, new_names=None, **options):
    """Learn from `rows` under `new_names`, and return what was learned under the old names."""
    new_names = new_names or {name: name for name in rows}
    old_names = {new_name: name for name, new_name in new_names.items()}
    rows = rows.rename(columns=new_names)
    learned = mdlstudy.learn(rows, probabilities=False, **options)
    edges = {(old_names[edge.parent], old_names[edge.child]) for edge in learned.edges}
    predictions = mdlstudy.predict(learned.network, rows, new_names[TARGET])
    return edges, learned.bits, predictions.iloc[:, 1:].to_numpy()


def assert_same_summary(actual, expected):
    assert actual[0] == expected[0]
    assert actual[1] == pytest.approx(expected[1], abs=1e-6)
    np.testing.assert_allclose(actual[2], expected[2], atol=1e-9)


def draw_names(rows, seed):
    indices = np.random.default_rng(seed).permutation(rows.shape[1])
    return {name: f"v{index}" for name, index in zip(rows, indices, strict=True)}


OPTIONS = [
    {"criterion": "adaptive"},
    {"criterion": "bic", "search": "local"},
    {"criterion": "mdl_tree"},
    {"criterion": "chow_liu"},
    {"criterion": "mixture(of=bic, draws=5)"},
]


@pytest.mark.parametrize(("seed", "options"), list(enumerate(OPTIONS)))
def test_renaming_and_mirroring_change_nothing(seed, options):
    rows = create_rows(seed)
    expected = learn_summary(rows, **options)
    assert expected[0]
    assert_same_summary(learn_summary(rows, draw_names(rows, seed), **options), expected)
    mirrored_rows = rows.assign(size=-rows["size"], depth=100 - 3 * rows["depth"])
    assert_same_summary(learn_summary(mirrored_rows, **options), expected)


@pytest.mark.parametrize("seed", range(3))
def test_renaming_and_negating_change_no_hybrid_network(seed):
    rows = create_rows(seed)
    expected_edges, _, expected_probabilities = learn_summary(rows, criterion="hybrid")
    negated_rows = rows.assign(size=-rows["size"], depth=-rows["depth"])
    edges, _, probabilities = learn_summary(
        negated_rows, draw_names(rows, seed), criterion="hybrid"
    )
    assert edges == expected_edges
    # A prediction with several unknown numbers is sampled.
    np.testing.assert_allclose(probabilities, expected_probabilities, atol=0.05)


@pytest.mark.parametrize("seed", range(2))
def test_order_of_labels_changes_nothing(seed):
    rows = create_rows(seed)
    reversed_rows = rows.assign(grade=2 - rows["grade"], flag=rows["flag"].replace("on", "active"))
    expected = learn_summary(rows, criterion="adaptive")
    assert_same_summary(learn_summary(reversed_rows, criterion="adaptive"), expected)
    # The adaptive estimator smooths over adjacent states, so only others allow any permutation.
    rotated_rows = rows.assign(grade=(rows["grade"] + 1) % 3)
    expected = learn_summary(rows, criterion="bic")
    assert_same_summary(learn_summary(rotated_rows, criterion="bic"), expected)


def test_renaming_changes_no_gibbs_step(monkeypatch):
    monkeypatch.setattr("mdlstudy.learners.imputation.incomplete._MAX_ROW_CELLS", 8)
    rows = create_rows(0)
    expected = learn_summary(rows, criterion="adaptive")
    assert_same_summary(learn_summary(rows, draw_names(rows, 0), criterion="adaptive"), expected)


def test_result_is_in_order_of_name_and_keeps_constraints():
    rows = create_rows(0)
    learned = mdlstudy.learn(
        rows, criterion="adaptive", required=["flag->mass", "grade->mass"], forbidden=["*->size"]
    )
    network = learned.network
    assert network.names == tuple(sorted(rows))
    assert learned.discretized == ("depth", "mass", "size")
    cut_columns = [item.columns[0] for item in learned.diagnostics if item.kind == "learned_bins"]
    assert tuple(cut_columns) == learned.discretized
    assert {"flag", "grade"} <= set(learned.parents["mass"])
    assert learned.parents["size"] == []
    assert network.parents == network.dag.parents
