"""The means by truth of a study's table, in batches, so that memory does not limit its size."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

METRIC_COLUMNS = [
    "kl_bits",
    "structure_kl_bits",
    "mdl_bits",
    "score_bits",
    "edges",
    "parameters",
    "shd",
    "skeleton_precision",
    "skeleton_recall",
    "arrow_precision",
    "no_extension",
    "kl_se",
    "held_out_bits",
    "skeleton_f1",
    "arrow_recall",
    "target_bits",
    "target_rmse",
    "target_coverage",
]
MIN_ERROR_BITS = 1e-6  # a ratio or logarithm of a smaller error would be rounding noise
_RANDOM_TRUTHS_PER_BATCH = 5000
_NAMED_TRUTHS_PER_BATCH = 50


@dataclass(frozen=True)
class StudyDesign:
    """The properties of a study on which its summaries depend."""

    swept_keys: Sequence[str] = ()
    baselines: Sequence[str] = ()
    has_named_truths: bool = False  # networks or tables, as opposed to random truths
    group_by_truth: Mapping[str, str] = field(default_factory=dict)  # file -> its glob pattern
    fold_count: int | None = None
    metric: str | None = None
    ties: str = "average"  # or "dense": tied hypotheses take up one rank

    @property
    def loss_column(self) -> str:
        """The column that has a value in every row but those of failures."""
        return "held_out_bits" if self.fold_count else "kl_bits"

    @property
    def error_column(self) -> str:
        """The column by which hypotheses are ranked."""
        return self.metric or self.loss_column

    @property
    def unit_columns(self) -> list[str]:
        """The sampling unit within a source: a random truth, or a replicate of a named one."""
        return ["truth", "replicate"] if self.has_named_truths else ["truth"]

    @property
    def key_columns(self) -> list[str]:
        """The columns that identify a row of the means by unit."""
        return [
            *self.swept_keys,
            *self.unit_columns,
            "truth_bits",
            "truth_parameters",
            "sample_size",
            "candidate_set",
            "hypothesis",
        ]

    @property
    def required_columns(self) -> list[str]:
        """The columns to read from the study's table."""
        return [*self.key_columns, *METRIC_COLUMNS]


class MeansBatch(NamedTuple):
    """All the means of a subset of the truths."""

    by_truth: pd.DataFrame  # averaged over replicates
    by_unit: pd.DataFrame  # grouped by `StudyDesign.unit_columns`


class TruthMeans(AbstractContextManager["TruthMeans"]):
    """An iterable of `MeansBatch`, computed from the `chunks` of a study's table.

    The table is ordered by sample size and hypothesis, so the partial sums of each chunk are
    partitioned by truth in a temporary file in `scratch_directory`.
    """

    def __init__(
        self, chunks: Iterable[pd.DataFrame], design: StudyDesign, scratch_directory: Path
    ) -> None:
        self._design = design
        self._file = tempfile.TemporaryFile(dir=scratch_directory)  # noqa: SIM115 - see `__exit__`
        self._offsets_by_batch: dict[int, list[int]] = {}
        self._batch_by_truth: dict[str, int] = {}
        for chunk in chunks:
            self._store_partial_sums(chunk)

    def __exit__(self, *exception_info: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[MeansBatch]:
        unit_keys = self._design.key_columns
        truth_keys = [key for key in unit_keys if key != "replicate"]
        for sums in self._iterate_batch_sums():
            by_unit = _compute_means(sums, unit_keys)
            by_truth = by_unit if truth_keys == unit_keys else _compute_means(sums, truth_keys)
            yield MeansBatch(by_truth, by_unit)

    @cached_property
    def complexity_counts(self) -> pd.DataFrame:
        """The number of `truths` with each value of `truth_bits`, at each point of the sweep."""
        keys = [*self._design.swept_keys, "truth_bits"]
        batch_counts = []
        for sums in self._iterate_batch_sums():
            truths = sums.index.to_frame(index=False)[[*keys, "truth"]].drop_duplicates()
            batch_counts.append(truths.value_counts(keys, sort=False))
        return pd.concat(batch_counts).groupby(keys).sum().reset_index(name="truths")

    def _store_partial_sums(self, chunk: pd.DataFrame) -> None:
        rows = chunk.assign(
            empty=(chunk.edges == 0).astype(float),
            failed=chunk[self._design.loss_column].isna().astype(float),
        )
        groups = rows.groupby(self._design.key_columns, sort=False, dropna=False)
        metrics = groups[[*METRIC_COLUMNS, "empty", "failed"]]
        sums = pd.concat([metrics.sum(), metrics.count()], axis=1, keys=["sum", "count"])
        truth_codes, truths = sums.index.get_level_values("truth").factorize()
        batch_indices = pd.Index(self._assign_batches(truths.tolist()))
        for batch_index, batch_sums in sums.groupby(batch_indices.take(truth_codes)):
            self._offsets_by_batch.setdefault(batch_index, []).append(self._file.tell())
            pickle.dump(batch_sums.set_axis(batch_sums.index.remove_unused_levels()), self._file)

    def _assign_batches(self, truths: list[str]) -> list[int]:
        """Return the batch index of each of `truths`, filling batches in order of appearance."""
        is_named = self._design.has_named_truths
        batch_size = _NAMED_TRUTHS_PER_BATCH if is_named else _RANDOM_TRUTHS_PER_BATCH
        batches = self._batch_by_truth
        return [batches.setdefault(truth, len(batches) // batch_size) for truth in truths]

    def _iterate_batch_sums(self) -> Iterator[pd.DataFrame]:
        for offsets in self._offsets_by_batch.values():
            partial_sums = []
            for offset in offsets:
                self._file.seek(offset)
                partial_sums.append(pickle.load(self._file))
            yield pd.concat(partial_sums)


def get_error_column(summary: pd.DataFrame) -> str:
    """Return the `StudyDesign.error_column` with which `summary` was computed."""
    if "metric" in summary:
        return str(summary.metric.iloc[0])
    return "kl_bits" if "kl_bits" in summary else "held_out_bits"


def sort_by_first_appearance(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Sort `table` by `keys`, ordering the values of each key by their first appearance."""
    return table.iloc[np.lexsort([table[key].factorize()[0] for key in reversed(keys)])]


def _compute_means(partial_sums: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    totals = partial_sums.groupby(keys, sort=False, dropna=False).sum()
    means = totals["sum"] / totals["count"]
    # A mean without the failures would be one over the easy samples.
    means.loc[means.failed > 0, means.columns != "failed"] = np.nan
    return means.reset_index()
