"""The kinds of networks in an average under `hybrid`. Each is fitted twice.

A *pilot* fit to most of the rows predicts the others, which decides the kind's weight. A kind that
earns some is then fitted to all rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.progress import scale_progress, suppress_progress
from mdlstudy._runtime.threads import parallel_map
from mdlstudy.counting.cache import CountCache
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.rows import Rows
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.builtin.mixture import Mixture
from mdlstudy.learners.dag_sampling import sample_topological_order
from mdlstudy.learners.hybrid.completion import CompleteRows
from mdlstudy.learners.hybrid.latent_class import LatentClassSettings, fit_latent_classes
from mdlstudy.learners.hybrid.latent_networks import convert_to_networks
from mdlstudy.learners.hybrid.result import HybridResult
from mdlstudy.learners.hybrid.scorer import HybridScorer
from mdlstudy.learners.hybrid.search import choose_in_order
from mdlstudy.learners.hybrid.structure import create_scorer
from mdlstudy.learners.pipeline import adapt_learner
from mdlstudy.model.average import Average, require_network
from mdlstudy.model.distributions.regression import NumericRegression
from mdlstudy.model.hybrid.network import create_network
from mdlstudy.model.network import Network
from mdlstudy.regression.selection import SelectionSettings
from mdlstudy.regression.table import RegressionTable

# An average cancels much of the noise of terms that do not pay for their whole names.
_ORDER_SETTINGS = SelectionSettings(max_rounds=6, name_weight=0.5)
_PILOT_ORDER_COUNT = 2
_PILOT_DRAW_COUNT = 20

_MAX_CLASS_COUNT = 32
_MAX_SLOPE_COUNT = 200_000  # of one latent-class model, before pruning
_MAX_TOTAL_SLOPE_COUNT = 600_000
_MAX_LATENT_MODEL_COUNT = 8
_INITIAL_CLASS_COUNT = 4
_INITIAL_PENALTY = 6.0
_PENALTY_FACTOR = 2.5
_MAX_TUNING_STEPS = 3  # for each setting, in each direction
_STEP_COUNT_RANGE = (250, 1000)
_MAX_PILOT_STEP_COUNT = 400
_ROWS_PER_STEP = 16


class Split(NamedTuple):
    """The rows for a pilot fit, and those that it predicts."""

    training: CompleteRows
    validation: CompleteRows


class Component(ABC):
    """One kind of networks."""

    @abstractmethod
    def validate(self, split: Split, rng: Generator) -> FloatArray:
        """Make the pilot fit, and return ln P(row) for each validation row."""

    @abstractmethod
    def fit(self, rng: Generator) -> Average:
        """Fit all rows."""


@dataclass
class BestNetwork(Component):
    """The network of `result`. Its pilot keeps the DAG, and so needs many rows to be fair."""

    result: HybridResult

    def validate(self, split: Split, rng: Generator) -> FloatArray:
        result = self.result
        scorer = create_scorer(split.training, result.hybrid_scorer.constraints)
        pilot = replace(
            result, count_cache=CountCache(split.training.dataset), hybrid_scorer=scorer
        )
        network = require_network(replace(pilot, table_model=None).model)
        return compute_log_probs(Average([network], [1.0]), split.validation)

    def fit(self, rng: Generator) -> Average:
        return Average([require_network(self.result.model)], [1.0])


@dataclass
class OrderNetworks(Component):
    """The networks for `order_count` random orders of the variables that agree with `dag`."""

    result: HybridResult
    dag: Dag
    order_count: int

    def validate(self, split: Split, rng: Generator) -> FloatArray:
        table = RegressionTable(split.training.dataset, split.training.numbers)
        return compute_log_probs(self._fit_orders(table, _PILOT_ORDER_COUNT, rng), split.validation)

    def fit(self, rng: Generator) -> Average:
        return self._fit_orders(self.result.hybrid_scorer.table, self.order_count, rng)

    def _fit_orders(self, table: RegressionTable, order_count: int, rng: Generator) -> Average:
        scorer = HybridScorer(table, self.result.hybrid_scorer.constraints, _ORDER_SETTINGS)
        tables = {}  # shared by the networks
        networks = []
        for index in range(order_count):
            with scale_progress(index / order_count, (index + 1) / order_count):
                chosen = choose_in_order(scorer, sample_topological_order(self.dag, rng))
            families = []
            marginals = {}
            for child, (parents, _, regression, _) in enumerate(chosen):
                if not regression and (child, parents) not in tables:
                    counts = table.dataset.count_family(child, parents)
                    estimator = self.result.estimator
                    tables[child, parents] = estimator.fit_distribution(counts, child, parents)
                if not regression and child in table.number_responses:
                    marginal = scorer.get_marginal(child).regression
                    assert isinstance(marginal, NumericRegression)
                    marginals[child] = marginal
                families.append(regression or tables[child, parents])
            networks.append(create_network(table.dataset.schema, families, marginals))
        return Average(networks, [1.0] * order_count)


@dataclass
class TableNetworks(Component):
    """The networks of `mixture`, which estimates the missing values of `dataset` by itself."""

    result: HybridResult
    mixture: Mixture
    dataset: Dataset

    def validate(self, split: Split, rng: Generator) -> FloatArray:
        mixture = replace(self.mixture, draws=min(self.mixture.draws, _PILOT_DRAW_COUNT))
        average = self._fit_mixture(mixture, split.training.dataset, rng)
        return compute_log_probs(average, split.validation)

    def fit(self, rng: Generator) -> Average:
        return self._fit_mixture(self.mixture, self.dataset, rng)

    def _fit_mixture(self, mixture: Mixture, dataset: Dataset, rng: Generator) -> Average:
        constraints = self.result.hybrid_scorer.constraints
        learner = adapt_learner(mixture, dataset)
        average = learner.learn(dataset, constraints, rng, CountCache(dataset)).model
        assert isinstance(average, Average)
        return average


class LatentClassNetworks(Component):
    """The classes of some latent-class models of `dataset`. The pilot chooses their settings."""

    def __init__(self, dataset: Dataset, relative_size: float) -> None:
        self._dataset = dataset
        self._relative_size = relative_size
        self._slopes_per_class = (sum(dataset.arities) - dataset.variable_count) ** 2
        affordable_count = _MAX_SLOPE_COUNT // max(self._slopes_per_class, 1)
        self._max_class_count = min(affordable_count, _MAX_CLASS_COUNT)
        self._settings = LatentClassSettings(
            class_count=min(_INITIAL_CLASS_COUNT, self._max_class_count),
            penalty=_INITIAL_PENALTY,
            step_count=int(np.clip(dataset.size / _ROWS_PER_STEP, *_STEP_COUNT_RANGE)),
        )

    @property
    def is_feasible(self) -> bool:
        """Whether the table has some indicator columns, and not too many."""
        return bool(self._slopes_per_class and self._max_class_count)

    def validate(self, split: Split, rng: Generator) -> FloatArray:
        """Climb along the penalty, and then along the number of classes."""
        seeds = rng.integers(1 << 63, size=2).tolist()
        weights = split.validation.dataset.effective_weights

        def predict(settings: LatentClassSettings, seed: int) -> FloatArray:
            settings = settings._replace(step_count=min(settings.step_count, _MAX_PILOT_STEP_COUNT))
            with suppress_progress():
                pilot_rng = np.random.default_rng(seed)
                model = fit_latent_classes(split.training.dataset, settings, pilot_rng)
            return model.compute_log_probs(split.validation.dataset)

        def predict_average(settings: LatentClassSettings) -> FloatArray:
            return np.logaddexp(*parallel_map(partial(predict, settings), seeds)) - np.log(2)

        best_log_probs = predict_average(self._settings)
        for list_paths in (_list_penalty_paths, _list_class_count_paths):
            start = self._settings
            for path in list_paths(start):
                for settings in path:
                    if not 1 <= settings.class_count <= self._max_class_count:
                        break
                    with suppress_progress():
                        log_probs = predict_average(settings)
                    if not weights @ log_probs > weights @ best_log_probs:
                        break
                    best_log_probs = log_probs
                    self._settings = settings
                if self._settings != start:
                    break
        return best_log_probs

    def fit(self, rng: Generator) -> Average:
        slope_count = self._slopes_per_class * self._settings.class_count
        model_count = min(_MAX_TOTAL_SLOPE_COUNT // slope_count, _MAX_LATENT_MODEL_COUNT)
        models = parallel_map(
            partial(fit_latent_classes, self._dataset, self._settings),
            rng.spawn(ceil(model_count * self._relative_size)),
        )
        return Average.from_averages(
            [convert_to_networks(model, self._dataset.schema) for model in models]
        )


def _list_penalty_paths(start: LatentClassSettings) -> Iterator[list[LatentClassSettings]]:
    for factor in (_PENALTY_FACTOR, 1 / _PENALTY_FACTOR):
        steps = range(1, _MAX_TUNING_STEPS + 1)
        yield [start._replace(penalty=start.penalty * factor**step) for step in steps]


def _list_class_count_paths(start: LatentClassSettings) -> Iterator[list[LatentClassSettings]]:
    for factor in (2, 1 / 2):
        steps = range(1, _MAX_TUNING_STEPS + 1)
        yield [start._replace(class_count=int(start.class_count * factor**step)) for step in steps]


def compute_log_probs(average: Average, rows: CompleteRows) -> FloatArray:
    """Compute ln P(row) for each of `rows`."""
    cells = Rows(rows.dataset.codes, rows.numbers)
    log_probs = [_compute_network_log_probs(network, cells) for network in average.networks]
    return np.logaddexp.reduce(np.log(average.weights)[:, None] + log_probs, axis=0)


def _compute_network_log_probs(network: Network, rows: Rows) -> FloatArray:
    distributions = network.factorization.distributions
    return np.sum([distribution.compute_log_probs(rows) for distribution in distributions], axis=0)
