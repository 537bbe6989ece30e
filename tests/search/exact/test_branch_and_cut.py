"""Branch and cut on random costs, against the dynamic programme."""

import numpy as np
import pytest

from mdlstudy._runtime.progress import report_progress
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import enumerate_families
from mdlstudy.search.exact import relaxation
from mdlstudy.search.exact.branch_and_cut import run_branch_and_cut
from mdlstudy.search.exact.cluster_cuts import ClusterCut, Support, separate_cluster_cuts
from mdlstudy.search.exact.subset_dp import find_min_cost_dag

from support.search_problems import UNLIMITED, is_acyclic, sum_family_costs

VARIABLE_COUNT = 9
FAMILIES = enumerate_families(VARIABLE_COUNT, 3)


def create_random_costs(seed):
    """Create costs without structure, for which the relaxation is far from integral."""
    parent_counts = np.bitwise_count(FAMILIES.parent_masks)
    return 10 - np.random.default_rng(seed).random(len(FAMILIES)) * parent_counts


def solve_from_empty_dag(costs, max_work):
    initial_dag = Dag.empty(VARIABLE_COUNT)
    return run_branch_and_cut(FAMILIES, costs, initial_dag, penalty_unit=1e-8, max_work=max_work)


def assert_bound_is_valid(result, costs):
    min_cost = sum_family_costs(find_min_cost_dag(FAMILIES, costs), FAMILIES, costs)
    assert sum_family_costs(result.dag, FAMILIES, costs) - result.optimality_gap <= min_cost + 1e-9


@pytest.mark.parametrize("seed", range(6))
def test_branching_finds_the_optimum_and_any_budget_gives_a_valid_bound(seed, monkeypatch):
    monkeypatch.setattr(relaxation, "_ITERATIONS_PER_RUN", 10)  # so that solves are also resumed
    costs = create_random_costs(seed)
    budgets = (1, 3e4, 1e5, 3e5, 1e6, UNLIMITED)
    results = [solve_from_empty_dag(costs, max_work) for max_work in budgets]
    for result in results:
        assert is_acyclic(result.dag)
        assert_bound_is_valid(result, costs)
    assert results[0].optimality_gap > 0.1
    assert results[-1].optimality_gap < 1e-9


def test_unfinished_simplex_solves_give_a_valid_bound(monkeypatch):
    monkeypatch.setattr(relaxation, "_ITERATIONS_PER_RUN", 2)
    monkeypatch.setattr(relaxation, "_MAX_RUNS_PER_SOLVE", 1)
    costs = create_random_costs(0)
    assert_bound_is_valid(solve_from_empty_dag(costs, max_work=1e6), costs)


def test_exception_from_the_progress_listener_propagates():
    def raise_timeout(fraction):
        raise TimeoutError

    with pytest.raises(TimeoutError), report_progress(raise_timeout):
        solve_from_empty_dag(create_random_costs(0), UNLIMITED)


@pytest.mark.parametrize(
    ("parent_masks", "expected_cuts"),
    [
        ([0b0100, 0b0001, 0b0010, 0b0000], [ClusterCut(cluster_mask=0b0111, parent_threshold=1)]),
        ([0b0000, 0b0001, 0b0010, 0b0001], []),
    ],
)
def test_separation_finds_the_cycle_of_an_integral_solution(parent_masks, expected_cuts):
    support = Support(np.arange(4), np.array(parent_masks), np.ones(4))
    assert separate_cluster_cuts(support, variable_count=4) == expected_cuts
