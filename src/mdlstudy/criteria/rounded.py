"""`mdl(round_rows=true)`: each row's code is a whole number of bits, as the paper prints it."""

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray, WordArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.progress import checkpoint, record_work
from mdlstudy.counting.counter import FamilyCounter, count_family_by_row
from mdlstudy.counting.logarithms import LogTable, compute_count_log
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.criteria.two_part_code import MdlConstants
from mdlstudy.data.configurations import find_distinct_rows
from mdlstudy.graph.bit_sets import unpack_bits
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families

_MAX_BLOCK_CELLS = 1 << 23  # families times rows
_ROUNDING_TOLERANCE = 1e-9  # a length that exceeds an integer by less is not rounded up


class RoundedScorer(Scorer):
    """A scorer that rounds a row's bits once for the whole DAG, so a family has no score alone."""

    def score_dag(self, dag: Dag) -> float:
        family_indices = np.arange(dag.variable_count)[np.newaxis]
        return float(self.score_dags(Families.from_graph(dag), family_indices)[0])

    def score_dags(self, families: Families, family_indices: IntArray) -> FloatArray:
        constants: MdlConstants = self.state
        distinct_rows, distinct_index_by_row = find_distinct_rows(self.dataset.codes)
        unit = self.dataset.count_unit
        frequencies = (np.bincount(distinct_index_by_row, self.dataset.weights) / unit).astype(
            np.int64
        )
        data_bits = np.zeros(len(family_indices))
        block_size = max(1, _MAX_BLOCK_CELLS // len(families))
        for start in range(0, len(distinct_rows), block_size):
            block = slice(start, start + block_size)
            rows = distinct_rows[block]
            code_lengths = np.empty((len(families), len(rows)))
            _compute_code_lengths(
                self.workspace.counter,
                self.context.log_table,
                constants.pseudocount,
                families.children,
                families.parent_words,
                rows,
                code_lengths,
            )
            row_bits = np.empty(len(rows))
            _add_rounded_bits(code_lengths, family_indices, frequencies[block], row_bits, data_bits)
            checkpoint(block.stop / len(distinct_rows))
        model_bits = self.compute_penalties(families)[family_indices].sum(axis=1)
        return constants.data_weight * unit * data_bits + model_bits


@kernel
def _compute_code_lengths(
    counter: FamilyCounter,
    log_table: LogTable,
    pseudocount: int,
    children: IntArray,
    parent_words: WordArray,
    rows: IntArray,
    code_lengths: FloatArray,
) -> None:
    """Fill `code_lengths` with −log θ(x|u), for each family at each of `rows`."""
    pending_steps = 0
    for family_index in range(len(children)):
        pending_steps = record_work(pending_steps, counter.codes.size)
        child = children[family_index]
        parent_count = unpack_bits(parent_words[family_index], counter.family)
        counter.family[parent_count] = child
        is_dense = count_family_by_row(counter, parent_count).is_dense
        arity = np.uint32(counter.arities[child])
        for index in range(len(rows)):
            cell = counter.cell_by_row[np.uint64(rows[index])]
            configuration = cell // arity if is_dense else counter.configuration_by_cell[cell]
            total = as_int64(counter.configuration_totals[configuration])
            count = as_int64(counter.cell_counts[cell])
            total_log = compute_count_log(total, pseudocount * as_int64(arity), log_table)
            cell_log = compute_count_log(count, pseudocount, log_table)
            code_lengths[family_index, index] = total_log - cell_log


@kernel
def _add_rounded_bits(
    code_lengths: FloatArray,
    family_indices: IntArray,
    frequencies: IntArray,
    row_bits: FloatArray,
    data_bits: FloatArray,
) -> None:
    """Add each DAG's rounded-up lengths of the rows to `data_bits`. `row_bits` is scratch."""
    dag_count, variable_count = family_indices.shape
    pending_steps = 0
    for dag_index in range(dag_count):
        pending_steps = record_work(pending_steps, len(row_bits) * variable_count)
        row_bits[:] = -_ROUNDING_TOLERANCE
        for family_index in family_indices[dag_index]:
            family_lengths = code_lengths[family_index]
            for row in range(len(row_bits)):
                row_bits[row] += family_lengths[row]
        rounded_bits = 0
        for row in range(len(row_bits)):
            rounded_bits += frequencies[row] * int(np.ceil(row_bits[row]))
        data_bits[dag_index] += rounded_bits
