"""The uncertainty of a fitted model's parameters, from the rows that it was fitted to."""

from copy import copy
from dataclasses import replace

import numpy as np

from mdlstudy._runtime.arrays import MISSING, FloatArray
from mdlstudy._runtime.blas import limit_blas_threads
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.rows import Rows
from mdlstudy.learners.hybrid.result import HybridResult
from mdlstudy.learners.marginals import attach_marginals
from mdlstudy.learners.result import LearningResult
from mdlstudy.model.average import Average
from mdlstudy.model.distributions.categorical import CategoricalDistribution
from mdlstudy.model.distributions.logistic import NestedLogistic
from mdlstudy.model.distributions.noise import NormalMixture
from mdlstudy.model.distributions.predictor import LinearPredictor
from mdlstudy.model.distributions.regression import (
    NUMBER_CLASS,
    CategoricalRegression,
    NumericRegression,
    Regression,
)
from mdlstudy.model.distributions.uncertainty import PredictorUncertainty, get_group_factor
from mdlstudy.model.network import Network
from mdlstudy.model.values.factorization import Factorization, Family

_PRIOR_PRECISION = 0.1  # of a standardized coefficient; it is weak, so as not to narrow intervals
_SIGNIFICANT_DIGITS = 4  # more would only lengthen the file
_GROUP_EM_STEP_COUNT = 10
_MIN_PROBABILITY = 1e-300


@limit_blas_threads()
def create_reported_model(result: LearningResult, dataset: Dataset) -> Network | Average:
    """Return the model of `result` with numbers and uncertainty. `dataset` is the one as read.

    An average gets its best single network, whose intervals stand for its own.
    """
    model = attach_marginals(result.model, dataset)
    if isinstance(model, Network):
        return _attach_uncertainty(model, result, dataset).replace_indicators(model.indicators)
    if isinstance(result, HybridResult):
        best_model = replace(result, explicit_model=None).model
    else:
        best_model = result.estimator.fit_network(
            result.dataset, result.dominant_dag, result.scorer
        )
    best_network = attach_marginals(best_model, dataset)
    assert isinstance(best_network, Network)
    average = copy(model)
    average.best_network = _attach_uncertainty(best_network, result, dataset)
    return average


def _attach_uncertainty(network: Network, result: LearningResult, dataset: Dataset) -> Network:
    completed = result.dataset
    rows = Rows(completed.codes, {})
    if isinstance(result, HybridResult):
        completed = result.hybrid_scorer.table.dataset
        rows = Rows(completed.codes, result.hybrid_scorer.table.rows.numbers)
    elif any(isinstance(family, Regression) for family in network.families):
        return network.replace_indicators(None)  # a user's learner fitted it in an unknown way
    observed_fractions = np.ones(dataset.variable_count)
    for variable in dataset.nullable_variables:
        is_observed = dataset.codes[variable] != MISSING
        observed_fractions[variable] = np.average(is_observed, weights=dataset.weights)
    row_weights = completed.effective_weights

    def attach(family: Family) -> Family:
        # An imputed cell is no observation.
        parent_fraction = observed_fractions[list(family.parents)].min(initial=1)
        weights = row_weights * (observed_fractions[family.child] * parent_fraction)
        if isinstance(family, Regression):
            uncertainties = _estimate_regression(family, rows, weights)
            row_counts = weights.sum(keepdims=True).round(1)
            return replace(family, row_counts=row_counts, uncertainties=uncertainties)
        if not isinstance(family, CategoricalDistribution):
            return family  # a sparse table holds its counts
        contexts = family.find_contexts(completed.codes, completed.arities)
        row_counts = np.bincount(contexts, weights, len(family.probabilities))
        return replace(family, row_counts=row_counts.round(1))

    def attach_all(source: Factorization) -> Factorization:
        return Factorization(source.arities, [*map(attach, source.families)], source.marginals)

    return network.transform_networks(network.schema, attach_all)


