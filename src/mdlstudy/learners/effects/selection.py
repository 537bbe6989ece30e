"""Double selection: a term is adjusted for if it predicts the group or the outcome."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy.learners.effects.sample import FIRST_COVARIATE, GROUP, EffectSample
from mdlstudy.regression.design import Design
from mdlstudy.regression.features import Basis, BasisKind, Feature, NominalFeature, TermKey
from mdlstudy.regression.least_squares import Estimate
from mdlstudy.regression.likelihoods import Likelihood, LocationLikelihood, LogisticLikelihood
from mdlstudy.regression.selection import SelectionSettings, TermSelector, export_predictor

# An omitted confounder costs bias and a needless term only variance, so selection is lenient.
_SETTINGS = SelectionSettings(max_rounds=6, name_weight=0.5)
_MAX_P_VALUE = 0.2
_ROWS_PER_FALSE_POSITIVE = 20  # of the smaller group; lowers the p-value among many features
_SPLINE_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MIN_SPLINE_SEGMENTS = 10  # of a feature; with fewer, selection finds every knot that matters
_ROUNDING_VARIANCE = 1e-9  # of standardized outcomes; keeps an exact fit's likelihood finite


class Adjustment(NamedTuple):
    """The terms of the covariates that the final regressions take."""

    terms: list[TermKey]
    modifiers: list[TermKey]  # those of `terms` that are also multiplied by the treatment
    variables: set[int]  # that `terms` read


class SelectedFit(NamedTuple):
    """A regression with selected terms."""

    design: Design
    estimate: Estimate

    @property
    def variables(self) -> set[int]:
        """The variables that the regression reads."""
        return export_predictor(self.design, self.estimate).variables

    def predict_probabilities(self, sample: EffectSample) -> FloatArray:
        """Evaluate a logistic regression in every row of `sample`."""
        log_odds = export_predictor(self.design, self.estimate).evaluate(sample.table.rows)
        return np.broadcast_to(expit(log_odds), len(sample.weights))


def select_logistic(sample: EffectSample, responses: BoolArray, row_mask: BoolArray) -> SelectedFit:
    """Regress `responses` on the covariates, in the rows of `row_mask`."""
    likelihood = LogisticLikelihood(sample.weights[row_mask], responses[row_mask])
    return _select_terms(sample, row_mask, likelihood, required_variables=())


def select_outcome_regression(sample: EffectSample) -> SelectedFit:
    """Regress the outcome on the treatment, which is always kept, and on the covariates."""
    weights = sample.weights[sample.is_included]
    outcomes = sample.outcomes[sample.is_included]
    likelihood: Likelihood
    if sample.has_binary_outcome:
        likelihood = LogisticLikelihood(weights, outcomes > 0)
    else:
        targets = (outcomes - outcomes.mean()) / outcomes.std()
        rounding_variances = np.full(len(weights), _ROUNDING_VARIANCE)
        likelihood = LocationLikelihood(weights, targets, weights, rounding_variances)
    return _select_terms(sample, sample.is_included, likelihood, required_variables=[GROUP])


def _select_terms(
    sample: EffectSample,
    row_mask: BoolArray,
    likelihood: Likelihood,
    required_variables: Collection[int],
) -> SelectedFit:
    table = sample.table
    variable_count = table.dataset.variable_count
    variables = [*required_variables, *range(FIRST_COVARIATE, variable_count)]
    feature_indices = table.get_feature_indices(variables)
    design = Design(table.sample.select(row_mask), feature_indices, required_variables)
    selector = TermSelector(design, likelihood, np.zeros(variable_count + 1), (), _SETTINGS)
    return SelectedFit(design, selector.add_terms(selector.fit_main_terms()).estimate)


def combine_selections(
    sample: EffectSample, fits: Collection[SelectedFit], required_variables: Collection[int]
) -> Adjustment:
    """Join the terms of `fits`, and the main terms or spline of each feature that may matter."""
    table = sample.table
    covariates = range(FIRST_COVARIATE, table.dataset.variable_count)
    candidates = table.get_feature_indices(covariates)
    is_control = sample.is_included & ~sample.is_treated
    min_group_size = min(float(sample.weights @ mask) for mask in (sample.is_treated, is_control))
    false_positive_count = min_group_size / _ROWS_PER_FALSE_POSITIVE
    false_positive_rate = false_positive_count / max(len(candidates), 1)
    max_p_value = min(_MAX_P_VALUE, false_positive_rate)
    feature_indices = set(table.get_feature_indices(required_variables))
    terms: set[TermKey] = set()
    modifiers: set[TermKey] = set()
    for fit in fits:
        for term in fit.estimate.terms:
            if factors := tuple(basis for basis in term if basis.feature in candidates):
                terms.add(factors)
                if factors != term:
                    modifiers.add(factors)
        if fit.estimate.grouping:
            feature_indices.add(fit.estimate.grouping.feature)
        feature_indices.update(
            index for index in candidates if _test_feature(fit, index) < max_p_value
        )
    # Greedy selection takes only the strongest knots of a curve, and the rest would confound.
    curved_indices = {
        basis.feature for term in terms for basis in term if basis.kind != BasisKind.LINEAR
    }
    max_spline_p_value = min(_MAX_P_VALUE, false_positive_rate / len(_SPLINE_QUANTILES))
    for index in candidates:
        spline_terms = _list_spline_terms(index, table.features[index])
        if spline_terms and (
            index in curved_indices
            or any(_test_terms(fit, spline_terms) < max_spline_p_value for fit in fits)
        ):
            terms.update(spline_terms)
    used_indices = {basis.feature for term in terms for basis in term}
    feature_indices.update(index for index in used_indices if table.features[index].main_bases)
    for index in feature_indices:
        terms.update(_list_main_terms(index, table.features[index]))
    variables = {table.features[basis.feature].variable for term in terms for basis in term}
    return Adjustment(sorted(terms), sorted(modifiers), variables)


def _test_feature(fit: SelectedFit, index: int) -> float:
    """Return the p-value of a score test of a feature's main terms, on the residuals of `fit`."""
    sample = fit.design.sample
    feature = sample.features[index]
    if not isinstance(feature, NominalFeature):
        return _test_terms(fit, list(_list_main_terms(index, feature)))
    gradients, curvatures, _ = fit.estimate.linearization
    states = feature.segments[sample.rows]
    scores = np.bincount(states, gradients)
    informations = np.bincount(states, curvatures)
    is_observed = informations > 0
    statistic = (scores[is_observed] ** 2 / informations[is_observed]).sum()
    return _compute_p_value(fit, statistic, int(is_observed.sum()) - 1)


