"""Learning with missing values, against exact EM and on tables with a known structure."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy import InputError, compare, learn, score
from mdlstudy._runtime.specification import list_builtins
from mdlstudy.learners.imputation import incomplete

from support.learning import create_binary_chain, get_adjacencies, mask_at_random

CHAIN_CONSTRAINTS = {"required": ["a->b", "b->c"], "max_parents": 1}


def run_exact_em(frame, parents_by_child):
    """Return the joint of exact EM with Laplace's rule, and the bits of the observed cells."""
    assignments = [
        dict(zip(frame, states, strict=True)) for states in itertools.product("ny", repeat=3)
    ]

    def is_compatible(assignment, row):
        return all(pd.isna(value) or assignment[name] == value for name, value in row.items())

    def sum_counts(counts, assignment, names):
        row = {name: assignment[name] for name in names}
        return counts[[is_compatible(other, row) for other in assignments]].sum()

    def compute_probability(counts, assignment):
        return math.prod(
            (sum_counts(counts, assignment, [child, *parents]) + 1)
            / (sum_counts(counts, assignment, parents) + 2)
            for child, parents in parents_by_child.items()
        )

    compatibility = np.array(
        [
            [is_compatible(assignment, row) for assignment in assignments]
            for row in frame.to_dict("records")
        ]
    )
    joint = np.full(8, 1 / 8)
    for _ in range(300):
        counts = (compatibility * joint / (compatibility @ joint)[:, None]).sum(axis=0)
        joint = np.array([compute_probability(counts, assignment) for assignment in assignments])
    return joint, -np.log2(compatibility @ joint).sum()


def test_tables_and_bits_match_exact_em():
    frame = mask_at_random(create_binary_chain(400), 0.3)
    parents = {"a": [], "b": ["a"], "c": ["b"]}
    expected_joint, data_bits = run_exact_em(frame, parents)
    learned = learn(frame, criterion="bic", **CHAIN_CONSTRAINTS)
    assert [*learned.network.query([*"abc"]).values()] == pytest.approx(expected_joint, abs=0.01)
    assert learned.bits == pytest.approx(data_bits + 5 * math.log2(400) / 2, abs=0.5)
    assert learned.bits == score(frame, parents, criterion="bic").bits
    bits_without_edge = score(frame, parents | {"c": []}, criterion="bic").bits
    (edge,) = (edge for edge in learned.edges if edge.child == "c")
    assert edge.bits_saved == pytest.approx(bits_without_edge - learned.bits, abs=1.5)
    assert not learned.optimal
    assert learned.network.states == (("n", "y"),) * 3
    assert f"estimated {frame.isna().to_numpy().sum()} missing values" in learned.notes[-1]


@pytest.mark.parametrize("seed", range(3))
def test_missingness_that_depends_on_another_column_biases_no_table(seed):
    complete_frame = create_binary_chain(8000, seed)
    missing_rates = np.where(complete_frame.c == "y", 0.8, 0.05)
    is_missing = np.random.default_rng([seed, 1]).random(8000) < missing_rates
    frame = complete_frame.assign(b=complete_frame.b.mask(is_missing))
    expected_joint = learn(complete_frame).network.query([*"abc"])
    assert learn(frame).network.query([*"abc"]) == pytest.approx(expected_joint, abs=0.015)
    assert learn(frame, missing="drop").network.query("b")["y"] < 0.35


@pytest.mark.parametrize("kind", ["labels", "numbers"])
@pytest.mark.parametrize("missing_rate", [0.3, 0.8])
def test_shared_missingness_neither_creates_nor_hides_an_edge(kind, missing_rate):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 9))
    # g depends on a, which is missing in the same rows, and h on f, which is complete.
    values[:, 6:8] += values[:, [0, 5]]
    frame = pd.DataFrame(values if kind == "numbers" else np.sign(values), columns=[*"abcdefghi"])
    frame.loc[rng.random(3000) < missing_rate, [*"abcdgh"]] = np.nan
    # BIC finds some false edges in the complete rows too.
    complete_case_edges = get_adjacencies(learn(frame.dropna(), criterion="bic"))
    assert {"a-g", "f-h"} <= get_adjacencies(learn(frame, criterion="bic")) <= complete_case_edges
    assert len(get_adjacencies(learn(frame, criterion="bic", missing="state"))) > 4


@pytest.mark.parametrize("seed", range(6))
def test_a_sparse_column_does_not_replace_an_edge(seed):
    frame = create_binary_chain(500, seed)[["a", "b"]]
    # Its ten values correlate with both neighbors, so EM could use it as a latent variable.
    frame["x"] = frame.a.where(frame.index < 5, frame.b).where(frame.index < 10)
    learned = learn(frame, seed=seed)
    assert "a-b" in get_adjacencies(learned)
    sparse_edges = [edge for edge in learned.edges if "x" in (edge.parent, edge.child)]
    assert all(0 < edge.bits_saved < 10 for edge in sparse_edges)


