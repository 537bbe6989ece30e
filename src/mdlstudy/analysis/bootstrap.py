"""A study's results as arrays, with a paired bootstrap over truths and candidate sets.

A *bootstrap vector* holds a statistic's estimate, followed by its value in each resample.
"""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy.analysis.hypotheses import ORACLES, HypothesisParts, split_estimator

RESAMPLE_COUNT = 2000

# Each band of truth complexity, as a range of quantiles of the truths.
BAND_QUANTILES = {
    "all": (0.0, 1.0),
    "very simple": (0.0, 0.1),
    "simple": (0.1, 1 / 3),
    "medium": (1 / 3, 2 / 3),
    "complex": (2 / 3, 1.0),
    "middle half": (0.25, 0.75),
    "not very simple": (0.1, 1.0),
}
DISJOINT_BANDS = ("very simple", "simple", "medium", "complex")

type ScoreStatistic = Callable[[FloatArray], FloatArray]
type ScoreErrorStatistic = Callable[[FloatArray, FloatArray], FloatArray]


class MissingResultsError(LookupError):
    """The studies lack a hypothesis or a table that a statistic needs."""


class Interval(NamedTuple):
    """An estimate with the bounds of its 95% confidence interval."""

    estimate: float
    low: float
    high: float


class StudyBootstrap:
    """A study's `means` by truth, as arrays with the axes [candidate set, truth, sample size].

    Truths are sorted by complexity, and sample sizes ascend. `reading` is the hypothesis that
    stands for MDL, and its estimator is every hypothesis's. `candidates` is the study's table of
    candidates. `exact_means` are those of a study of the same samples with every DAG a candidate.
    """

    def __init__(
        self,
        means: pd.DataFrame,
        reading: str = "mdl",
        *,
        candidates: pd.DataFrame | None = None,
        exact_means: pd.DataFrame | None = None,
    ) -> None:
        self._reading = split_estimator(reading)
        self._means = _HypothesisIndex(means)
        self._exact_means = None if exact_means is None else _HypothesisIndex(exact_means)
        self._candidates = candidates
        # The arrays for all truths and sizes. Every selection shares this dictionary.
        self._array_cache: dict[object, FloatArray] = {}

        bits = means.groupby("truth", sort=False).truth_bits.first().sort_values(kind="stable")
        self._all_truths = bits.index
        self._all_sizes = np.unique(means.sample_size)
        self._complexity_quantiles = (bits.rank().to_numpy() - 0.5) / len(bits)
        self._selection = (slice(None), slice(None), slice(None))
        self.truth_bits = bits.to_numpy()
        self.sample_sizes = self._all_sizes

        # Every statistic uses the same resamples.
        rng = np.random.default_rng(0)
        self.truth_weights = _draw_resample_weights(len(bits), rng)
        self._candidate_set_weights = _draw_resample_weights(means.candidate_set.nunique(), rng)

    def select(self, band: str, size_slice: slice = slice(None)) -> Self:
        """Restrict the whole study to the truths in `band` and the sample sizes in `size_slice`.

        Truths of equal complexity are always in the same band.
        """
        truth_slice = slice(*np.searchsorted(self._complexity_quantiles, BAND_QUANTILES[band]))
        subset = copy(self)
        subset._selection = (slice(None), truth_slice, size_slice)
        subset.sample_sizes = self.sample_sizes[size_slice]
        subset.truth_bits = self.truth_bits[truth_slice]
        weights = self.truth_weights[:, truth_slice]
        with np.errstate(invalid="ignore"):  # a resample may hold no truth of a narrow band
            subset.truth_weights = weights / weights.sum(axis=1, keepdims=True)
        return subset

    def get_errors(self, hypothesis: str, *, exact: bool = False) -> FloatArray:
        """Return the true errors of `hypothesis`, in bits; with `exact`, from `exact_means`."""
        return self.get_values(hypothesis, "kl_bits", exact=exact)

    def get_values(self, hypothesis: str, column: str, *, exact: bool = False) -> FloatArray:
        """Return `column` for `hypothesis`, where `mdl` stands for the reading."""
        key = (hypothesis, column, exact)
        if key not in self._array_cache:
            rows = self._get_rows(hypothesis, exact=exact)
            self._array_cache[key] = self._to_array(rows, column)[..., 0]
        return self._array_cache[key][self._selection]

    def apply_to_scores(self, statistic: ScoreStatistic) -> FloatArray:
        """Compute `statistic` of the scores of each sample's candidates."""
        return self._apply_to_candidates(statistic, [self._reading.criterion])

    def apply_to_scores_and_errors(self, statistic: ScoreErrorStatistic) -> FloatArray:
        """Compute `statistic` of the scores and true errors of each sample's candidates."""
        if self._reading.estimator != "laplace":
            raise MissingResultsError("candidates are fitted only by Laplace's rule")
        return self._apply_to_candidates(statistic, [self._reading.criterion, "kl_bits"])

    def compute_mean(self, values: FloatArray | BoolArray) -> FloatArray:
        """Compute the bootstrap vector of the mean of `values` over all its axes.

        The first two axes of `values` are the candidate set and the truth.
        """
        by_truth = values.reshape(*values.shape[:2], -1).mean(axis=2)
        return ((self.truth_weights @ by_truth.T) * self._candidate_set_weights).sum(axis=1)

    def _get_rows(self, hypothesis: str, *, exact: bool) -> pd.DataFrame:
        means = self._exact_means if exact else self._means
        if means is None:
            raise MissingResultsError("exact_means is None")
        criterion = self._reading.criterion if hypothesis == "mdl" else hypothesis
        estimator = "laplace" if criterion in ORACLES else self._reading.estimator
        rows = means.get_rows(HypothesisParts(criterion, estimator))
        has_all_truths = set(rows.truth) == set(self._all_truths)
        if not has_all_truths or set(rows.sample_size) != set(self._all_sizes):
            raise MissingResultsError(f"{criterion} with fit={estimator} lacks a truth or a size")
        return rows

    def _apply_to_candidates(
        self, statistic: Callable[..., FloatArray], columns: list[str]
    ) -> FloatArray:
        if statistic not in self._array_cache:
            if self._candidates is None or self._reading.criterion not in self._candidates:
                raise MissingResultsError(f"no candidate is scored by {self._reading.criterion}")
            arrays = [self._to_array(self._candidates, column) for column in columns]
            self._array_cache[statistic] = statistic(*arrays)
        return self._array_cache[statistic][self._selection]

    def _to_array(self, rows: pd.DataFrame, column: str) -> FloatArray:
        """Arrange `column` with the axes [candidate set, truth, sample size, row of that cell]."""
        truth_indices = self._all_truths.get_indexer(rows.truth)
        order = np.lexsort((rows.sample_size, truth_indices, rows.candidate_set))
        shape = (rows.candidate_set.nunique(), len(self._all_truths), len(self._all_sizes), -1)
        return rows[column].to_numpy(dtype=np.float64)[order].reshape(shape)


