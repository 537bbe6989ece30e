"""Score tests: the bits that linear terms of further parents would add to a fitted regression.

Once a regression's residuals are known, a test reads only correlations, and no rows.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy.model.distributions.logistic import NestedLogistic, compute_softplus
from mdlstudy.model.distributions.regression import (
    CategoricalRegression,
    NumericRegression,
    Regression,
)
from mdlstudy.regression.design import Design
from mdlstudy.regression.mixtures import compute_posterior_noise
from mdlstudy.regression.selection import LN_2
from mdlstudy.regression.table import RegressionTable

_MIN_PRIOR_VARIANCE = 1 / 400  # of a standardized coefficient, as in the likelihoods
_FIRST_TERM_BITS = 1.5  # for the scale of the prior
_OBSERVED_FRACTION = 0.15  # of a logistic score's variance, or one rare outcome would seem to pay
_MIN_VARIANCE = 1e-6  # of a column or a residual given other columns, relative to its own


class Response(NamedTuple):
    """The residuals of one linear predictor. Each variable is represented by one column."""

    columns: IntArray  # by variable
    correlations: FloatArray  # of the residuals with `columns`
    sample_size: float
    information: float  # about a standardized coefficient
    term_count: int
    signal: float  # the variance of the predictor; for a number, relative to that of the noise
    has_unknown_variance: bool


class ScoreTester:
    """Tests the main terms of `table` against the residuals of regressions."""

    def __init__(self, table: RegressionTable) -> None:
        variable_count = table.dataset.variable_count
        sample = table.sample
        design = Design(sample, table.get_feature_indices(range(variable_count)), ())
        self._table = table
        # Each variable also has a null column, which serves if it has no main term.
        self._variables = np.array([*design.main_terms.values(), *range(variable_count)])
        self._name_bits = np.log2((np.bincount(self._variables) - 1).clip(min=1))
        values = np.array([design.get_column(term).values for term in design.main_terms])
        values = values.reshape(-1, len(sample.weights))
        values /= np.sqrt((values**2 @ sample.weights / sample.size).clip(min=1e-300))[:, None]
        self._values = values
        self._squares = values**2
        self._gram = np.pad((values * sample.weights) @ values.T / sample.size, (0, variable_count))
        np.fill_diagonal(self._gram, 1 + _MIN_VARIANCE)

    def compute_responses(self, regression: Regression) -> list[Response]:
        """Compute the residuals of the location, if there is one, and of each dichotomy."""
        if isinstance(regression, CategoricalRegression):
            return list(self._iterate_logistic_responses(regression, regression.logistic))
        assert isinstance(regression, NumericRegression)
        gate_responses = self._iterate_logistic_responses(regression, regression.gate)
        return [self._compute_location_response(regression), *gate_responses]

    def estimate_added_bits(
        self,
        responses: Sequence[Response],
        response_indices: IntArray,
        parents: IntArray,
        is_new: FloatArray,
    ) -> FloatArray:
        """Estimate the change in bits when responses get a term of each of their new parents.

        Row i of `parents` belongs to `responses[response_indices[i]]`. It ends with the new
        parents, where `is_new` is 1. The change omits the bits that name the parent set.
        """
        stacked = Response._make(map(np.array, zip(*responses, strict=True)))
        columns = stacked.columns[response_indices[:, None], parents]
        correlations = stacked.correlations[response_indices[:, None], parents]
        sample_size, information, old_count, old_signal, has_unknown_variance = (
            np.take(field, response_indices) for field in stacked[2:]
        )
        size = parents.shape[1]
        # With the residuals as a last column, the last row of the factor solves for them.
        grams = np.full((len(parents), size + 1, size + 1), np.finfo(np.float64).max)
        grams[:, :size, :size] = self._gram[columns[:, :, None], columns[:, None, :]]
        grams[:, size, :size] = correlations
        factors = np.linalg.cholesky(grams)
        # Each column's variance, and the residuals' variance that it explains, given earlier ones.
        variances = factors.diagonal(axis1=1, axis2=2)[:, :size] ** 2
        explained = is_new * factors[:, size, :size] ** 2
        noise_ratio = np.where(has_unknown_variance, 1 - explained.sum(axis=1), 1.0)
        noise_ratio = noise_ratio.clip(min=_MIN_VARIANCE)
        gain = np.where(has_unknown_variance, -np.log(noise_ratio), explained.sum(axis=1))

        # The prior's variance is the mean square of the coefficients, as in a fit.
        new_count = old_count + is_new.sum(axis=1)
        added_signal = (explained / variances).sum(axis=1) * sample_size / information
        new_signal = (old_signal + added_signal) / noise_ratio
        old_prior = (old_signal / old_count.clip(min=1)).clip(min=_MIN_PRIOR_VARIANCE)
        new_prior = (new_signal / new_count.clip(min=1)).clip(min=_MIN_PRIOR_VARIANCE)
        precision_ratios = 1 + (information * new_prior)[:, None] * variances
        deviance = sample_size * ((explained / precision_ratios).sum(axis=1) / noise_ratio - gain)
        deviance += (is_new * np.log(precision_ratios)).sum(axis=1)
        deviance += old_count * np.log(
            (1 + information * new_prior) / (1 + information * old_prior)
        )
        deviance += old_signal * (1 / (noise_ratio * new_prior) - 1 / old_prior)
        name_bits = (is_new * self._name_bits[parents]).sum(axis=1)
        name_bits += np.log2((new_count + 1) / (old_count + 1))
        return deviance / (2 * LN_2) + name_bits + _FIRST_TERM_BITS * (old_count == 0)

    def _compute_location_response(self, regression: NumericRegression) -> Response:
        table = self._table
        response = table.number_responses[regression.child]
        number = regression.number
        rows = response.sample.rows
        weights = response.sample.weights
        location, scale = number.compute_location_and_scale(
            table.rows.select(regression.parents, rows)
        )
        residuals = (number.transform.apply(response.numbers) - location) / scale
        noise_means, noise_precisions = compute_posterior_noise(number.noise, residuals)
        scores = noise_precisions * (residuals - noise_means)
        gradients, variances = np.zeros((2, len(table.sample.weights)))
        gradients[rows] = weights * scores / scale
        variances[rows] = weights * (weights @ scores**2 / response.sample.size) / scale**2
        mean_precision = weights @ np.broadcast_to(scale**-2, weights.shape) / response.sample.size
        return Response(
            *self._correlate(gradients, variances, response.sample.size),
            sample_size=response.sample.size,
            information=response.sample.size,
            term_count=len(number.location.terms),
            signal=float(_compute_variance(location, weights) * mean_precision),
            has_unknown_variance=True,
        )

    def _iterate_logistic_responses(
        self, regression: Regression, logistic: NestedLogistic
    ) -> Iterator[Response]:
        table = self._table
        classes = table.class_responses[regression.child].classes
        for negative_classes, positive_classes, predictor in logistic.dichotomies:
            outcomes = np.isin(classes, positive_classes)
            weights = table.sample.weights * (outcomes | np.isin(classes, negative_classes))
            if not 0 < weights @ outcomes < weights.sum():
                continue
            log_odds = predictor.evaluate(table.rows)
            probabilities = np.exp(-compute_softplus(-log_odds))
            errors: FloatArray = outcomes - probabilities
            variances = (1 - _OBSERVED_FRACTION) * probabilities * (1 - probabilities)
            variances = weights * (variances + _OBSERVED_FRACTION * errors**2)
            yield Response(
                *self._correlate(weights * errors, variances, weights.sum()),
                sample_size=weights.sum(),
                information=max(variances.sum(), _MIN_VARIANCE),
                term_count=len(predictor.terms),
                signal=_compute_variance(log_odds, weights),
                has_unknown_variance=False,
            )

    def _correlate(
        self, gradients: FloatArray, variances: FloatArray, sample_size: float
    ) -> tuple[IntArray, FloatArray]:
        """Find each variable's column with the largest score, and that score as a correlation."""
        total_variance = max(variances.sum(), 1e-300)
        means = self._values @ variances / total_variance
        scores = self._values @ gradients - means * gradients.sum()
        score_variances = self._squares @ variances - means**2 * total_variance
        score_variances[score_variances <= _MIN_VARIANCE * total_variance] = np.inf
        correlations = np.zeros(len(self._variables))
        correlations[: len(scores)] = scores / np.sqrt(score_variances * sample_size)
        ranking = np.lexsort([-np.abs(correlations), self._variables])
        columns = ranking[np.unique(self._variables[ranking], return_index=True)[1]]
        return columns, correlations[columns]


def _compute_variance(values: FloatArray, weights: FloatArray) -> float:
    if not values.ndim:
        return 0.0
    deviations = values - np.average(values, weights=weights)
    return float(np.average(deviations**2, weights=weights))
