"""The families that are regressions on their parents' exact values."""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IndexArray
from mdlstudy.data.rows import Rows
from mdlstudy.data.variables import NumericVariable
from mdlstudy.model.distributions.logistic import NestedLogistic
from mdlstudy.model.distributions.number import NumberRegression
from mdlstudy.model.distributions.predictor import LinearPredictor, RampFactor
from mdlstudy.model.distributions.uncertainty import PredictorUncertainty
from mdlstudy.model.distributions.value_distribution import Draws, ValueDistribution

NUMBER_CLASS = 0  # of a numeric variable's gate

# These keep the probability of any outlier positive.
_MAX_GRID_STEPS = 1e100
_MIN_RELATIVE_WIDTH = 1e-9  # of an interval, to its distance beyond the grid's bounds


@dataclass(frozen=True, eq=False)
class Regression(ValueDistribution):
    """P(`child` | `parents`), through linear predictors."""

    # If the model has intervals: the number of training rows, and an entry for each predictor.
    row_counts: FloatArray | None = field(default=None, kw_only=True)
    uncertainties: tuple[PredictorUncertainty, ...] = field(default=(), kw_only=True)

    @property
    @abstractmethod
    def predictors(self) -> list[LinearPredictor]:
        """Every linear predictor of the family."""

    @abstractmethod
    def compute_state_log_probs(self, rows: Rows) -> FloatArray:
        """Return ln P(state | parents) for each of `rows`, with the state as the first axis."""

    @cached_property
    def numeric_parents(self) -> set[int]:
        """The parents whose numbers are read, and not only their states."""
        terms = (term for predictor in self.predictors for term in predictor.terms)
        factors = (factor for term in terms for factor in term.factors)
        return {factor.variable for factor in factors if isinstance(factor, RampFactor)}

    @property
    def parameter_count(self) -> int:
        """The number of fitted coefficients."""
        return sum(predictor.parameter_count for predictor in self.predictors)


@dataclass(frozen=True, eq=False)
class CategoricalRegression(Regression):
    """A categorical variable, whose states are the classes of `logistic`."""

    logistic: NestedLogistic

    @property
    def predictors(self) -> list[LinearPredictor]:
        return self.logistic.predictors

    def compute_log_probs(self, rows: Rows, half_widths: FloatArray | None = None) -> FloatArray:
        return _select_classes(self.logistic.compute_log_probs(rows), rows.codes[self.child])

    def compute_state_log_probs(self, rows: Rows) -> FloatArray:
        return self.logistic.compute_log_probs(rows)

    def sample(self, rows: Rows, draw_count: int, rng: Generator) -> Draws:
        return Draws(self.logistic.sample(rows, draw_count, rng), None)


