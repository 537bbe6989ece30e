"""Samples from the exact posterior, against the enumeration of all DAGs."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.builtin.mixture import Mixture
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.posterior.exact import ExactPosterior

from support import reference
from support.examples import create_random_network, get_rows
from support.search_problems import create_sample_scorer

ARITIES = (2, 3, 2)
DRAW_COUNT = 20_000
CONSTRAINTS = Constraints.from_limits(3)
REFERENCE_DAGS = reference.enumerate_dags(3)


@pytest.fixture(scope="module")
def scorer():
    return create_sample_scorer(create_random_network(ARITIES, seed=1, edge_count=2), 12, "k2")


@pytest.fixture(scope="module")
def observed_counts(scorer):
    """How often each of `REFERENCE_DAGS` is sampled with seed 0."""
    dags = ExactPosterior(scorer, CONSTRAINTS).sample_dags(DRAW_COUNT, np.random.default_rng(0))
    count_by_dag = Counter(dags)
    return np.array([count_by_dag[Dag.from_parents(parents)] for parents in REFERENCE_DAGS])


def test_samples_follow_the_posterior_over_orders_and_dags(scorer, observed_counts):
    rows = get_rows(scorer.dataset)
    order_counts = np.array([reference.count_topological_orders(dag) for dag in REFERENCE_DAGS])
    scores = np.array([reference.compute_score("k2", rows, ARITIES, dag) for dag in REFERENCE_DAGS])
    weights = order_counts * 2**-scores
    assert chisquare(observed_counts, DRAW_COUNT * weights / weights.sum()).pvalue > 0.001


def test_mixture_is_the_mean_of_the_sampled_networks(scorer, observed_counts):
    rows = get_rows(scorer.dataset)
    joints = [reference.compute_fitted_joint(rows, ARITIES, dag) for dag in REFERENCE_DAGS]
    expected = observed_counts @ np.array([list(joint.values()) for joint in joints]) / DRAW_COUNT
    rng = np.random.default_rng(0)
    model = fit_model(Mixture(DRAW_COUNT), scorer.dataset, CONSTRAINTS, rng).model
    assert list(model.query(model.names).values()) == pytest.approx(expected, abs=1e-12)
