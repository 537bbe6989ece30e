"""Bins that depend on one column alone: quantile bins, and the fine grid of candidate cuts."""

from contextlib import suppress
from math import floor, log10
from typing import Final

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy.data.bins import MICROSECONDS_PER_DAY, Bins, convert_to_days

GRID_SIZE = 256  # a fine grid has about this many cells, or one for each distinct value

_DATE_UNITS: Final = ("Y", "M", "D", "h", "m", "s", "ms", "us")


def compute_fine_grid(values: FloatArray, counts: IntArray, is_date: bool = False) -> Bins:
    """Compute the candidate cuts for `values`. Which rows share a cell depends only on ranks."""
    distinct_values, cumulative_counts = _accumulate_counts(values, counts)
    cut_indices = np.arange(len(distinct_values) - 1)
    if len(distinct_values) > GRID_SIZE:
        # A very frequent value needs one cell, and leaves the rest to other values.
        max_count = 2 * cumulative_counts[-1] // GRID_SIZE + 1
        clipped_counts = np.diff(cumulative_counts, prepend=0).clip(max=max_count)
        cut_indices = find_symmetric_quantiles(clipped_counts.cumsum(), GRID_SIZE)
    return create_round_bins(distinct_values, cut_indices, is_date)


def create_round_bins(distinct_values: FloatArray, cut_indices: IntArray, is_date: bool) -> Bins:
    """Cut at a round number or date after each of `distinct_values` that `cut_indices` selects."""
    choose_cut = _choose_round_date if is_date else _choose_round_number
    lower_values = distinct_values[cut_indices].tolist()
    upper_values = distinct_values[cut_indices + 1].tolist()
    cuts = map(choose_cut, lower_values, upper_values, strict=True)
    return Bins(tuple(cut for cut in cuts if cut is not None), is_date)


def compute_quantile_bins(
    values: FloatArray, counts: IntArray, bin_count: int, is_date: bool = False
) -> Bins:
    """Compute bins with about equal counts. Equal values share a bin, so there may be fewer."""
    distinct_values, cumulative_counts = _accumulate_counts(values, counts)
    if len(distinct_values) < 2:
        return Bins((), is_date)
    target_counts = cumulative_counts[-1] * np.arange(1, bin_count) / bin_count
    cut_indices = np.searchsorted(cumulative_counts, target_counts)
    cut_indices = np.unique(cut_indices.clip(max=len(distinct_values) - 2))
    return Bins(tuple(distinct_values[cut_indices].tolist()), is_date)


def _accumulate_counts(values: FloatArray, counts: IntArray) -> tuple[FloatArray, IntArray]:
    """Return the sorted distinct numbers that occur, and their cumulative counts."""
    is_counted = (counts > 0) & ~np.isnan(values)
    distinct_values, inverse = np.unique(values[is_counted], return_inverse=True)
    return distinct_values, np.bincount(inverse, counts[is_counted]).astype(np.int64).cumsum()


def find_symmetric_quantiles(cumulative_counts: IntArray | FloatArray, bin_count: int) -> IntArray:
    """Return the indices of the values after which to cut, for `bin_count` nearly equal bins.

    Each cut is the nearest to its quantile, so a frequent value is cut off on both sides. A tie
    goes to the outer cut, or to both at the median, so a negated column gets negated cuts.
    """
    positions = cumulative_counts[:-1] * bin_count  # scaled, so that all arithmetic is exact
    quantile_numbers = np.arange(1, bin_count)
    targets = cumulative_counts[-1] * quantile_numbers
    above = np.searchsorted(positions, targets).clip(max=len(positions) - 1)
    below = (above - 1).clip(min=0)
    distance_difference = np.abs(positions[above] - targets) - np.abs(positions[below] - targets)
    tie_break = bin_count - 2 * quantile_numbers
    preference_for_below = np.where(distance_difference, distance_difference, tie_break)
    return np.union1d(below[preference_for_below >= 0], above[preference_for_below <= 0])


def _choose_round_number(lower: float, upper: float) -> float:
    """Choose the number with the fewest digits in [`lower`, `upper`)."""
    if lower <= 0 < upper:
        return 0.0
    min_digits = floor(-log10(upper - lower))  # the interval holds at most one such number
    for digits in range(min_digits, min_digits + 3):
        for candidate in (lower + (upper - lower) / 2, lower):
            with suppress(OverflowError):
                cut = round(candidate, digits)
                if lower <= cut < upper:
                    return cut
    return lower


def _choose_round_date(lower: float, upper: float) -> float | None:
    """Choose the start of a year in [`lower`, `upper`), or else of a month, a day and so on."""
    midpoint = (lower + upper) / 2
    timestamp = np.datetime64(round(midpoint * MICROSECONDS_PER_DAY), "us")
    for unit in _DATE_UNITS:
        period_start = timestamp.astype(f"datetime64[{unit}]")
        period_bounds = map(convert_to_days, (period_start, period_start + np.timedelta64(1, unit)))
        if cuts := [cut for cut in period_bounds if lower <= cut < upper]:
            return min(cuts, key=lambda cut: abs(cut - midpoint))
    return None