def test_a_sparse_column_gets_the_table_of_its_observed_values():
    frame = create_binary_chain(500).assign(x=["n"] * 3 + ["y"] * 7 + [None] * 490)
    network = learn(frame, max_parents=0, fit="laplace").network
    assert network.tables[network.names.index("x")][0] == pytest.approx([4 / 12, 8 / 12])


def test_a_tenth_missing_costs_little_and_less_than_dropping_rows():
    truth = mdlstudy.read_network("child")
    complete_frame = truth.sample(3000)
    frame = mask_at_random(complete_frame, 0.1)

    def compute_kl(frame, **options):
        return mdlstudy.kl(
            truth, learn(truth.schema.encode(frame, **options), criterion="adaptive").network
        )

    kl_bits = compute_kl(frame)
    assert kl_bits < 1.3 * compute_kl(complete_frame)
    assert kl_bits < compute_kl(frame, missing="drop")


def test_neither_row_order_nor_weights_change_the_result():
    frame = mask_at_random(create_binary_chain(500), 0.2).fillna("")
    expected = learn(frame)
    assert learn(frame.sample(frac=1, random_state=1)[[*"cab"]]) == expected
    weighted = learn(frame.value_counts().reset_index(), weights="count")
    assert weighted.structure == expected.structure
    assert weighted.bits == pytest.approx(expected.bits)


def test_observations_of_heavily_weighted_rows_share_their_draws():
    frame = mask_at_random(create_binary_chain(500), 0.2).fillna("").value_counts().reset_index()
    expected = learn(frame, weights="count")
    learned = learn(frame.assign(count=frame["count"] * 1001), weights="count")
    assert learned.rows == 500_500
    assert learned.network.query("b") == pytest.approx(expected.network.query("b"), abs=0.01)


def test_expensive_rows_are_completed_by_gibbs_sampling(monkeypatch):
    frame = mask_at_random(create_binary_chain(3000), 0.4)
    expected_joint = learn(frame, **CHAIN_CONSTRAINTS).network.query([*"abc"])
    monkeypatch.setattr(incomplete, "_MAX_ROW_CELLS", 6)
    joint = learn(frame, **CHAIN_CONSTRAINTS).network.query([*"abc"])
    assert joint != expected_joint
    assert joint == pytest.approx(expected_joint, abs=0.01)


def compute_laplace_bits(family):
    counts = family.counts
    probabilities = (counts + 1) / (counts.sum(axis=-1, keepdims=True) + counts.shape[-1])
    return 2.5 * counts.size - (counts * np.log2(probabilities)).sum()


def test_every_learner_and_a_user_criterion_handle_missing_values_with_bins():
    frame = create_binary_chain(600)
    frame["x"] = (frame.a == "y") + np.random.default_rng(1).normal(0, 0.4, 600)
    frame = mask_at_random(frame, 0.15)
    criteria = [
        *list_builtins("criteria"),
        *list_builtins("learners"),
        "mdl(round_rows=true)",
        compute_laplace_bits,
    ]
    *others, worst = compare(frame, criteria=criteria, folds=2).criteria
    assert worst.criterion == "independent"
    assert all(performance.held_out_bits < worst.held_out_bits - 0.4 for performance in others)
    learned = learn(frame, criterion=compute_laplace_bits, forbidden=["*->x"], required=["b->c"])
    assert get_adjacencies(learned) == {"a-x", "a-b", "b-c"}
    assert learned.parents["x"] == []
    assert "b" in learned.parents["c"]


def test_a_stored_state_for_missing_values_is_kept_and_matched():
    frame = mask_at_random(create_binary_chain(300), 0.2)
    learned = learn(frame, missing="state")
    assert all("" in states for states in learned.network.states)
    assert score(frame, learned.network).bits == learned.bits
    with pytest.raises(InputError, match="no state for missing values"):
        score(frame, learn(frame).network, missing="state")


def test_columns_that_cannot_be_imputed_are_reported():
    learned = learn(create_binary_chain(50).assign(empty=np.nan, tick=["x", None] * 25))
    assert learned.network.names == ("a", "b", "c", "tick")
    assert "left out 'empty'" in learned.notes[1]
    assert "missing='state'" in learned.notes[-1]


def test_imputation_does_not_smooth_a_deterministic_table():
    rng = np.random.default_rng(0)
    labels = rng.choice(list("abcdefgh"), 400)
    frame = pd.DataFrame({"x": labels, "y": labels}).mask(rng.random((400, 2)) < 0.2)
    network = learn(frame, probabilities=False).network
    conditional_table = next(table for table in network.tables if len(table) > 1)
    # If the values were sampled by Laplace's rule, a tenth of them would differ.
    assert conditional_table.diagonal().min() > 0.97