@dataclass(frozen=True, eq=False)
class NumericRegression(Regression):
    """A numeric `variable`. Its `gate` chooses among `number`, each label, and then the `spike`."""

    variable: NumericVariable  # with bins
    gate: NestedLogistic
    spike: float | None  # a value, such as 0, that is far more frequent than any other
    number: NumberRegression

    @property
    def predictors(self) -> list[LinearPredictor]:
        return [*self.gate.predictors, *self.number.predictors]

    @property
    def parameter_count(self) -> int:
        return super().parameter_count + 3 * (len(self.number.noise.weights) - 1)

    @cached_property
    def bin_edges(self) -> FloatArray:
        """The boundaries between the bins. Each lies halfway between two grid points."""
        assert self.variable.bins
        grid = self.number.grid
        steps = (np.array(self.variable.bins.cuts) - grid.lower) / grid.resolution
        return grid.lower + (np.floor(steps + 1e-3) + 0.5) * grid.resolution

    def find_states(self, numbers: FloatArray) -> CodeArray:
        """Return the state of the bin that holds each of `numbers`."""
        first_bin = self.variable.states.index(self.variable.bin_labels[0])
        return (first_bin + self.bin_edges.searchsorted(numbers)).astype(np.uint16)

    def compute_log_probs(self, rows: Rows, half_widths: FloatArray | None = None) -> FloatArray:
        numbers = rows.numbers[self.child]
        if half_widths is None:
            numbers, half_widths = self._widen_outliers(numbers)
        gate_log_probs = self.gate.compute_log_probs(rows)
        location, scale = self.number.compute_location_and_scale(rows)
        log_probs = gate_log_probs[NUMBER_CLASS] + self.number.compute_log_probs(
            numbers - half_widths, numbers + half_widths, location, scale
        )
        if self.spike is not None:
            is_spike = np.abs(numbers - self.spike) < half_widths
            log_probs = np.where(is_spike, np.logaddexp(log_probs, gate_log_probs[-1]), log_probs)
        for gate_class, state in enumerate(self.variable.label_states, start=1):
            is_label = rows.codes[self.child] == state
            log_probs = np.where(is_label, gate_log_probs[gate_class], log_probs)
        return log_probs

    def _widen_outliers(self, numbers: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the midpoints and half widths of intervals that floats can represent."""
        grid = self.number.grid
        distances = np.maximum(grid.lower - numbers, numbers - grid.upper)
        if not (distances > grid.resolution).any():
            return numbers, np.asarray(grid.resolution / 2)
        max_distance = _MAX_GRID_STEPS * grid.resolution
        half_widths = distances.clip(max=max_distance) * _MIN_RELATIVE_WIDTH
        numbers = numbers.clip(grid.lower - max_distance, grid.upper + max_distance)
        return numbers, np.fmax(half_widths, grid.resolution / 2)

    def compute_state_log_probs(self, rows: Rows) -> FloatArray:
        gate_log_probs = self.gate.compute_log_probs(rows)
        location, scale = self.number.compute_location_and_scale(rows)
        log_probs_by_state = {
            state: gate_log_probs[gate_class]
            for gate_class, state in enumerate(self.variable.label_states, start=1)
        }
        intervals = pairwise([-np.inf, *self.bin_edges, np.inf])
        for label, (lower, upper) in zip(self.variable.bin_labels, intervals, strict=True):
            log_probs = gate_log_probs[NUMBER_CLASS] + self.number.compute_log_probs(
                np.array(lower), np.array(upper), location, scale
            )
            if self.spike is not None and lower < self.spike <= upper:
                log_probs = np.logaddexp(log_probs, gate_log_probs[-1])
            log_probs_by_state[self.variable.states.index(label)] = log_probs
        states = range(len(self.variable.states))
        return np.stack(np.broadcast_arrays(*(log_probs_by_state[state] for state in states)))

    def sample(self, rows: Rows, draw_count: int, rng: Generator) -> Draws:
        classes = self.gate.sample(rows, draw_count, rng)
        numbers = self.number.sample(rows, draw_count, rng)
        if self.spike is not None:
            numbers = np.where(classes == self.gate.class_count - 1, self.spike, numbers)
        codes = self.find_states(numbers)
        for gate_class, state in enumerate(self.variable.label_states, start=1):
            codes = np.where(classes == gate_class, state, codes)
            numbers = np.where(classes == gate_class, np.nan, numbers)
        return Draws(codes, numbers)


def _select_classes(values_by_class: FloatArray, classes: IndexArray) -> FloatArray:
    """Index the first axis of `values_by_class` by `classes`, and broadcast the other axes."""
    if len(values_by_class) == 2:
        return np.where(classes, values_by_class[1], values_by_class[0])
    shape = np.broadcast_shapes(values_by_class.shape[1:], classes.shape)
    values = np.moveaxis(values_by_class, 0, -1)
    values = np.broadcast_to(values, (*shape, len(values_by_class)))
    indices = np.broadcast_to(classes, shape)[..., np.newaxis]
    return np.take_along_axis(values, indices, axis=-1)[..., 0]
