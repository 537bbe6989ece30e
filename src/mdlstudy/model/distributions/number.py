"""The distribution of a number, given its parents, on the grid at which it was recorded."""

import math
from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.noise import NormalMixture
from mdlstudy.model.distributions.predictor import LinearPredictor
from mdlstudy.model.distributions.transform import PowerTransform

# The probability that a number is not clipped to its grid's bounds, so that none is impossible.
ESCAPE_PROBABILITY = 2.0**-20


@dataclass(frozen=True, slots=True)
class NumberGrid:
    """The numbers `lower` + k·`resolution`. Those outside [`lower`, `upper`] are very rare."""

    resolution: float
    lower: float
    upper: float

    def round(self, numbers: FloatArray) -> FloatArray:
        """Return the nearest grid point to each of `numbers`."""
        return self.lower + np.rint((numbers - self.lower) / self.resolution) * self.resolution


@dataclass(frozen=True)
class NumberRegression:
    """`transform`(x) = `location` + exp(`log_scale`)·`noise`, clipped and rounded to `grid`."""

    grid: NumberGrid
    transform: PowerTransform
    location: LinearPredictor
    log_scale: LinearPredictor
    log_scale_range: tuple[float, float]  # that of the training rows, to which it is clipped
    noise: NormalMixture

    @property
    def predictors(self) -> list[LinearPredictor]:
        """The location and the logarithm of the scale."""
        return [self.location, self.log_scale]

    def compute_location_and_scale(self, rows: Rows) -> tuple[FloatArray, FloatArray]:
        """Evaluate both predictors on `rows`."""
        log_scale = self.log_scale.evaluate(rows).clip(*self.log_scale_range)
        return self.location.evaluate(rows), np.exp(log_scale)

    def compute_log_probs(
        self, lower: FloatArray, upper: FloatArray, location: FloatArray, scale: FloatArray
    ) -> FloatArray:
        """Return ln P(`lower` < x ≤ `upper`) before rounding. All four arrays broadcast.

        A recorded number stands for the interval of one `resolution` around it.
        """
        lower_noise = (self.transform.apply(lower) - location) / scale
        upper_noise = (self.transform.apply(upper) - location) / scale
        log_probs = self.noise.compute_log_probs(lower_noise, upper_noise)
        holds_lower_bound = lower < self.grid.lower
        holds_upper_bound = upper >= self.grid.upper
        is_clipped = np.broadcast_to(holds_lower_bound | holds_upper_bound, log_probs.shape)
        if not is_clipped.any():
            return log_probs

        def select_clipped(values: FloatArray) -> FloatArray:
            return np.broadcast_to(values, is_clipped.shape)[is_clipped]

        clipped_log_probs = self.noise.compute_log_probs(
            select_clipped(np.where(holds_lower_bound, -np.inf, lower_noise)),
            select_clipped(np.where(holds_upper_bound, np.inf, upper_noise)),
        )
        is_outside = (upper < self.grid.lower) | (lower >= self.grid.upper)
        clipped_log_probs += select_clipped(np.where(is_outside, -np.inf, 0.0))
        log_probs[is_clipped] = np.logaddexp(
            clipped_log_probs + math.log1p(-ESCAPE_PROBABILITY),
            log_probs[is_clipped] + math.log(ESCAPE_PROBABILITY),
        )
        return log_probs

    def sample(self, rows: Rows, draw_count: int, rng: np.random.Generator) -> FloatArray:
        """Draw a number for each of `rows`. Every draw is within the grid's bounds."""
        location, scale = self.compute_location_and_scale(rows)
        numbers = self.transform.invert(location + scale * self.noise.sample(draw_count, rng))
        return self.grid.round(numbers.clip(self.grid.lower, self.grid.upper))
