"""The summary tables of a study, in which no truth outweighs the others by its scale.

Bits are averaged only within a *source*: the random truths of one kind, one network or one table.
Across sources, in a *group*, only ranks and ratios are. The points of a sweep are never pooled.

A hypothesis ranks last wherever it failed, and has no mean over any set of samples with a failure.
"""

import re
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from mdlstudy.analysis.bands import assign_bands, compute_band_centers
from mdlstudy.analysis.intervals import (
    OVER_TRUTHS,
    IntervalMethod,
    MomentAccumulator,
    get_interval_columns,
)
from mdlstudy.analysis.means import (
    MIN_ERROR_BITS,
    MeansBatch,
    StudyDesign,
    sort_by_first_appearance,
)
from mdlstudy.analysis.metrics import ACCURACY_COLUMNS, get_unit_suffix

_DIFFERENCE_IN_BITS = re.compile(r"^(gap|excess|difference)_bits")
_COUNT_COLUMNS = ("truths", "samples", "failed")
_EXCESS_COLUMNS = ["above_min_bits", "above_best_bits"]
_MEAN_ONLY_COLUMNS = [
    "structure_kl_bits",
    "edges",
    "parameters",
    "shd",
    "empty",
    *ACCURACY_COLUMNS,
    "no_extension",
    "kl_se",
    "failed",
]


