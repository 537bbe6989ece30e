"""Exact search: score every family that could be in an optimal DAG, then combine them."""

from math import inf, prod

from mdlstudy._runtime import limits
from mdlstudy._runtime.progress import checkpoint, scale_progress, suppress_progress
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.search.exact.branch_and_cut import run_branch_and_cut
from mdlstudy.search.exact.enumeration import get_dag_space
from mdlstudy.search.exact.pruning import Pruner
from mdlstudy.search.exact.subset_dp import find_min_cost_dag
from mdlstudy.search.result import SearchResult


def find_optimal_dag(
    scorer: Scorer, constraints: Constraints, *, max_families: int | None = None
) -> Dag:
    """Find the DAG with the lowest score within `constraints`, for few variables.

    It uses the dynamic programme. Raise `LimitError` if far more than `max_families` would have to
    be scored.
    """
    if scorer.lattice:  # the counts are precomputed, so scoring every family is faster than pruning
        return _find_optimum_without_pruning(scorer, constraints)
    variable_count = scorer.dataset.variable_count
    has_bound = scorer.criterion.has_bound
    max_families = max_families or limits.get_max_scored_families(has_bound)
    limits.check_exact_search_size(variable_count, constraints.max_parents, has_bound, max_families)
    if scorer.count_cache.lattice and not has_bound:  # a small problem, with nothing to prune
        return _find_optimum_without_pruning(scorer, constraints)

    family_count = min(max_families, limits.count_families(variable_count, constraints.max_parents))
    subset_count = 2**variable_count
    pruning_fraction = 1 - subset_count / (subset_count + 20 * family_count)  # of the work, roughly
    with scale_progress(0, pruning_fraction):
        pruner = Pruner(scorer, constraints)
        families, costs = pruner.select_families(max_families, limits.MAX_EXACT_FAMILIES)
    with scale_progress(pruning_fraction, 1):
        return find_min_cost_dag(families, costs)


def _find_optimum_without_pruning(scorer: Scorer, constraints: Constraints) -> Dag:
    arities = scorer.dataset.arities
    dag_space = get_dag_space(constraints)
    costs = scorer.score_families(dag_space.families)
    if prod(arities) > min(constraints.soft_max_cells, constraints.max_cells):
        costs[~constraints.are_within_cell_limit(dag_space.families, arities)] = inf
    return dag_space.minimize_cost(costs)


def solve_integer_programme(
    scorer: Scorer, constraints: Constraints, initial_dag: Dag, max_families: int, max_work: float
) -> SearchResult:
    """Improve on `initial_dag` by branch and cut, until a proof or until `max_work` is spent.

    Raise `LimitError` if far more than `max_families` would have to be scored.
    """
    pruner = Pruner(scorer, constraints)
    penalty_unit = pruner.penalty_unit
    with scale_progress(0, 0.7):
        families, costs = pruner.select_families(max_families, limits.MAX_PROGRAMME_FAMILIES)
    with scale_progress(0.7, 1):
        dag, optimality_gap = run_branch_and_cut(
            families, costs, initial_dag, penalty_unit, max_work
        )
    if optimality_gap < penalty_unit / 2:
        return SearchResult(dag, is_optimal=True)
    checkpoint(1.0)
    max_tie_penalty = penalty_unit * dag.variable_count**2  # of any DAG
    with suppress_progress():
        lower_bound = scorer.score_dag(dag) - optimality_gap - max_tie_penalty
    return SearchResult(dag, lower_bound=lower_bound)
