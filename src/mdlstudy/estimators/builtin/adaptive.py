"""Shrinkage of each table row towards its neighbours, as far as the table's counts support."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, inlined_kernel, kernel
from mdlstudy.data.sparse_counts import SparseCounts
from mdlstudy.estimators.base import Estimator
from mdlstudy.inference.compact_tables import SparseTable

# A prior is a concentration with one of four means for each row. Mean 0 is uniform, mean 1 follows
# all other rows, and means 2 and 3 follow the rows with nearby states.
_CONCENTRATIONS = np.array([2.0 ** (1.5 * step - 4) for step in range(8)])
_MEAN_COUNT = 4
# By mean: the smoothing kernel's width over the root of the arity, or 0 to ignore the state order.
_BANDWIDTHS = np.array([0.0, 0.0, 0.2, 0.5])
_MARGINAL_WEIGHTS = np.array([1.0, 0.5, 0.05, 0.05])  # by mean: the marginal's weight, in rows
_CHILD_BANDWIDTH_FACTOR = 0.7
_UNORDERED_WEIGHT = 0.2  # of a row that differs in one parent, where the state order is ignored
# In a sparse table all rows have one mean. By mean: the marginal's fraction; the rest is uniform.
_SPARSE_MARGINAL_FRACTIONS = np.array([0.0, 0.5, 0.9, 1.0])

# Likelihoods are tempered, since a family that a search chose has more evidence than it deserves.
_LIKELIHOOD_EXPONENT = 0.5
_PARENT_PENALTY_NATS = 3.0
_MAX_SUBSET_CELLS = 1 << 16  # a larger table would take too long to fit again for each parent
_MAX_PRODUCT_COUNT = 12  # up to this, a rising factorial is faster as a product than by Γ


class _ShrunkTable(NamedTuple):
    probabilities: FloatArray
    log_evidence: float  # ln of the marginal likelihood


class _SmoothingBuffers(NamedTuple):
    """Buffers with one entry for each cell of the table."""

    running_sums: FloatArray
    prefix_sums: FloatArray


@dataclass(frozen=True)
class Adaptive(Estimator):
    """The hierarchical estimator that docs/adaptive.md defines.

    With `subsets`, it also averages over the families that lack one of the parents.
    """

    subsets: bool = True

    def smooth_counts(self, counts: FloatArray, kept_axes: Collection[int] = ()) -> FloatArray:
        """No subset lacks a parent in `kept_axes`."""
        parent_count = counts.ndim - 1
        if not parent_count:
            return counts + 0.5
        full_table = _shrink_table(counts)
        if not self.subsets or counts.size > _MAX_SUBSET_CELLS:
            return full_table.probabilities

        subset_tables = [
            _shrink_table(counts.sum(axis, keepdims=True))
            for axis in range(parent_count)
            if axis not in kept_axes
        ]
        full_log_evidence = full_table.log_evidence - _PARENT_PENALTY_NATS
        maximum = max([full_log_evidence, *(table.log_evidence for table in subset_tables)])

        def compute_weight(log_evidence: float) -> float:
            return math.exp(_LIKELIHOOD_EXPONENT * (log_evidence - maximum))

        mixture = compute_weight(full_log_evidence) * full_table.probabilities
        for table in subset_tables:
            mixture += compute_weight(table.log_evidence) * table.probabilities
        return mixture

    def smooth_sparse_counts(self, counts: SparseCounts) -> SparseTable:
        """Use one prior, with the posterior means of the prior mean and the log concentration."""
        arity = counts.shape[-1]
        rows, states = np.divmod(counts.cells, arity)
        roots = np.sqrt(counts.values)
        marginal = np.bincount(states, roots, arity) + 0.5
        other_rows_totals = marginal.sum() - np.bincount(rows, roots)[rows]
        other_rows_marginals = (marginal[states] - roots) / other_rows_totals
        weights = np.zeros((_MEAN_COUNT, len(_CONCENTRATIONS)))
        row_totals = counts.sum_rows().values
        cell_counts = counts.values.copy()  # a distribution may have made them read-only
        _add_sparse_log_likelihoods(cell_counts, row_totals, other_rows_marginals, arity, weights)
        _, weight_total = _convert_to_posterior_weights(weights, arity)
        weights /= weight_total
        fraction = (weights.sum(axis=1) * _SPARSE_MARGINAL_FRACTIONS).sum()
        concentration = 2 ** (weights * np.log2(_CONCENTRATIONS)).sum()
        mean = fraction * marginal / marginal.sum() + (1 - fraction) / arity
        return SparseTable(counts, concentration * mean)

    def smooth_pooled_counts(self, counts: FloatArray) -> FloatArray:
        """Apply the Krichevsky-Trofimov estimator, since pools have no neighbours."""
        return counts + 0.5


def _shrink_table(counts: FloatArray) -> _ShrunkTable:
    """Compute the posterior mean for `counts` over all priors."""
    arity = counts.shape[-1]
    row_counts = np.ascontiguousarray(counts).reshape(-1, arity)
    prior_means = np.empty((_MEAN_COUNT, *row_counts.shape))
    buffers = _SmoothingBuffers(np.empty(counts.size), np.empty(counts.size))
    shape = np.array(counts.shape)
    # Roots of the counts keep a row with many observations from dominating its neighbours.
    _fill_prior_means(np.sqrt(row_counts), shape, np.empty(arity), buffers, prior_means)
    weight_buffer = np.empty((_MEAN_COUNT, len(_CONCENTRATIONS)))
    probabilities = np.empty_like(row_counts)
    log_evidence = _fill_posterior_mean(row_counts, prior_means, weight_buffer, probabilities)
    return _ShrunkTable(probabilities.reshape(counts.shape), log_evidence)


@kernel
def _fill_prior_means(
    roots: FloatArray,
    shape: IntArray,
    marginal: FloatArray,
    buffers: _SmoothingBuffers,
    prior_means: FloatArray,
) -> None:
    """Fill `prior_means` from the `roots` of the counts. No row's mean depends on its own counts.

    `shape` has the arities of the family, and `marginal` is scratch.
    """
    row_count, arity = roots.shape
    marginal[:] = 0.5
    for row in range(row_count):
        for state in range(arity):
            marginal[state] += roots[row, state]
    marginal_total = _sum_in_order(marginal)

    prior_means[0] = 1 / arity
    for mean_index in range(1, _MEAN_COUNT):
        means = prior_means[mean_index]
        _sum_neighbors(
            roots.reshape(-1), shape, _BANDWIDTHS[mean_index], buffers, means.reshape(-1)
        )
        for row in range(row_count):
            other_rows_total = marginal_total
            for state in range(arity):
                other_rows_total -= roots[row, state]
            mean = means[row]
            for state in range(arity):
                other_rows_root = marginal[state] - roots[row, state]
                mean[state] += _MARGINAL_WEIGHTS[mean_index] * other_rows_root / other_rows_total
            total = _sum_in_order(mean)
            for state in range(arity):
                mean[state] /= total


@inlined_kernel
def _sum_in_order(values: FloatArray) -> float:
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total


@kernel
def _sum_neighbors(
    roots: FloatArray,
    shape: IntArray,
    bandwidth: float,
    buffers: _SmoothingBuffers,
    sums: FloatArray,
) -> None:
    """Fill the flat table `sums` with each cell's weighted sum of the `roots` in other rows."""
    for cell in range(len(sums)):
        sums[cell] = roots[cell]
    stride = len(sums)
    for parent_arity in shape[:-1]:
        stride //= parent_arity
        if bandwidth:
            _smooth_ordered_axis(sums, parent_arity, stride, bandwidth, buffers)
        else:
            _smooth_unordered_axis(sums, parent_arity, stride, buffers.running_sums)
    for cell in range(len(sums)):
        sums[cell] = max(sums[cell] - roots[cell], 0.0)
    if bandwidth:
        child_bandwidth = bandwidth * _CHILD_BANDWIDTH_FACTOR
        _smooth_ordered_axis(sums, shape[-1], as_int64(1), child_bandwidth, buffers)


