"""A latent class whose states are dense logistic networks over one order of categorical variables.

A slope is the sum of a shared part and a part for its class, and both are shrunk to zero. They are
fitted by stochastic proximal gradient descent, with all children in one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.data.dataset import Dataset

type Float32Array = NDArray[np.float32]

_BATCH_ROWS = 128
_LEARNING_RATE = 0.1
_MOMENTUM_RATE = 0.1  # of Adam's moving averages
_VARIANCE_RATE = 0.01
_CLASS_WEIGHT_RATE = 0.05
_CLASS_PENALTY_RATIO = 2.0  # to the penalty on a shared slope, whose steps are larger by as much
_PENALTY_SCALE = 0.5  # the penalty on a slope is linear below this, and logarithmic above
_INTERCEPT_PRECISION = 0.3  # of a class's intercept around the mean of all classes
_MAX_LOG_ODDS = 30.0
_MIN_RESPONSIBILITY = 1e-6  # smaller products could be subnormal, which is slow
_MIN_TERM_NATS = 0.25  # on all rows; a slope that gains less is not worth storing
_MAX_PRUNING_ROWS = 20_000
_BLOCK_ROWS = 512


class IndicatorCoding(NamedTuple):
    """A column for each state but a variable's most frequent one.

    A column is an input, and also the outcome of the choice between its state and all the more
    frequent ones.
    """

    variables: IntArray  # by column
    ranks: IntArray  # by column: the number of more frequent states
    ranked_states: list[IntArray]  # by variable, the most frequent first

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> IndicatorCoding:
        """Rank the states of the complete `dataset`."""
        ranked_states = [
            np.argsort(-dataset.counts(variable, ()).ravel().astype(np.float64), kind="stable")
            for variable in range(dataset.variable_count)
        ]
        variables = np.arange(dataset.variable_count).repeat(np.subtract(dataset.arities, 1))
        ranks = np.concatenate([np.arange(1, arity) for arity in dataset.arities])
        return cls(variables, ranks, ranked_states)

    def encode(self, dataset: Dataset, rows: IntArray) -> tuple[Float32Array, Float32Array]:
        """Return the indicators and the signs of `rows`, by [row, column].

        A sign is −1 for the column's state, 1 for a more frequent one, and otherwise 0.
        """
        state_ranks = np.array(
            [
                states.argsort().astype(np.uint16)[codes[rows]]
                for states, codes in zip(self.ranked_states, dataset.codes, strict=True)
            ]
        )
        row_ranks = np.ascontiguousarray(state_ranks[self.variables].T)
        indicators = (row_ranks == self.ranks).astype(np.float32)
        return indicators, (row_ranks < self.ranks) - indicators


class LatentClassSettings(NamedTuple):
    """The size of a model, and how it is fitted."""

    class_count: int
    penalty: float  # in nats, for each unit of a small slope on a balanced indicator
    step_count: int


@dataclass(frozen=True, eq=False)
class LatentClassModel:
    """Under class k, the log odds of the columns are indicators @ slopes[:, k] + intercepts[k]."""

    coding: IndicatorCoding
    slopes: Float32Array  # by [input, class, outcome]
    intercepts: Float32Array  # by [class, outcome]
    class_weights: FloatArray

    @cached_property
    def _log_class_weights(self) -> Float32Array:
        return np.log(self.class_weights).astype(np.float32)

    def evaluate(
        self, inputs: Float32Array, signs: Float32Array
    ) -> tuple[Float32Array, Float32Array]:
        """Return ln P(row, class), and the gradient of its negative by [row, class, outcome]."""
        odds = inputs @ self.slopes.reshape(len(self.slopes), -1)
        odds = odds.reshape(len(inputs), *self.intercepts.shape)
        odds += self.intercepts
        odds *= signs[:, None, :]
        np.exp(odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS, out=odds), out=odds)  # against the outcome
        totals = odds + 1
        odds /= totals
        odds *= signs[:, None, :]
        nats = np.log(totals, out=totals) @ np.abs(signs)[:, :, None]
        return self._log_class_weights - nats[:, :, 0], odds

    def compute_log_probs(self, dataset: Dataset) -> FloatArray:
        """Compute ln P(row) for each row of `dataset`."""
        log_joints = [
            self.evaluate(*self.coding.encode(dataset, rows))[0]
            for rows in _split_rows(np.arange(dataset.row_count))
        ]
        return np.logaddexp.reduce(np.concatenate(log_joints).astype(np.float64), axis=1)


class _Adam:
    """Adam (Kingma and Ba, 2015) for one array of `values`."""

    def __init__(self, values: Float32Array) -> None:
        self.values = values
        self._means = np.zeros_like(values)
        self._squares = np.zeros_like(values)
        self._step_count = 0

    def take_step(self, gradients: Float32Array, rates: Float32Array) -> Float32Array:
        """Update `values`, and return the step size of each."""
        self._step_count += 1
        self._means += _MOMENTUM_RATE * (gradients - self._means)
        self._squares += max(_VARIANCE_RATE, 1 / self._step_count) * (gradients**2 - self._squares)
        step_sizes = rates / (np.sqrt(self._squares) + 1e-4)
        self.values -= step_sizes * self._means
        return cast(Float32Array, step_sizes)


def fit_latent_classes(
    dataset: Dataset, settings: LatentClassSettings, rng: Generator
) -> LatentClassModel:
    """Fit a model in a random order of the variables of the complete `dataset`."""
    class_count, penalty, step_count = settings
    coding = IndicatorCoding.from_dataset(dataset)
    column_count = len(coding.variables)
    positions = rng.permutation(dataset.variable_count)[coding.variables]
    is_input = (positions[:, None] < positions)[:, None, :].astype(np.float32)
    means, log_odds = _compute_marginals(dataset, coding)
    rows, batches = np.unique(
        _draw_rows(dataset, step_count * _BATCH_ROWS, rng), return_inverse=True
    )
    inputs, signs = coding.encode(dataset, rows)
    inputs -= means

    # The first part of each slope is the shared one. Each class starts near a random row.
    parts = _Adam(np.zeros((column_count, 1 + class_count, column_count), np.float32))
    intercepts = _Adam(log_odds + inputs[batches[-class_count:]])
    class_weights = np.full(class_count, 1 / class_count)
    ratios = np.array([1] + [_CLASS_PENALTY_RATIO] * class_count, np.float32)[:, None]
    deviations = np.sqrt(means * (1 - means))[:, None, None]
    penalties = 2 * deviations * ratios * np.float32(penalty / dataset.size)
    gradients = np.empty_like(parts.values)
    for step, batch in enumerate(batches.reshape(step_count, _BATCH_ROWS)):
        checkpoint(step / step_count)
        slopes = parts.values[:, :1] + parts.values[:, 1:]
        model = LatentClassModel(coding, slopes, intercepts.values, class_weights)
        log_joints, errors = model.evaluate(inputs[batch], signs[batch])
        responsibilities = _compute_responsibilities(log_joints)
        batch_weights = responsibilities.mean(axis=0) + _MIN_RESPONSIBILITY
        class_weights = class_weights + _CLASS_WEIGHT_RATE * (batch_weights - class_weights)
        errors *= responsibilities[:, :, None] / _BATCH_ROWS
        gradients[:, 1:] = (inputs[batch].T @ errors.reshape(_BATCH_ROWS, -1)).reshape(slopes.shape)
        gradients[:, 0] = gradients[:, 1:].sum(axis=1)
        gradients *= is_input

        rate = np.array(_LEARNING_RATE * min(1, 2 * (1 - step / step_count)), np.float32)
        thresholds = parts.take_step(gradients, rate / ratios) * penalties
        thresholds /= 1 + np.abs(parts.values) / _PENALTY_SCALE
        parts.values -= np.maximum(np.minimum(parts.values, thresholds), -thresholds)
        offsets = intercepts.values - intercepts.values.mean(axis=0)
        # Half an observation of each outcome keeps a state that never occurs possible.
        prior_gradients = np.tanh(intercepts.values.mean(axis=0) / 2) / (2 * class_count)
        prior_gradients = prior_gradients + _INTERCEPT_PRECISION * offsets
        intercepts.take_step(errors.sum(axis=0) + prior_gradients / dataset.size, rate)
    slopes = parts.values[:, :1] + parts.values[:, 1:]
    uncentered = intercepts.values - np.tensordot(means, slopes, 1)
    model = LatentClassModel(coding, slopes, uncentered, class_weights / class_weights.sum())
    return _prune_slopes(model, dataset, rng)


def _compute_marginals(
    dataset: Dataset, coding: IndicatorCoding
) -> tuple[Float32Array, Float32Array]:
    """Compute the mean of each column as an input, and its log odds as an outcome."""
    means = []
    log_odds = []
    for variable, states in enumerate(coding.ranked_states):
        counts = dataset.counts(variable, ()).ravel()[states] + 0.5
        means.append(counts[1:] / counts.sum())
        log_odds.append(np.log(counts[1:] / counts.cumsum()[:-1]))
    return np.concatenate(means, dtype=np.float32), np.concatenate(log_odds, dtype=np.float32)


def _draw_rows(dataset: Dataset, draw_count: int, rng: Generator) -> IntArray:
    """Draw rows in proportion to their weights, in shuffled passes of systematic sampling."""
    cumulative_weights = dataset.effective_weights.cumsum()
    pass_size = min(dataset.size, draw_count)
    pass_count = -(-draw_count // pass_size)
    positions = (np.arange(pass_size) + rng.random((pass_count, 1))) / pass_size
    rows = cumulative_weights.searchsorted(positions * cumulative_weights[-1])
    return rng.permuted(rows, axis=1).ravel()[-draw_count:]


def _split_rows(rows: IntArray) -> list[IntArray]:
    return np.array_split(rows, 1 + len(rows) // _BLOCK_ROWS)


def _compute_responsibilities(log_joints: Float32Array) -> Float32Array:
    responsibilities = np.exp(log_joints - log_joints.max(axis=1, keepdims=True))
    responsibilities /= responsibilities.sum(axis=1, keepdims=True)
    responsibilities[responsibilities < _MIN_RESPONSIBILITY] = 0
    return responsibilities


def _prune_slopes(model: LatentClassModel, dataset: Dataset, rng: Generator) -> LatentClassModel:
    """Move each slope that hardly matters in its class into the intercept."""
    draws = _draw_rows(dataset, min(dataset.size, _MAX_PRUNING_ROWS), rng)
    sums = np.zeros(model.slopes.shape)
    totals = np.full(model.intercepts.shape, 1e-9)
    for rows in _split_rows(draws):
        checkpoint(1.0)
        inputs, signs = model.coding.encode(dataset, rows)
        log_joints, errors = model.evaluate(inputs, signs)
        errors = np.abs(errors)
        curvatures = errors * (1 - errors) * _compute_responsibilities(log_joints)[:, :, None]
        sums += np.tensordot(inputs, curvatures, (0, 0))
        totals += curvatures.sum(axis=0)
    means = (sums / totals).clip(0, 1)
    # The loss grows faster than a parabola, which would not see a slope that rules out a state.
    sizes = np.abs(model.slopes).clip(max=_MAX_LOG_ODDS)
    nats = (np.expm1(sizes) - sizes) * sums * (1 - means) * dataset.size / len(draws)
    is_kept = nats > _MIN_TERM_NATS
    intercepts = model.intercepts + np.where(is_kept, 0, model.slopes * means).sum(axis=0)
    return LatentClassModel(
        model.coding, model.slopes * is_kept, intercepts.astype(np.float32), model.class_weights
    )
