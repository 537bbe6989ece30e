"""Augmented inverse probability weighting on given terms, with a sandwich variance."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.learners.effects.sample import EffectSample
from mdlstudy.learners.effects.selection import Adjustment

# A row lacks overlap if its probability of a group is below this fraction of the group's share.
MIN_RELATIVE_PROPENSITY = 0.02

# Prior precisions of standardized coefficients. They keep collinear or separating terms finite.
_LINEAR_PRECISION = 1e-6
_LOGISTIC_PRECISION = 0.1
_PROPENSITY_PRECISION = 1.0
_UNSHRUNK_PRECISION = 1e-6  # of the intercept and the treatment
_MAX_NEWTON_STEPS = 100
_NEWTON_TOLERANCE = 1e-9  # in nats
_MAX_LEVERAGE = 0.9  # a row that a term fits alone has no residual to rescale


class GroupMeans(NamedTuple):
    """The mean outcome if every row were in each group, and the variance of the difference."""

    control_mean: float
    treated_mean: float
    variance: float
    degrees_of_freedom: float


def estimate_group_means(sample: EffectSample, adjustment: Adjustment) -> GroupMeans:
    """Predict each row's outcome in both groups, and add the inversely weighted residuals."""
    weights = sample.weights
    size = weights.sum()
    is_included = sample.is_included
    is_binary = sample.has_binary_outcome
    group_masks = np.array([is_included & ~sample.is_treated, sample.is_treated])
    columns = {term: sample.table.sample.compute_column(term).values for term in adjustment.terms}
    intercept = np.ones(len(weights))
    covariates = np.column_stack([intercept, *columns.values()])
    modifiers = np.column_stack([intercept, *(columns[term] for term in adjustment.modifiers)])
    inverse_propensities = _compute_inverse_propensities(covariates, group_masks, weights)

    design = np.hstack([covariates, modifiers * sample.is_treated[:, np.newaxis]])
    precisions = np.full(design.shape[1], _LOGISTIC_PRECISION if is_binary else _LINEAR_PRECISION)
    precisions[[0, covariates.shape[1]]] = _UNSHRUNK_PRECISION
    offset = 0.0 if is_binary else sample.outcomes[is_included].mean()
    outcomes = sample.outcomes - offset
    coefficients, covariance = fit_glm(
        design, outcomes, weights * is_included, precisions, is_logistic=is_binary
    )
    base_coefficients, modifier_coefficients = np.split(coefficients, [covariates.shape[1]])
    control_predictors = covariates @ base_coefficients
    treated_predictors = control_predictors + modifiers @ modifier_coefficients
    predictions, slopes = _apply_link(np.array([control_predictors, treated_predictors]), is_binary)
    residuals = (group_masks * (outcomes - predictions)).sum(axis=0)
    control_mean, treated_mean = (predictions + inverse_propensities * residuals) @ weights / size

    # The derivative of the difference by each outcome, directly and through the coefficients.
    control_slopes, treated_slopes = slopes * (1 - inverse_propensities) * weights
    gradient = np.append((treated_slopes - control_slopes) @ covariates, treated_slopes @ modifiers)
    projected_design = design @ covariance
    sensitivities = inverse_propensities[1] - inverse_propensities[0]
    sensitivities += is_included * (projected_design @ gradient)
    # A sampling weight belongs to one observation, and a frequency counts several.
    unit_weights = weights if sample.table.dataset.has_sampling_weights else intercept
    leverages = np.einsum("ij,ij->i", projected_design, design)
    leverages *= unit_weights * (group_masks * slopes).sum(axis=0)
    deleted_residuals = residuals / (1 - leverages.clip(max=_MAX_LEVERAGE))
    influences = predictions[1] - predictions[0] - (treated_mean - control_mean)
    influences += sensitivities * deleted_residuals
    variance = (weights * unit_weights) @ influences**2 / size**2
    if is_binary:  # as with Agresti and Caffo's added rows, a group without events has a variance
        variance += ((group_masks @ weights + 2) ** -2.0).sum()
    squared_sensitivities = (unit_weights * sensitivities) ** 2
    counts = weights / unit_weights
    degrees_of_freedom = (counts @ squared_sensitivities) ** 2 / (counts @ squared_sensitivities**2)
    return GroupMeans(control_mean + offset, treated_mean + offset, variance, degrees_of_freedom)


def _compute_inverse_propensities(
    covariates: FloatArray, group_masks: BoolArray, weights: FloatArray
) -> FloatArray:
    """Return 1 / P(group | covariates) in each group's rows and else 0, scaled to a mean of 1."""
    precisions = np.full(covariates.shape[1], _PROPENSITY_PRECISION)
    precisions[0] = _UNSHRUNK_PRECISION

    def predict_probabilities(responses: BoolArray, row_weights: FloatArray) -> FloatArray:
        targets = responses.astype(np.float64)
        coefficients, _ = fit_glm(covariates, targets, row_weights, precisions, is_logistic=True)
        return np.asarray(expit(covariates @ coefficients))

    is_included = group_masks.any(axis=0)
    treated_probabilities = predict_probabilities(group_masks[1], weights * is_included)
    propensities = np.array([1 - treated_probabilities, treated_probabilities])
    if not is_included.all():
        propensities *= predict_probabilities(is_included, weights)
    shares = group_masks @ weights / weights.sum()
    min_propensities = MIN_RELATIVE_PROPENSITY * shares[:, np.newaxis]
    inverses = group_masks / np.maximum(propensities, min_propensities)
    return np.asarray(inverses / (inverses @ weights / weights.sum())[:, np.newaxis])


def fit_glm(
    design: FloatArray,
    targets: FloatArray,
    weights: FloatArray,
    precisions: FloatArray,
    *,
    is_logistic: bool,
) -> tuple[FloatArray, FloatArray]:
    """Fit a linear or logistic ridge regression. Return its coefficients and inverse Hessian."""

    def compute_loss(coefficients: FloatArray) -> float:
        predictors = design @ coefficients
        cumulants = np.logaddexp(0, predictors) if is_logistic else predictors**2 / 2
        return float(
            weights @ (cumulants - targets * predictors) + precisions @ coefficients**2 / 2
        )

    coefficients = np.zeros(design.shape[1])
    for _ in range(_MAX_NEWTON_STEPS):
        checkpoint(0.0)
        predictions, slopes = _apply_link(design @ coefficients, is_logistic)
        gradient = (weights * (targets - predictions)) @ design - precisions * coefficients
        hessian = design.T * (weights * slopes) @ design + np.diag(precisions)
        step = np.linalg.solve(hessian, gradient)
        if not is_logistic or step @ gradient < _NEWTON_TOLERANCE:
            coefficients += step
            break
        loss = compute_loss(coefficients)
        while compute_loss(coefficients + step) > loss:
            step /= 2
        coefficients += step
    return coefficients, np.linalg.inv(hessian)


def _apply_link(predictors: FloatArray, is_logistic: bool) -> tuple[FloatArray, FloatArray]:
    """Return the means for these linear `predictors`, and their derivatives."""
    if not is_logistic:
        return predictors, np.ones_like(predictors)
    probabilities = expit(predictors)
    return probabilities, probabilities * (1 - probabilities)
