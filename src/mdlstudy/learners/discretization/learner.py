"""Learning the cuts of numeric variables along with the DAG (Friedman and Goldszmidt, 1996)."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.progress import checkpoint, scale_progress, suppress_progress
from mdlstudy.counting.cache import CountCache
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import LearnerWrapper
from mdlstudy.learners.discretization.diagnostics import record_learned_bins
from mdlstudy.learners.discretization.optimizer import CutPointOptimizer
from mdlstudy.learners.discretization.ranks import RankCuts, RankedDataset
from mdlstudy.learners.result import LearningResult

_MAX_ROUNDS = 3  # of fitting cuts and searching, between the first search and the final one


class _Discretization(NamedTuple):
    cuts: dict[int, RankCuts]
    independent_variables: set[int]  # the ranked columns that depend on nothing


@dataclass(frozen=True)
class DiscretizingLearner(LearnerWrapper):
    """Any learner, extended to unbinned variables. In its models, every variable has bins."""

    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        if not dataset.schema.unbinned_variables:
            return self.learner.learn(dataset, constraints, rng, count_cache)
        ranked = RankedDataset(dataset)
        with scale_progress(0, 0.5):
            cuts, independent_variables = self._learn_cuts(ranked, constraints, rng)
        binned_dataset = ranked.to_binned_dataset(cuts)
        with scale_progress(0.5, 1):
            result = self._learn_final_model(
                binned_dataset, constraints, independent_variables, rng
            )
        return record_learned_bins(result, cuts.keys())

    def _learn_cuts(
        self, ranked: RankedDataset, constraints: Constraints, rng: Generator
    ) -> _Discretization:
        """Alternate between fast searches and fitting the cuts to their DAGs."""
        draft_learner = self.learner.to_draft(ranked.dataset.variable_count)
        optimizer = CutPointOptimizer(ranked, constraints, self._find_max_bins(ranked, constraints))

        def search_dag(round_index: int, round_constraints: Constraints) -> Dag:
            dataset = ranked.to_rank_dataset(optimizer.cuts)
            search_count = _MAX_ROUNDS + 1
            with scale_progress(round_index / search_count, (round_index + 1) / search_count):
                result = draft_learner.learn(dataset, round_constraints, rng, CountCache(dataset))
            return result.dominant_dag

        dag = search_dag(0, constraints)
        with suppress_progress():
            independent_variables = {
                variable
                for variable in optimizer.find_independent_variables(dag)
                if not constraints.required.get_neighbors(variable)
            }
        restricted_constraints = self._forbid_edges(independent_variables, constraints)
        dag = dag.isolate_variables(independent_variables)
        for round_index in range(1, _MAX_ROUNDS + 1):
            previous_cuts = dict(optimizer.cuts)
            with suppress_progress():
                optimizer.fit_cuts(dag)
                if round_index < _MAX_ROUNDS:
                    optimizer.explore_new_edges(dag, independent_variables)
            if optimizer.cuts == previous_cuts:
                break
            dag = search_dag(round_index, restricted_constraints)
            dag = dag.isolate_variables(independent_variables)
        checkpoint(1.0)
        with suppress_progress():
            return _Discretization(optimizer.finalize_cuts(dag), independent_variables)

    def _learn_final_model(
        self,
        dataset: Dataset,
        constraints: Constraints,
        independent_variables: set[int],
        rng: Generator,
    ) -> LearningResult:
        """Run the learner on the binned `dataset`, without edges for `independent_variables`."""
        count_cache = CountCache(dataset)
        restricted_constraints = self._forbid_edges(independent_variables, constraints)
        result = self.learner.learn(dataset, restricted_constraints, deepcopy(rng), count_cache)
        if restricted_constraints == constraints:
            return result
        # A proof or a bound holds only if it also covers the edges that were forbidden here.
        is_optimal = False
        if result.is_optimal:
            checkpoint(1.0)
            with suppress_progress():
                unrestricted_result = self.learner.learn(dataset, constraints, rng, count_cache)
            is_optimal = unrestricted_result.is_optimal and unrestricted_result.dag == result.dag
        return replace(result, is_optimal=is_optimal, lower_bound=None)

    def _find_max_bins(self, ranked: RankedDataset, constraints: Constraints) -> int:
        """Find the most bins per column that the learner and the required families can hold."""
        arities = list(ranked.dataset.arities)
        for max_bins in range(limits.MAX_BINS, 2, -1):
            for variable, column in ranked.columns.items():
                bin_count = min(max(column.cell_count, 1), max_bins)
                arities[variable] = bin_count + column.label_count
            try:
                self.check(arities, constraints)
            except InputError:
                continue
            if constraints.required.find_largest_table(arities).cell_count <= constraints.max_cells:
                return max_bins
        return 2

    def _forbid_edges(self, variables: set[int], constraints: Constraints) -> Constraints:
        """Forbid a criterion the edges of `variables`. A baseline's edges are its definition."""
        return constraints.isolate_variables(variables) if self.has_criterion else constraints


def discretize_for_dag(dataset: Dataset, dag: Dag) -> Dataset:
    """Bin the unbinned variables of `dataset` with the cuts that suit a fixed `dag`."""
    if not dataset.schema.unbinned_variables:
        return dataset
    ranked = RankedDataset(dataset)
    constraints = Constraints.from_limits(dataset.variable_count)
    optimizer = CutPointOptimizer(ranked, constraints, limits.MAX_BINS)
    return ranked.to_binned_dataset(optimizer.finalize_cuts(dag))
