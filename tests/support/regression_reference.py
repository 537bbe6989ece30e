"""Literal versions of the formulas of docs/hybrid.md, on dense matrices and one row at a time."""

import math

import numpy as np
from scipy import integrate, optimize, stats

from mdlstudy.model.distributions.predictor import StateFactor


def compute_gaussian_nats(design, targets, precisions):
    """−ln P(targets), with coefficients N(0, variance / precisions) and the best variance."""
    covariance = np.eye(len(targets)) + design / precisions @ design.T
    variance = targets @ np.linalg.solve(covariance, targets) / len(targets)
    _, log_determinant = np.linalg.slogdet(covariance)
    return (len(targets) * (math.log(math.tau * variance) + 1) + log_determinant) / 2


def fit_logistic(design, outcomes, weights, precisions):
    """Return the posterior mode, and Laplace's approximation to −ln P(outcomes)."""

    def compute_objective(coefficients):
        log_odds = design @ coefficients
        row_nats = np.logaddexp(0, log_odds) - outcomes * log_odds
        return weights @ row_nats + precisions @ coefficients**2 / 2

    result = optimize.minimize(compute_objective, np.zeros(design.shape[1]), tol=1e-10)
    probabilities = 1 / (1 + np.exp(-design @ result.x))
    curvatures = weights * probabilities * (1 - probabilities)
    hessian = design.T * curvatures @ design + np.diag(precisions)
    log_determinant = np.linalg.slogdet(hessian)[1] - np.log(precisions).sum()
    return result.x, result.fun + log_determinant / 2


def integrate_logistic(column, outcomes, precisions):
    """−ln P(outcomes) with an intercept and one coefficient, by numerical integration."""
    grid = np.linspace(-4, 4, 161)
    log_odds = grid[:, None, None] + grid[None, :, None] * column
    log_joint = (outcomes * log_odds - np.logaddexp(0, log_odds)).sum(axis=2)
    log_joint += stats.norm.logpdf(grid, scale=precisions[0] ** -0.5)[:, None]
    log_joint += stats.norm.logpdf(grid, scale=precisions[1] ** -0.5)
    peak = log_joint.max()
    total = integrate.trapezoid(integrate.trapezoid(np.exp(log_joint - peak), grid), grid)
    return -peak - math.log(total)


def compute_sum_of_squares(columns, targets, weights):
    """The weighted sum of squared residuals of a least-squares fit."""
    design = np.transpose(columns) * np.sqrt(weights)[:, None]
    scaled_targets = targets * np.sqrt(weights)
    residuals = scaled_targets - design @ np.linalg.lstsq(design, scaled_targets)[0]
    return residuals @ residuals


def apply_transform(transform, number):
    scaled = (number - transform.center) / transform.scale
    if transform.power == 0:
        return math.copysign(math.log(1 + abs(scaled)), scaled)
    return math.copysign(((1 + abs(scaled)) ** transform.power - 1) / transform.power, scaled)


def evaluate_predictor(predictor, rows, row):
    total = predictor.intercept
    for product, factors in predictor.terms:
        for factor in factors:
            if isinstance(factor, StateFactor):
                product *= factor.values[rows.codes[factor.variable][row]]
                continue
            number = rows.numbers[factor.variable][row]
            is_label = math.isnan(number)
            value = factor.label_value if is_label else apply_transform(factor.transform, number)
            product *= min(max(value, factor.lower), factor.upper) - factor.origin
        total += product
    return total


def compute_class_probability(logistic, class_index, rows, row):
    probability = 1.0
    for negative_classes, positive_classes, predictor in logistic.dichotomies:
        positive_probability = 1 / (1 + math.exp(-evaluate_predictor(predictor, rows, row)))
        if class_index in positive_classes:
            probability *= positive_probability
        elif class_index in negative_classes:
            probability *= 1 - positive_probability
    return probability


def compute_number_probability(regression, rows, row):
    """P(the row's number | parents), without the tiny probability of escaping the bounds."""
    number = regression.number
    grid = number.grid
    value = rows.numbers[regression.child][row]
    location = evaluate_predictor(number.location, rows, row)
    log_scale = np.clip(evaluate_predictor(number.log_scale, rows, row), *number.log_scale_range)
    noise = number.noise

    def compute_cumulative(edge):
        if not grid.lower < edge < grid.upper:
            return float(edge > grid.lower)
        residual = (apply_transform(number.transform, edge) - location) / math.exp(log_scale)
        return np.dot(noise.weights, stats.norm.cdf(residual, noise.means, noise.deviations))

    half_width = grid.resolution / 2
    probability = compute_cumulative(value + half_width) - compute_cumulative(value - half_width)
    probability *= compute_class_probability(regression.gate, 0, rows, row)
    if value == regression.spike:
        spike_class = regression.gate.class_count - 1
        probability += compute_class_probability(regression.gate, spike_class, rows, row)
    return probability
