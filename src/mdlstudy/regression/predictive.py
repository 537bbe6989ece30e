"""The noise of new rows, which is wider than that of the rows that a regression was fitted to."""

import math
from dataclasses import replace

import numpy as np

from mdlstudy.model.distributions.noise import NormalMixture
from mdlstudy.model.distributions.regression import NumericRegression

# These two multiply the number of parameters for each row.
_LOG_INFLATION = 2.0  # least squares needs 1, and choosing the terms about as much again
_OUTLIER_WEIGHT = 0.5
_MAX_PARAMETERS_PER_ROW = 0.25
_OUTLIER_DEVIATIONS = 5.0


def widen_noise(regression: NumericRegression, sample_size: float) -> NumericRegression:
    """Allow for the error of a fit to `sample_size` numbers, and for outliers that they lacked.

    Without the outliers, one unusual child could overrule all other evidence about its parent.
    """
    number = regression.number
    weights = np.array(number.noise.weights)
    means = np.array(number.noise.means)
    deviations = np.array(number.noise.deviations)
    parameter_count = sum(predictor.parameter_count for predictor in number.predictors)
    parameter_count += 3 * (len(weights) - 1)
    parameters_per_row = min(parameter_count / sample_size, _MAX_PARAMETERS_PER_ROW)
    mean = float(weights @ means)
    deviation = math.sqrt(weights @ ((means - mean) ** 2 + deviations**2))
    outlier_weight = _OUTLIER_WEIGHT * parameters_per_row
    inflation = math.exp(_LOG_INFLATION * parameters_per_row)
    noise = NormalMixture(
        (*((1 - outlier_weight) * weights).tolist(), outlier_weight),
        (*number.noise.means, mean),
        (*(inflation * deviations).tolist(), _OUTLIER_DEVIATIONS * deviation),
    )
    return replace(regression, number=replace(number, noise=noise))
