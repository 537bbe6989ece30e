"""The noise of a regression: a mixture of normal distributions, for skew and heavy tails."""

import math
from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.jit import inlined_kernel, kernel

HALF_LOG_TAU = math.log(math.tau) / 2

_SQRT_HALF = math.sqrt(0.5)
_MAX_SERIES_WIDTH = 0.05  # a narrower interval's probability is a series in its width
_MAX_ERFC_DISTANCE = 35.0  # in standard deviations; farther out, erfc underflows


@dataclass(frozen=True)
class NormalMixture:
    """Components with these `weights`, which sum to 1, `means` and standard `deviations`."""

    weights: tuple[float, ...] = (1.0,)
    means: tuple[float, ...] = (0.0,)
    deviations: tuple[float, ...] = (1.0,)

    def compute_log_probs(self, lower: FloatArray, upper: FloatArray) -> FloatArray:
        """Return ln P(`lower` < noise ≤ `upper`). Either end may be infinite."""
        lower, upper = np.broadcast_arrays(lower, upper)
        log_probs = np.empty(lower.size)
        components = np.array([np.log(self.weights), self.means, self.deviations])
        _fill_log_probs(components, lower.flatten(), upper.flatten(), log_probs)
        return log_probs.reshape(lower.shape)

    def sample(self, draw_count: int, rng: np.random.Generator) -> FloatArray:
        """Draw independent values of the noise."""
        components = rng.choice(len(self.weights), draw_count, p=self.weights)
        return rng.normal(np.take(self.means, components), np.take(self.deviations, components))


@kernel
def _fill_log_probs(
    components: FloatArray, lower: FloatArray, upper: FloatArray, log_probs: FloatArray
) -> None:
    for row in range(len(log_probs)):
        total = -math.inf
        for component in range(components.shape[1]):
            mean = components[1, component]
            deviation = components[2, component]
            term = components[0, component] + _compute_log_normal_prob(
                (lower[row] - mean) / deviation, (upper[row] - mean) / deviation
            )
            total = np.logaddexp(total, term) if component else term
        log_probs[row] = total


@inlined_kernel
def _compute_log_normal_prob(lower: float, upper: float) -> float:
    """Compute ln P(`lower` < Z ≤ `upper`) for a standard normal Z."""
    if not lower < upper:
        return -math.inf
    if upper < 0:  # erfc is accurate only in the upper tail
        lower, upper = -upper, -lower
    width = upper - lower
    middle = (lower + upper) / 2
    if width * (1 + abs(middle)) < _MAX_SERIES_WIDTH:
        curvature = width * width * (middle * middle - 1) / 24
        return math.log(width * (1 + curvature)) - middle * middle / 2 - HALF_LOG_TAU
    if lower < _MAX_ERFC_DISTANCE:
        return math.log((math.erfc(lower * _SQRT_HALF) - math.erfc(upper * _SQRT_HALF)) / 2)
    log_tail = -lower * lower / 2 - math.log(lower + 1 / lower) - HALF_LOG_TAU
    return log_tail + math.log(-math.expm1(-width * middle))
