"""The rows for which missing values are drawn: a weighted row may need several draws."""

from itertools import count, islice
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import MISSING, CodeArray, FloatArray, IntArray
from mdlstudy.data.configurations import find_distinct_rows

_MAX_SEPARATE_DRAWS = 1 << 14  # above this and the row count, equal observations share draws
_MAX_MEAN_DRAWS_PER_ROW = 256  # with 16, noise pays for edges at 90 million observations
_MAX_SHARED_DRAWS = 1 << 20


class DrawnRows(NamedTuple):
    """Sorted rows, so that their order in the table does not change what is drawn."""

    codes: CodeArray
    weights: IntArray | FloatArray
    # The number of consecutive copies of each distinct row, if observations share draws.
    repeat_counts: IntArray | None = None

    def draw_uniforms(self, codes: CodeArray, rng: Generator) -> FloatArray:
        """Draw a number for each missing value in `codes`, which are these rows, partly filled.

        Shared draws are a randomly shifted low-discrepancy sequence. Independent ones would
        multiply the variance of the counts by their weight, and that noise would pay for edges.
        """
        if self.repeat_counts is None:
            return rng.random(np.count_nonzero(codes == MISSING))
        missing_counts = np.count_nonzero(codes == MISSING, axis=0)
        rows, dimensions = _enumerate_repeats(missing_counts)
        groups, repeat_indices = (array[rows] for array in _enumerate_repeats(self.repeat_counts))
        dimension_count = int(missing_counts.max())
        shifts = rng.random((len(self.repeat_counts), dimension_count))
        steps = np.sqrt(_list_primes(dimension_count))[dimensions]
        steps = np.where(dimensions == 0, 1 / self.repeat_counts[groups], steps)
        return (shifts[groups, dimensions] + repeat_indices * steps) % 1


def sort_respondents(codes: CodeArray, weights: FloatArray) -> DrawnRows:
    """Give one draw to each row with a sampling weight."""
    _, distinct_indices = find_distinct_rows(codes)
    row_order = np.lexsort((weights, distinct_indices))
    return DrawnRows(codes.take(row_order, axis=1), weights[row_order])


def expand_frequencies(codes: CodeArray, frequencies: IntArray) -> DrawnRows:
    """Give one draw to each observation, or 2√n draws to n equal ones if there are many.

    The error of so many evenly spread draws is about that of n independent ones. They are thinned
    further where needed, so that their number follows the rows and not the frequencies.
    """
    first_rows, distinct_indices = find_distinct_rows(codes)
    totals = np.bincount(distinct_indices, frequencies, len(first_rows)).astype(np.int64)
    are_shared = totals.sum() > max(_MAX_SEPARATE_DRAWS, len(frequencies))
    repeat_counts = totals
    if are_shared:
        draw_counts = np.minimum(totals, 2 * np.sqrt(totals))
        max_draw_count = min(_MAX_MEAN_DRAWS_PER_ROW * len(frequencies), _MAX_SHARED_DRAWS)
        max_draw_count = max(max_draw_count, _MAX_SEPARATE_DRAWS, len(frequencies))
        fraction = min(1, max_draw_count / draw_counts.sum())
        repeat_counts = np.ceil(draw_counts * fraction).astype(np.int64)
    sources, repeat_indices = _enumerate_repeats(repeat_counts)
    # The repeats of a row divide its frequency as evenly as integers can, with the remainder
    # spread out so that it favors no state.
    cumulative_weights = totals[sources] * np.array([repeat_indices, repeat_indices + 1])
    weights = np.diff(cumulative_weights // repeat_counts[sources], axis=0)[0]
    repeated_codes = codes.take(first_rows[sources], axis=1)
    return DrawnRows(repeated_codes, weights, repeat_counts if are_shared else None)


def _enumerate_repeats(repeat_counts: IntArray) -> tuple[IntArray, IntArray]:
    """Return, for each repeat, its index in `repeat_counts` and its index within that group."""
    groups = np.repeat(np.arange(len(repeat_counts)), repeat_counts)
    group_starts = repeat_counts.cumsum() - repeat_counts
    return groups, np.arange(len(groups)) - group_starts[groups]


def _list_primes(prime_count: int) -> list[int]:
    primes = (
        number
        for number in count(2)
        if all(number % divisor for divisor in range(2, isqrt(number) + 1))
    )
    return list(islice(primes, prime_count))
