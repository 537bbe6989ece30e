"""Estimates of the memory and the time that a study's jobs need, for a cluster's scheduler."""

from functools import cached_property
from math import prod

from mdlstudy._runtime import limits
from mdlstudy.io.tables.standard import resolve_table_path
from mdlstudy.study.config.feasibility import get_truth_arities
from mdlstudy.study.config.study import Study
from mdlstudy.study.planning.jobs import Hypothesis

_BASE_MB = 600  # Python and numba, and the compilation of the kernels
_BASE_MINUTES = 10
_SAFETY_FACTOR = 5  # for slower nodes
_USER_LEARNER_NANOSECONDS = 1e10  # a guess at one call
_HYBRID_NANOSECONDS_PER_VARIABLE = 2e8
_INTEGER_PROGRAMME_NANOSECONDS = 1e10  # mostly under a second, and at worst a minute
_SUMMARY_BATCH_TRUTHS = 5000  # that the summaries hold in memory at once


class StudyResources:
    """The estimates for one study. The costs behind them are in docs/performance.md."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._batch_size = min(study.batch_size, study.inputs.count)

    @cached_property
    def _arities(self) -> tuple[int, ...]:
        """The arities of the truth with the most variables."""
        return max(get_truth_arities(self._study).values(), key=len)

    @property
    def _table_cell_count(self) -> int:
        """An upper bound on the size of one table of that truth."""
        return min(prod(self._arities), limits.MAX_TABLE_CELLS)

    @property
    def _lattice_cell_count(self) -> int | None:
        """The size of the lattice of counts, or None if the search does not use one."""
        if self._study.candidates == "local" or not limits.can_build_lattice(self._arities):
            return None
        return prod(arity + 1 for arity in self._arities)

    @property
    def _scored_family_count(self) -> int:
        """The approximate number of families that one search scores."""
        variable_count = len(self._arities)
        max_parents = min(self._study.max_parents or 25, 25)
        family_count = limits.count_families(variable_count, max_parents)
        if self._study.candidates == "all":
            return min(family_count, limits.MAX_EXACT_FAMILIES)
        return min(family_count, 500 * variable_count**2)

    @cached_property
    def _max_file_bytes(self) -> int:
        """The size of the largest data file."""
        paths = (resolve_table_path(table["file"]) for table in self._study.inputs.tables)
        return max(path.stat().st_size for path in paths)

    @property
    def _means_row_count(self) -> int:
        """The number of rows in the table of means by truth."""
        row_count = 0
        for point in self._study.points:
            hypothesis_count = len(point.learners) + len(point.baselines)
            size_count = max(len(point.sample_sizes), 1)
            row_count += (
                point.inputs.count * size_count * point.candidate_set_count * hypothesis_count
            )
        return row_count

    def estimate_sampling_mb(self, sample_size: int = 0) -> float:
        """Estimate the memory to draw the truths, and samples of `sample_size` rows."""
        sample_bytes = 12 * sample_size * len(self._arities)
        return _BASE_MB + (sample_bytes + 150 * self._table_cell_count) / 1e6

    def estimate_sampling_minutes(self, sample_size: int = 0) -> float:
        """Estimate the time to draw a batch of truths, and samples of `sample_size` rows."""
        value_count = sample_size * len(self._arities) * self._study.replicate_count
        truth_nanoseconds = 20 * value_count + 2000 * self._table_cell_count
        return _to_requested_minutes(self._batch_size * truth_nanoseconds)

    def estimate_scoring_mb(self, sample_size: int) -> float:
        """Estimate the memory to score samples of `sample_size` rows."""
        variable_count = len(self._arities)
        search_bytes = 400e6 + 480 * variable_count**2  # the cache of families or of marginals
        if self._lattice_cell_count:
            search_bytes = 40 * self._lattice_cell_count
        elif self._study.candidates == "all":
            search_bytes += 8 * 2**variable_count + 100 * self._scored_family_count
        return self.estimate_sampling_mb(sample_size) + (search_bytes + 100 * sample_size) / 1e6

    def estimate_scoring_minutes(
        self, sample_size: int, hypothesis: Hypothesis | None = None
    ) -> float:
        """Estimate the time to score a batch with `hypothesis`, which defaults to the baselines."""
        hypothesis = hypothesis or Hypothesis("baselines", [])
        cell_nanoseconds = hypothesis.criterion.nanoseconds_per_cell if hypothesis.criterion else 1
        if self._lattice_cell_count:
            scored_cell_count = len(self._arities) * self._lattice_cell_count
            nanoseconds = 20 * sample_size + cell_nanoseconds * scored_cell_count
        else:
            nanoseconds = self._scored_family_count * (2000 + sample_size + 100 * cell_nanoseconds)
        nanoseconds += self._estimate_selection_nanoseconds(hypothesis)
        study = self._study
        search_count = self._batch_size * study.replicate_count * study.candidate_set_count
        return _to_requested_minutes(search_count * nanoseconds)

    def _estimate_selection_nanoseconds(self, hypothesis: Hypothesis) -> float:
        """Estimate the time of one search, other than that of scoring the families."""
        if hypothesis.config_key == "learners":
            return 1e9 * (self._study.timeout or 0) or _USER_LEARNER_NANOSECONDS
        if hypothesis.learner and hypothesis.learner.name == "hybrid":
            return _HYBRID_NANOSECONDS_PER_VARIABLE * len(self._arities)
        is_decomposable = hypothesis.criterion and hypothesis.criterion.is_decomposable
        nanoseconds = 5e5 if is_decomposable or hypothesis.config_key == "baselines" else 2e7
        if self._study.candidates == "all" and len(self._arities) > limits.MAX_SUBSET_DP_VARIABLES:
            nanoseconds += _INTEGER_PROGRAMME_NANOSECONDS
        return nanoseconds

    def estimate_cross_validation_mb(self) -> float:
        """Estimate the memory to cross-validate one table."""
        return _BASE_MB + 600 + 20 * self._max_file_bytes / 1e6

    def estimate_cross_validation_minutes(self) -> float:
        """Estimate the time to cross-validate a batch of tables."""
        fold_count = self._batch_size * (self._study.fold_count or 1)
        return _to_requested_minutes(fold_count * (1e10 + 2000 * self._max_file_bytes))

    def estimate_summary_mb(self) -> float:
        """Estimate the memory to summarize the study's table."""
        truth_count = self._study.inputs.count
        loaded_fraction = min(1, _SUMMARY_BATCH_TRUTHS / truth_count)
        return _BASE_MB + (3000 * self._means_row_count * loaded_fraction + 200 * truth_count) / 1e6

    def estimate_means_mb(self) -> float:
        """Estimate the memory to load the whole table of means by truth."""
        return _BASE_MB + 2400 * self._means_row_count / 1e6

    def estimate_summary_minutes(self) -> float:
        """Estimate the time to summarize the study's table, or to analyse its means."""
        row_nanoseconds = 20_000 + 2000 * self._study.replicate_count
        return _to_requested_minutes(self._means_row_count * row_nanoseconds)


def _to_requested_minutes(expected_nanoseconds: float) -> float:
    return _BASE_MINUTES + _SAFETY_FACTOR * expected_nanoseconds / 60e9
