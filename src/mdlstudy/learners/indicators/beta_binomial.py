"""The code and the estimator of an indicator's table: a mixture of beta-binomial distributions.

Every prior has the indicator's overall rate as its mean, so a rare parent configuration predicts
that rate. `counts` are flat, with the two states of the indicator changing fastest.
"""

import math

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.counting.logarithms import LOG2_E

# From a skip rule, which is deterministic, to a weak dependence. All are equally likely.
CONCENTRATIONS = np.array([1 / 8, 1, 8, 64, 512])


@kernel
def compute_blank_rate(counts: FloatArray) -> float:
    """Estimate the probability of a blank regardless of the parents, by the KT estimator."""
    blank_count = 0.0
    total = 0.0
    for start in range(0, len(counts), 2):
        blank_count += counts[start + 1]
        total += counts[start] + counts[start + 1]
    return (blank_count + 0.5) / (total + 1)


@kernel
def compute_indicator_bits(counts: FloatArray, log_likelihoods: FloatArray) -> float:
    """Compute the code length of `counts`, and write ln P(counts | prior) to `log_likelihoods`."""
    blank_rate = compute_blank_rate(counts)
    max_log_likelihood = -math.inf
    for prior in range(len(CONCENTRATIONS)):
        blank_prior = CONCENTRATIONS[prior] * blank_rate
        present_prior = CONCENTRATIONS[prior] - blank_prior
        log_normalizer = _compute_log_beta(present_prior, blank_prior)
        log_likelihood = 0.0
        for start in range(0, len(counts), 2):
            if counts[start] or counts[start + 1]:
                present = counts[start] + present_prior
                blank = counts[start + 1] + blank_prior
                log_likelihood += _compute_log_beta(present, blank) - log_normalizer
        log_likelihoods[prior] = log_likelihood
        max_log_likelihood = max(max_log_likelihood, log_likelihood)
    likelihood_sum = 0.0
    for log_likelihood in log_likelihoods:
        likelihood_sum += math.exp(log_likelihood - max_log_likelihood)
    return -LOG2_E * (max_log_likelihood + math.log(likelihood_sum / len(CONCENTRATIONS)))


@kernel
def _compute_log_beta(first: float, second: float) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)


def fit_indicator_table(counts: FloatArray) -> FloatArray:
    """Return the posterior mean of the table, with shape (configuration_count, 2)."""
    log_likelihoods = np.empty(len(CONCENTRATIONS))
    compute_indicator_bits(counts, log_likelihoods)
    prior_weights = np.exp(log_likelihoods - log_likelihoods.max())
    blank_rate = compute_blank_rate(counts)
    pseudocounts = np.outer(CONCENTRATIONS, [1 - blank_rate, blank_rate])
    smoothed_counts = counts.reshape(-1, 2) + pseudocounts[:, None]
    tables = smoothed_counts / smoothed_counts.sum(axis=2, keepdims=True)
    return np.average(tables, axis=0, weights=prior_weights)
