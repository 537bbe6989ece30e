"""Cross-validation: the folds of a table as cases, and confidence intervals over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.binning import apply_bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.cases import CaseSource, EvaluationCase
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.base import Learner
from mdlstudy.learners.discretization.views import compute_requested_bins
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.learners.result import LearningResult

_MAX_PERMUTED_OBSERVATIONS = 1 << 20  # larger frequencies are split without listing observations


class MeanInterval(NamedTuple):
    """A mean with its 95% confidence interval."""

    mean: float
    low: float
    high: float


class Fold(EvaluationCase):
    """A case from a real table, which is learned exactly as `learn` would learn its rows."""

    @property
    def soft_max_cells(self) -> int:
        assert self.held_out
        table_size = self.training.size + self.held_out.size
        return limits.compute_default_max_cells(table_size, self.min_arities)

    def fit_model(
        self, learner: Learner, constraints: Constraints, rng: Generator
    ) -> LearningResult:
        """Check `learner` against this fold's arities, and learn a model of the training rows."""
        learner.check(self.min_arities, constraints)
        return fit_model(learner, self.training, constraints, rng, self.count_cache)


@dataclass(frozen=True)
class CrossValidation(CaseSource):
    """A random partition of a dataset's observations into folds, each held out in turn.

    A row with a frequency is that many observations, and one with a sampling weight is one.
    Unbinned variables get their quantiles or their fine grids from the training rows alone.
    """

    dataset: Dataset
    fold_count: int
    identifiers: tuple[object, ...] = ()  # each case appends the index of its fold
    target: int | None = None

    def __post_init__(self) -> None:
        dataset = self.dataset
        row_count = dataset.row_count if dataset.has_sampling_weights else dataset.size
        if not 2 <= self.fold_count <= row_count:
            raise InputError(
                t"{Option('folds')} must be from 2 to the number of rows ({row_count:,}), "
                t"not {self.fold_count}"
            )

    def compute_held_out_fractions(self, seed: int) -> FloatArray:
        """Compute the fraction of the total weight that each fold holds out."""
        dataset = self.dataset
        if dataset.has_sampling_weights:
            fold_indices = self._assign_weighted_rows(create_rng(seed))
            fold_weights = np.bincount(fold_indices, dataset.weights).astype(np.float64)
            return fold_weights / fold_weights.sum()
        return self._compute_fold_sizes() / dataset.size

    def generate_cases(self, seed: int) -> Iterator[Fold]:
        for fold_index, (training, held_out) in enumerate(self._split_dataset(create_rng(seed))):
            # Applied here, so that all learners share the binned rows and their lattice.
            quantile_bins = compute_requested_bins(training)
            yield Fold(
                apply_bins(training, quantile_bins),
                held_out=apply_bins(held_out, quantile_bins),
                target=self.target,
                identifiers=(*self.identifiers, fold_index),
                rng_key=(seed,),
            )

    def _split_dataset(self, rng: Generator) -> Iterator[tuple[Dataset, Dataset]]:
        """Yield the training rows and the held-out rows of each fold."""
        dataset = self.dataset
        if dataset.weights is None:
            fold_indices = rng.permutation(dataset.row_count) % self.fold_count
        elif dataset.has_sampling_weights:
            fold_indices = self._assign_weighted_rows(rng)
        else:
            frequencies = dataset.weights.astype(np.int64)
            for held_out_counts in self._split_frequencies(frequencies, rng):
                training = _replace_frequencies(dataset, frequencies - held_out_counts)
                yield training, _replace_frequencies(dataset, held_out_counts)
            return
        for fold_index in range(self.fold_count):
            is_held_out = fold_indices == fold_index
            yield dataset.select_rows(~is_held_out), dataset.select_rows(is_held_out)

    def _assign_weighted_rows(self, rng: Generator) -> IntArray:
        """Return each row's fold, stratified by weight so that the folds' totals are similar."""
        row_count = self.dataset.row_count
        shuffled_rows = rng.permutation(row_count)
        shuffled_weights = self.dataset.effective_weights[shuffled_rows]
        sorted_rows = shuffled_rows[shuffled_weights.argsort(kind="stable")]
        stratum_count = ceil(row_count / self.fold_count)
        strata = np.tile(np.arange(self.fold_count), (stratum_count, 1))
        fold_indices = np.empty(row_count, np.int64)
        fold_indices[sorted_rows] = rng.permuted(strata, axis=1).ravel()[:row_count]
        return fold_indices

    def _split_frequencies(self, frequencies: IntArray, rng: Generator) -> Iterator[IntArray]:
        """Yield, for each fold, the number of each row's observations that it holds out."""
        if self.dataset.size <= _MAX_PERMUTED_OBSERVATIONS:
            # These are the folds of the table that has a row for each observation.
            fold_indices = rng.permutation(self.dataset.size) % self.fold_count
            row_starts = frequencies.cumsum() - frequencies
            for fold_index in range(self.fold_count):
                yield np.add.reduceat(fold_indices == fold_index, row_starts, dtype=np.int64)
            return
        remaining_counts = frequencies
        for fold_size in self._compute_fold_sizes().tolist():
            held_out_counts = rng.multivariate_hypergeometric(remaining_counts, fold_size)
            remaining_counts = remaining_counts - held_out_counts
            yield held_out_counts

    def _compute_fold_sizes(self) -> IntArray:
        min_fold_size, remainder = divmod(self.dataset.size, self.fold_count)
        fold_sizes = np.full(self.fold_count, min_fold_size)
        fold_sizes[:remainder] += 1
        return fold_sizes


def compute_fold_interval(fold_values: FloatArray, held_out_fractions: FloatArray) -> MeanInterval:
    """Compute the mean and a t interval, widened because folds share their training rows.

    The variance is that of Nadeau and Bengio (2003): s²·(1/k + held-out rows / training rows).
    """
    from scipy.special import stdtrit

    fold_count = len(fold_values)
    mean = float(fold_values @ held_out_fractions)
    variance_factor = 1 / fold_count + 1 / (fold_count - 1)
    standard_error = np.sqrt(fold_values.var(ddof=1) * variance_factor)
    margin = float(stdtrit(fold_count - 1, 0.975) * standard_error)
    return MeanInterval(mean, low=mean - margin, high=mean + margin)


def _replace_frequencies(dataset: Dataset, frequencies: IntArray) -> Dataset:
    """Return the rows of `dataset` that have positive `frequencies`, with those as weights."""
    is_selected = frequencies > 0
    return dataset.select_rows(is_selected, frequencies[is_selected])
