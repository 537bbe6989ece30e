"""A posterior as weighted values, which every method of inference gives, and its summary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy.model.values.question import Summary

_MAX_COMPARED_LEVELS = 8  # for more, a binary search in each row is faster


class WeightedValues(NamedTuple):
    """Values of the targets, with shape (rows, values). A row's weights sum to its evidence."""

    log_weights: FloatArray
    configurations: IntArray  # of the targets' states, the last target changing fastest
    numbers: FloatArray  # of a single numeric target; else NaN
    half_widths: FloatArray  # of the interval that each number stands for

    @classmethod
    def create(
        cls,
        log_weights: FloatArray,
        configurations: ArrayLike = 0,
        numbers: ArrayLike = np.nan,
        half_widths: ArrayLike = 0.0,
    ) -> WeightedValues:
        """Create the values from arrays that broadcast."""
        configurations = np.asarray(configurations, np.int64)
        return cls(*np.broadcast_arrays(log_weights, configurations, numbers, half_widths))

    @classmethod
    def from_row_groups(
        cls, row_count: int, groups: Sequence[tuple[IntArray, WeightedValues]]
    ) -> WeightedValues:
        """Assemble `groups` of rows, each with its indices. A later one replaces an earlier one."""
        shape = (row_count, max(values.log_weights.shape[1] for _, values in groups))
        padding = (-np.inf, 0, np.nan, 0.0)
        result = cls(*(np.full(shape, value) for value in padding))
        for indices, values in groups:
            for array, source, value in zip(result, values, padding, strict=True):
                array[indices] = value
                array[indices, : source.shape[1]] = source
        return result

    @classmethod
    def concatenate(cls, parts: Sequence[WeightedValues]) -> WeightedValues:
        """Join `parts` that have the same rows."""
        return cls(*map(np.hstack, zip(*parts, strict=True)))

    def scale_weights(self, log_factors: FloatArray | float) -> WeightedValues:
        """Multiply the weights of each row by its factor."""
        return self._replace(log_weights=self.log_weights + np.reshape(log_factors, (-1, 1)))

    @np.errstate(divide="ignore")
    def merge_configurations(self, configuration_count: int) -> WeightedValues:
        """Return one value for each configuration, without numbers."""
        weights, log_sums = normalize_log_weights(self.log_weights)
        totals = _sum_by_configuration(np.nan_to_num(weights), self, configuration_count)
        merged = WeightedValues.create(np.log(totals), np.arange(configuration_count))
        return merged.scale_weights(log_sums)


def _sum_by_configuration(
    weights: FloatArray, values: WeightedValues, configuration_count: int
) -> FloatArray:
    row_count = len(weights)
    cells = values.configurations + configuration_count * np.arange(row_count)[:, np.newaxis]
    totals = np.bincount(cells.ravel(), weights.ravel(), row_count * configuration_count)
    return totals.reshape(row_count, configuration_count)


@np.errstate(invalid="ignore", divide="ignore")
def normalize_log_weights(log_weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return weights that sum to 1 in each row, and the logarithm of each row's sum."""
    maxima = log_weights.max(axis=1, keepdims=True)
    weights = np.exp(log_weights - np.where(maxima > -np.inf, maxima, 0.0))
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, (maxima + np.log(totals))[:, 0]


@np.errstate(invalid="ignore", divide="ignore")
def summarize_values(
    values: WeightedValues, configuration_count: int, levels: Sequence[float]
) -> Summary:
    """Compute the probabilities of the configurations, and the mean and quantiles at `levels`."""
    weights, log_evidence = normalize_log_weights(values.log_weights)
    row_count = len(weights)
    probabilities = _sum_by_configuration(weights, values, configuration_count)
    probabilities[log_evidence == -np.inf] = np.nan
    means = np.full(row_count, np.nan)
    quantiles = np.full((row_count, len(levels)), np.nan)
    is_number = ~np.isnan(values.numbers)
    if len(levels) and is_number.any():
        weights, _ = normalize_log_weights(np.where(is_number, values.log_weights, -np.inf))
        means = (weights * np.nan_to_num(values.numbers)).sum(axis=1)
        order = values.numbers.argsort(axis=1, kind="stable")
        arrays = (weights, values.numbers, values.half_widths)
        weights, numbers, half_widths = (np.take_along_axis(array, order, 1) for array in arrays)
        quantiles = compute_quantiles(weights, numbers, half_widths, levels)
    return Summary(log_evidence, probabilities, means, quantiles)


def compute_quantiles(
    weights: FloatArray, numbers: FloatArray, half_widths: FloatArray, levels: ArrayLike
) -> FloatArray:
    """Compute each row's quantiles of ascending intervals, each with uniform normalized weight."""
    cumulative_weights = weights.cumsum(axis=1)
    levels = np.asarray(levels)
    indices = search_rows(cumulative_weights, levels)

    def gather(array: FloatArray) -> FloatArray:
        return np.take_along_axis(array, indices, axis=1)

    excess_fractions = (gather(cumulative_weights) - levels) / gather(weights)
    return gather(numbers) + gather(half_widths) * (1 - 2 * excess_fractions.clip(0, 1))


def search_rows(cumulative_weights: FloatArray, levels: FloatArray) -> IntArray:
    """Find the first index at which each row of `cumulative_weights` reaches each of `levels`."""
    if len(levels) <= _MAX_COMPARED_LEVELS:
        indices = (cumulative_weights[:, np.newaxis] < levels[:, np.newaxis]).sum(axis=2)
    else:
        indices = np.array([row.searchsorted(levels) for row in cumulative_weights])
    return indices.clip(max=cumulative_weights.shape[1] - 1)