class SummaryAccumulator:
    """The moments behind every summary table. Add all batches before reading any table."""

    def __init__(self, design: StudyDesign, complexity_counts: pd.DataFrame) -> None:
        swept_keys = design.swept_keys
        self._design = design
        self._source_keys = [*swept_keys, "source", "sample_size"]
        self._group_keys = [*swept_keys, "group"]
        # Each cross-validated table has a sample size of its own, so those are pooled.
        self._ratio_keys = self._group_keys + ([] if design.fold_count else ["sample_size"])
        self._size_moments = MomentAccumulator([*self._source_keys, "hypothesis"])
        self._difference_moments = MomentAccumulator(self._source_keys)
        self._ratio_moments = MomentAccumulator([*self._ratio_keys, "hypothesis"])
        self._standing_moments = MomentAccumulator([*self._group_keys, "hypothesis"])
        self._band_moments = MomentAccumulator([*swept_keys, "sample_size", "hypothesis", "band"])
        self._banded_counts = assign_bands(
            complexity_counts, swept_keys, band_per_truth=design.has_named_truths
        )
        self._hypotheses: list[str] = []
        self._sign = -1 if design.error_column in ACCURACY_COLUMNS else 1  # makes less better
        self._rank_columns = ["rank", "sample_rank"] if design.has_named_truths else ["rank"]
        self._unit_interval_method = OVER_TRUTHS
        if design.has_named_truths:
            # The samples of one network are alike, so two of them suffice for an interval.
            self._unit_interval_method = IntervalMethod(min_count=2, fold_count=design.fold_count)

    def add_batch(self, batch: MeansBatch) -> None:
        """Accumulate the means of the truths in `batch`."""
        design = self._design
        by_unit = self._rank_hypotheses(batch.by_unit, design.unit_columns)
        by_truth = by_unit
        if design.has_named_truths:
            by_truth = self._rank_hypotheses(batch.by_truth, ["truth"])
            keys = [*design.swept_keys, "truth", "sample_size", "hypothesis"]
            sample_ranks = by_unit.groupby(keys)["rank"].mean().rename("sample_rank")
            by_truth = by_truth.join(sample_ranks, on=keys)
        self._size_moments.add_chunk(
            by_unit, [design.error_column, *_EXCESS_COLUMNS, "rank", *_MEAN_ONLY_COLUMNS]
        )
        self._ratio_moments.add_chunk(by_truth, ["log_ratio", *self._rank_columns, "failed"])
        if not design.fold_count:
            banded = by_truth.merge(self._banded_counts)
            self._band_moments.add_chunk(banded, [design.error_column, "failed"])
        self._add_standings(by_truth)
        self._add_differences(by_unit)

    def summarize_by_size(self) -> pd.DataFrame:
        """Compute the means within each source and sample size.

        `gap_bits` is the paired difference from the criterion with the lowest mean error.
        """
        moments = self._size_moments
        error_column = self._design.error_column
        method = self._unit_interval_method
        unit_counts = moments.counts.failed
        if self._design.has_named_truths:
            count_columns = {"truths": 1, "samples": unit_counts}
        else:
            count_columns = {"truths": unit_counts}
        column_blocks = [
            pd.DataFrame(count_columns, unit_counts.index),
            moments.compute_intervals([error_column], method),
            _compute_excess(moments, method),
            _compute_rank_intervals(moments, ["rank"], method),
            moments.means[[column for column in _MEAN_ONLY_COLUMNS if column != error_column]],
        ]
        table = _drop_incomplete(_join_columns(column_blocks), unit_counts, self._source_keys)
        table = table.merge(self._select_gaps(table), how="left")
        gaps = table.gap_bits.fillna(0).where(table[error_column].notna())
        table = table.assign(gap_bits=gaps, group=self._get_groups(table.source))
        return self._name_units(table)

    def summarize_by_band(self) -> pd.DataFrame:
        """Compute the mean error in each complexity band, with its geometric mean `truth_bits`."""
        if self._design.fold_count:
            return pd.DataFrame(columns=self._band_moments.keys)
        swept_keys = list(self._design.swept_keys)
        size_keys = [*swept_keys, "sample_size"]
        band_counts = self._band_moments.counts.failed
        truth_counts = band_counts.groupby([*size_keys, "hypothesis"]).transform("sum")
        table = self._band_moments.compute_intervals([self._design.error_column])
        table = table.mask(self._band_moments.means.failed > 0, axis=0)
        table = _drop_incomplete(table, truth_counts, size_keys)
        table = table.merge(compute_band_centers(self._banded_counts, swept_keys))
        sweep_points = np.zeros(len(table))
        if swept_keys:
            sweep_points = table.groupby(swept_keys, sort=False).ngroup()
        return table.iloc[np.lexsort([table.band, table.sample_size, sweep_points])]

    def compute_ratios(self) -> pd.DataFrame:
        """Compute the rank and the error ratio to the best criterion, by group and sample size."""
        moments = self._ratio_moments
        truth_counts = moments.counts.failed
        column_blocks = [
            truth_counts.rename("truths"),
            _compute_geometric_ratio(moments),
            _compute_rank_intervals(moments, self._rank_columns),
            moments.means.failed,
        ]
        return _drop_incomplete(_join_columns(column_blocks), truth_counts, self._ratio_keys)

    def compute_standings(self) -> pd.DataFrame:
        """Order each group's criteria by their mean rank over all sample sizes, best first."""
        moments = self._standing_moments
        column_blocks = [
            moments.counts["rank"].rename("truths"),
            _compute_rank_intervals(moments, self._rank_columns),
            _compute_geometric_ratio(moments),
        ]
        if not self._design.has_named_truths:
            column_blocks.append(_compute_excess(moments, OVER_TRUTHS))
            column_blocks.append(moments.compute_intervals([self._design.error_column, "shd"]))
        column_blocks.append(moments.means[[*ACCURACY_COLUMNS, "failed"]])
        table = self._name_units(_join_columns(column_blocks).reset_index())
        group_indices = table.groupby(self._group_keys, sort=False).ngroup()
        return table.iloc[np.lexsort([table["rank"], group_indices])]

    @property
    def differences(self) -> pd.DataFrame:
        """The paired difference in error of each ordered pair of hypotheses, with its interval."""
        return self._name_units(self._differences)

    def _name_units(self, table: pd.DataFrame) -> pd.DataFrame:
        """Drop `_bits` from the names of differences, if the metric is not in bits."""
        if get_unit_suffix(self._design.error_column):
            return table
        return table.rename(columns=lambda name: _DIFFERENCE_IN_BITS.sub(r"\1", name))

    @cached_property
    def _differences(self) -> pd.DataFrame:
        moments = self._difference_moments
        half_widths = moments.compute_half_widths(self._unit_interval_method)
        pairs = pd.DataFrame({"mean": moments.means.stack(), "half_width": half_widths.stack()})
        pairs = pairs[moments.counts.stack() > 0]
        pairs = pairs.rename_axis([*self._source_keys, "pair"]).reset_index()
        index_pairs = np.array([pair.split() for pair in pairs.pair], np.int64).reshape(-1, 2)
        first, second = np.array(self._hypotheses)[index_pairs].T
        directed_tables = [
            pairs[self._source_keys].assign(
                hypothesis=hypothesis,
                against=against,
                difference_bits=difference + 0.0,  # turns -0.0 into 0.0
                low=difference - pairs.half_width,
                high=difference + pairs.half_width,
            )
            for hypothesis, against, difference in (
                (first, second, pairs["mean"]),
                (second, first, -pairs["mean"]),
            )
        ]
        table = pd.concat(directed_tables).sort_index(kind="stable")
        if self._design.error_column in ACCURACY_COLUMNS:
            table[["low", "high"]] = table[["low", "high"]].clip(-1, 1)
        failures = self._size_moments.means.query("failed > 0").index
        for column in ("hypothesis", "against"):
            table = table[~table.set_index([*self._source_keys, column]).index.isin(failures)]
        return table

    def _rank_hypotheses(self, means: pd.DataFrame, unit_columns: list[str]) -> pd.DataFrame:
        """Average over candidate sets, and compare the hypotheses on each unit and sample size."""
        design = self._design
        case_keys = [*design.swept_keys, *unit_columns, "sample_size"]
        table = means.groupby([*case_keys, "hypothesis"], sort=False).mean().reset_index()
        case_indices = table.groupby(case_keys, sort=False).ngroup()
        errors = self._sign * table[design.error_column]
        is_criterion = ~table.hypothesis.isin(design.baselines)
        criterion_errors = errors.where(is_criterion)
        best_errors = criterion_errors.groupby(case_indices).transform("min")
        is_oracle = (table.hypothesis == "min") & (design.error_column == "kl_bits")
        oracle_errors = errors.where(is_oracle).groupby(case_indices).transform("min")
        ratios = errors.clip(lower=MIN_ERROR_BITS) / best_errors.clip(lower=MIN_ERROR_BITS)
        ranks = (
            errors[is_criterion]
            .round(8)
            .groupby(case_indices)
            .rank(design.ties, na_option="bottom")
        )
        return table.assign(
            source=table.truth if design.has_named_truths else "random",
            group=self._get_groups(table.truth),
            above_min_bits=errors - oracle_errors,
            above_best_bits=errors - best_errors,
            # A count or a fraction may be 0, so it has no useful ratio.
            log_ratio=np.log(ratios) if get_unit_suffix(design.error_column) else np.nan,
            rank=ranks,
        )

    def _add_standings(self, by_truth: pd.DataFrame) -> None:
        """Accumulate each criterion's mean over the sample sizes of each truth."""
        error_column = self._design.error_column
        metrics = dict.fromkeys([error_column, "shd", *ACCURACY_COLUMNS])
        columns = [*self._rank_columns, "log_ratio", *_EXCESS_COLUMNS, *metrics, "failed"]
        criterion_rows = by_truth[by_truth["rank"].notna()]
        groups = criterion_rows.groupby([*self._standing_moments.keys, "truth"], sort=False)
        self._standing_moments.add_chunk(groups[columns].mean().reset_index(), columns)

    def _add_differences(self, by_unit: pd.DataFrame) -> None:
        """Accumulate a column of paired differences, named by two indices, for each pair."""
        self._hypotheses = list(dict.fromkeys([*self._hypotheses, *by_unit.hypothesis.unique()]))
        error_by_hypothesis = by_unit.pivot(
            index=[*self._source_keys, *self._design.unit_columns],
            columns="hypothesis",
            values=self._design.error_column,
        )
        errors = error_by_hypothesis.reindex(columns=self._hypotheses).to_numpy()
        with np.errstate(invalid="ignore"):  # both errors may be infinite
            differences = {
                f"{first} {second}": errors[:, first] - errors[:, second]
                for first, second in combinations(range(len(self._hypotheses)), 2)
            }
        chunk = pd.DataFrame(differences, error_by_hypothesis.index).reset_index()
        self._difference_moments.add_chunk(chunk, list(differences))

    def _select_gaps(self, summary: pd.DataFrame) -> pd.DataFrame:
        """Select the differences from the criterion with the lowest mean error in `summary`."""
        criterion_rows = summary[summary["rank"].notna()]
        best_first = criterion_rows.sort_values(
            self._design.error_column, ascending=self._sign > 0, kind="stable"
        )
        best = best_first.drop_duplicates(self._source_keys)[[*self._source_keys, "hypothesis"]]
        gaps = self._differences.merge(best.rename(columns={"hypothesis": "against"}))
        return gaps.drop(columns="against").rename(
            columns={"difference_bits": "gap_bits", "low": "gap_bits_low", "high": "gap_bits_high"}
        )

    def _get_groups(self, truths: pd.Series) -> pd.Series | str:
        if not self._design.group_by_truth:
            return "all"
        return truths.map(self._design.group_by_truth).fillna("listed by name")


