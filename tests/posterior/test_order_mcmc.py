"""Order MCMC against the exact posterior."""

from itertools import combinations

import numpy as np
import pytest

from mdlstudy import read_network
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.posterior import order_mcmc
from mdlstudy.posterior.exact import ExactPosterior
from mdlstudy.posterior.order_mcmc import OrderMcmc, _ChainRun, _Stage

from support.examples import create_dataset, create_random_network, create_scorer
from support.search_problems import (
    create_binary_scorer,
    create_sample_scorer,
    run_seeded_local_search,
)

VARIABLE_COUNT = 10
NO_CONSTRAINTS = Constraints.from_limits(VARIABLE_COUNT)
EDGE_CONSTRAINTS = Constraints(
    required=Dag.from_edges(VARIABLE_COUNT, [(0, 1), (1, 2)]),
    forbidden=Digraph.empty(VARIABLE_COUNT).replace_parents(3, range(VARIABLE_COUNT)),
    max_parents=2,
)


def compute_edge_frequencies(dags):
    """Compute the fraction of `dags` that have each edge, by [parent, child]."""
    edge_counts = np.zeros((VARIABLE_COUNT, VARIABLE_COUNT))
    for dag in dags:
        for edge in dag.edges:
            edge_counts[edge] += 1
    return edge_counts / len(dags)


@pytest.mark.parametrize(
    ("row_count", "constraints"),
    [(30, NO_CONSTRAINTS), (300, NO_CONSTRAINTS), (300, EDGE_CONSTRAINTS)],
)
def test_estimates_and_samples_match_the_exact_posterior(row_count, constraints):
    truth = create_random_network((2, 3) * 5, seed=row_count, edge_count=12)
    scorer = create_sample_scorer(truth, row_count, "adaptive")
    expected = ExactPosterior(scorer, constraints).compute_edge_probabilities()
    rng = np.random.default_rng(0)
    sampler = OrderMcmc(scorer, constraints, constraints.required, rng, effort=3)

    estimates, standard_error = sampler.estimate_edge_probabilities()
    assert np.abs(estimates - expected).max() < 0.08
    assert 0 < standard_error < 0.05

    dags = sampler.parent_sets.sample_dags(sampler.sample_orders(200), dags_per_order=4, rng=rng)
    assert all(map(constraints.is_satisfied_by, dags))
    assert np.abs(compute_edge_frequencies(dags) - expected).max() < 0.12


def create_scorer_with_copies(copied_variables, noise):
    """Sample a network in which 3 is a noisy XOR of 0, 1 and 2, and the parent of 4 and 5.

    Append a copy of each of `copied_variables`, with a fraction `noise` of its values flipped.
    """
    rng = np.random.default_rng(0)
    codes = rng.random((6, 500)) < np.array([0.5, 0.5, 0.5, 0.05, 0.1, 0.2])[:, None]
    codes[3] ^= codes[0] ^ codes[1] ^ codes[2]
    codes[4:] ^= codes[3]
    copies = codes[copied_variables] ^ (rng.random((len(copied_variables), 500)) < noise)
    edges = [(0, 3), (1, 3), (2, 3), (3, 4), (3, 5)]
    edges += [(variable, 6 + offset) for offset, variable in enumerate(copied_variables)]
    scorer = create_binary_scorer(np.vstack([codes, copies]).astype(int), "adaptive")
    return scorer, Dag.from_edges(6 + len(copies), edges)


def estimate_adjacencies(scorer, constraints, initial_dag):
    sampler = OrderMcmc(scorer, constraints, initial_dag, np.random.default_rng(0))
    estimates, error = sampler.estimate_edge_probabilities()
    return estimates + estimates.T, error


def compute_exact_adjacencies(scorer, constraints):
    probabilities = ExactPosterior(scorer, constraints).compute_edge_probabilities()
    return probabilities + probabilities.T


@pytest.fixture
def without_small_families(monkeypatch):
    """Rely on expansion and reversal alone, as a table with many columns or rows does."""
    monkeypatch.setattr(order_mcmc, "_SMALL_FAMILY_BUDGET_ROWS", 0)


