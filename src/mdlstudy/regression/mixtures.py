"""Fitting a mixture of normal distributions to residuals, with as many components as pay."""

import math
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.model.distributions.noise import NormalMixture

_MAX_COMPONENTS = 4
_BINS_PER_UNIT = 10  # of arsinh(residual / half of the mean absolute residual)
_MAX_BIN = 120
_MAX_ITERATIONS = 40
_TOLERANCE = 0.02  # in nats
_MIN_VARIANCE = 1e-3  # relative to the squared mean absolute residual, so that bins do not show
_PRIOR_WEIGHT = 1.0  # each component gets this many rows that have the variance of all residuals


class NoiseFit(NamedTuple):
    """A mixture, and the nats of its parameters."""

    noise: NormalMixture
    model_nats: float


def fit_noise(
    residuals: FloatArray, rounding_variances: FloatArray, weights: FloatArray
) -> NoiseFit:
    """Fit a mixture by EM on binned `residuals`. Each parameter costs half the log of the size."""
    size = float(weights.sum())
    scale = weights @ np.sqrt(residuals**2 + rounding_variances) / size
    bins = _summarize_bins(residuals / scale, rounding_variances / scale**2, weights)
    mean = bins[0] @ bins[1] / size
    variance = bins[0] @ ((bins[1] - mean) ** 2 + bins[2]) / size
    parameter_nats = math.log(max(size, 2.0)) / 2
    best_components = np.array([[1.0], [mean], [variance]])
    best_nats = size / 2 * (math.log(variance) + 1)
    for _ in range(_MAX_COMPONENTS - 1):
        splits = _split_components(best_components)
        nats = [_run_em(bins, split, np.empty((4, split.shape[1]))) for split in splits]
        if min(nats) + 3 * parameter_nats >= best_nats:
            break
        best_nats = min(nats)
        best_components = splits[nats.index(best_nats)]
    component_weights, means, variances = best_components
    noise = NormalMixture(
        tuple((component_weights / component_weights.sum()).tolist()),
        tuple((scale * means).tolist()),
        tuple((scale * np.sqrt(variances)).tolist()),
    )
    return NoiseFit(noise, (3 * len(means) - 2) * parameter_nats)


def compute_posterior_noise(
    noise: NormalMixture, residuals: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Compute the mean and the precision of the normal bound that EM puts on each residual."""
    weights, means, deviations = np.array([noise.weights, noise.means, noise.deviations])[..., None]
    log_densities = np.log(weights / deviations) - ((residuals - means) / deviations) ** 2 / 2
    responsibilities = np.exp(log_densities - log_densities.max(axis=0))
    precisions = responsibilities / responsibilities.sum(axis=0) / deviations**2
    total_precisions = precisions.sum(axis=0)
    return means[:, 0] @ precisions / total_precisions, total_precisions


def _summarize_bins(
    residuals: FloatArray, rounding_variances: FloatArray, weights: FloatArray
) -> FloatArray:
    """Return the weight, the mean and the variance of each occupied bin, as three rows."""
    positions = np.rint(np.arcsinh(2 * residuals) * _BINS_PER_UNIT).clip(-_MAX_BIN, _MAX_BIN)
    indices = positions.astype(np.int64) + _MAX_BIN
    totals = np.bincount(indices, weights)
    is_occupied = totals > 0
    totals = totals[is_occupied]
    means = np.bincount(indices, weights * residuals)[is_occupied] / totals
    squares = np.bincount(indices, weights * (residuals**2 + rounding_variances))[is_occupied]
    return np.array([totals, means, np.maximum(squares / totals - means**2, 0)])


def _split_components(components: FloatArray) -> list[FloatArray]:
    """List starting points with one more component, which split the one that is widest overall."""
    index = int((components[0] * np.sqrt(components[2])).argmax())
    weight, mean, variance = components[:, index].tolist()
    shift = 0.7 * math.sqrt(variance)
    by_scale = [[0.8 * weight, 0.2 * weight], [mean, mean], [0.5 * variance, 3 * variance]]
    by_location = [[weight / 2] * 2, [mean - shift, mean + shift], [variance / 2] * 2]
    others = np.delete(components, index, axis=1)
    return [np.ascontiguousarray(np.hstack([others, pair])) for pair in (by_scale, by_location)]


@kernel
def _run_em(bins: FloatArray, components: FloatArray, sums: FloatArray) -> float:
    """Update the weights, means and variances in `components`. Return the nats, less ½N·ln 2π."""
    component_count = components.shape[1]
    size = 0.0
    for index in range(bins.shape[1]):
        size += bins[0, index]
    terms = sums[3]
    nats = math.inf
    for _ in range(_MAX_ITERATIONS):
        previous_nats = nats
        nats = 0.0
        sums[:] = 0.0
        for index in range(bins.shape[1]):
            value = bins[1, index]
            total = 1e-300
            for component in range(component_count):
                variance = components[2, component]
                distance = ((value - components[1, component]) ** 2 + bins[2, index]) / variance
                density = math.exp(-distance / 2) / math.sqrt(variance)
                terms[component] = components[0, component] * density + 1e-300
                total += terms[component]
            nats -= bins[0, index] * math.log(total)
            for component in range(component_count):
                weight = bins[0, index] * terms[component] / total
                sums[0, component] += weight
                sums[1, component] += weight * value
                sums[2, component] += weight * (value * value + bins[2, index])
        for component in range(component_count):
            weight = sums[0, component] + 1e-9
            mean = sums[1, component] / weight
            variation = sums[2, component] - weight * mean * mean + _PRIOR_WEIGHT
            components[0, component] = weight / size
            components[1, component] = mean
            components[2, component] = max(variation / (weight + _PRIOR_WEIGHT), _MIN_VARIANCE)
        if previous_nats - nats < _TOLERANCE:
            break
    return nats
