"""The features of each variable, and the basis functions that a term may take from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IntArray
from mdlstudy.data.quantiles import find_symmetric_quantiles
from mdlstudy.model.distributions.predictor import Factor, RampFactor, StateFactor
from mdlstudy.model.distributions.transform import PowerTransform
from mdlstudy.regression.numbers import Histogram

MAX_SEGMENTS = 32  # between the knots of a numeric feature
MAX_MAIN_STATES = 8  # with more states, each indicator pays for its own name

_MIN_SEGMENT_WEIGHT = 12
_EXTRAPOLATION = 0.25  # a ramp continues for this fraction of the range past either end


class BasisKind(IntEnum):
    """A function of one feature. Its position is a knot, or for an indicator a state."""

    LINEAR = 0
    RISING_HINGE = 1  # max(x − knot, 0)
    FALLING_HINGE = 2  # min(x − knot, 0)
    STEP_ABOVE = 3  # is 0 up to the knot
    STEP_BELOW = 4  # is 0 above the knot
    INDICATOR = 5


class Basis(NamedTuple):
    """One factor of a term."""

    feature: int
    kind: int
    position: int = 0


type TermKey = tuple[Basis, ...]  # sorted
type RowSelection = IntArray | slice


@dataclass(frozen=True, eq=False)
class NominalFeature:
    """The states of a variable. Its bases are the indicators of `states`, commonest first."""

    variable: int
    segments: CodeArray  # the state of each row
    segment_count: int
    states: Sequence[int]

    @property
    def main_bases(self) -> list[tuple[int, int]]:
        """The kind and the position of each basis that has a short name."""
        if len(self.states) > MAX_MAIN_STATES:
            return []
        # The two indicators of a binary variable are collinear.
        states = self.states[1:] if self.segment_count == 2 else self.states
        return [(BasisKind.INDICATOR, state) for state in states]

    @property
    def basis_bits(self) -> float:
        """The bits that name one basis."""
        return math.log2(len(self.states))

    def evaluate(self, basis: Basis, rows: RowSelection) -> FloatArray:
        """Return the values of `basis` in `rows`."""
        return (self.segments[rows] == basis.position).astype(np.float64)

    def to_factor(self, basis: Basis) -> Factor:
        """Convert `basis` to the form that a model stores."""
        values = [0.0] * self.segment_count
        values[basis.position] = 1.0
        return StateFactor(self.variable, tuple(values))


@dataclass(frozen=True, eq=False)
class OrderedFeature:
    """A number for each row: a transformed numeric variable, or the scores of ordered states."""

    variable: int
    source: PowerTransform | FloatArray  # the transform, or the score of each state
    values: FloatArray
    mean: float
    bounds: tuple[float, float]
    segments: CodeArray  # the number of knots below each row's value
    knots: FloatArray  # each lies halfway between two adjacent values
    knot_gaps: FloatArray  # the distance from each knot to those values

    @classmethod
    def from_values(
        cls,
        variable: int,
        source: PowerTransform | FloatArray,
        values: FloatArray,
        histogram: Histogram,
        has_knots: bool,
    ) -> OrderedFeature:
        """Create the feature whose `values` have `histogram`. NaN is replaced by the mean."""
        mean = histogram.compute_mean()
        values = np.where(np.isnan(values), mean, values)
        knot_indices = _choose_knots(histogram.weights) if has_knots else np.zeros(0, np.int64)
        knot_gaps = np.diff(histogram.values)[knot_indices] / 2
        knots = histogram.values[knot_indices] + knot_gaps
        minimum = float(histogram.values[0])
        maximum = float(histogram.values[-1])
        margin = _EXTRAPOLATION * (maximum - minimum)
        return cls(
            variable,
            source,
            values,
            mean,
            bounds=(minimum - margin, maximum + margin),
            segments=knots.searchsorted(values).astype(np.uint16),
            knots=knots,
            knot_gaps=knot_gaps,
        )

    @property
    def segment_count(self) -> int:
        """The number of intervals that the knots make."""
        return len(self.knots) + 1

    @property
    def main_bases(self) -> list[tuple[int, int]]:
        """The kind and the position of each basis that has a short name."""
        return [(BasisKind.LINEAR, 0)]

    @property
    def basis_bits(self) -> float:
        """The bits that name one hinge or step."""
        return math.log2(4 * max(len(self.knots), 1))

    def evaluate(self, basis: Basis, rows: RowSelection) -> FloatArray:
        """Return the values of `basis` in `rows`."""
        lower, upper, origin = self._get_ramp(basis)
        values = self.values[rows]
        if basis.kind != BasisKind.LINEAR:  # no training row is past the bounds
            values = values.clip(lower, upper)
        return values - origin

    def to_factor(self, basis: Basis) -> Factor:
        """Convert `basis` to the form that a model stores."""
        lower, upper, origin = self._get_ramp(basis)
        if isinstance(self.source, PowerTransform):
            return RampFactor(self.variable, self.source, lower, upper, origin, self.mean)
        return StateFactor(self.variable, tuple((self.source.clip(lower, upper) - origin).tolist()))

    def _get_ramp(self, basis: Basis) -> tuple[float, float, float]:
        """Return the `lower`, `upper` and `origin` of a `RampFactor`."""
        lower, upper = self.bounds
        if basis.kind == BasisKind.LINEAR:
            return lower, upper, self.mean
        knot = float(self.knots[basis.position])
        if basis.kind == BasisKind.RISING_HINGE:
            return knot, upper, knot
        if basis.kind == BasisKind.FALLING_HINGE:
            return lower, knot, knot
        gap = float(self.knot_gaps[basis.position])
        lower = knot - gap
        upper = knot + gap
        return lower, upper, lower if basis.kind == BasisKind.STEP_ABOVE else upper


type Feature = NominalFeature | OrderedFeature


def _choose_knots(weights: FloatArray) -> IntArray:
    """Return the indices of the distinct values that end segments of about equal weight."""
    segment_count = min(MAX_SEGMENTS, int(weights.sum() / _MIN_SEGMENT_WEIGHT))
    if len(weights) <= segment_count:
        return np.arange(len(weights) - 1)
    return find_symmetric_quantiles(weights.cumsum(), segment_count)
