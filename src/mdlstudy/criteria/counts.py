"""The counts that a formula takes, and the terms that several formulas share, in bits."""

from typing import NamedTuple

from mdlstudy._runtime.arrays import CountArray
from mdlstudy._runtime.jit import as_int64, inlined_kernel, kernel
from mdlstudy.counting.logarithms import LogTable, compute_log_term, sum_weighted_logs
from mdlstudy.criteria.context import ScoringContext

SPARSE_STRIDE = 0


class FamilyCounts(NamedTuple):
    """A family's counts, in any order. Those that are zero may be left out.

    They are in units of the context's `log_table.count_unit`.
    """

    cell_counts: CountArray  # c(u,x)
    configuration_totals: CountArray  # c(u)
    parent_count: int  # k
    configuration_count: float  # q
    arity: int  # r, of the child
    child: int
    child_stride: int  # the number of cells after which the child's state changes, or SPARSE_STRIDE
    child_state_by_cell: CountArray  # valid only with SPARSE_STRIDE


@inlined_kernel
def compute_code_length(
    counts: FamilyCounts, cell_pseudocount: int, total_pseudocount: int, log_table: LogTable
) -> float:
    """Compute −Σ c(u,x)·log((c(u,x) + `cell_pseudocount`) / (c(u) + `total_pseudocount`))."""
    totals = counts.configuration_totals
    cells = counts.cell_counts
    if not log_table.is_complete:
        total_bits = _sum_log_terms(totals, total_pseudocount, log_table)
        return total_bits - _sum_log_terms(cells, cell_pseudocount, log_table)
    total_bits = sum_weighted_logs(totals, totals, total_pseudocount, log_table.values)
    return total_bits - sum_weighted_logs(cells, cells, cell_pseudocount, log_table.values)


@inlined_kernel
def _sum_log_terms(counts: CountArray, pseudocount: int, log_table: LogTable) -> float:
    bits = 0.0
    for count in counts:
        bits += compute_log_term(as_int64(count), pseudocount, log_table)
    return bits


@inlined_kernel
def compute_likelihood_bits(counts: FamilyCounts, context: ScoringContext) -> float:
    """Compute L, the code length of the data under the maximum-likelihood table."""
    return compute_code_length(counts, as_int64(0), as_int64(0), context.log_table)


@kernel
def count_parameters(counts: FamilyCounts) -> float:
    """Count the free probabilities in the family's table: q·(r − 1)."""
    return counts.configuration_count * (counts.arity - 1)
