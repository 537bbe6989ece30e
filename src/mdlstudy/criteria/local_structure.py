"""Local structure: parent configurations that are pooled, and the kernels for scoring pools.

It follows Friedman and Goldszmidt (1996). The configurations in a pool share one distribution,
which is fitted to their summed counts and paid for once.
"""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, IntArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy.counting.counter import FamilyCounter, TableLayout, count_family
from mdlstudy.counting.logarithms import LogTable, compute_log_term
from mdlstudy.data.dataset import Dataset
from mdlstudy.model.distributions.tree import DecisionTree


class DefaultTable(NamedTuple):
    """A table in which each listed configuration is a pool, and all the others form one more."""

    pool_indices: IntArray  # of each configuration; consecutive, with the default pool first


type LocalStructure = DecisionTree | DefaultTable


def allocate_cell_states(dataset: Dataset) -> CodeArray:
    """Allocate the `cell_states` of `count_observed_cells`, for any family of `dataset`."""
    return np.empty((dataset.variable_count, dataset.row_count), dtype=np.uint16)


@kernel
def count_observed_cells(
    counter: FamilyCounter, parent_count: int, cell_states: CodeArray
) -> TableLayout:
    """Count the family in `counter` as a sparse table, with the coordinates of its cells.

    Fills the counter's `cell_counts`, `configuration_totals` and `configuration_by_cell`.
    `cell_states[position, cell]` receives the state of the variable at `position` in the family.
    """
    layout = count_family(counter, parent_count)
    if not layout.is_dense:
        for position in range(parent_count + 1):
            column = counter.codes[counter.family[position]]
            for cell in range(layout.cell_count):
                cell_states[position, cell] = column[counter.first_row_by_cell[cell]]
        return layout

    arity = counter.arities[counter.family[parent_count]]
    observed_cell_count = 0
    observed_configuration_count = 0
    for configuration in range(layout.configuration_count):
        total = counter.configuration_totals[configuration]
        if not total:
            continue
        for state in range(arity):
            count = counter.cell_counts[configuration * arity + state]
            if not count:
                continue
            cell = observed_cell_count
            counter.cell_counts[cell] = count
            counter.configuration_by_cell[cell] = observed_configuration_count
            cell_states[parent_count, cell] = state
            quotient = np.uint64(configuration)
            for position in range(parent_count - 1, -1, -1):
                parent_arity = np.uint64(counter.arities[counter.family[position]])
                cell_states[position, cell] = quotient % parent_arity
                quotient //= parent_arity
            observed_cell_count += 1
        counter.configuration_totals[observed_configuration_count] = total
        observed_configuration_count += 1
    return TableLayout(observed_cell_count, observed_configuration_count, is_dense=False)


@kernel
def compute_total_term(total: int, arity: int, log_table: LogTable) -> float:
    """Compute c·log(c + r) for a pool's `total` c. Its data bits are this minus its cell terms."""
    return compute_log_term(total, arity, log_table)


@kernel
def compute_cell_term(count: int, log_table: LogTable) -> float:
    """Compute c(x)·log(c(x) + 1) for the `count` c(x) of one state in a pool."""
    return compute_log_term(count, as_int64(1), log_table)
