"""A dataset's rows, extended by an indicator for each variable that has blank cells.

Only observed cells are counted. An imputed value was drawn without regard to the indicators, so it
would dilute their dependence on it.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import record_work
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.data.dataset import Dataset
from mdlstudy.learners.indicators.beta_binomial import CONCENTRATIONS, compute_indicator_bits


class _ObservedFamily(NamedTuple):
    """The rows in which all members of a family are observed."""

    rows: IntArray
    cells: IntArray  # of each row in the family's table
    weights: FloatArray
    cell_count: int


class IndicatorRows:
    """The data variables of a binned dataset, followed by the indicators of `blank_variables`."""

    def __init__(self, dataset: Dataset) -> None:
        self.data_count = dataset.variable_count
        self.blank_variables = [
            variable
            for variable in dataset.nullable_variables
            if 0 < np.count_nonzero(dataset.codes[variable] == MISSING) < dataset.row_count
        ]
        is_blank = dataset.codes[self.blank_variables] == MISSING
        self.arities = (*dataset.arities, *[2] * len(is_blank))
        self._codes: CodeArray = np.concatenate([dataset.codes, is_blank])
        weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights
        self._weights = weights.astype(np.float64)

    def compute_savings(
        self, child: int, parents: Sequence[int], is_candidate: BoolArray
    ) -> FloatArray:
        """Compute the bits that each candidate saves as one more parent. Others get −∞."""
        family = self._select_observed((*parents, child))
        arities = np.array(self.arities)
        buffer = np.empty(family.cell_count * (arities[is_candidate].max(initial=0) + 1))
        savings = np.full(len(arities), -np.inf)
        log_likelihoods = np.empty(len(CONCENTRATIONS))
        _compute_savings(
            self._codes, arities, is_candidate, family, buffer, log_likelihoods, savings
        )
        return savings

    def compute_expected_counts(self, child: int, parents: Sequence[int]) -> FloatArray:
        """Count a family, flat, with the child changing fastest.

        A row with a blank parent is spread over that parent's states like the observed rows that
        agree with it on the child and on the parents without blanks.
        """
        family = (*parents, child)
        incomplete_axes = tuple(
            axis for axis, member in enumerate(family) if self._codes[member].max() == MISSING
        )
        counts = self._count_observed(family)
        if not incomplete_axes:
            return counts.ravel()
        complete_members = np.delete(family, incomplete_axes).tolist()
        totals = np.expand_dims(self._count_observed(complete_members), incomplete_axes)
        observed_totals = counts.sum(incomplete_axes, keepdims=True)
        # One pseudo-observation ignores the child, for the states of it that no observed row has.
        pooled = counts.sum(axis=-1, keepdims=True) + np.finfo(float).eps
        pooled /= pooled.sum(incomplete_axes, keepdims=True)
        proportions = (counts + pooled) / (observed_totals + 1)
        return (counts + np.maximum(totals - observed_totals, 0) * proportions).ravel()

    def _count_observed(self, members: Sequence[int]) -> FloatArray:
        family = self._select_observed(members)
        counts = np.bincount(family.cells, family.weights, family.cell_count)
        return counts.astype(np.float64).reshape([self.arities[member] for member in members])

    def _select_observed(self, members: Sequence[int]) -> _ObservedFamily:
        rows = np.flatnonzero((self._codes[list(members)] != MISSING).all(axis=0))
        cells = compute_configurations(self._codes, self.arities, members)[rows]
        cell_count = prod(self.arities[member] for member in members)
        return _ObservedFamily(rows, cells, self._weights[rows], cell_count)


@kernel
def _compute_savings(
    codes: CodeArray,
    arities: IntArray,
    is_candidate: BoolArray,
    family: _ObservedFamily,
    buffer: FloatArray,
    log_likelihoods: FloatArray,
    savings: FloatArray,
) -> None:
    """Compare the family with and without each candidate, in the rows where that is observed."""
    rows, cells, weights, cell_count = family
    pending_steps = 0
    for candidate in range(len(is_candidate)):
        if not is_candidate[candidate]:
            continue
        arity = arities[candidate]
        counts = buffer[: (arity + 1) * cell_count]
        counts[:] = 0
        candidate_codes = codes[candidate]
        for index in range(len(rows)):  # a missing value goes to the last block, without a branch
            block = min(candidate_codes[rows[index]], arity)
            counts[block * cell_count + cells[index]] += weights[index]
        split_counts = counts[: arity * cell_count]
        pooled_counts = counts[arity * cell_count :]
        for cell in range(cell_count):
            pooled_counts[cell] = 0
            for state in range(arity):
                pooled_counts[cell] += split_counts[state * cell_count + cell]
        savings[candidate] = compute_indicator_bits(pooled_counts, log_likelihoods)
        savings[candidate] -= compute_indicator_bits(split_counts, log_likelihoods)
        pending_steps = record_work(pending_steps, len(rows) + 100 * len(counts))