@kernel
def _smooth_unordered_axis(cells: FloatArray, arity: int, stride: int, buffer: FloatArray) -> None:
    """Along the axis with this `arity` and `stride`, add all other `cells` with equal weights."""
    totals = buffer[:stride]  # of the lines along the axis, which are processed side by side
    for start in range(0, len(cells), arity * stride):
        totals[:] = 0.0
        for state in range(arity):
            values = cells[start + state * stride :]
            for line in range(stride):
                totals[line] += values[line]
        for state in range(arity):
            values = cells[start + state * stride :]
            for line in range(stride):
                values[line] += _UNORDERED_WEIGHT * (totals[line] - values[line])


@kernel
def _smooth_ordered_axis(
    cells: FloatArray, arity: int, stride: int, bandwidth: float, buffers: _SmoothingBuffers
) -> None:
    """Along the axis of this `arity` and `stride`, add the other `cells`, weighted by distance."""
    decay = math.exp(-1 / (bandwidth * math.sqrt(arity)))  # for each step between two states
    running_sums = buffers.running_sums[:stride]  # of the lines, which are processed side by side
    for start in range(0, len(cells), arity * stride):
        running_sums[:] = 0.0
        for state in range(arity):
            values = cells[start + state * stride :]
            prefix_sums = buffers.prefix_sums[state * stride :]
            for line in range(stride):
                prefix_sums[line] = running_sums[line]
                running_sums[line] = (running_sums[line] + values[line]) * decay
        running_sums[:] = 0.0
        for state in range(arity - 1, -1, -1):
            values = cells[start + state * stride :]
            prefix_sums = buffers.prefix_sums[state * stride :]
            for line in range(stride):
                suffix_sum = running_sums[line]
                running_sums[line] = (suffix_sum + values[line]) * decay
                values[line] = values[line] + prefix_sums[line] + suffix_sum


