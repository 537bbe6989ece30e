"""The learner of `learn(average=True)`: an average, together with the best single network."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from numpy.random import Generator

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy._runtime.progress import scale_progress
from mdlstudy.counting.cache import CountCache
from mdlstudy.data.binning import apply_bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.base import Learner, LearnerWrapper
from mdlstudy.learners.builtin.mixture import Mixture
from mdlstudy.learners.discretization.views import get_bins
from mdlstudy.learners.pipeline import adapt_learner
from mdlstudy.learners.registry import parse_learner
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.score_based import ScoreBasedLearner
from mdlstudy.search.strategies import SearchStrategy


@dataclass(frozen=True)
class AveragingLearner(LearnerWrapper):
    """The model of `learner`, a mixture, with the DAG, score and cuts of `network_learner`.

    A plain mixture, as `compare` and a study run it, makes no such search and learns its own cuts.
    """

    network_learner: Learner

    accepts_raw_data = True
    relative_cost = 5

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        self.network_learner.check(arities, constraints)
        self.learner.check(arities, constraints)

    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        mixture_rng = deepcopy(rng)  # so that the draws do not depend on the search's effort
        search_fraction = 1 / self.relative_cost
        with scale_progress(0, search_fraction):
            network_learner = adapt_learner(self.network_learner, dataset)
            network_result = network_learner.learn(dataset, constraints, rng, count_cache)
        with scale_progress(search_fraction, 1):
            bins = get_bins(network_result.dataset.schema, dataset.schema.unbinned_variables)
            binned_dataset = apply_bins(dataset, bins)
            mixture_learner = adapt_learner(self.learner, binned_dataset)
            # A separate cache, since the search's lattice would change how DAGs are sampled.
            mixture_result = mixture_learner.learn(
                binned_dataset, constraints, mixture_rng, CountCache(binned_dataset)
            )
        return replace(network_result, explicit_model=mixture_result.model)


def resolve_averaging(
    learner: Learner, average: bool, search: SearchStrategy, fit: str | None
) -> Learner:
    """Return a learner of an average and its best network, if `learner` or `average` asks for one.

    A mixture without a criterion finds its best network under `k2`, with `search` and `fit`.
    """
    if isinstance(learner, Mixture):
        return AveragingLearner(learner, learner.of or parse_learner("k2", search, fit))
    if not average or learner.name == "mixture":
        return learner
    if learner.name == "hybrid":  # its mixture finds the best network itself
        from mdlstudy.learners.builtin.hybrid import Hybrid
        from mdlstudy.learners.hybrid_average.mixture import HybridMixture

        assert isinstance(learner, Hybrid)
        return HybridMixture(of=learner)
    if not isinstance(learner, ScoreBasedLearner):
        raise InputError(t"{Option('average')} needs a criterion, and {learner!s} is a learner")
    return AveragingLearner(Mixture(of=learner), learner)