def _test_terms(fit: SelectedFit, terms: Sequence[TermKey]) -> float:
    """Return the p-value of a joint score test of `terms`, on the residuals of `fit`."""
    gradients, curvatures, _ = fit.estimate.linearization
    columns = np.array([fit.design.sample.compute_column(term).values for term in terms])
    scores = columns @ gradients
    step, _, rank, _ = np.linalg.lstsq(columns * curvatures @ columns.T, scores)
    return _compute_p_value(fit, scores @ step, int(rank))


def _compute_p_value(fit: SelectedFit, statistic: float, degrees_of_freedom: int) -> float:
    gradients, curvatures, _ = fit.estimate.linearization
    dispersion = (gradients**2 / fit.design.sample.weights).sum() / curvatures.sum()
    chi_square = statistic / max(dispersion, _ROUNDING_VARIANCE)
    return float(chdtrc(degrees_of_freedom, chi_square)) if degrees_of_freedom else 1.0


def _list_spline_terms(index: int, feature: Feature) -> list[TermKey]:
    """List the terms of a linear spline in `feature`, if that has many ordered values."""
    if isinstance(feature, NominalFeature) or feature.segment_count < _MIN_SPLINE_SEGMENTS:
        return []
    positions = {round(quantile * (len(feature.knots) - 1)) for quantile in _SPLINE_QUANTILES}
    hinges = [Basis(index, BasisKind.RISING_HINGE, position) for position in sorted(positions)]
    return [(basis,) for basis in (Basis(index, BasisKind.LINEAR), *hinges)]


def _list_main_terms(index: int, feature: Feature) -> Iterator[TermKey]:
    if isinstance(feature, NominalFeature):
        yield from ((Basis(index, BasisKind.INDICATOR, state),) for state in feature.states)
    else:
        yield (Basis(index, BasisKind.LINEAR),)