@kernel
def _fill_posterior_mean(
    counts: FloatArray, prior_means: FloatArray, weights: FloatArray, probabilities: FloatArray
) -> float:
    """Fill `probabilities` with the average over the priors, and return ln of the evidence.

    `weights` is scratch, with an entry for each mean and concentration.
    """
    _fill_log_likelihoods(counts, prior_means, weights)
    row_count, arity = counts.shape
    log_evidence, weight_total = _convert_to_posterior_weights(weights, arity)
    probabilities[:, :] = 0.0
    for row in range(row_count):
        total = _sum_in_order(counts[row])
        for mean_index in range(_MEAN_COUNT):
            count_coefficient = 0.0
            mean_coefficient = 0.0
            for index, concentration in enumerate(_CONCENTRATIONS):
                coefficient = weights[mean_index, index] / (weight_total * (total + concentration))
                count_coefficient += coefficient
                mean_coefficient += coefficient * concentration
            for state in range(arity):
                count_term = count_coefficient * counts[row, state]
                mean_term = mean_coefficient * prior_means[mean_index, row, state]
                probabilities[row, state] += count_term + mean_term
    return log_evidence


@kernel
def _fill_log_likelihoods(
    counts: FloatArray, prior_means: FloatArray, log_likelihoods: FloatArray
) -> None:
    """Fill `log_likelihoods` with ln P(`counts` | prior), by mean and concentration."""
    row_count, arity = counts.shape
    log_likelihoods[:, :] = 0.0
    for row in range(row_count):
        total = _sum_in_order(counts[row])
        if not total:
            continue
        for state in range(arity):
            count = counts[row, state]
            if not count:
                continue
            for mean_index in range(_MEAN_COUNT):
                for index, concentration in enumerate(_CONCENTRATIONS):
                    pseudocount = concentration * prior_means[mean_index, row, state]
                    log_likelihoods[mean_index, index] += _compute_log_rising(pseudocount, count)
        for index, concentration in enumerate(_CONCENTRATIONS):
            log_normaliser = _compute_log_rising(concentration, total)
            for mean_index in range(_MEAN_COUNT):
                log_likelihoods[mean_index, index] -= log_normaliser


@kernel
def _add_sparse_log_likelihoods(
    cell_counts: FloatArray,
    row_totals: FloatArray,
    marginals: FloatArray,
    arity: int,
    log_likelihoods: FloatArray,
) -> None:
    """Add ln P(counts | prior) by mean and concentration. `marginals` has an entry by cell."""
    for index, concentration in enumerate(_CONCENTRATIONS):
        log_normaliser = 0.0
        for total in row_totals:
            log_normaliser += _compute_log_rising(concentration, total)
        for mean_index, fraction in enumerate(_SPARSE_MARGINAL_FRACTIONS):
            log_likelihood = -log_normaliser
            for cell in range(len(cell_counts)):
                mean = fraction * marginals[cell] + (1 - fraction) / arity
                log_likelihood += _compute_log_rising(concentration * mean, cell_counts[cell])
            log_likelihoods[mean_index, index] += log_likelihood


@kernel
def _convert_to_posterior_weights(values: FloatArray, arity: int) -> tuple[float, float]:
    """Replace the log-likelihoods in `values` by tempered, unnormalised posterior weights.

    Returns ln of the untempered evidence, and the sum of the weights.
    """
    maximum = values[0, 0]
    for log_likelihood in values.reshape(-1):
        maximum = max(maximum, log_likelihood)
    hyperprior_total = 0.0
    scaled_evidence = 0.0
    weight_total = 0.0
    for index, concentration in enumerate(_CONCENTRATIONS):
        # The hyperprior is normal in log2 of the concentration.
        deviation = math.log2(concentration) - 2 - math.log2(arity / 2) / 2
        hyperprior = math.exp(-(deviation**2) / 6)
        for mean_index in range(_MEAN_COUNT):
            log_ratio = values[mean_index, index] - maximum
            hyperprior_total += hyperprior
            scaled_evidence += hyperprior * math.exp(log_ratio)
            values[mean_index, index] = hyperprior * math.exp(_LIKELIHOOD_EXPONENT * log_ratio)
            weight_total += values[mean_index, index]
    return maximum + math.log(scaled_evidence / hyperprior_total), weight_total


@kernel
def _compute_log_rising(pseudocount: float, count: float) -> float:
    """Compute ln(Γ(`pseudocount` + `count`) / Γ(`pseudocount`)). `count` may be fractional."""
    if count > _MAX_PRODUCT_COUNT or count != int(count):
        return math.lgamma(pseudocount + count) - math.lgamma(pseudocount)
    product = pseudocount
    for increment in range(1, int(count)):
        product *= pseudocount + increment
    return math.log(product)
