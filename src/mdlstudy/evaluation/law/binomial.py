"""Expectations of the logarithm of a binomial count, on a grid of cell probabilities."""

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from mdlstudy._runtime.arrays import FloatArray

GRID_STEP = 1 / 16  # in ln p
GRID_SIZE = 449  # down to p = e^-28, at which no sample within the limits has a count
GRID_PROBABILITIES = np.exp(-GRID_STEP * np.arange(GRID_SIZE))

_COUNTS_PER_SUM = 96


def compute_expected_log_ratios(
    sample_size: int, trial_count: int, pseudocounts: FloatArray
) -> FloatArray:
    """Compute m·E[log₂((c + a) / m)], with shape (`GRID_SIZE`, len(`pseudocounts`)).

    For each p of `GRID_PROBABILITIES`, m is `sample_size`·p, and c is binomial with `trial_count`
    trials. The result is bounded and smooth in ln p, so it can be interpolated.
    """
    probabilities = GRID_PROBABILITIES[:, None]
    means = trial_count * probabilities
    half_widths = 8 * np.sqrt(means * (1 - probabilities)) + 12
    # A wide binomial is smooth, so a sum over every few counts equals the sum over all.
    strides = np.ceil(2 * half_widths / _COUNTS_PER_SUM)
    counts = np.floor(np.maximum(means - half_widths, 0)) + strides * np.arange(_COUNTS_PER_SUM)
    is_possible = counts <= trial_count
    counts = np.minimum(counts, trial_count)
    failures = trial_count - counts
    log_weights = xlogy(counts, probabilities) + xlog1py(failures, -probabilities)
    log_weights -= gammaln(counts + 1) + gammaln(failures + 1)
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)) * is_possible
    weights /= weights.sum(axis=1, keepdims=True)
    expected_counts = sample_size * probabilities
    log_ratios = np.log2((counts[:, :, None] + pseudocounts) / expected_counts[:, :, None])
    return expected_counts * np.einsum("pc,pca->pa", weights, log_ratios)
