"""Averages of networks: the plain mixture, and the one that also reports the best network."""

import numpy as np
import pytest

from mdlstudy import InputError
from mdlstudy.data.binning import apply_bins
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.averaging import resolve_averaging
from mdlstudy.learners.discretization.views import get_bins
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.learners.registry import parse_learner
from mdlstudy.search.strategies import AutoSearch

from support.examples import create_random_network, sample_dataset
from support.learning import create_numeric_chain, fit_unconstrained, mask_at_random, query_joint

TRUTH = create_random_network((2, 3, 2, 3), seed=1, edge_count=5)


def create_averaging_learner(specification, average=True):
    return resolve_averaging(parse_learner(specification), average, AutoSearch(), fit=None)


def test_the_mixture_satisfies_the_constraints():
    required = Dag.from_edges(4, [(0, 1)])
    forbidden = Digraph.from_edges(4, [(0, 2)])
    constraints = Constraints(required, forbidden, max_parents=1)
    rng = np.random.default_rng(0)
    average = fit_model(parse_learner("mixture"), sample_dataset(TRUTH, 20), constraints, rng).model
    assert len(average.networks) > 5
    assert all(constraints.is_satisfied_by(network.dag) for network in average.networks)


def test_a_plain_mixture_runs_no_search(monkeypatch):
    monkeypatch.setattr(AutoSearch, "run", lambda *_: pytest.fail("searched for a network"))
    result = fit_unconstrained("mixture(of=bic)", sample_dataset(TRUTH, 50))
    assert result.is_average
    assert (result.dag, result.score) == (None, None)


@pytest.mark.parametrize("missing_rate", [0, 0.1])
@pytest.mark.parametrize(
    ("specification", "mixture", "criterion"),
    [
        ("bic", "mixture(of=bic)", "bic"),
        ("mixture(draws=20, of=bic)", "mixture(draws=20, of=bic)", "bic"),
        ("mixture", "mixture", "k2"),
    ],
)
def test_the_average_comes_with_the_best_network(specification, mixture, criterion, missing_rate):
    dataset, _ = read_dataset(mask_at_random(create_numeric_chain(100), missing_rate), {})
    learner = create_averaging_learner(specification)
    assert str(learner) == mixture
    result = fit_model(learner, dataset, Constraints.from_limits(4), np.random.default_rng(0))

    best = fit_unconstrained(criterion, dataset)
    assert (result.dag, result.score, result.is_optimal) == (best.dag, best.score, best.is_optimal)
    assert result.diagnostics == best.diagnostics
    binned_dataset = apply_bins(dataset, get_bins(best.model.schema, best.discretized_variables))
    expected_average = fit_unconstrained(mixture, binned_dataset).model
    assert query_joint(result.model) == query_joint(expected_average)


def test_only_a_criterion_can_be_averaged():
    assert create_averaging_learner("chow_liu", average=False) == parse_learner("chow_liu")
    with pytest.raises(InputError, match="needs a criterion, and chow_liu is a learner"):
        create_averaging_learner("chow_liu")
