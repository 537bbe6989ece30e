"""Learning from rows with missing values, by structural EM (Friedman, 1997) with sampling."""

from dataclasses import dataclass, replace
from math import log2
from typing import NamedTuple

from numpy.random import Generator

from mdlstudy._runtime.progress import scale_progress, suppress_progress
from mdlstudy.counting.cache import CountCache
from mdlstudy.counting.logarithms import LOG2_E
from mdlstudy.criteria.base import Criterion
from mdlstudy.data.dataset import Dataset
from mdlstudy.estimators.base import Estimator
from mdlstudy.estimators.required_edges import bind_required_edges
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import Learner, LearnerWrapper
from mdlstudy.learners.imputation.augmentation import augment_estimate
from mdlstudy.learners.imputation.em import EmEstimate, run_em_to_convergence
from mdlstudy.learners.imputation.incomplete import IncompleteData
from mdlstudy.learners.imputation.observed_score import ExpectedStatistics, ObservedScore
from mdlstudy.learners.imputation.refinement import converge_and_prune, merge_edges, score_and_prune
from mdlstudy.learners.result import LearningResult
from mdlstudy.model.average import Average

_ROUND_COUNT = 4
_DRAFT_ROUND_COUNT = 2


class _Rounds(NamedTuple):
    """The outcome of all rounds of structural EM."""

    results: list[LearningResult]  # of the wrapped learner, on each round's completion
    last_estimate: EmEstimate
    best_score: ObservedScore | None  # None if the learner has no criterion


@dataclass(frozen=True)
class ImputingLearner(LearnerWrapper):
    """Any learner, extended to missing values. Its models have no state for them.

    Each round samples them from the last network, and gives the learner the completed dataset.
    """

    is_draft: bool = False

    def to_draft(self, variable_count: int) -> Learner:
        return replace(self, learner=self.learner.to_draft(variable_count), is_draft=True)

    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        if not dataset.nullable_variables:
            return self.learner.learn(dataset, constraints, rng, count_cache)
        data = IncompleteData(dataset)
        if not data.row_count:  # as in a fold that holds out all the incomplete rows
            completed = data.to_completed_dataset(data.codes)
            return self.learner.learn(completed, constraints, rng, CountCache(completed))
        round_count = _DRAFT_ROUND_COUNT if self.is_draft else _ROUND_COUNT
        rounds_fraction = round_count / (round_count + 1)
        with scale_progress(0, rounds_fraction):
            rounds = self._run_rounds(data, constraints, round_count, rng)
        if rounds.results[-1].is_average:
            return _combine_averages(rounds.results[1:])  # the first round is a burn-in
        with scale_progress(rounds_fraction, 1):
            return self._finalize_network(rounds, constraints)

    def _run_rounds(
        self, data: IncompleteData, constraints: Constraints, round_count: int, rng: Generator
    ) -> _Rounds:
        estimator = bind_required_edges(self.learner.estimator, constraints.required)
        variable_count = len(data.arities)
        draft_learners = [self.learner.to_draft(variable_count)] * (round_count - 1)
        learners = [*draft_learners, self.learner.to_heuristic(variable_count)]
        # A criterion's edges are pruned afterwards, so it can be shown doubtful ones too.
        bits_per_parameter = LOG2_E if self.has_criterion else log2(data.size) / 2
        with suppress_progress():
            estimate = EmEstimate.from_observed_rows(data, estimator, constraints.required)
            estimate = estimate.run_steps(rng, burn_in_steps=0, averaged_steps=1)
        results = []
        best_score = None
        for round_index, learner in enumerate(learners):
            with scale_progress(round_index / round_count, (round_index + 1) / round_count):
                augmented = augment_estimate(
                    estimate, constraints, bits_per_parameter, allow_sparse_parents=round_index > 0
                )
                completion = augmented.sample_completion(rng)
                completed = data.to_completed_dataset(completion)
                result = learner.learn(completed, constraints, rng, CountCache(completed))
            results.append(result)
            with suppress_progress():
                dag = result.dominant_dag
                estimate = EmEstimate.from_completion(data, estimator, dag, completion)
                estimate = estimate.run_steps(rng, burn_in_steps=1, averaged_steps=3)
                if result.criterion:
                    score = score_and_prune(estimate, result.criterion, constraints)
                    best_score = _select_better_score(best_score, score)
                    estimate = score.estimate
        return _Rounds(results, estimate, best_score)

    def _finalize_network(self, rounds: _Rounds, constraints: Constraints) -> LearningResult:
        """Merge the edges of all rounds into the best DAG, and fit it."""
        last_result = rounds.results[-1]
        criterion = last_result.criterion
        estimate = rounds.last_estimate
        if rounds.best_score:
            dags = [result.dominant_dag for result in rounds.results]
            with suppress_progress():
                estimate = merge_edges(rounds.best_score, dags, constraints).estimate
        if not self.is_draft:
            estimate = converge_and_prune(estimate, criterion, constraints)
        return replace(
            _create_result(estimate, criterion),
            unextendable_pdag=last_result.unextendable_pdag,  # a user's DAG is the last round's
            returned_graph=last_result.returned_graph,
            diagnostics=last_result.diagnostics,
        )


def fit_dag_by_em(
    dag: Dag, dataset: Dataset, estimator: Estimator, criterion: Criterion | None
) -> LearningResult:
    """Fit a given `dag` to a binned `dataset` with missing values, and score it by `criterion`."""
    return _create_result(run_em_to_convergence(IncompleteData(dataset), estimator, dag), criterion)


def _select_better_score(earlier: ObservedScore | None, later: ObservedScore) -> ObservedScore:
    """Select the lower score if both are exact. Otherwise they are incomparable: take `later`."""
    if earlier and earlier.is_exact and later.is_exact and earlier.bits <= later.bits:
        return earlier
    return later


def _combine_averages(results: list[LearningResult]) -> LearningResult:
    """Give equal weights to the averages among `results`, the last of which is one."""
    models = (result.explicit_model for result in results)
    averages = [model for model in models if isinstance(model, Average)]
    return replace(results[-1], explicit_model=Average.from_averages(averages))


def _create_result(estimate: EmEstimate, criterion: Criterion | None) -> LearningResult:
    dataset = estimate.to_completed_dataset()
    count_cache = CountCache(dataset)
    scorer = criterion.bind(dataset, count_cache) if criterion else None
    return LearningResult(count_cache, ExpectedStatistics(estimate), estimate.estimator, scorer)
