"""Perturbation of the regions of a large network independently, so that threads can share them."""

from collections.abc import Callable

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, IntArray
from mdlstudy._runtime.progress import suppress_progress
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.dag import Dag
from mdlstudy.search.local.family_cache import FamilyCache, create_restricted_cache
from mdlstudy.search.local.merging import merge_solutions
from mdlstudy.search.local.perturbation import PerturbationResult, Perturbations, run_perturbations
from mdlstudy.search.local.screening import build_adjacency_lists
from mdlstudy.search.local.solution import OrderedDag

# The region count never depends on the thread count, which must not affect a result.
_MIN_REGION_COUNT = 8
_MAX_REGION_COUNT = 32
_VARIABLES_PER_REGION = 24


class RegionSearch:
    """A search among the parents in `is_candidate[child, parent]`, from a DAG that has no others.

    `solution` is the current state.
    """

    def __init__(
        self, scorer: Scorer, cache: FamilyCache, initial_dag: Dag, is_candidate: BoolArray
    ) -> None:
        self.solution = OrderedDag.from_dag(initial_dag, cache, scorer.workspace)
        self._scorer = scorer
        self._cache = cache
        self._is_candidate = is_candidate
        self._is_related = is_candidate | is_candidate.T
        self._regions = _partition_variables(initial_dag)
        self._last_evaluation_counts = np.zeros(len(self._regions))
        self._cache_by_scorer: dict[Scorer, FamilyCache] = {}  # each thread has its own scorer

    def run_round(
        self,
        draw_perturbations: Callable[[int], Perturbations],
        max_evaluations: float,
        merge_tolerance: float,
    ) -> float:
        """Perturb each region, merge the results, and return the number of evaluations.

        `draw_perturbations` takes the size of a region. A region's change is merged unless it
        increases the cost by more than `merge_tolerance`.
        """
        perturbations = [draw_perturbations(len(region)) for region in self._regions]

        def perturb_region(scorer: Scorer, region_index: int) -> PerturbationResult:
            with suppress_progress():
                return run_perturbations(
                    self._get_thread_cache(scorer),
                    scorer.workspace,
                    self.solution,
                    perturbations[region_index],
                    region=self._regions[region_index],
                    is_related=self._is_related,
                    max_evaluations=max_evaluations / len(self._regions),
                )

        # The longest tasks start first, so that the threads finish together.
        schedule = np.argsort(-self._last_evaluation_counts, kind="stable")
        results = self._scorer.parallel_map(perturb_region, schedule.tolist())
        solutions, evaluation_counts = zip(*results, strict=True)
        self._last_evaluation_counts[schedule] = evaluation_counts
        tolerance = self._cache.tie_tolerance + merge_tolerance
        self.solution = merge_solutions(self.solution, solutions, tolerance)
        return sum(evaluation_counts)

    def _get_thread_cache(self, scorer: Scorer) -> FamilyCache:
        if scorer not in self._cache_by_scorer:
            self._cache_by_scorer[scorer] = create_restricted_cache(self._cache, self._is_candidate)
        return self._cache_by_scorer[scorer]


def _partition_variables(dag: Dag) -> list[IntArray]:
    """Split the variables into regions, so that most adjacent variables share one."""
    region_count = max(dag.variable_count // _VARIABLES_PER_REGION, _MIN_REGION_COUNT)
    region_count = min(region_count, _MAX_REGION_COUNT, dag.variable_count)
    return np.array_split(_order_depth_first(dag), region_count)


def _order_depth_first(dag: Dag) -> IntArray:
    """Order the variables by a depth-first traversal that ignores the directions of edges."""
    adjacency_lists = build_adjacency_lists(dag)
    visited: dict[int, None] = {}  # an ordered set
    stack = list(range(dag.variable_count))
    while stack:
        variable = stack.pop()
        if variable not in visited:
            visited[variable] = None
            stack += adjacency_lists[variable]
    return np.array(list(visited))