def _estimate_regression(
    family: Regression, rows: Rows, weights: FloatArray
) -> tuple[PredictorUncertainty, ...]:
    """Invert the Fisher information of each predictor (Laplace's approximation)."""
    if isinstance(family, CategoricalRegression):
        informations = _compute_logistic_information(family.logistic, rows)
    else:
        assert isinstance(family, NumericRegression)
        number_probabilities = np.exp(family.gate.compute_log_probs(rows)[NUMBER_CLASS])
        _, scales = family.number.compute_location_and_scale(rows)
        variance, kurtosis = _compute_noise_moments(family.number.noise)
        informations = [
            *_compute_logistic_information(family.gate, rows),
            number_probabilities / (scales**2 * variance),
            number_probabilities * 4 / max(kurtosis - 1, 1.0),
        ]
    return tuple(
        _estimate_predictor(predictor, rows, weights * information)
        for predictor, information in zip(family.predictors, informations, strict=True)
    )


def _compute_logistic_information(logistic: NestedLogistic, rows: Rows) -> list[FloatArray]:
    """Compute each row's information about the log odds of each dichotomy."""
    probabilities = np.exp(logistic.compute_log_probs(rows)).clip(min=_MIN_PROBABILITY)
    informations = []
    for negative_classes, positive_classes, _ in logistic.dichotomies:
        negative = probabilities[list(negative_classes)].sum(axis=0)
        positive = probabilities[list(positive_classes)].sum(axis=0)
        informations.append(negative * positive / (negative + positive))
    return informations


def _compute_noise_moments(noise: NormalMixture) -> tuple[float, float]:
    """Compute the variance and the kurtosis of `noise`."""
    squares = np.square(np.subtract(noise.means, np.dot(noise.weights, noise.means)))
    variances = np.square(noise.deviations)
    variance = np.dot(noise.weights, squares + variances)
    fourth_moment = np.dot(noise.weights, squares**2 + 6 * squares * variances + 3 * variances**2)
    return float(variance), float(fourth_moment / variance**2)


def _estimate_predictor(
    predictor: LinearPredictor, rows: Rows, informations: FloatArray
) -> PredictorUncertainty:
    group = get_group_factor(predictor)
    terms = predictor.terms[:-1] if group else predictor.terms
    columns = np.ones((len(terms) + 1, len(informations)))
    to_coefficients = np.eye(len(columns))  # from those of the standardized columns
    for index, term in enumerate(terms, start=1):
        for factor in term.factors:
            columns[index] *= factor.evaluate(rows)
        mean = columns[index].mean()
        deviation = columns[index].std() or 1.0
        columns[index] = (columns[index] - mean) / deviation
        to_coefficients[[0, index], index] = -mean / deviation, 1 / deviation
    columns *= np.sqrt(informations)
    precision = columns @ columns.T
    # The relative term keeps the matrix positive definite where the noise is almost zero.
    precision += np.diag(_PRIOR_PRECISION + 1e-10 * precision.diagonal())
    covariance_factor = to_coefficients @ np.linalg.inv(np.linalg.cholesky(precision)).T
    covariance_factor = _round_significant(np.triu(covariance_factor))
    if group is None:
        return PredictorUncertainty(covariance_factor)
    totals = np.bincount(rows.codes[group.variable], informations, len(group.values))
    deviations = _estimate_group_deviations(np.array(group.values), totals)
    return PredictorUncertainty(covariance_factor, _round_significant(deviations))


def _estimate_group_deviations(intercepts: FloatArray, informations: FloatArray) -> FloatArray:
    """Estimate the posterior deviation of random `intercepts`, with their prior's scale by EM."""
    variances = 1 / (informations + _PRIOR_PRECISION)
    for _ in range(_GROUP_EM_STEP_COUNT):
        variances = 1 / (informations + 1 / np.mean(intercepts**2 + variances))
    return np.sqrt(variances)


def _round_significant(values: FloatArray) -> FloatArray:
    rounded = [float(f"{value:.{_SIGNIFICANT_DIGITS}g}") for value in values.ravel().tolist()]
    return np.reshape(rounded, values.shape)
