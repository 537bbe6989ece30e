"""An average of networks."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.progress import scale_progress
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.builtin.k2 import K2
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset
from mdlstudy.estimators.base import Estimator
from mdlstudy.estimators.builtin.adaptive import Adaptive
from mdlstudy.estimators.required_edges import bind_required_edges
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import Learner
from mdlstudy.learners.dag_sampling import sample_weighted_dags
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.score_based import ScoreBasedLearner
from mdlstudy.model.average import Average
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.network import Network
from mdlstudy.posterior.exact import ExactPosterior
from mdlstudy.search.strategies import LocalSearch

type _Family = tuple[int, tuple[int, ...]]  # (child, parents)


@dataclass(frozen=True)
class Mixture(Learner):
    """The average of networks under the criterion and the estimator of the learner `of`.

    Without `of`, it is the unweighted mean of `draws` independent samples from the exact posterior
    under `k2`, which limits the number of variables.
    """

    draws: int = 100
    of: ScoreBasedLearner | None = None

    @property
    def options(self) -> dict[str, str]:
        options = super().options
        if self.of:
            options["of"] = str(self.of)  # in its original case, since it may name a file
        return options

    @property
    def has_criterion(self) -> bool:
        return self.of is not None

    @property
    def accepts_any_variable_order(self) -> bool:
        return self.of is None or self.of.accepts_any_variable_order

    def to_draft(self, variable_count: int) -> Learner:
        return self.of.to_draft(variable_count) if self.of else self

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        if not self.of:
            limits.check_joint_size(str(self), arities)
        elif not self.of.criterion.is_decomposable:
            raise InputError(f"{self.of} is not a sum over families, so it cannot be averaged")
        else:
            replace(self.of, search=LocalSearch()).check(arities, constraints)

    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        criterion = self.of.criterion if self.of else K2()
        scorer = criterion.bind(dataset, count_cache)
        estimator = self.of.estimator if self.of else self.estimator
        if isinstance(estimator, Adaptive):  # the networks already average over subsets of parents
            estimator = replace(estimator, subsets=False)
        estimator = bind_required_edges(estimator, constraints.required)
        with scale_progress(0, 0.8):
            weight_by_dag = self._sample_dags(scorer, constraints, rng)
        with scale_progress(0.8, 1):
            networks = _fit_networks(list(weight_by_dag), estimator, scorer)
        average = Average(networks, list(weight_by_dag.values()))
        return LearningResult(
            count_cache, statistics=None, estimator=estimator, explicit_model=average
        )

    def _sample_dags(
        self, scorer: Scorer, constraints: Constraints, rng: Generator
    ) -> Mapping[Dag, float]:
        """Return the distinct DAGs of a sample, each with its total weight."""
        if not self.of:
            return Counter(ExactPosterior(scorer, constraints).sample_dags(self.draws, rng))
        weight_by_dag: dict[Dag, float] = defaultdict(float)
        for dag, weight in sample_weighted_dags(scorer, constraints, self.draws, rng):
            weight_by_dag[dag] += weight
        return weight_by_dag


def _fit_networks(dags: Sequence[Dag], estimator: Estimator, scorer: Scorer) -> list[Network]:
    """Fit each of `dags`. Networks that have the same family share its distribution object."""
    dataset = scorer.dataset

    def fit_family(thread_scorer: Scorer, family: _Family) -> ConditionalDistribution:
        child, parents = family
        counts = dataset.count_family(child, parents)
        return estimator.fit_distribution(counts, child, parents, thread_scorer)

    families_by_dag = [list(enumerate(dag.parents)) for dag in dags]
    distinct_families = dict.fromkeys(family for families in families_by_dag for family in families)
    distributions = scorer.parallel_map(fit_family, distinct_families)
    distribution_by_family = dict(zip(distinct_families, distributions, strict=True))
    return [
        Network.from_distributions(
            dataset.schema, map(distribution_by_family.__getitem__, families)
        )
        for families in families_by_dag
    ]