@pytest.mark.usefixtures("without_small_families")
@pytest.mark.parametrize("noise", [0, 0.002, 0.02])
def test_estimates_match_the_exact_posterior_with_copied_columns(noise):
    scorer, truth = create_scorer_with_copies([3, 3, 0, 1, 1, 4, 5], noise)
    constraints = Constraints.from_limits(13, max_parents=4)
    estimates, error = estimate_adjacencies(scorer, constraints, truth)
    deviation = np.abs(estimates - compute_exact_adjacencies(scorer, constraints)).max()
    assert deviation < 0.1
    assert deviation < 3 * error


@pytest.mark.usefixtures("without_small_families")
def test_estimates_match_the_exact_posterior_on_columns_of_hailfinder():
    network = read_network("hailfinder")
    codes = network.sample_codes(1000, np.random.default_rng(0))[:13]
    scorer = create_scorer(create_dataset(codes, network.schema.arities[:13]), Adaptive())
    constraints = Constraints.from_limits(13, max_parents=4)
    estimates, _ = estimate_adjacencies(scorer, constraints, run_seeded_local_search(scorer))
    assert np.abs(estimates - compute_exact_adjacencies(scorer, constraints)).max() < 0.1


def test_exact_copies_get_equal_probabilities_on_many_variables():
    scorer, truth = create_scorer_with_copies([0, 1, 2, 3] * 5, noise=0)
    estimates, _ = estimate_adjacencies(scorer, Constraints.from_limits(26), truth)
    groups = [[variable, *range(6 + variable, 26, 4)] for variable in range(4)]
    for first, second in combinations(groups, 2):
        assert np.ptp(estimates[np.ix_(first, second)]) < 0.1


def test_parents_that_only_help_together_are_found_from_the_empty_graph():
    scorer, _ = create_scorer_with_copies([4, 4, 5, 5], noise=0.2)
    estimates, _ = estimate_adjacencies(scorer, NO_CONSTRAINTS, Dag.empty(VARIABLE_COUNT))
    expected = compute_exact_adjacencies(scorer, NO_CONSTRAINTS)
    assert expected[:4, :4].sum() / 2 > 2.9  # the three edges of the XOR
    assert np.abs(estimates - expected).max() < 0.1


def test_candidate_families_satisfy_the_constraints():
    scorer, _ = create_scorer_with_copies([3, 3, 0, 1], noise=0)
    rng = np.random.default_rng(0)
    index = OrderMcmc(scorer, EDGE_CONSTRAINTS, EDGE_CONSTRAINTS.required, rng).parent_sets.index
    parent_sets = np.split(index.parents, index.parent_starts[1:-1])
    for child, parents in zip(index.children, parent_sets, strict=True):
        assert len(parents) <= (0 if child == 3 else 2)
        assert set(EDGE_CONSTRAINTS.required.parents[child]) <= set(parents)


@pytest.mark.usefixtures("without_small_families")
def test_error_includes_the_effect_of_missing_families(monkeypatch):
    # The burn-in ends at once, before the families of the copies have stopped growing.
    monkeypatch.setattr(OrderMcmc, "_run_burn_in", lambda self: self._run_stage(_Stage(1.0)))
    scorer, truth = create_scorer_with_copies([3, 0, 1, 4], noise=0)
    _, error = estimate_adjacencies(scorer, NO_CONSTRAINTS, truth)
    assert error > 0.3


def test_error_includes_the_disagreement_of_restarted_chains():
    scorer, truth = create_scorer_with_copies([3, 0, 1, 4], noise=0)
    sampler = OrderMcmc(scorer, NO_CONSTRAINTS, truth, np.random.default_rng(0))
    assert sampler.estimate_edge_probabilities()[1] < 0.1
    # One chain has the best families, and the others have the empty graph and a lower weight.
    index = sampler.parent_sets.index
    is_best = np.isin(np.arange(len(index.bits)), index.child_starts)
    is_empty = np.diff(index.parent_starts) == 0
    best_run = _ChainRun([], np.tile(is_best, (2, 1)), mean_log_weight=0)
    stuck_run = _ChainRun([], np.tile(is_empty, (2, 1)), mean_log_weight=-100)
    sampler._restart_stuck_chains([best_run, best_run, stuck_run, stuck_run])
    assert sampler.estimate_edge_probabilities()[1] < 0.1
    sampler._restart_stuck_chains([best_run, stuck_run, stuck_run, stuck_run])
    assert sampler.estimate_edge_probabilities()[1] > 0.1
