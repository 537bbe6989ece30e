"""The result of `hybrid`, whose score and model come from each family's shortest form."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdlstudy._runtime.blas import limit_blas_threads
from mdlstudy._runtime.threads import parallel_map
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.rows import Rows
from mdlstudy.estimators.base import Estimator
from mdlstudy.estimators.required_edges import bind_required_edges
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import IndexEdge
from mdlstudy.learners.hybrid.approximation import ApproximateScorer
from mdlstudy.learners.hybrid.scorer import HybridFamily, HybridScorer
from mdlstudy.learners.hybrid.search import sum_bits
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.statistics import CompleteDataStatistics
from mdlstudy.model.average import Average
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.regression import NumericRegression, Regression
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.hybrid.network import Family, create_network
from mdlstudy.model.network import Network
from mdlstudy.regression.predictive import widen_noise
from mdlstudy.regression.selection import SelectionSettings

_FIT_ROUNDS = 10
# On enough rows, a term that saves half of its name's bits still improves predictions.
_FIT_SAMPLE_SIZES = (350, 700)
_FIT_NAME_WEIGHTS = (1.0, 0.5)

# A table's estimator predicts better than its code says, so a narrow loser still gets a weight.
_BLENDING_BITS = 16.0  # a lead of this many bits halves the table's odds
_MAX_BLENDED_BITS = 3 * _BLENDING_BITS


@dataclass(frozen=True, eq=False, kw_only=True)
class HybridResult(LearningResult):
    """A `LearningResult` that is scored by `hybrid_scorer`, whatever criterion is asked for."""

    hybrid_scorer: HybridScorer
    table_model: Network | None = None  # its tables allow for missing values, and so are reused
    requires_edges: bool = False  # the model keeps the terms of every parent, unshrunk

    @classmethod
    def from_structure(
        cls, dag: Dag, scorer: HybridScorer, estimator: Estimator, table_model: Network | None
    ) -> HybridResult:
        """Create the result that fits `dag` to the rows of `scorer`."""
        return cls(
            scorer.table_scorer.count_cache,
            CompleteDataStatistics(dag, scorer.table.dataset),
            bind_required_edges(estimator, scorer.constraints.required),
            hybrid_scorer=scorer,
            table_model=table_model,
        )

    def require_edges(self) -> HybridResult:
        """Return a copy with the same score, whose model fits each edge as a required one."""
        estimator = bind_required_edges(self.estimator, self.dominant_dag)
        return replace(self, estimator=estimator, requires_edges=True)

    @cached_property
    def families(self) -> list[HybridFamily]:
        """The shortest form of each family of the DAG."""
        return self.hybrid_scorer.score_dag(self.dominant_dag)

    @cached_property
    def score(self) -> float:
        """The bits of the DAG."""
        return sum_bits(self.families)

    def compute_score(self, criterion: Criterion) -> float:
        return self.score

    def compute_edge_savings(self, criterion: Criterion) -> dict[IndexEdge, float]:
        dag = self.dominant_dag
        reduced_families = self.hybrid_scorer.score_families(
            (child, frozenset(dag.get_parents(child)) - {parent}) for parent, child in dag.edges
        )
        return {
            (parent, child): reduced_family.bits - self.families[child].bits
            for (parent, child), reduced_family in zip(dag.edges, reduced_families, strict=True)
        }

    def get_table_result(self) -> LearningResult:
        scorer = self.hybrid_scorer
        return LearningResult.from_dag(
            scorer.table_hint, self.estimator, self.count_cache, scorer.table_scorer
        )

    def is_table(self, child: int) -> bool:
        return self.families[child].regression is None

    def create_posterior_scorer(self) -> Scorer:
        # A narrow winner becomes a table, and the approximation costs far more on many rows.
        has_regression = any(
            family.table_bits - family.bits > _MAX_BLENDED_BITS for family in self.families
        )
        if has_regression or self.hybrid_scorer.table.rows.numbers:
            return ApproximateScorer(self.hybrid_scorer, self.dominant_dag)
        return super().create_posterior_scorer()

    @limit_blas_threads()
    def _fit_data_model(self) -> Network | Average:
        if self.explicit_model is not None:
            return self.explicit_model
        scorer = self.hybrid_scorer
        families = parallel_map(self._fit_family, range(len(self.families)))
        marginals = {
            child: self._widen_noise(scorer.get_marginal(child).regression)
            for child in scorer.table.number_responses
            if not self.families[child].regression
        }
        return create_network(self.dataset.schema, families, marginals)

    def _fit_family(self, child: int) -> Family:
        parents, bits, regression, table_bits = self.families[child]
        if regression is None:
            return self._fit_table(child, parents)
        if parents:
            required = parents if self.requires_edges else ()
            name_weight = float(np.interp(self.dataset.size, _FIT_SAMPLE_SIZES, _FIT_NAME_WEIGHTS))
            settings = SelectionSettings(_FIT_ROUNDS, name_weight)
            regression = self.hybrid_scorer.refit(child, parents, settings, required)
        if isinstance(regression, NumericRegression):
            return self._widen_noise(regression)
        has_number = self.hybrid_scorer.table.has_number([child, *parents])
        if has_number or table_bits - bits > _MAX_BLENDED_BITS:
            return regression
        table_weight = 1 / (1 + 2 ** ((table_bits - bits) / _BLENDING_BITS))
        return self._blend(self._fit_table(child, parents), regression, table_weight)

    def _widen_noise(self, regression: Regression) -> NumericRegression:
        assert isinstance(regression, NumericRegression)
        response = self.hybrid_scorer.table.number_responses[regression.child]
        return widen_noise(regression, response.sample.size)

    def _blend(
        self, table: ConditionalDistribution, regression: Regression, table_weight: float
    ) -> ConditionalDistribution:
        """Average two forms of a categorical family."""
        shape = [self.dataset.arities[parent] for parent in table.parents]
        configurations = np.indices(shape, np.uint16).reshape(len(shape), -1)
        rows = Rows(dict(zip(table.parents, configurations, strict=True)), {})
        log_probs = regression.compute_state_log_probs(rows)
        probabilities = (1 - table_weight) * np.exp(log_probs).T + table_weight * table.to_table()
        return TableDistribution(table.child, table.parents, probabilities)

    def _fit_table(self, child: int, parents: tuple[int, ...]) -> ConditionalDistribution:
        if self.table_model and self.table_model.parents[child] == parents:
            return self.table_model.distributions[child]
        counts = self.dataset.count_family(child, parents)
        return self.estimator.fit_distribution(counts, child, parents)
