"""The criterion under which each family is a table or a regression, whichever is shorter."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from numpy.random import Generator

from mdlstudy._runtime.blas import limit_blas_threads
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy._runtime.progress import scale_progress, suppress_progress
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.builtin import adaptive as adaptive_criterion
from mdlstudy.data.dataset import Dataset
from mdlstudy.estimators.base import Estimator
from mdlstudy.estimators.builtin.adaptive import Adaptive
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import Learner
from mdlstudy.learners.hybrid.completion import CompleteRows, complete_rows
from mdlstudy.learners.hybrid.result import HybridResult
from mdlstudy.learners.hybrid.structure import create_scorer, search_structure
from mdlstudy.learners.hybrid.verification import remove_unobserved_edges
from mdlstudy.learners.pipeline import fit_dag, fit_model
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.score_based import ScoreBasedLearner
from mdlstudy.model.average import require_network
from mdlstudy.model.network import Network
from mdlstudy.search.local.iterated_search import DEFAULT_PERTURBATION_COUNT
from mdlstudy.search.strategies import AutoSearch, LocalSearch, SearchStrategy


@dataclass(frozen=True)
class Hybrid(Learner):
    """The criterion of docs/hybrid.md, with its own search. `estimator` fits its tables."""

    estimator: Estimator = field(default=Adaptive(), kw_only=True)
    search: SearchStrategy = field(default=AutoSearch(), kw_only=True)

    accepts_raw_data = True
    is_criterion = True
    relative_cost = 4

    @property
    def options(self) -> dict[str, str]:
        return {key: text for key, text in super().options.items() if key != "search"}

    @property
    def has_criterion(self) -> bool:
        return True

    @property
    def effort(self) -> float:
        """The work of the search, relative to the default."""
        assert isinstance(self.search, AutoSearch | LocalSearch)
        return self.search.perturbation_count / DEFAULT_PERTURBATION_COUNT

    @property
    def _table_learner(self) -> Learner:
        criterion = adaptive_criterion.Adaptive()
        return ScoreBasedLearner(criterion, self.search, estimator=self.estimator)

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        if not isinstance(self.search, AutoSearch | LocalSearch):
            raise InputError(
                t"hybrid has only local search, since it chooses its terms greedily: pass "
                t"{Option('search', 'auto')}, or another criterion such as adaptive"
            )
        self._table_learner.check(arities, constraints)

    @limit_blas_threads()
    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        table_result = None
        with scale_progress(0, 0.3):
            if dataset.schema.unbinned_variables:
                rows = complete_rows(dataset, rng)
            else:  # without numbers, tables alone give a very good start and completion
                table_result = fit_model(
                    self._table_learner, dataset, constraints, rng, count_cache
                )
                rows = CompleteRows(table_result.dataset, {})
        table_dag = table_result.dag if table_result else None
        with scale_progress(0.3, 1):
            dag, scorer = search_structure(rows, constraints, rng, self.effort, table_dag)
        with suppress_progress():
            dag = remove_unobserved_edges(dag, rows, constraints)
        table_model = _get_em_model(dataset, table_result)
        return HybridResult.from_structure(dag, scorer, self.estimator, table_model)

    @limit_blas_threads()
    def fit_dag(
        self, dag: Dag, dataset: Dataset, rng: Generator, *, requires_edges: bool = False
    ) -> LearningResult:
        """Fit a given `dag` to `dataset`, and score it. See `pipeline.fit_dag`."""
        table_result = None
        if dataset.schema.unbinned_variables or not dataset.nullable_variables:
            rows = complete_rows(dataset, rng)
        else:
            table_result = fit_dag(dag, dataset, self.estimator, requires_edges=requires_edges)
            rows = CompleteRows(table_result.dataset, {})
        scorer = create_scorer(rows, Constraints.from_limits(dataset.variable_count))
        table_model = _get_em_model(dataset, table_result)
        result = HybridResult.from_structure(dag, scorer, self.estimator, table_model)
        return result.require_edges() if requires_edges else result


def _get_em_model(dataset: Dataset, table_result: LearningResult | None) -> Network | None:
    """Return the network of `table_result`, if it was fitted around missing values."""
    if table_result and dataset.nullable_variables:
        return require_network(table_result.model)
    return None
