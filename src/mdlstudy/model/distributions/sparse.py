"""A conditional probability table that is stored as its nonzero counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.inference.compact_tables import SparseTable
from mdlstudy.model.distributions.base import ConditionalDistribution


@dataclass(frozen=True, eq=False)
class SparseDistribution(ConditionalDistribution):
    """A distribution whose memory grows with the cells that were observed."""

    table: SparseTable

    def __post_init__(self) -> None:
        for array in (self.table.counts.cells, self.table.counts.values, self.table.pseudocounts):
            array.setflags(write=False)

    @property
    def parameter_count(self) -> int:
        *parent_arities, arity = self.table.counts.shape
        return prod(parent_arities) * (arity - 1)

    def count_expanded_cells(self) -> int:
        return prod(self.table.counts.shape)

    def to_table(self) -> FloatArray:
        return self.table.to_dense()

    def to_stored_table(self) -> SparseTable:
        return self.table

    def log_prob(self, codes: CodeArray, arities: Sequence[int]) -> FloatArray:
        cells = compute_configurations(codes, arities, (*self.parents, self.child))
        return np.log2(self.table.take(cells))

    def sample(self, codes: CodeArray, arities: Sequence[int], uniforms: FloatArray) -> CodeArray:
        """Invert the cumulative weights of a row's listed cells, and then of the pseudocounts."""
        table = self.table
        arity = arities[self.child]
        rows = compute_configurations(codes, arities, self.parents)
        row_totals = table.row_totals.take(rows)
        offsets = uniforms * (row_totals + table.concentration)
        states = table.pseudocounts.cumsum()[:-1].searchsorted(offsets - row_totals, "right")

        is_listed = offsets < row_totals
        first_cells = rows[is_listed] * arity
        starts = table.counts.cells.searchsorted(first_cells)
        stops = table.counts.cells.searchsorted(first_cells + arity)
        cumulative = np.append(0, table.counts.values.cumsum())
        indices = cumulative.searchsorted(cumulative[starts] + offsets[is_listed], "right")
        # Rounding must not select a cell of the next row.
        states[is_listed] = table.counts.cells[np.minimum(indices, stops) - 1] - first_cells
        return states.astype(np.uint16)
