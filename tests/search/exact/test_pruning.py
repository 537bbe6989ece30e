"""Pruning against a literal scan of every family, and its limits."""

import math

import pytest

import mdlstudy
from mdlstudy import LimitError
from mdlstudy._runtime import limits
from mdlstudy.graph.constraints import Constraints
from mdlstudy.search.exact import levels
from mdlstudy.search.exact.enumeration import DagSpace
from mdlstudy.search.exact.pruning import Pruner
from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.tie_break import compute_family_penalties

from support.examples import CRITERION_SPECIFICATIONS, create_random_network
from support.search_problems import UNLIMITED, create_random_problem, create_sample_scorer


def select_undominated_families(families, costs):
    """Map to its cost each family that costs less than all its subsets, which precede it."""
    best_costs = {}  # among a family and its subsets
    undominated_costs = {}
    for (child, parents), cost in zip(families, costs, strict=True):
        subsets = [parents[:index] + parents[index + 1 :] for index in range(len(parents))]
        subset_costs = [best_costs.get((child, subset), math.inf) for subset in subsets]
        best_subset_cost = min(subset_costs, default=math.inf)
        if cost < best_subset_cost:
            undominated_costs[child, parents] = cost
        best_costs[child, parents] = min(cost, best_subset_cost)
    return undominated_costs


@pytest.mark.parametrize("criterion", CRITERION_SPECIFICATIONS)
def test_pruning_keeps_exactly_the_families_that_cost_less_than_all_their_subsets(criterion):
    for seed in range(12):
        scorer, constraints = create_random_problem(criterion, seed)
        pruner = Pruner(scorer, constraints)
        families = DagSpace(constraints).families
        tie_penalties = pruner.penalty_unit * compute_family_penalties(families)
        costs = scorer.score_families(families) + tie_penalties
        pruned = pruner.select_families(UNLIMITED, UNLIMITED)
        actual = dict(zip(pruned.families, pruned.costs, strict=True))
        assert actual == pytest.approx(select_undominated_families(families, costs))


@pytest.mark.parametrize("criterion", ["mdl", "mdl(data_weight=4)", "bic", "aic"])
def test_pruning_preserves_the_optimum(criterion):
    constraints = Constraints.from_limits(9)
    for seed in range(5):
        truth = create_random_network((2, 3, 2, 2, 4, 2, 1, 3, 2), seed, edge_count=14)
        scorer = create_sample_scorer(truth, 50 * 3**seed, criterion)
        expected = scorer.score_dag(DagSpace(constraints).find_best(scorer))
        assert scorer.score_dag(find_optimal_dag(scorer, constraints)) == pytest.approx(expected)


def test_forecast_rejects_an_oversized_search_after_scoring_few_families(monkeypatch):
    scored_counts = []
    score_next_level = levels._score_next_level

    def record_level(*arguments):
        scored_counts.append(score_next_level(*arguments))
        return scored_counts[-1]

    monkeypatch.setattr(levels, "_score_next_level", record_level)
    with pytest.raises(LimitError, match="would score more than 30,000,000 families"):
        mdlstudy.learn(mdlstudy.sample("hailfinder", rows=1000), criterion="k2", search="exact")
    assert 0 < sum(scored_counts) < 20_000


def test_too_many_kept_families_are_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PROGRAMME_FAMILIES", 100)
    frame = mdlstudy.sample("insurance", rows=300)
    with pytest.raises(LimitError, match="choose among more than 100 families"):
        mdlstudy.learn(frame, search="exact", max_parents=2)
    assert not mdlstudy.learn(frame, max_parents=2).optimal
