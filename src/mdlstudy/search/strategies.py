"""The search strategies that a learner can use. Each measures effort in work, never in time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from math import prod

from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import LimitError, prefix_errors
from mdlstudy._runtime.progress import scale_progress
from mdlstudy._runtime.rng import RngPurpose, create_rng
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.search.candidates import CandidateList, CandidateSet
from mdlstudy.search.exact.enumeration import get_dag_space, list_allowed_dags
from mdlstudy.search.exact.narrowing import improve_among_candidate_parents
from mdlstudy.search.exact.solvers import find_optimal_dag, solve_integer_programme
from mdlstudy.search.local.iterated_search import (
    DEFAULT_PERTURBATION_COUNT as DEFAULT_PERTURBATION_COUNT,
)
from mdlstudy.search.local.iterated_search import run_local_search
from mdlstudy.search.result import SearchResult
from mdlstudy.simulate.dags import sample_candidate_dags

# What `AutoSearch` may spend on a proof, in rows counted: about a second. Twice that if `thorough`.
_PROOF_BUDGET_ROWS = 1e9
_FAMILY_OVERHEAD_ROWS = 800  # that could be counted in the time that it takes to set up a family
_CUSTOM_COUNTING_SLOWDOWN = 30  # of a family that is pooled, or scored in Python
_MIN_PROOF_FAMILIES = limits.count_families(8, None)  # local search would score most of so few
_MAX_AUTO_SUBSET_DP_VARIABLES = 22  # above this, combining the families exceeds the budget

# The candidate parents that `AutoSearch` leaves each variable where a proof is too much work.
_MIN_CANDIDATE_PARENTS = 6
_MAX_CANDIDATE_PARENTS = 10
# With many rows it first tries five. That takes a quarter of the time, and usually shows whether
# more would gain. A small sample has too many DAGs with nearly equal scores for that.
_PILOT_CANDIDATE_PARENTS = 5
_PILOT_ROW_THRESHOLD = 5000

# The `Relaxation.work` that the integer programme may spend, for each unit of `perturbation_count`.
# With the default count, these are about a minute and about a second.
_EXACT_WORK_PER_PERTURBATION = 5e7
_AUTO_WORK_PER_PERTURBATION = 1e6


class SearchStrategy(ABC):
    """A method of finding a DAG with a low score."""

    def check(self, criterion: Criterion, arities: Sequence[int], constraints: Constraints) -> None:
        """Reject a problem that is too large whatever the data."""
        limits.check_local_search_size(len(arities))

    @abstractmethod
    def run(self, scorer: Scorer, constraints: Constraints, rng: Generator) -> SearchResult:
        """Search for the DAG with the lowest score under `scorer` within `constraints`."""

    def get_candidates(
        self, arities: Sequence[int], constraints: Constraints
    ) -> CandidateSet | None:
        """Return all the DAGs that `run` chooses from, if all their families can be scored."""
        return None


@dataclass(frozen=True)
class ExactSearch(SearchStrategy):
    """A search of every DAG within the constraints.

    The integer programme starts from a local search with `perturbation_count`, and its budget is
    proportional to that count. If the budget runs out, the result has a lower bound, or
    `LimitError` is raised if `require_proof`.
    """

    perturbation_count: int = DEFAULT_PERTURBATION_COUNT
    require_proof: bool = False

    def check(self, criterion: Criterion, arities: Sequence[int], constraints: Constraints) -> None:
        if len(arities) > limits.MAX_ENUMERATED_VARIABLES:
            _check_decomposable(criterion)
        with prefix_errors(str(criterion)):
            limits.check_exact_search_size(
                len(arities), constraints.max_parents, criterion.has_bound
            )

    def run(self, scorer: Scorer, constraints: Constraints, rng: Generator) -> SearchResult:
        if not scorer.criterion.is_decomposable:
            candidates = list_allowed_dags(constraints, scorer.dataset.arities)
            return SearchResult(candidates.find_best(scorer), is_optimal=True)
        if scorer.dataset.variable_count <= limits.MAX_SUBSET_DP_VARIABLES:
            _build_lattice_if_faster(scorer, constraints)
            return SearchResult(find_optimal_dag(scorer, constraints), is_optimal=True)

        with scale_progress(0, 0.1):
            initial_dag = run_local_search(
                scorer, constraints, rng, perturbation_count=self.perturbation_count
            )
        max_families = limits.get_max_scored_families(scorer.criterion.has_bound)
        max_work = _EXACT_WORK_PER_PERTURBATION * max(self.perturbation_count, 0.1)
        with scale_progress(0.1, 1):
            result = solve_integer_programme(
                scorer, constraints, initial_dag, max_families, max_work
            )
        if self.require_proof and not result.is_optimal:
            raise LimitError(
                t"exact search ran out of work before it had a proof: {limits.EXACT_SEARCH_HINT}"
            )
        return result

    def get_candidates(
        self, arities: Sequence[int], constraints: Constraints
    ) -> CandidateSet | None:
        return get_dag_space(constraints) if limits.can_build_lattice(tuple(arities)) else None


@dataclass(frozen=True)
class LocalSearch(SearchStrategy):
    """Iterated local search with `perturbation_count` for each variable, or hill climbing if 0."""

    perturbation_count: int = DEFAULT_PERTURBATION_COUNT

    def check(self, criterion: Criterion, arities: Sequence[int], constraints: Constraints) -> None:
        super().check(criterion, arities, constraints)
        _check_decomposable(criterion)

    def run(self, scorer: Scorer, constraints: Constraints, rng: Generator) -> SearchResult:
        dag = run_local_search(scorer, constraints, rng, perturbation_count=self.perturbation_count)
        return SearchResult(dag)


@dataclass(frozen=True)
class AutoSearch(SearchStrategy):
    """Exact search where that is fast, and otherwise local search.

    If `thorough`, the integer programme then proves the local optimum, or tries to improve on it
    among a few candidate parents. Where that is too much work, local search may run for longer.
    This suits a search that is run once, and not for each of many folds.
    """

    perturbation_count: int = DEFAULT_PERTURBATION_COUNT
    thorough: bool = False

    def check(self, criterion: Criterion, arities: Sequence[int], constraints: Constraints) -> None:
        super().check(criterion, arities, constraints)
        if len(arities) > limits.MAX_ENUMERATED_VARIABLES:
            _check_decomposable(criterion)

    def run(self, scorer: Scorer, constraints: Constraints, rng: Generator) -> SearchResult:
        if not scorer.criterion.is_decomposable:
            return ExactSearch().run(scorer, constraints, rng)
        variable_count = scorer.dataset.variable_count
        family_budget = _compute_family_budget(scorer)
        if variable_count <= _MAX_AUTO_SUBSET_DP_VARIABLES:
            _build_lattice_if_faster(scorer, constraints)
            max_families = max(family_budget, _MIN_PROOF_FAMILIES)
            with suppress(LimitError):
                dag = find_optimal_dag(scorer, constraints, max_families=max_families)
                return SearchResult(dag, is_optimal=True)

        should_refine = (
            self.thorough
            and self.perturbation_count > 0
            and variable_count <= limits.MAX_EXACT_VARIABLES
            and _count_affordable_parents(scorer) >= _MIN_CANDIDATE_PARENTS
        )
        with scale_progress(0, 0.4 if should_refine else 1):
            dag = run_local_search(
                scorer,
                constraints,
                rng,
                perturbation_count=self.perturbation_count,
                thorough=self.thorough and not should_refine,
            )
        if not should_refine:
            return SearchResult(dag)
        with scale_progress(0.4, 1):
            return self._refine_local_optimum(scorer, constraints, dag)

    def _refine_local_optimum(
        self, scorer: Scorer, constraints: Constraints, dag: Dag
    ) -> SearchResult:
        """Improve on `dag` by the integer programme: among all parents, or else among a few."""
        family_budget = _compute_family_budget(scorer)
        max_work = _AUTO_WORK_PER_PERTURBATION * self.perturbation_count
        if dag.variable_count > _MAX_AUTO_SUBSET_DP_VARIABLES:  # otherwise pruning has just failed
            with suppress(LimitError):
                return solve_integer_programme(
                    scorer, constraints, dag, 2 * family_budget, max_work
                )
        candidate_counts = [_count_affordable_parents(scorer)]
        has_many_rows = scorer.dataset.row_count > _PILOT_ROW_THRESHOLD
        if has_many_rows and self.perturbation_count <= DEFAULT_PERTURBATION_COUNT:
            candidate_counts.insert(0, _PILOT_CANDIDATE_PARENTS)
        improved_dag = improve_among_candidate_parents(
            scorer, constraints, dag, candidate_counts, family_budget, max_work / 4
        )
        return SearchResult(improved_dag)


@dataclass(frozen=True)
class SampledSearch(SearchStrategy):
    """The paper's method: the best of `candidate_count` random DAGs.

    Each `set_index` gives an independent set of them for the same `seed`.
    """

    candidate_count: int
    seed: int
    set_index: int = 0

    def check_candidates(self, arities: Sequence[int], constraints: Constraints) -> None:
        """Reject a set that cannot be sampled, or whose tables could be too large to fit."""
        dag_count = limits.count_dags(min(len(arities), 8), constraints.max_parents)
        if self.candidate_count > dag_count:
            raise LimitError(f"there are only {dag_count:,} DAGs: use `candidates: all`")
        max_family_size = constraints.parent_limit + 1
        if prod(sorted(arities)[-max_family_size:]) > limits.MAX_TABLE_CELLS:
            raise LimitError(
                f"sampled candidates would have tables of more than {limits.MAX_TABLE_CELLS:,} "
                "cells: set or lower max_parents"
            )

    def run(self, scorer: Scorer, constraints: Constraints, rng: Generator) -> SearchResult:
        candidates = self.get_candidates(scorer.dataset.arities, constraints)
        return SearchResult(candidates.find_best(scorer))

    def get_candidates(self, arities: Sequence[int], constraints: Constraints) -> CandidateList:
        return _sample_candidates(self, len(arities), constraints.max_parents)


@lru_cache(maxsize=1024)  # a job iterates over all of a study's sets for each sample
def _sample_candidates(
    search: SampledSearch, variable_count: int, max_parents: int | None
) -> CandidateList:
    rng_key = (RngPurpose.CANDIDATES, variable_count, search.candidate_count, search.set_index)
    rng = create_rng(search.seed, *rng_key)
    dags = sample_candidate_dags(variable_count, search.candidate_count, rng, max_parents)
    return CandidateList(dags)


def _check_decomposable(criterion: Criterion) -> None:
    if not criterion.is_decomposable:
        raise LimitError(
            f"{criterion} is not a sum over families, so every structure must be listed: that "
            f"takes exact search on at most {limits.MAX_ENUMERATED_VARIABLES} variables, or a "
            "study's sampled candidates"
        )


def _compute_family_budget(scorer: Scorer) -> int:
    """Count the families that can be scored within `_PROOF_BUDGET_ROWS`."""
    slowdown = _CUSTOM_COUNTING_SLOWDOWN if scorer.has_custom_counting else 1
    rows_per_family = (scorer.dataset.row_count + _FAMILY_OVERHEAD_ROWS) * slowdown
    return int(_PROOF_BUDGET_ROWS / rows_per_family)


def _count_affordable_parents(scorer: Scorer) -> int:
    """Count the candidate parents per variable whose subsets take half of the family budget."""
    families_per_variable = _compute_family_budget(scorer) // (2 * scorer.dataset.variable_count)
    return min(families_per_variable.bit_length() - 1, _MAX_CANDIDATE_PARENTS)


def _build_lattice_if_faster(scorer: Scorer, constraints: Constraints) -> None:
    """Build the lattice of counts, which later criteria share, unless counting is less work."""
    if scorer.count_cache.lattice or scorer.has_custom_counting:
        return
    dataset = scorer.dataset
    if _is_lattice_faster(dataset.arities, dataset.row_count, constraints.max_parents):
        scorer.count_cache.build_lattice()


@lru_cache(maxsize=16)  # a study asks again for each replicate
def _is_lattice_faster(arities: tuple[int, ...], row_count: int, max_parents: int | None) -> bool:
    if not limits.can_build_lattice(arities):
        return False
    family_count = limits.count_families(len(arities), max_parents)
    counted_rows = family_count * (row_count + _FAMILY_OVERHEAD_ROWS)
    lattice_reads = len(arities) * prod(arity + 1 for arity in arities)
    return lattice_reads < 2 * counted_rows
