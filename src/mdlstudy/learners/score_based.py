"""The learner that a criterion's name stands for: the criterion, a search and an estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from numpy.random import Generator

from mdlstudy._runtime.specification import format_option_value, format_specification
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.base import Criterion
from mdlstudy.data.dataset import Dataset
from mdlstudy.estimators.required_edges import bind_required_edges
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.base import ESTIMATOR_OPTION, Learner
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.statistics import CompleteDataStatistics
from mdlstudy.search.strategies import AutoSearch, LocalSearch, SearchStrategy

_MAX_FULL_SEARCH_VARIABLES = 8  # up to this many, even a draft uses the requested search


@dataclass(frozen=True)
class ScoreBasedLearner(Learner):
    """The learner that fits the DAG with the fewest bits that `search` finds."""

    criterion: Criterion
    search: SearchStrategy

    is_criterion = True

    @property
    def name(self) -> str:
        return self.criterion.name

    @property
    def options(self) -> dict[str, str]:
        """The options of the criterion and the estimator. The search is not in a specification."""
        options = self.criterion.options
        if str(self.estimator) == self.criterion.default_estimator:
            return options
        # If omitted, an estimator's option would be parsed as having the criterion's value.
        shared_options = {
            key: format_option_value(value)
            for key, value in vars(self.estimator).items()
            if key in options
        }
        estimator_options = self.estimator.options | shared_options
        specification = format_specification(self.estimator.name, estimator_options)
        return options | {ESTIMATOR_OPTION: specification}

    @property
    def has_criterion(self) -> bool:
        return True

    def to_draft(self, variable_count: int) -> Learner:
        if variable_count <= _MAX_FULL_SEARCH_VARIABLES:
            return self
        perturbation_count = 1
        if isinstance(self.search, AutoSearch | LocalSearch):
            perturbation_count = min(self.search.perturbation_count, 1)
        return replace(self, search=LocalSearch(perturbation_count))

    def to_heuristic(self, variable_count: int) -> Learner:
        if variable_count <= _MAX_FULL_SEARCH_VARIABLES:
            return self
        if isinstance(self.search, AutoSearch) and not self.search.thorough:
            return replace(self, search=LocalSearch(self.search.perturbation_count))
        return self

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        self.criterion.check()
        self.search.check(self.criterion, arities, constraints)

    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        scorer = self.criterion.bind(dataset, count_cache)
        search_result = self.search.run(scorer, constraints, rng)
        return LearningResult(
            count_cache,
            CompleteDataStatistics(search_result.dag, dataset),
            bind_required_edges(self.estimator, constraints.required),
            scorer,
            is_optimal=search_result.is_optimal,
            lower_bound=search_result.lower_bound,
        )