def _join_columns(column_blocks: list[pd.DataFrame]) -> pd.DataFrame:
    """Join blocks of columns. A row with failures keeps only its counts and ranks."""
    table = pd.concat(column_blocks, axis=1)
    table = table.loc[:, ~table.columns.duplicated()]
    mean_columns = [
        column for column in table if "rank" not in column and column not in _COUNT_COLUMNS
    ]
    table.loc[table.failed > 0, mean_columns] = np.nan
    return table


def _compute_rank_intervals(
    moments: MomentAccumulator, columns: list[str], method: IntervalMethod = OVER_TRUTHS
) -> pd.DataFrame:
    """Compute the intervals of ranks, which cannot exceed the number of ranked hypotheses."""
    ranked_counts = moments.means["rank"].groupby(moments.keys[:-1]).transform("count")
    return moments.compute_intervals(columns, method).clip(upper=ranked_counts, axis=0)


def _drop_incomplete(table: pd.DataFrame, counts: pd.Series, keys: list[str]) -> pd.DataFrame:
    """Drop a baseline that some truths lack, since its mean is not comparable; sort by `keys`."""
    is_complete = counts == counts.groupby(keys).transform("max")
    return sort_by_first_appearance(table[is_complete].reset_index(), keys)


def _compute_excess(moments: MomentAccumulator, method: IntervalMethod) -> pd.DataFrame:
    """Compute the error above MIN, or above the best criterion where some units lack MIN."""
    columns = get_interval_columns("excess_bits")
    above_min = moments.compute_intervals(["above_min_bits"], method).set_axis(columns, axis=1)
    above_best = moments.compute_intervals(["above_best_bits"], method).set_axis(columns, axis=1)
    all_have_min = moments.counts.above_min_bits == moments.counts.failed
    excess = above_min.where(all_have_min, above_best, axis=0)
    is_ranked = (moments.counts["rank"] > 0) & ~all_have_min
    excess.loc[is_ranked] = excess[is_ranked].clip(lower=0)
    return excess


def _compute_geometric_ratio(moments: MomentAccumulator) -> pd.DataFrame:
    log_intervals = moments.compute_intervals(["log_ratio"])
    is_ranked = moments.counts["rank"] > 0  # only a baseline can be below the best criterion
    log_intervals.loc[is_ranked] = log_intervals[is_ranked].clip(lower=0)
    return np.exp(log_intervals).set_axis(get_interval_columns("ratio"), axis=1)
