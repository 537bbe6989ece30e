"""Read a factor of any storage along one variable, without expanding it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, inlined_kernel, kernel
from mdlstudy.inference.compact_tables import LineIndex, SparseTable, StoredTable, TreeTable
from mdlstudy.inference.layout import NO_INDEX, EliminationPlan, FactorGraph, Factors

_DENSE = 0
_SPARSE = 1
_TREE = 2


class CompactLayout(NamedTuple):
    """The structure of the factors that are not dense.

    At such a factor's value offset are its default row, or its leaves.
    """

    is_dense: bool  # whether every factor is
    kinds: IntArray  # of each factor
    offsets: IntArray  # of each factor: into `tree_nodes`, or into `segment_offsets`
    tree_nodes: IntArray
    segment_offsets: IntArray  # of each `LineIndex` in `keys` and `terms`
    keys: IntArray
    terms: FloatArray


def get_stored_probabilities(table: StoredTable) -> FloatArray:
    """Return the probabilities that belong at the value offset of `table`."""
    if isinstance(table, SparseTable):
        return table.default_probabilities
    return table.leaf_probabilities if isinstance(table, TreeTable) else table


def create_compact_layout(tables: Sequence[StoredTable]) -> CompactLayout:
    """Concatenate the structure of `tables`, with a dense factor for the result of every step."""
    kinds = np.full(2 * len(tables) + 1, _DENSE)
    offsets = np.zeros_like(kinds)
    tree_nodes = [np.empty(0, np.int64)]
    node_count = 0
    segments = [LineIndex(np.empty(0, np.int64), np.empty(0))]
    for factor, table in enumerate(tables):
        if isinstance(table, SparseTable):
            kinds[factor] = _SPARSE
            offsets[factor] = len(segments)
            segments += table.line_indices
        elif isinstance(table, TreeTable):
            kinds[factor] = _TREE
            offsets[factor] = node_count
            tree_nodes.append(table.nodes)
            node_count += len(table.nodes)
    return CompactLayout(
        is_dense=bool((kinds == _DENSE).all()),
        kinds=kinds,
        offsets=offsets,
        tree_nodes=np.concatenate(tree_nodes),
        segment_offsets=np.cumsum([0, *(len(segment.keys) for segment in segments)]),
        keys=np.concatenate([segment.keys for segment in segments]),
        terms=np.concatenate([segment.values for segment in segments]),
    )


@inlined_kernel
def sum_lines(
    graph: FactorGraph,
    factors: Factors,
    compact: CompactLayout,
    plan: EliminationPlan,
    values: FloatArray,
    factor: int,
    variable: int,
    terms: FloatArray,
) -> None:
    """Fill `terms`, for each state of `variable`, with the sum of the linked list at `factor`.

    The other variables are at `plan.states`. That of `variable` must be 0.
    """
    states = plan.states
    line = terms[: graph.arities[variable]]
    line[:] = 0.0
    while factor != NO_INDEX:
        kind = compact.kinds[factor]
        if kind == _TREE:
            _add_tree_line(graph, factors, compact, values, states, factor, variable, line)
        elif kind == _SPARSE:
            _add_sparse_line(graph, factors, compact, values, states, factor, variable, line)
        else:
            cell = factors.value_offsets[factor]
            stride = 0
            for index in range(factors.scope_offsets[factor], factors.scope_offsets[factor + 1]):
                cell += states[factors.scopes[index]] * factors.strides[index]
                if factors.scopes[index] == variable:
                    stride = factors.strides[index]
            for state in range(len(line)):
                line[state] += values[cell + state * stride]
        factor = plan.next_factors[factor]


@kernel
def _add_tree_line(
    graph: FactorGraph,
    factors: Factors,
    compact: CompactLayout,
    values: FloatArray,
    states: IntArray,
    factor: int,
    variable: int,
    line: FloatArray,
) -> None:
    nodes = compact.tree_nodes[compact.offsets[factor] :]
    family = factors.scopes[factors.scope_offsets[factor] : factors.scope_offsets[factor + 1]]
    child = family[-1]
    for state in range(len(line)):
        states[variable] = state
        node = nodes[0]
        while node >= 0:
            node = nodes[node + 1 + states[family[nodes[node]]]]
        leaf_offset = factors.value_offsets[factor] + ~node * graph.arities[child]
        line[state] += values[leaf_offset + states[child]]
    states[variable] = 0


@kernel
def _add_sparse_line(
    graph: FactorGraph,
    factors: Factors,
    compact: CompactLayout,
    values: FloatArray,
    states: IntArray,
    factor: int,
    variable: int,
    line: FloatArray,
) -> None:
    family = factors.scopes[factors.scope_offsets[factor] : factors.scope_offsets[factor + 1]]
    child = family[-1]
    axis = len(family) - 1
    configuration = as_int64(0)  # of the parents other than `variable`
    for position in range(len(family) - 1):
        parent = family[position]
        if parent == variable:
            axis = position
        else:
            configuration = configuration * graph.arities[parent] + states[parent]
    cell_segment = compact.offsets[factor] + 2 * axis
    row_segment = cell_segment + 1
    defaults = values[factors.value_offsets[factor] :]
    if variable == child:
        row_term = _find_term(compact, row_segment, configuration)
        for state in range(len(line)):
            line[state] += defaults[state] + row_term
        _add_listed_terms(compact, cell_segment, configuration, line)
        return
    cell = configuration * graph.arities[child] + states[child]
    constant = defaults[states[child]]
    if family[axis] == variable:
        _add_listed_terms(compact, cell_segment, cell, line)
        _add_listed_terms(compact, row_segment, configuration, line)
    else:
        constant += _find_term(compact, cell_segment, cell)
        constant += _find_term(compact, row_segment, configuration)
    for state in range(len(line)):
        line[state] += constant


@inlined_kernel
def _add_listed_terms(
    compact: CompactLayout, segment: int, line_index: int, line: FloatArray
) -> None:
    first_key = line_index * len(line)
    for index in range(_bisect(compact, segment, first_key), compact.segment_offsets[segment + 1]):
        state = compact.keys[index] - first_key
        if state >= len(line):
            break
        line[state] += compact.terms[index]


@inlined_kernel
def _find_term(compact: CompactLayout, segment: int, key: int) -> float:
    """Return the term of `key` in `segment`, or 0 if it is not listed."""
    index = _bisect(compact, segment, key)
    is_listed = index < compact.segment_offsets[segment + 1] and compact.keys[index] == key
    return compact.terms[index] if is_listed else 0.0


@kernel
def _bisect(compact: CompactLayout, segment: int, key: int) -> int:
    """Return the index of the first key in `segment` that is at least `key`."""
    low = compact.segment_offsets[segment]
    high = compact.segment_offsets[segment + 1]
    while low < high:
        middle = (low + high) >> 1
        if compact.keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low
