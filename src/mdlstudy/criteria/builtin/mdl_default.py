"""`mdl_default`: a table that lists some parent configurations, and pools all the others."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, CodeArray, CountArray, FloatArray
from mdlstudy._runtime.jit import as_int64, inlined_kernel, kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy._runtime.progress import record_work
from mdlstudy.counting.counter import FamilyCounter, TableLayout, count_configurations
from mdlstudy.counting.logarithms import LogTable
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.local_structure import (
    DefaultTable,
    allocate_cell_states,
    compute_cell_term,
    compute_total_term,
    count_observed_cells,
)
from mdlstudy.criteria.two_part_code import ModelCosts, compute_model_costs
from mdlstudy.data.dataset import Dataset

_TIE_TOLERANCE = 1e-9  # savings that differ by less are equal, and the first configuration wins


class _DefaultTableState(NamedTuple):
    """The model costs, and scratch buffers for one family's observed cells and configurations."""

    costs: ModelCosts
    cell_states: CodeArray  # see `count_observed_cells`
    default_counts: CountArray  # of each child state in the default pool
    is_listed: BoolArray  # by configuration
    listing_deltas: FloatArray  # by configuration: the change in data bits if it were listed


@kernel
def compute_default_table_bits(
    counter: FamilyCounter, parent_count: int, context: ScoringContext[_DefaultTableState]
) -> float:
    """Compute the bits of the family in `counter`, with its greedy default table."""
    buffers = dereference(context.state)
    layout = count_observed_cells(counter, parent_count, buffers.cell_states)
    return _list_configurations(
        counter, parent_count, layout, context.total_count, context.log_table, buffers
    )


@kernel
def _list_configurations(
    counter: FamilyCounter,
    parent_count: int,
    layout: TableLayout,
    total_count: int,
    log_table: LogTable,
    buffers: _DefaultTableState,
) -> float:
    """List configurations greedily by the bits that they save, and return the family's bits.

    With j of them listed, the table costs log q + log C(q, j) + (j + 1)·d·(r − 1).
    """
    arity = counter.arities[counter.family[parent_count]]
    configuration_count = count_configurations(counter.arities, counter.family[:parent_count])
    bits_per_pool = buffers.costs.bits_per_parameter * (arity - 1)
    child_states = buffers.cell_states[parent_count]
    deltas = buffers.listing_deltas
    buffers.is_listed[: layout.configuration_count] = False

    default_total = total_count
    default_counts = buffers.default_counts[:arity]
    default_counts[:] = 0
    for cell in range(layout.cell_count):
        default_counts[child_states[cell]] += counter.cell_counts[cell]
    parent_bits = buffers.costs.bits_per_parent * parent_count
    bits = parent_bits + math.log2(configuration_count) + bits_per_pool
    bits += compute_total_term(default_total, arity, log_table)
    for count in default_counts:
        bits -= compute_cell_term(as_int64(count), log_table)

    pending_steps = 0
    max_listed_count = int(min(layout.configuration_count, configuration_count - 1))
    for listed_count in range(max_listed_count):
        pending_steps = record_work(pending_steps, layout.cell_count)
        _compute_listing_deltas(counter, parent_count, layout, default_total, log_table, buffers)
        best = 0
        for configuration in range(layout.configuration_count):
            if deltas[configuration] < deltas[best] - _TIE_TOLERANCE:
                best = configuration
        selection_bits = math.log2((configuration_count - listed_count) / (listed_count + 1))
        net_delta = deltas[best] + bits_per_pool + selection_bits
        if net_delta > -_TIE_TOLERANCE:
            break
        bits += net_delta
        buffers.is_listed[best] = True
        default_total -= counter.configuration_totals[best]
        for cell in range(layout.cell_count):
            if counter.configuration_by_cell[cell] == best:
                default_counts[child_states[cell]] -= counter.cell_counts[cell]
    return bits


@inlined_kernel
def _compute_listing_deltas(
    counter: FamilyCounter,
    parent_count: int,
    layout: TableLayout,
    default_total: int,
    log_table: LogTable,
    buffers: _DefaultTableState,
) -> None:
    """Fill `buffers.listing_deltas`, with infinity for a configuration that is already listed."""
    arity = counter.arities[counter.family[parent_count]]
    child_states = buffers.cell_states[parent_count]
    deltas = buffers.listing_deltas
    default_term = compute_total_term(default_total, arity, log_table)
    for configuration in range(layout.configuration_count):
        if buffers.is_listed[configuration]:
            deltas[configuration] = np.inf
        else:
            total = as_int64(counter.configuration_totals[configuration])
            deltas[configuration] = compute_total_term(total, arity, log_table) - default_term
            deltas[configuration] += compute_total_term(default_total - total, arity, log_table)
    for cell in range(layout.cell_count):
        cell_configuration = counter.configuration_by_cell[cell]
        if not buffers.is_listed[cell_configuration]:
            count = as_int64(counter.cell_counts[cell])
            default_count = as_int64(buffers.default_counts[child_states[cell]])
            split_terms = compute_cell_term(count, log_table)
            split_terms += compute_cell_term(default_count - count, log_table)
            deltas[cell_configuration] += compute_cell_term(default_count, log_table) - split_terms


@dataclass(frozen=True)
class MdlDefault(Criterion):
    """The paper's `mdl`, with Friedman and Goldszmidt's default tables."""

    formula = compute_default_table_bits
    has_custom_counting = True
    has_local_structure = True
    nanoseconds_per_cell = 300

    def create_state(self, dataset: Dataset) -> _DefaultTableState:
        return _DefaultTableState(
            costs=compute_model_costs(dataset.variable_count, dataset.size),
            cell_states=allocate_cell_states(dataset),
            default_counts=np.empty(max(dataset.arities), dtype=np.uint32),
            is_listed=np.empty(dataset.row_count, dtype=np.bool_),
            listing_deltas=np.empty(dataset.row_count),
        )

    def find_local_structure(
        self,
        counter: FamilyCounter,
        parent_count: int,
        context: ScoringContext,
        state: _DefaultTableState,
    ) -> DefaultTable:
        layout = count_observed_cells(counter, parent_count, state.cell_states)
        _list_configurations(
            counter, parent_count, layout, context.total_count, context.log_table, state
        )
        is_listed = state.is_listed[: layout.configuration_count]
        pool_by_configuration = np.where(is_listed, is_listed.cumsum(), 0)
        pool_indices = np.zeros(counter.arities[counter.family[:parent_count]], dtype=np.int64)
        if parent_count:
            parent_states = tuple(state.cell_states[:parent_count, : layout.cell_count])
            configurations = counter.configuration_by_cell[: layout.cell_count]
            pool_indices[parent_states] = pool_by_configuration[configurations]
        return DefaultTable(pool_indices.ravel())
