"""The contest of two DAGs on one sample, as a difference of noncentral chi-squared variables."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammainc, gammaincc

from mdlstudy._runtime.arrays import FloatArray

_MIN_VARIANCE = 1e-3  # of a contest between interactions that are never observed
_MIN_SKEWNESS = 1e-3  # the gamma distribution is then normal for every purpose


class ChiSquared(NamedTuple):
    """Noncentral chi-squared variables, one for each contest."""

    degrees_of_freedom: FloatArray
    noncentrality: FloatArray

    def add_degrees(self, count: float) -> ChiSquared:
        """Return the variables with `count` more degrees of freedom."""
        return ChiSquared(self.degrees_of_freedom + count, self.noncentrality)

    def compute_cumulant(self, order: int) -> FloatArray:
        """Compute the first, second or third cumulant."""
        factor = {1: 1, 2: 2, 3: 8}[order]
        return factor * (self.degrees_of_freedom + order * self.noncentrality)


def compute_win_probability(
    gain: ChiSquared, loss: ChiSquared, threshold: FloatArray
) -> FloatArray:
    """Compute P(`gain` − `loss` > `threshold`), by matching three moments of a gamma variable."""
    mean = gain.compute_cumulant(1) - loss.compute_cumulant(1)
    variance = gain.compute_cumulant(2) + loss.compute_cumulant(2) + _MIN_VARIANCE
    skewness = (gain.compute_cumulant(3) - loss.compute_cumulant(3)) / variance**1.5
    shape = 4 / np.maximum(np.abs(skewness), _MIN_SKEWNESS) ** 2
    distance = (threshold - mean) * np.sqrt(shape / variance)
    upper_tail = gammaincc(shape, np.maximum(shape + distance, 0))
    return np.where(skewness >= 0, upper_tail, gammainc(shape, np.maximum(shape - distance, 0)))


def compute_selection_bias(gain: ChiSquared, loss: ChiSquared, threshold: FloatArray) -> FloatArray:
    """Compute the covariance of a win with the extra squared estimation error of the winner.

    If X = |Z + μ|² has d degrees of freedom and noncentrality λ, and F(d) = E[f(X)], then
    Cov(|Z|², f(X)) = d·(F(d + 2) − F(d)) + λ·(F(d + 4) − 2·F(d + 2) + F(d)).
    """

    def compute_covariance(variable: ChiSquared, probabilities: list[FloatArray]) -> FloatArray:
        first_difference = probabilities[1] - probabilities[0]
        second_difference = probabilities[2] - probabilities[1] - first_difference
        return (
            variable.degrees_of_freedom * first_difference
            + variable.noncentrality * second_difference
        )

    extra_degrees = (0, 2, 4)
    by_gain = [compute_win_probability(gain.add_degrees(d), loss, threshold) for d in extra_degrees]
    by_loss = [compute_win_probability(gain, loss.add_degrees(d), threshold) for d in extra_degrees]
    return compute_covariance(gain, by_gain) - compute_covariance(loss, by_loss)
