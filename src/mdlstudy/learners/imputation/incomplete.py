"""A dataset with missing values, split into its complete rows and its incomplete rows.

A *completion* is a copy of the incomplete rows with a state in place of each missing value.
"""

from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray, IntArray
from mdlstudy.data.canonical_order import CanonicalOrder
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.sparse_counts import Counts, count_cells
from mdlstudy.learners.imputation.draws import expand_frequencies, sort_respondents
from mdlstudy.model.network import Network

_MAX_ROW_CELLS = 1 << 14  # of inference for one row; above it, some values keep their last draw
_CLAMP_PROBABILITY = 0.25  # for each missing value of such a row, in each attempt


class IncompleteData:
    """`codes` holds the incomplete rows in a canonical order, with one row per draw."""

    def __init__(self, dataset: Dataset) -> None:
        self.schema = dataset.schema
        self.arities = dataset.arities
        self.size = dataset.size
        is_incomplete = np.zeros(dataset.row_count, np.bool_)
        for variable in dataset.nullable_variables:
            is_incomplete |= dataset.codes[variable] == MISSING
        self._has_sampling_weights = dataset.has_sampling_weights
        weights = dataset.effective_weights.astype(float if dataset.has_sampling_weights else int)
        self._complete_codes = dataset.codes.compress(~is_incomplete, axis=1)
        self._complete_weights = weights[~is_incomplete]
        incomplete_codes = dataset.codes.compress(is_incomplete, axis=1)
        # Rows are sorted and sampled in this order, so that no name and no sign changes a draw.
        self._order = CanonicalOrder(dataset)
        create_rows = sort_respondents if dataset.has_sampling_weights else expand_frequencies
        self._drawn_rows = create_rows(
            self._order.to_canonical_codes(incomplete_codes), weights[is_incomplete]
        )
        self._canonical_codes = self._drawn_rows.codes
        self.weights = self._drawn_rows.weights
        self.codes = self._order.to_source_codes(self._canonical_codes)
        self.row_count: int = self.codes.shape[1]
        self.is_observed: BoolArray = self.codes != MISSING
        self._zero_filled_codes = self.codes * self.is_observed
        self.count_complete_rows = cache(
            partial(_count_family, self._complete_codes, self._complete_weights, self.arities)
        )

    @cached_property
    def missing_rates(self) -> FloatArray:
        """For each variable, the fraction of the observations in which it is missing."""
        missing_counts = [self.weights[~is_observed].sum() for is_observed in self.is_observed]
        return np.array(missing_counts) / self.size

    @cached_property
    def is_sparse(self) -> BoolArray:
        """Whether each variable is mostly missing. EM tends to use those as latent variables."""
        return self.missing_rates > 0.5

    def find_observed_rows(self, variables: Sequence[int]) -> BoolArray:
        """Return the mask of the incomplete rows in which all `variables` are observed."""
        return np.logical_and.reduce(self.is_observed[list(variables)])

    def count_completed(
        self, completion: CodeArray, family: tuple[int, ...], row_mask: BoolArray | None = None
    ) -> Counts:
        """Count `family` in the complete rows and in `completion`, or only its `row_mask`."""
        weights = self.weights if row_mask is None else self.weights * row_mask
        completion_counts = _count_family(completion, weights, self.arities, family)
        return self.count_complete_rows(family) + completion_counts

    def count_observed(self, family: tuple[int, ...]) -> Counts:
        """Count `family` in the rows in which all its members are observed."""
        row_mask = self.find_observed_rows(family)
        return self.count_completed(self._zero_filled_codes, family, row_mask)

    def to_completed_dataset(self, completion: CodeArray) -> Dataset:
        """Return the complete rows, followed by `completion`."""
        weights: NDArray[Any] = np.concatenate([self._complete_weights, self.weights])
        codes = np.concatenate([self._complete_codes, completion], axis=1)
        has_unit_weights = len(weights) == self.size and not self._has_sampling_weights
        return Dataset(self.schema, codes, None if has_unit_weights else weights)

    def clamp_expensive_rows(
        self, network: Network, last_completion: CodeArray | None, rng: Generator
    ) -> CodeArray:
        """Fill in values from `last_completion` until inference is cheap in every row.

        Sampling the rest is then a step of Gibbs sampling. If no row needs this, the result is
        `self.codes` itself.
        """
        codes = self._clamp_rows(network.align_to_schema(self._order.schema), last_completion, rng)
        return self.codes if codes is self._canonical_codes else self._order.to_source_codes(codes)

    def sample_completion(
        self, network: Network, last_completion: CodeArray | None, rng: Generator
    ) -> CodeArray:
        """Sample each missing value from its posterior under `network`."""
        canonical_network = network.align_to_schema(self._order.schema)
        codes = self._clamp_rows(canonical_network, last_completion, rng)
        uniforms = self._drawn_rows.draw_uniforms(codes, rng)
        completion, _ = canonical_network.sample_missing(codes, uniforms)
        return self._order.to_source_codes(completion)

    def _clamp_rows(
        self, canonical_network: Network, last_completion: CodeArray | None, rng: Generator
    ) -> CodeArray:
        """Implement `clamp_expensive_rows`, with a result in canonical order."""
        rows = np.flatnonzero(find_expensive_rows(canonical_network, self._canonical_codes))
        if not len(rows):
            return self._canonical_codes
        if last_completion is None:
            fill_codes = canonical_network.sample_codes(self.row_count, rng)
        else:
            fill_codes = self._order.to_canonical_codes(last_completion)
        codes = self._canonical_codes.copy()
        while len(rows):
            row_codes = codes[:, rows]
            is_clamped = rng.random(row_codes.shape) < _CLAMP_PROBABILITY
            is_clamped &= row_codes == MISSING
            codes[:, rows] = np.where(is_clamped, fill_codes[:, rows], row_codes)
            rows = rows[find_expensive_rows(canonical_network, codes.take(rows, axis=1))]
        return codes


def find_expensive_rows(network: Network, codes: CodeArray) -> BoolArray:
    """Return the mask of the rows whose missing values cannot be summed out quickly."""
    return network.exceeds_inference_limit(codes, max_cells=_MAX_ROW_CELLS)


def _count_family(
    codes: CodeArray, weights: IntArray | FloatArray, arities: Sequence[int], family: Sequence[int]
) -> Counts:
    """Count the rows of `codes`, with an axis for each member of `family`."""
    shape = [arities[member] for member in family]
    cells = compute_configurations(codes, arities, family)
    return count_cells(shape, cells, weights)
