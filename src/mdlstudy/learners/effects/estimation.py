"""An effect with its interval: imputation, selection, the check of overlap, and pooling."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import stdtrit

from mdlstudy._runtime import limits
from mdlstudy._runtime.blas import limit_blas_threads
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy._runtime.progress import scale_progress
from mdlstudy.data.dataset import Dataset
from mdlstudy.learners.effects.doubly_robust import (
    MIN_RELATIVE_PROPENSITY,
    GroupMeans,
    estimate_group_means,
)
from mdlstudy.learners.effects.sample import GROUP, EffectSample
from mdlstudy.learners.effects.selection import (
    Adjustment,
    SelectedFit,
    combine_selections,
    select_logistic,
    select_outcome_regression,
)

IMPUTATION_COUNT = 5
_MAX_NONOVERLAP_FRACTION = 0.05


class EffectEstimate(NamedTuple):
    """The mean outcome under each treatment, and the uncertainty of their difference."""

    control_mean: float
    treated_mean: float
    standard_error: float
    half_width: float  # of the 95% interval
    adjusted_variables: set[int]
    nonoverlap_fraction: float  # of the rows, for which one group has almost no counterpart


@limit_blas_threads()
def estimate_effect(
    dataset: Dataset, required_variables: Collection[int], rng: Generator
) -> EffectEstimate:
    """Estimate the average effect in `dataset`, which is from `create_effect_dataset`.

    The covariates in `required_variables` are adjusted for even if they predict nothing.
    """
    completion_count = IMPUTATION_COUNT if dataset.nullable_variables else 1
    estimates = []
    adjusted_variables: set[int] = set()
    nonoverlap_fraction = 0.0
    for index in range(completion_count):
        with scale_progress(index / completion_count, (index + 1) / completion_count):
            sample = EffectSample.from_dataset(dataset, rng)
            group_fits = _select_group_regressions(sample)
            nonoverlap_fraction += _check_overlap(sample, group_fits) / completion_count
            fits = [*group_fits, select_outcome_regression(sample)]
            adjustment = combine_selections(sample, fits, required_variables)
            _check_term_count(sample, adjustment)
            adjusted_variables |= adjustment.variables
            estimates.append(estimate_group_means(sample, adjustment))
    pooled = pool_imputations(estimates)
    standard_error = float(np.sqrt(pooled.variance))
    half_width = standard_error * float(stdtrit(pooled.degrees_of_freedom, 0.975))
    return EffectEstimate(
        pooled.control_mean,
        pooled.treated_mean,
        standard_error,
        half_width,
        adjusted_variables,
        nonoverlap_fraction,
    )


def _select_group_regressions(sample: EffectSample) -> list[SelectedFit]:
    """Fit P(treated | included), and then P(included) if any row is excluded."""
    is_included = sample.is_included
    fits = [select_logistic(sample, sample.is_treated, is_included)]
    if not is_included.all():
        fits.append(select_logistic(sample, is_included, np.ones_like(is_included)))
    return fits


def _check_overlap(sample: EffectSample, group_fits: Sequence[SelectedFit]) -> float:
    """Return the fraction of rows that have almost no chance of one group, unless it is large."""
    treated_probabilities = group_fits[0].predict_probabilities(sample)
    propensities = np.array([1 - treated_probabilities, treated_probabilities])
    for fit in group_fits[1:]:
        propensities *= fit.predict_probabilities(sample)
    row_shares = sample.weights / sample.weights.sum()
    min_propensities = MIN_RELATIVE_PROPENSITY * propensities @ row_shares
    fraction = float(row_shares @ (min_propensities > propensities.T).any(axis=1))
    if fraction <= _MAX_NONOVERLAP_FRACTION:
        return fraction
    names = sample.table.dataset.schema.names
    predictor_names = sorted({names[index] for fit in group_fits for index in fit.variables})
    condition = "" if sample.is_included.all() else " with a known outcome"
    raise InputError(
        t"the treated and control rows do not overlap: given {format_labels(predictor_names)}, "
        t"{fraction:.1%} of the rows have almost no chance of one value of {names[GROUP]!r}"
        t"{condition}. Keep only rows that could have either, or pass {Option('ignore')} for a "
        t"column that affects the outcome only through the treatment"
    )


def _check_term_count(sample: EffectSample, adjustment: Adjustment) -> None:
    """Reject an adjustment that leaves too few rows for a variance, or is past the limit."""
    term_count = len(adjustment.terms) + len(adjustment.modifiers)
    dataset = sample.table.dataset
    row_count = float(sample.is_included.sum())
    if not dataset.has_sampling_weights:
        row_count = float(sample.weights @ sample.is_included)
    max_term_count = min(int(row_count) // 2, limits.MAX_ADJUSTMENT_TERMS)
    if term_count > max_term_count:
        widest_variable = max(adjustment.variables, key=dataset.arities.__getitem__)
        raise LimitError(
            t"the adjustment needs {term_count:,} terms, and the limit for these rows is "
            t"{max_term_count:,}: merge states, or pass {Option('ignore')} for a column such as "
            t"{dataset.schema.names[widest_variable]!r}"
        )


def pool_imputations(estimates: Sequence[GroupMeans]) -> GroupMeans:
    """Combine the estimates of several completions by Rubin's rules."""
    control_means, treated_means, variances, degrees_of_freedom = np.array(estimates).T
    count = len(estimates)
    variance = variances.mean()
    pooled_degrees = degrees_of_freedom.mean()
    if count > 1 and (spread := np.var(treated_means - control_means, ddof=1)):
        between_variance = (1 + 1 / count) * spread
        variance += between_variance
        between_share = between_variance / variance
        pooled_degrees = 1 / (between_share**2 / (count - 1) + 1 / pooled_degrees)
    return GroupMeans(
        *map(float, (control_means.mean(), treated_means.mean(), variance, pooled_degrees))
    )
