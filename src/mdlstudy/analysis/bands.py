"""Complexity bands: up to ten groups of about equally many truths, from the simplest up."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

_MAX_BAND_COUNT = 10
_MIN_TRUTHS_PER_BAND = 6


def assign_bands(
    complexity_counts: pd.DataFrame, swept_keys: Sequence[str], *, band_per_truth: bool
) -> pd.DataFrame:
    """Add `band`, from 1, to a table of the number of `truths` with each `truth_bits`.

    Each point of the sweep has separate bands. With `band_per_truth`, or with too few truths for
    two bands, a band holds only truths of equal complexity.
    """
    table = complexity_counts.sort_values("truth_bits")
    sweep_points = [table[key] for key in swept_keys] or np.zeros(len(table))
    totals = table.truths.groupby(sweep_points).transform("sum")
    cumulative_counts = table.truths.groupby(sweep_points).cumsum()
    is_ungrouped = (totals < 2 * _MIN_TRUTHS_PER_BAND) | band_per_truth
    grouped_band_counts = (totals // _MIN_TRUTHS_PER_BAND).clip(upper=_MAX_BAND_COUNT)
    band_counts = totals.where(is_ungrouped, grouped_band_counts)
    quantiles = (cumulative_counts - table.truths / 2) / totals
    bands = (quantiles * band_counts).astype(int)
    return table.assign(band=bands.groupby(sweep_points).rank(method="dense").astype(int))


def compute_band_centers(banded_counts: pd.DataFrame, swept_keys: Sequence[str]) -> pd.DataFrame:
    """Compute the geometric mean `truth_bits` of each band, from the result of `assign_bands`."""
    log_bits = np.log(banded_counts.truth_bits.clip(lower=1))
    table = banded_counts.assign(log_bits=log_bits * banded_counts.truths)
    sums = table.groupby([*swept_keys, "band"])[["log_bits", "truths"]].sum()
    return np.exp(sums.log_bits / sums.truths).reset_index(name="truth_bits")


def add_band_column(means: pd.DataFrame) -> pd.DataFrame:
    """Add each truth's `band` to the `means` by truth of a whole study without a sweep."""
    counts = means.drop_duplicates("truth").value_counts(["truth_bits"]).reset_index(name="truths")
    return means.merge(assign_bands(counts, [], band_per_truth=False)[["truth_bits", "band"]])
