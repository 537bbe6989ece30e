"""The likelihoods of a linear predictor, each with its weighted least-squares approximation."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy._runtime.jit import kernel

_SPREAD_DEGREES_OF_FREEDOM = 8.0
_OBSERVED_FRACTION = 0.15
_MAX_LOG_ODDS = 30.0  # keeps every curvature positive


class Linearization(NamedTuple):
    """The log-likelihood's gradient and curvature by the predictor's value in each row."""

    gradients: FloatArray
    curvatures: FloatArray
    nats: float  # minus the log-likelihood; for `LocationLikelihood`, half the sum of squares


@dataclass(frozen=True, eq=False)
class Likelihood(ABC):
    """The likelihood of some rows, each of which counts `weights` times."""

    weights: FloatArray

    has_unknown_variance: ClassVar[bool] = False
    has_interactions: ClassVar[bool] = True
    intercept_precision: ClassVar[float]
    precision_range: ClassVar[tuple[float, float]]  # of the prior on standardized coefficients

    @abstractmethod
    def estimate_intercept(self) -> float:
        """Estimate the predictor without terms."""

    @abstractmethod
    def linearize(self, predictions: FloatArray) -> Linearization:
        """Expand the log-likelihood around the predictor's values `predictions`."""

    def get_screening_curvatures(self, linearization: Linearization) -> FloatArray:
        """Return the curvatures with which new terms are judged."""
        return linearization.curvatures


@dataclass(frozen=True, eq=False)
class LogisticLikelihood(Likelihood):
    """Binary `outcomes`, whose log odds are the predictor."""

    outcomes: BoolArray

    intercept_precision = 0.1
    precision_range = (1 / 64, 400.0)

    def estimate_intercept(self) -> float:
        positive_weight = float(self.weights @ self.outcomes)
        return math.log((positive_weight + 0.5) / (self.weights.sum() - positive_weight + 0.5))

    def linearize(self, predictions: FloatArray) -> Linearization:
        gradients = np.empty_like(predictions)
        curvatures = np.empty_like(predictions)
        odds = np.exp(self._error_signs * predictions.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS))
        _fill_logistic_derivatives(odds, self._error_signs, self.weights, gradients, curvatures)
        return Linearization(gradients, curvatures, float(self.weights @ np.log(1 + odds)))

    @cached_property
    def _error_signs(self) -> FloatArray:
        """The sign that turns the predictor into the log odds against each outcome."""
        return np.where(self.outcomes, -1.0, 1.0)

    def get_screening_curvatures(self, linearization: Linearization) -> FloatArray:
        """Mix in the squared residuals, or one rare outcome would seem to pay for a term."""
        observed = linearization.gradients**2 / self.weights
        return _OBSERVED_FRACTION * observed + (1 - _OBSERVED_FRACTION) * linearization.curvatures


@kernel
def _fill_logistic_derivatives(
    odds: FloatArray,
    error_signs: FloatArray,
    weights: FloatArray,
    gradients: FloatArray,
    curvatures: FloatArray,
) -> None:
    for row in range(len(odds)):
        probability = 1 / (1 + odds[row])
        weighted_error = weights[row] * odds[row] * probability
        gradients[row] = -error_signs[row] * weighted_error
        curvatures[row] = weighted_error * probability


@dataclass(frozen=True, eq=False)
class LocationLikelihood(Likelihood):
    """Normal `targets`, whose `precisions` are known up to a factor and include the weights."""

    targets: FloatArray
    precisions: FloatArray
    rounding_variances: FloatArray  # of a number that is uniform over its recorded interval

    has_unknown_variance = True
    intercept_precision = 1e-9
    precision_range = (1e-12, 400.0)

    def estimate_intercept(self) -> float:
        return float(self.precisions @ self.targets / self.precisions.sum())

    def linearize(self, predictions: FloatArray) -> Linearization:
        residuals = self.targets - predictions
        gradients = self.precisions * residuals
        sum_of_squares = gradients @ residuals + self.precisions @ self.rounding_variances
        return Linearization(gradients, self.precisions, float(sum_of_squares) / 2)


@dataclass(frozen=True, eq=False)
class SpreadLikelihood(Likelihood):
    """Residuals whose log scale is the predictor. They follow Student's t, to resist outliers."""

    squared_residuals: FloatArray

    has_interactions = False
    intercept_precision = 1e-3
    precision_range = (0.25, 1600.0)

    def estimate_intercept(self) -> float:
        mean_residual = np.average(np.sqrt(self.squared_residuals), weights=self.weights)
        return math.log(1.1 * mean_residual)

    def linearize(self, predictions: FloatArray) -> Linearization:
        degrees = _SPREAD_DEGREES_OF_FREEDOM
        ratios = 1 + self.squared_residuals * np.exp(-2 * predictions.clip(-100, 100)) / degrees
        gradients = self.weights * (degrees - (degrees + 1) / ratios)
        nats = self.weights @ (predictions + (degrees + 1) / 2 * np.log(ratios))
        return Linearization(gradients, self.weights * (2 * degrees / (degrees + 3)), float(nats))
