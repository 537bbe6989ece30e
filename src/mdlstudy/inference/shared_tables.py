"""Log-probabilities of complete rows under many networks that share most of their tables."""

from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, CountArray, FloatArray, IntArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.jit import kernel
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.inference.compact_tables import SparseTable, StoredTable, TreeTable, find_leaves


class SharedTables:
    """Concatenated `tables` over `families`. Row n of `table_indices` selects network n's."""

    def __init__(
        self,
        arities: Sequence[int],
        families: Sequence[Sequence[int]],
        tables: Sequence[StoredTable],
        table_indices: IntArray,
    ) -> None:
        self._arities = np.array(arities)
        self._compact_tables = {}
        # In the kernel, a compact table is a constant: one cell over an empty family.
        dense_families = [np.empty(0, np.int64)] * len(tables)
        dense_tables = [np.ones(1)] * len(tables)
        for index, (family, table) in enumerate(zip(families, tables, strict=True)):
            if isinstance(table, np.ndarray):
                dense_families[index] = np.array(family)
                dense_tables[index] = table.ravel()
            else:
                self._compact_tables[index] = (family, table)
        self._family_members = np.concatenate(dense_families)
        self._family_offsets = np.cumsum([0, *map(len, dense_families)])
        self._table_offsets = np.cumsum([0, *map(len, dense_tables)])
        with np.errstate(divide="ignore"):
            self._log_tables = np.log2(np.concatenate(dense_tables))
        self._table_indices = table_indices

    def compute_log_probs(self, codes: CodeArray) -> FloatArray:
        """Return log₂ P(row) under each network, with shape (network_count, row_count)."""
        codes = np.ascontiguousarray(codes)
        if (codes.max(axis=1) >= self._arities).any():
            raise InputError("codes must be less than their variable's number of states")
        row_count = codes.shape[1]
        table_log_probs = np.empty((len(self._table_offsets) - 1, row_count))
        _look_up_tables(
            codes,
            self._arities,
            self._family_members,
            self._family_offsets,
            self._log_tables,
            self._table_offsets,
            np.empty(row_count, np.uint32),
            table_log_probs,
        )
        for index, (family, table) in self._compact_tables.items():
            table_log_probs[index] = self._look_up_compact_table(codes, family, table)
        network_log_probs = np.zeros((len(self._table_indices), row_count))
        _sum_by_network(table_log_probs, self._table_indices, network_log_probs)
        return network_log_probs

    @np.errstate(divide="ignore")
    def _look_up_compact_table(
        self, codes: CodeArray, family: Sequence[int], table: SparseTable | TreeTable
    ) -> FloatArray:
        if isinstance(table, SparseTable):
            cells = compute_configurations(codes, self._arities.tolist(), family)
            return np.log2(table.take(cells))
        leaves = find_leaves(table.nodes, codes[list(family[:-1])])
        return np.log2(table.leaf_probabilities[leaves, codes[family[-1]]])


@kernel
def _look_up_tables(
    codes: CodeArray,
    arities: IntArray,
    family_members: IntArray,
    family_offsets: IntArray,
    log_tables: FloatArray,
    table_offsets: IntArray,
    cell_buffer: CountArray,
    table_log_probs: FloatArray,
) -> None:
    for table_index in range(len(table_log_probs)):
        cell_buffer[:] = 0
        family = family_members[family_offsets[table_index] : family_offsets[table_index + 1]]
        for variable in family:
            arity = np.uint32(arities[variable])
            column = codes[variable]
            for row in range(len(cell_buffer)):
                cell_buffer[row] = cell_buffer[row] * arity + column[row]
        log_table = log_tables[table_offsets[table_index] :]
        log_probs = table_log_probs[table_index]
        for row in range(len(cell_buffer)):
            log_probs[row] = log_table[cell_buffer[row]]


@kernel
def _sum_by_network(
    table_log_probs: FloatArray, table_indices: IntArray, network_log_probs: FloatArray
) -> None:
    for network_index in range(len(table_indices)):
        totals = network_log_probs[network_index]
        for table_index in table_indices[network_index]:
            log_probs = table_log_probs[table_index]
            for row in range(len(totals)):
                totals[row] += log_probs[row]