class _HypothesisIndex:
    """A table of means, indexed by criterion and estimator."""

    def __init__(self, means: pd.DataFrame) -> None:
        self._means = means
        self._row_indices: dict[HypothesisParts, np.ndarray] = {}
        for hypothesis, row_indices in means.groupby("hypothesis").indices.items():
            self._row_indices.setdefault(split_estimator(hypothesis), row_indices)

    def get_rows(self, hypothesis: HypothesisParts) -> pd.DataFrame:
        """Return the rows of `hypothesis`, which are none if the study lacks it."""
        return self._means.iloc[self._row_indices.get(hypothesis, [])]


def compute_percentile_interval(bootstrap_vector: FloatArray) -> Interval:
    """Compute the 95% interval from the resamples in which the statistic is finite."""
    estimate = bootstrap_vector[0]
    resampled = bootstrap_vector[1:]
    finite = resampled[np.isfinite(resampled)]
    if not len(finite):
        return Interval(estimate, np.nan, np.nan)
    low, high = np.quantile(finite, [0.025, 0.975])
    return Interval(estimate, low, high)


def _draw_resample_weights(unit_count: int, rng: np.random.Generator) -> FloatArray:
    """Draw a row of weights for each resample, below a uniform row for the estimate."""
    counts = rng.multinomial(unit_count, np.full(unit_count, 1 / unit_count), size=RESAMPLE_COUNT)
    return np.vstack([np.ones(unit_count), counts]) / unit_count
