"""The adaptive estimator for a search with required edges, whose effects it must not shrink."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.sparse_counts import Counts, SparseCounts
from mdlstudy.estimators.base import Estimator, FittedTable, normalize_rows
from mdlstudy.estimators.builtin.adaptive import Adaptive
from mdlstudy.graph.dag import Dag
from mdlstudy.inference.compact_tables import SparseTable

_PRIOR_WEIGHT = 1.0  # of the shrunk table in each state of a required parent, in observations
_MAX_SWEEPS = 100
_TOLERANCE = 1e-9  # on the relative error of a margin


def bind_required_edges(estimator: Estimator, required: Dag) -> Estimator:
    """Return a variant of `estimator` that keeps the effects of the edges of `required`.

    Only the adaptive estimator shrinks rows towards each other, so the others need no variant.
    """
    if isinstance(estimator, Adaptive) and any(required.parent_masks):
        return RequiredEdgeEstimator(estimator, required)
    return estimator


@dataclass(frozen=True)
class RequiredEdgeEstimator(Estimator):
    """`estimator`, with the child's frequencies in each state of each `required` parent restored.

    The effects of the other parents, and all interactions, stay shrunk.
    """

    estimator: Adaptive
    required: Dag

    @property
    def name(self) -> str:
        return self.estimator.name

    @property
    def options(self) -> dict[str, str]:
        return self.estimator.options

    def smooth_counts(self, counts: FloatArray) -> FloatArray:
        return self.estimator.smooth_counts(counts)

    def smooth_pooled_counts(self, counts: FloatArray) -> FloatArray:
        return self.estimator.smooth_pooled_counts(counts)

    def fit_table(self, counts: Counts, child: int, parents: Sequence[int]) -> FittedTable:
        required_axes = [
            axis for axis, parent in enumerate(parents) if self.required.has_edge(parent, child)
        ]
        if not required_axes:
            return self.estimator.fit_table(counts, child, parents)
        if isinstance(counts, SparseCounts):  # rescaled cells would not be sparse
            table = self.estimator.smooth_sparse_counts(counts)
            scale = min(1, _PRIOR_WEIGHT / table.concentration)
            return SparseTable(counts, scale * table.pseudocounts)
        shrunk_table = normalize_rows(self.estimator.smooth_counts(counts, required_axes))
        return _restore_margins(shrunk_table, counts, required_axes)


def _restore_margins(table: FloatArray, counts: FloatArray, axes: Sequence[int]) -> FloatArray:
    """Fit `table` to the margin of `counts` over each of `axes` and the child.

    This is iterative proportional fitting. All targets are margins of one positive array, so a
    solution exists, and it has no zero.
    """
    row_totals = counts.sum(axis=-1, keepdims=True)
    summed_axes = [tuple(set(range(counts.ndim - 1)) - {axis}) for axis in axes]
    min_totals = np.full(row_totals.shape, np.inf)
    for other_axes in summed_axes:
        min_totals = np.minimum(min_totals, row_totals.sum(other_axes, keepdims=True))
    prior_fractions = _PRIOR_WEIGHT / (_PRIOR_WEIGHT + min_totals)
    target_counts = counts + prior_fractions * (row_totals * table - counts)
    targets = [target_counts.sum(other_axes, keepdims=True) for other_axes in summed_axes]
    for _ in range(_MAX_SWEEPS):
        max_error = 0.0
        for other_axes, target in zip(summed_axes, targets, strict=True):
            margin = (row_totals * table).sum(other_axes, keepdims=True)
            ratios = np.divide(target, margin, out=np.ones_like(margin), where=margin > 0)
            table = normalize_rows(table * ratios)
            max_error = max(max_error, np.abs(ratios - 1).max())
        if max_error < _TOLERANCE:
            break
    return table
