"""The result of every learner."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset
from mdlstudy.estimators.base import Estimator
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph, IndexEdge
from mdlstudy.graph.equivalence import Pdag
from mdlstudy.learners.statistics import CompleteDataStatistics, DagStatistics
from mdlstudy.model.average import Average
from mdlstudy.model.indicators import MissingIndicators
from mdlstudy.model.network import Network


@dataclass(frozen=True, eq=False)
class LearningResult:
    """A model, with its DAG, its score and the rows that it was fitted to.

    `model` and `score` are computed on first use. A study of small truths never needs the model,
    because it reads the true error from the lattice.
    """

    count_cache: CountCache  # of the training rows, binned and with missing values imputed
    statistics: DagStatistics | None  # None for an average without a best network
    estimator: Estimator
    scorer: Scorer | None = None  # of the criterion that chose the DAG, bound to `dataset`
    explicit_model: Network | Average | None = None  # replaces the estimator's fit of the DAG
    is_optimal: bool = False  # proven to have the criterion's lowest score within the constraints
    lower_bound: float | None = None  # on that score, from a proof that was not finished
    unextendable_pdag: Pdag | None = None  # a user's graph, if it has no consistent extension
    returned_graph: Digraph | None = None  # a user's graph, before any edge got a direction
    discretized_variables: tuple[int, ...] = ()  # those whose cuts were learned
    indicators: MissingIndicators | None = None  # of the columns whose blanks are evidence
    diagnostics: tuple[Diagnostic, ...] = ()

    @classmethod
    def from_dag(
        cls, dag: Dag, estimator: Estimator, count_cache: CountCache, scorer: Scorer | None = None
    ) -> Self:
        """Create the result that fits `dag` to the complete dataset of `count_cache`."""
        return cls(count_cache, CompleteDataStatistics(dag, count_cache.dataset), estimator, scorer)

    @property
    def dataset(self) -> Dataset:
        """The training rows under the model's schema, with one draw of each missing value."""
        return self.count_cache.dataset

    @property
    def dag(self) -> Dag | None:
        """The model's DAG. For an average, the best single network's, if one was searched for."""
        return self.statistics.dag if self.statistics else None

    @property
    def dominant_dag(self) -> Dag:
        """`dag`, or else the DAG with the largest weight in the average."""
        if self.statistics:
            return self.statistics.dag
        average = self.model
        assert isinstance(average, Average)
        return average.networks[int(average.weights.argmax())].dag

    @property
    def is_average(self) -> bool:
        """Whether the model is an average of networks."""
        return isinstance(self.explicit_model, Average)

    @property
    def criterion(self) -> Criterion | None:
        """The criterion that chose `dag`, if one did."""
        return cast(Criterion, self.scorer.criterion) if self.scorer else None

    @cached_property
    def model(self) -> Network | Average:
        """The fitted model, which holds no reference to the training rows."""
        model = self._fit_data_model()
        return model.replace_indicators(self.indicators) if self.indicators else model

    def _fit_data_model(self) -> Network | Average:
        if self.explicit_model is not None:
            return self.explicit_model
        assert self.statistics
        distributions = []
        for child, parents in enumerate(self.statistics.dag.parents):
            counts = self.statistics.count_family(child)
            distribution = self.estimator.fit_distribution(counts, child, parents, self.scorer)
            distributions.append(distribution)
        return Network.from_distributions(self.dataset.schema, distributions)

    @cached_property
    def score(self) -> float | None:
        """The bits of `dag` under `criterion`, as the search computed them."""
        if not (self.statistics and self.scorer):
            return None
        return self.statistics.compute_score(self.scorer)

    def compute_score(self, criterion: Criterion) -> float:
        """Compute the bits of `dag` under `criterion`.

        Families are counted without a lattice, which could change the last digit. So equal DAGs on
        equal data get equal bits, whichever search found them.
        """
        assert self.statistics
        return self.statistics.compute_score(self._get_counting_scorer(criterion))

    def compute_edge_savings(self, criterion: Criterion) -> dict[IndexEdge, float]:
        """Compute the increase in `compute_score` when each edge of `dag` alone is removed."""
        assert self.statistics
        return self.statistics.compute_edge_savings(self._get_counting_scorer(criterion))

    def get_table_result(self) -> LearningResult:
        """Return the result of the search among tables, where a limit on cells may have bound."""
        return self

    def is_table(self, child: int) -> bool:
        """Test whether the family of `child` is scored as a table."""
        return True

    def create_posterior_scorer(self) -> Scorer:
        """Create the scorer of the edge probabilities: `adaptive`, on the rows of `dataset`."""
        return Adaptive().bind(self.dataset, self.count_cache)

    def _get_counting_scorer(self, criterion: Criterion) -> Scorer:
        """Return a scorer without a lattice: the search's if possible, since it is indexed."""
        if self.scorer and self.criterion is criterion and not self.scorer.lattice:
            return self.scorer
        return criterion.bind(self.dataset)
