"""`LearningResult`."""

from dataclasses import FrozenInstanceError, replace

import pytest

from mdlstudy import Network
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.evaluation.metrics import compute_kl
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.registry import parse_criterion, parse_learner

from support.cases import create_case
from support.examples import create_random_network, sample_dataset
from support.learning import fit_unconstrained

TRUTH = create_random_network((2, 3, 2, 3), seed=1, edge_count=5)
DATASET = sample_dataset(TRUTH, 300)


def test_a_result_changes_only_by_copy():
    result = fit_unconstrained("bic", DATASET)
    with pytest.raises(FrozenInstanceError):
        result.is_optimal = False
    assert not replace(result, is_optimal=False).is_optimal
    assert result.is_optimal


def test_the_model_is_a_plain_network_that_is_fitted_once():
    result = fit_unconstrained("bic", DATASET)
    assert type(result.model) is Network
    assert result.model is result.model
    assert result.model.dag == result.dag


def test_the_score_and_kl_of_a_small_truth_need_no_tables(monkeypatch):
    monkeypatch.setattr(Laplace, "fit_distribution", lambda *_: pytest.fail("fitted a table"))
    case = create_case(TRUTH, DATASET)
    result = case.fit_model(parse_learner("bic"), Constraints.from_limits(4), case.create_rng())
    assert result.score > 0
    assert compute_kl(result, case).bits > 0


def test_a_baseline_has_no_score_but_any_criterion_can_score_it():
    result = fit_unconstrained("chow_liu", DATASET)
    assert (result.criterion, result.score, result.is_optimal) == (None, None, False)
    criterion = parse_criterion("k2")
    assert result.compute_score(criterion) == criterion.bind(DATASET).score_dag(result.dag)


@pytest.mark.parametrize("specification", ["bic", "mdl(round_rows=true)"])
def test_an_edge_saves_the_increase_in_score_without_it(specification):
    result = fit_unconstrained(specification, DATASET)
    scorer = result.criterion.bind(DATASET)
    expected_savings = {
        edge: scorer.score_dag(result.dag.remove_edge(*edge)) - result.score
        for edge in result.dag.edges
    }
    assert expected_savings
    assert result.compute_edge_savings(result.criterion) == pytest.approx(expected_savings)
