"""The approximate scores against exact fits, and the edge probabilities that they give."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.hybrid.approximation import ApproximateScorer
from mdlstudy.learners.hybrid.completion import complete_rows
from mdlstudy.learners.hybrid.structure import create_scorer

ROW_COUNT = 400


def create_normal_frame(names, seed=0):
    values = np.random.default_rng(seed).normal(size=(ROW_COUNT, len(names)))
    return pd.DataFrame(values.round(3), columns=list(names))


def bind_hybrid(frame):
    dataset, _ = read_dataset(frame, {})
    rows = complete_rows(dataset, np.random.default_rng(0))
    return create_scorer(rows, Constraints.from_limits(dataset.variable_count))


def compute_approximation_errors(frame, dag, requests):
    scorer = bind_hybrid(frame)
    families = Families.from_parent_sets(requests, dag.variable_count)
    approximate_bits = ApproximateScorer(scorer, dag).score_families(families)
    return approximate_bits - [family.bits for family in scorer.score_families(requests)]


def get_probabilities(learned):
    return {frozenset((edge.parent, edge.child)): edge.probability for edge in learned.edges}


def test_linear_families_are_approximated_from_the_marginal():
    frame = create_normal_frame("abcd")
    frame["d"] = (frame.d + 0.8 * frame.a - 0.5 * frame.b + 0.3 * frame.c).round(3)
    requests = [
        (3, frozenset(parents)) for size in (1, 2, 3) for parents in combinations(range(3), size)
    ]
    assert np.abs(compute_approximation_errors(frame, Dag.empty(4), requests)).max() < 4


def test_logistic_family_is_approximated_from_a_fitted_subset():
    frame = create_normal_frame("abc")
    noise = np.random.default_rng(1).logistic(size=ROW_COUNT)
    frame["c"] = 1.5 * frame.a + 0.6 * frame.b + noise > 0
    dag = Dag.from_parents([(), (), (0,)])
    errors = compute_approximation_errors(frame, dag, [(2, frozenset({0, 1})), (2, frozenset({0}))])
    assert abs(errors[0]) < 4
    assert errors[1] == 0


def test_tables_get_their_exact_bits():
    frame = mdlstudy.sample("asia", rows=ROW_COUNT, seed=0)[["bronc", "dysp", "smoke"]]
    requests = [(1, frozenset(parents)) for parents in [(), (0,), (0, 2)]]
    errors = compute_approximation_errors(frame, Dag.empty(3), requests)
    assert errors == pytest.approx(0, abs=1e-9)


def test_many_additive_parents_are_all_probable():
    frame = create_normal_frame("abcdefghijklmy")
    frame["y"] = (frame.y + 0.5 * frame[list("abcdefgh")].sum(axis=1)).round(3)
    probabilities = get_probabilities(mdlstudy.learn(frame, criterion="hybrid"))
    assert min(probabilities[frozenset((parent, "y"))] for parent in "abcdefgh") > 0.95


def test_dependency_without_correlation_is_probable():
    frame = create_normal_frame("abc")
    frame["b"] = (0.3 * frame.b + frame.a.abs()).round(3)
    probabilities = get_probabilities(mdlstudy.learn(frame, criterion="hybrid"))
    assert probabilities[frozenset("ab")] > 0.99


def test_constraints_hold_in_the_posterior():
    frame = create_normal_frame("abc")
    frame["c"] = (frame.c + frame.b).round(3)
    learned = mdlstudy.learn(frame, criterion="hybrid", required=["a->b"], forbidden=["c->b"])
    assert {(edge.parent, edge.child) for edge in learned.edges} == {("a", "b"), ("b", "c")}
    assert [edge.probability for edge in learned.edges] == pytest.approx([1, 1])
    assert [edge.direction_probability for edge in learned.edges] == pytest.approx([1, 1])


@pytest.mark.parametrize("seed", range(3))
def test_heavy_tails_and_rare_states_add_no_bits_on_noise(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_t(2, (ROW_COUNT, 3)).round(3), columns=list("abc"))
    frame[list("def")] = rng.random((ROW_COUNT, 3)) < 0.01
    scorer = ApproximateScorer(bind_hybrid(frame), Dag.empty(6))
    for child in range(6):
        parent_sets = [(), *((parent,) for parent in range(6) if parent != child)]
        families = Families.from_parent_sets([(child, parents) for parents in parent_sets], 6)
        empty_bits, *bits = scorer.score_families(families)
        assert min(bits) > empty_bits - 3


def test_network_of_tables_keeps_the_adaptive_posterior():
    frame = mdlstudy.sample("asia", rows=ROW_COUNT, seed=0)[["bronc", "dysp", "smoke"]]
    expected = get_probabilities(mdlstudy.learn(frame, criterion="adaptive"))
    assert get_probabilities(mdlstudy.learn(frame, criterion="hybrid")) == pytest.approx(expected)
