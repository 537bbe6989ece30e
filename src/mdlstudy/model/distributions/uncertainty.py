"""The posterior spread of a linear predictor's coefficients."""

from typing import NamedTuple

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.model.distributions.predictor import LinearPredictor, StateFactor


class PredictorUncertainty(NamedTuple):
    """A normal approximation to the posterior of the intercept and the terms' coefficients.

    With `group_deviations`, the last term holds random intercepts, and has no row in the factor.
    """

    covariance_factor: FloatArray  # upper triangular U, where the covariance is U·Uᵀ
    group_deviations: FloatArray | None = None  # of each state's random intercept


def get_group_factor(predictor: LinearPredictor) -> StateFactor | None:
    """Return the random intercepts of `predictor`: a last term of one factor with coefficient 1."""
    match predictor.terms[-1:]:
        case [(1.0, [StateFactor() as factor])]:
            return factor
    return None
