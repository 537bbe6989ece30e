"""Group means with 95% confidence intervals, accumulated over the chunks of a table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mdlstudy.analysis.metrics import ACCURACY_COLUMNS


class IntervalMethod(NamedTuple):
    """The settings of Student's interval."""

    # An interval over fewer than five truths would span orders of magnitude.
    min_count: int = 5
    # The number of cross-validation folds, for the correction of Nadeau and Bengio (2003).
    fold_count: int | None = None


OVER_TRUTHS = IntervalMethod()


class _Moments(NamedTuple):
    """Tables with a row for each group and a column for each measured column."""

    counts: pd.DataFrame
    means: pd.DataFrame
    variances: pd.DataFrame
    minima: pd.DataFrame


class MomentAccumulator:
    """The count, mean, variance and minimum of some columns, in each group of `keys`.

    Add every chunk before reading a result, since the merged moments are cached.
    """

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = list(keys)
        self._chunk_moments: list[_Moments] = []

    def add_chunk(self, chunk: pd.DataFrame, columns: Sequence[str]) -> None:
        """Accumulate `columns` of the rows in `chunk`, skipping missing values."""
        groups = self._group_rows(chunk)[list(dict.fromkeys(columns))]
        self._chunk_moments.append(
            _Moments(
                counts=groups.count(),
                means=groups.mean(),
                variances=groups.var(ddof=0),
                minima=groups.min(),
            )
        )

    @property
    def counts(self) -> pd.DataFrame:
        """The number of values of each column, with a row for each group."""
        return self._merged_moments.counts

    @property
    def means(self) -> pd.DataFrame:
        """The mean of each column, with a row for each group."""
        return self._merged_moments.means

    def compute_half_widths(self, method: IntervalMethod = OVER_TRUTHS) -> pd.DataFrame:
        """Compute half the width of each interval, or NaN below `method.min_count` values."""
        fold_count = method.fold_count
        correction = 1 + fold_count / (fold_count - 1) if fold_count else 1
        degrees_of_freedom = self.counts - 1
        standard_errors = np.sqrt(correction * self._merged_moments.variances / degrees_of_freedom)
        half_widths = standard_errors * stdtrit(degrees_of_freedom, 0.975)
        return half_widths.where(self.counts >= method.min_count)

    def compute_intervals(
        self, columns: Sequence[str], method: IntervalMethod = OVER_TRUTHS
    ) -> pd.DataFrame:
        """Compute the mean of each of `columns`, with the bounds `COLUMN_low` and `COLUMN_high`.

        Errors are skewed, and a symmetric interval over a few truths would reach below zero. So for
        bits that are never negative the interval is that of the mean's logarithm.
        """
        half_widths = self.compute_half_widths(method)
        intervals: dict[str, Any] = {}
        for column in columns:
            mean = self.means[column].to_numpy()
            half_width = half_widths[column].to_numpy()
            is_nonnegative = self._merged_moments.minima[column].to_numpy() >= 0
            use_logarithm = is_nonnegative & (mean > 0) & column.endswith("_bits")
            with np.errstate(all="ignore"):
                factor = np.exp(half_width / mean)
                low = np.where(use_logarithm, mean / factor, mean - half_width)
                high = np.where(use_logarithm, mean * factor, mean + half_width)
            low = low.clip(*_get_range(column))
            high = high.clip(*_get_range(column))
            intervals |= {column: mean, f"{column}_low": low, f"{column}_high": high}
        return pd.DataFrame(intervals, self.means.index)

    @cached_property
    def _merged_moments(self) -> _Moments:
        if len(self._chunk_moments) == 1:
            return self._chunk_moments[0]
        chunks = _Moments(*map(pd.concat, zip(*self._chunk_moments, strict=True)))
        counts = self._group_rows(chunks.counts).sum()
        means = self._group_rows(chunks.counts * chunks.means).sum() / counts
        mean_offsets = chunks.means - means.reindex(chunks.means.index)
        sums_of_squares = chunks.counts * (chunks.variances + mean_offsets**2)
        return _Moments(
            counts=counts,
            means=means,
            variances=self._group_rows(sums_of_squares).sum() / counts,
            minima=self._group_rows(chunks.minima).min(),
        )

    def _group_rows(self, table: pd.DataFrame) -> Any:
        return table.groupby(self.keys, sort=False)


def _get_range(column: str) -> tuple[float, float]:
    """Return the bounds that the values of `column` have by definition."""
    if column in ACCURACY_COLUMNS:
        return 0, 1
    if column in ("rank", "sample_rank"):
        return 1, np.inf
    return (0 if column in ("shd", "edges", "parameters") else -np.inf), np.inf


def compute_mean_interval(table: pd.DataFrame, keys: Sequence[str], column: str) -> pd.DataFrame:
    """Compute the mean of `column` and its bounds in each group of `keys`. A row is one truth."""
    accumulator = MomentAccumulator(keys)
    accumulator.add_chunk(table, [column])
    return accumulator.compute_intervals([column])


def get_interval_columns(column: str) -> list[str]:
    """Return the names of `column` and of its lower and upper bounds."""
    return [column, f"{column}_low", f"{column}_high"]
