"""An average under `hybrid`: several kinds of networks, weighted by how they predict other rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.blas import limit_blas_threads
from mdlstudy._runtime.progress import scale_progress
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.base import Learner
from mdlstudy.learners.builtin.hybrid import Hybrid
from mdlstudy.learners.builtin.mixture import Mixture
from mdlstudy.learners.hybrid.completion import CompleteRows
from mdlstudy.learners.hybrid.result import HybridResult
from mdlstudy.learners.hybrid_average.components import (
    BestNetwork,
    Component,
    LatentClassNetworks,
    OrderNetworks,
    Split,
    TableNetworks,
)
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.score_based import ScoreBasedLearner
from mdlstudy.model.average import Average
from mdlstudy.model.network import Network
from mdlstudy.regression.families import MAX_REGRESSION_STATES

_VALIDATION_FRACTION = 0.2
_MAX_VALIDATION_SIZE = 5000
_MIN_SPLIT_SIZE = 20  # with fewer observations, the kinds get equal weights
_MIN_WEIGHT = 0.03  # a kind with less is not worth its time and its space
_EM_STEP_COUNT = 100

# Work is the number of rows, and `_FIT_OVERHEAD_ROWS` more, times the square of the variables.
_FIT_OVERHEAD_ROWS = 2000
_MAX_TABLE_WORK = 1e7
_ORDER_WORK = 8e6  # for the orders of one kind
_ORDER_COUNT_RANGE = (2, 8)
_MAX_ORDER_WORK = 1e7  # of one order, where a latent class can replace them


@dataclass(frozen=True)
class HybridMixture(Learner):
    """The average of docs/hybrid.md. `draws` scales the number of networks of each kind.

    Its result has the DAG and the score of the single network of `of`.
    """

    draws: int = Mixture.draws
    of: Hybrid | None = None

    accepts_raw_data = True
    relative_cost = 12

    @property
    def options(self) -> dict[str, str]:
        return super().options | {"of": str(self.of)}

    @property
    def has_criterion(self) -> bool:
        return True

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        assert self.of
        self.of.check(arities, constraints)

    @limit_blas_threads()
    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        assert self.of
        with scale_progress(0, 0.3):
            result = self.of.learn(dataset, constraints, rng, count_cache)
        assert isinstance(result, HybridResult)
        components = self._list_components(result, dataset, constraints)
        table = result.hybrid_scorer.table
        with scale_progress(0.3, 0.6):
            weights = _choose_weights(
                components, CompleteRows(table.dataset, table.rows.numbers), rng
            )
        networks: list[Network] = []
        network_weights = []
        for index in np.flatnonzero(weights):
            with scale_progress(*0.6 + 0.4 * np.array([index, index + 1]) / len(weights)):
                average = components[index].fit(rng)
            networks += average.networks
            network_weights += (weights[index] * average.weights).tolist()
        return replace(result, explicit_model=Average(networks, network_weights))

    def _list_components(
        self, result: HybridResult, dataset: Dataset, constraints: Constraints
    ) -> list[Component]:
        """List the kinds of networks that suit `dataset`, and that it can afford."""
        assert self.of
        components: list[Component] = []
        relative_size = self.draws / Mixture.draws
        work = (dataset.row_count + _FIT_OVERHEAD_ROWS) * dataset.variable_count**2
        is_categorical = not dataset.schema.unbinned_variables
        # A latent class joins every pair of variables, and confounds a required edge's effect.
        is_unconstrained = not constraints.has_edge_constraints and constraints.max_parents is None
        if is_categorical and is_unconstrained and max(dataset.arities) <= MAX_REGRESSION_STATES:
            latent_classes = LatentClassNetworks(result.dataset, relative_size)
            if latent_classes.is_feasible:
                components.append(latent_classes)
        if components and work > _MAX_ORDER_WORK:
            return [*components, BestNetwork(result)]
        order_count = ceil(relative_size * np.clip(_ORDER_WORK // work, *_ORDER_COUNT_RANGE))
        components.append(OrderNetworks(result, result.dominant_dag, order_count))
        components.append(OrderNetworks(result, constraints.required, order_count))
        if is_categorical and work <= _MAX_TABLE_WORK:
            table_learner = ScoreBasedLearner(
                Adaptive(), self.of.search, estimator=self.of.estimator
            )
            components.append(TableNetworks(result, Mixture(self.draws, table_learner), dataset))
        return components


def _choose_weights(components: list[Component], rows: CompleteRows, rng: Generator) -> FloatArray:
    """Return the weight of each of `components`. It is 0 for one that is not worth fitting."""
    split = split_rows(rows, rng)
    if split is None:
        return np.ones(len(components))
    log_probs = []
    for index, component in enumerate(components):
        with scale_progress(index / len(components), (index + 1) / len(components)):
            log_probs.append(component.validate(split, rng))
    weights = fit_mixing_weights(np.array(log_probs), split.validation.dataset.effective_weights)
    return np.where(weights >= _MIN_WEIGHT, weights, 0.0)


def split_rows(rows: CompleteRows, rng: Generator) -> Split | None:
    """Hold out some observations of `rows`. None if there are too few."""
    dataset = rows.dataset
    if dataset.size < _MIN_SPLIT_SIZE:
        return None
    fraction = min(_VALIDATION_FRACTION, _MAX_VALIDATION_SIZE / dataset.size)
    # A frequency stands for separate observations, which may fall on either side.
    has_frequencies = dataset.weights is not None and not dataset.has_sampling_weights
    counts = np.ones(dataset.row_count, np.int64)
    if has_frequencies:
        counts = dataset.effective_weights.astype(np.int64)
    validation_counts = rng.binomial(counts, fraction)
    parts = []
    for part_counts in (counts - validation_counts, validation_counts):
        indices = np.flatnonzero(part_counts)
        if not len(indices):
            return None
        parts.append(rows.select_rows(indices, part_counts[indices] if has_frequencies else None))
    return Split(*parts)


def fit_mixing_weights(log_probs: FloatArray, row_weights: FloatArray) -> FloatArray:
    """Mix models by EM, from `log_probs` by [model, row]. Each gets one more observation."""
    likelihoods = np.exp((log_probs - log_probs.max(axis=0)).clip(min=-100))
    weights = np.ones(len(log_probs))
    for _ in range(_EM_STEP_COUNT):
        counts = weights * (likelihoods @ (row_weights / (weights @ likelihoods))) + 1
        weights = counts / counts.sum()
    return weights
