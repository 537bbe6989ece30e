"""`mdl_tree`: a table coded as a decision tree over the parents.

A node costs one bit, a split log(parents not yet tested on its path), and a leaf d·(r − 1). A split
is identified by the position of its parent in the family.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import CodeArray, CountArray, FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, inlined_kernel, kernel
from mdlstudy._runtime.jit.intrinsics import count_trailing_zeros, popcount
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy._runtime.progress import record_work
from mdlstudy.counting.counter import FamilyCounter
from mdlstudy.counting.logarithms import LogTable
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.local_structure import (
    allocate_cell_states,
    compute_cell_term,
    compute_total_term,
    count_observed_cells,
)
from mdlstudy.criteria.two_part_code import ModelCosts, compute_model_costs
from mdlstudy.data.dataset import Dataset
from mdlstudy.model.distributions.tree import LEAF, DecisionTree

_MAX_OPTIMAL_CELLS = 1 << 19  # r·Π(parent's arity + 1); a larger family's tree is grown greedily
_MIN_SPLIT_SAVING = 1e-9  # in bits; anything less is rounding error

_PENDING_NODE = np.dtype([("start", np.int64), ("stop", np.int64), ("depth", np.int64)], align=True)


class _OptimalBuffers(NamedTuple):
    """Scratch for dynamic programming over every node that a tree can have.

    A node's index has a digit for each parent: its state, or its arity if it is untested. So
    children come before their node, and the root is last.
    """

    parent_arities: IntArray  # by position
    strides: IntArray  # of each parent's digit
    digits: IntArray  # of the current node
    node_counts: CountArray  # by node and child state, flattened
    best_bits: FloatArray  # of each node's best subtree
    best_splits: IntArray  # at the root of that subtree, or LEAF


class _GrowthBuffers(NamedTuple):
    """Scratch for building a tree depth first. A node is a range of `cell_order`."""

    cell_order: IntArray
    pending_nodes: NDArray[np.void]  # a stack of `_PENDING_NODE`
    path_splits: IntArray  # of the current node's ancestors
    branch_counts: CountArray  # for each branch, each child state and a total; zero between uses


class _TreeState(NamedTuple):
    costs: ModelCosts
    cell_states: CodeArray  # see `count_observed_cells`
    optimal: _OptimalBuffers
    growth: _GrowthBuffers


class _TreeProblem(NamedTuple):
    """One family's observed cells, and the costs of coding them."""

    cell_counts: CountArray
    cell_states: CodeArray
    parents: IntArray
    arities: IntArray  # of all variables
    child_arity: int
    bits_per_leaf: float
    log_table: LogTable


@kernel
def compute_tree_bits(
    counter: FamilyCounter, parent_count: int, context: ScoringContext[_TreeState]
) -> float:
    """Compute the bits of the family in `counter`, with its best tree."""
    no_splits = counter.family[:0]
    state = dereference(context.state)
    return _fit_tree(counter, parent_count, context.log_table, state, no_splits)[0]


@kernel
def _fit_tree(
    counter: FamilyCounter,
    parent_count: int,
    log_table: LogTable,
    state: _TreeState,
    splits: IntArray,
) -> tuple[float, int]:
    """Return the family's bits and the number of `splits` written: each node's, in preorder.

    If `splits` is empty, only the bits are computed.
    """
    layout = count_observed_cells(counter, parent_count, state.cell_states)
    child_arity = counter.arities[counter.family[parent_count]]
    problem = _TreeProblem(
        cell_counts=counter.cell_counts[: layout.cell_count],
        cell_states=state.cell_states,
        parents=counter.family[:parent_count],
        arities=counter.arities,
        child_arity=child_arity,
        bits_per_leaf=1 + state.costs.bits_per_parameter * (child_arity - 1),
        log_table=log_table,
    )
    node_cell_count = float(child_arity)
    for parent in problem.parents:
        node_cell_count *= counter.arities[parent] + 1
    is_optimal = node_cell_count <= _MAX_OPTIMAL_CELLS

    tree_bits = 0.0
    split_count = 0
    if is_optimal:
        tree_bits = _solve_optimal_tree(problem, state.optimal)
    if len(splits) or not is_optimal:
        tree_bits, split_count = _grow_tree(problem, state, is_optimal, splits)
    return state.costs.bits_per_parent * parent_count + tree_bits, split_count


@kernel
def _solve_optimal_tree(problem: _TreeProblem, buffers: _OptimalBuffers) -> float:
    """Fill `best_bits` and `best_splits` in `buffers`, and return the bits of the best tree."""
    node_count = _initialize_nodes(problem, buffers)
    untested_mask = 0  # the positions of the current node's untested parents
    for node in range(node_count):
        data_bits = _count_node(problem, buffers, node, untested_mask)
        best_bits = problem.bits_per_leaf + data_bits
        best_split = LEAF
        # A split adds at least one leaf, and can save at most the data bits.
        candidate_mask = untested_mask if data_bits > problem.bits_per_leaf else 0
        while candidate_mask:
            position = count_trailing_zeros(candidate_mask)
            candidate_mask &= candidate_mask - 1
            split_bits = 1 + problem.log_table.values[popcount(untested_mask)]
            for offset in range(1, buffers.parent_arities[position] + 1):
                branch_node = node - offset * buffers.strides[position]
                split_bits += buffers.best_bits[np.uint64(branch_node)]
            if split_bits < best_bits - _MIN_SPLIT_SAVING:
                best_bits = split_bits
                best_split = position
        buffers.best_bits[node] = best_bits
        buffers.best_splits[node] = best_split
        untested_mask = _increment_digits(buffers, len(problem.parents), untested_mask)
    return buffers.best_bits[node_count - 1]


@inlined_kernel
def _initialize_nodes(problem: _TreeProblem, buffers: _OptimalBuffers) -> int:
    """Set up the digits, count the nodes that test every parent, and return the number of nodes."""
    parent_count = len(problem.parents)
    node_count = 1
    for position in range(parent_count):
        buffers.parent_arities[position] = problem.arities[problem.parents[position]]
        buffers.strides[position] = node_count
        buffers.digits[position] = 0
        node_count *= buffers.parent_arities[position] + 1
    buffers.node_counts[: node_count * problem.child_arity] = 0
    for cell in range(len(problem.cell_counts)):
        node = 0
        for position in range(parent_count):
            node += buffers.strides[position] * problem.cell_states[position, cell]
        child_state = problem.cell_states[parent_count, cell]
        buffers.node_counts[node * problem.child_arity + child_state] = problem.cell_counts[cell]
    return node_count


@inlined_kernel
def _count_node(
    problem: _TreeProblem, buffers: _OptimalBuffers, node: int, untested_mask: int
) -> float:
    """Sum the counts of `node` from the branches of one split. Return its data bits as a leaf."""
    arity = problem.child_arity
    node_counts = buffers.node_counts
    total = 0
    data_bits = 0.0
    for index in range(node * arity, (node + 1) * arity):
        count = as_int64(node_counts[np.uint64(index)])
        if untested_mask:
            position = count_trailing_zeros(untested_mask)
            for offset in range(1, buffers.parent_arities[position] + 1):
                count += node_counts[np.uint64(index - offset * buffers.strides[position] * arity)]
            node_counts[np.uint64(index)] = count
        total += count
        data_bits -= compute_cell_term(count, problem.log_table)
    return data_bits + compute_total_term(total, arity, problem.log_table)


@inlined_kernel
def _increment_digits(buffers: _OptimalBuffers, parent_count: int, untested_mask: int) -> int:
    """Advance `buffers.digits` to the next node, and return that node's `untested_mask`."""
    digits = buffers.digits
    for position in range(parent_count):
        untested_digit = buffers.parent_arities[position]
        if digits[position] < untested_digit:
            digits[position] += 1
            if digits[position] == untested_digit:
                untested_mask |= 1 << position
            break
        digits[position] = 0
        untested_mask &= ~(1 << position)
    return untested_mask


@kernel
def _grow_tree(
    problem: _TreeProblem, state: _TreeState, is_solved: bool, splits: IntArray
) -> tuple[float, int]:
    """Build the tree from the root. Return its bits and the number of `splits` written.

    If `is_solved`, the splits are those of `_solve_optimal_tree`. Otherwise they are greedy.
    """
    buffers = state.growth
    parent_count = len(problem.parents)
    for cell in range(len(problem.cell_counts)):
        buffers.cell_order[cell] = cell
    _set_pending_node(buffers.pending_nodes[0], as_int64(0), len(problem.cell_counts), as_int64(0))
    pending_count = 1
    split_count = 0
    bits = 0.0
    pending_steps = 0
    while pending_count:
        pending_count -= 1
        node = buffers.pending_nodes[pending_count]
        start = node["start"]
        stop = node["stop"]
        depth = node["depth"]
        cells = buffers.cell_order[start:stop]
        path_splits = buffers.path_splits[:depth]
        pending_steps = record_work(pending_steps, len(cells) * parent_count)

        leaf_data_bits = _compute_data_bits(problem, cells, as_int64(LEAF), buffers.branch_counts)
        leaf_bits = problem.bits_per_leaf + leaf_data_bits
        if not len(cells):
            split = LEAF
        elif is_solved:
            split = _get_optimal_split(problem, state.optimal, cells[0], path_splits)
        else:
            split = _find_greedy_split(
                problem, cells, path_splits, leaf_bits, buffers.branch_counts
            )
        if len(splits):
            splits[split_count] = split
            split_count += 1
        if split == LEAF:
            bits += leaf_bits
            continue

        bits += 1 + problem.log_table.values[parent_count - depth]
        buffers.path_splits[depth] = split
        # Push the last branch first, so that nodes are popped in preorder.
        for branch in range(problem.arities[problem.parents[split]] - 1, -1, -1):
            cells = buffers.cell_order[start:stop]
            branch_start = start + _partition_cells(cells, problem.cell_states[split], branch)
            _set_pending_node(buffers.pending_nodes[pending_count], branch_start, stop, depth + 1)
            pending_count += 1
            stop = branch_start
    return bits, split_count


@inlined_kernel
def _set_pending_node(node: np.void, start: int, stop: int, depth: int) -> None:
    node["start"] = start
    node["stop"] = stop
    node["depth"] = depth


@inlined_kernel
def _is_tested(position: int, path_splits: IntArray) -> bool:
    is_tested = False
    for split in path_splits:
        is_tested |= split == position
    return is_tested


@inlined_kernel
def _get_optimal_split(
    problem: _TreeProblem, buffers: _OptimalBuffers, cell: int, path_splits: IntArray
) -> int:
    """Return the best split of the node that `cell` reaches after `path_splits`."""
    node = 0
    for position in range(len(problem.parents)):
        digit = buffers.parent_arities[position]
        if _is_tested(position, path_splits):
            digit = problem.cell_states[position, cell]
        node += buffers.strides[position] * digit
    return buffers.best_splits[node]


@inlined_kernel
def _find_greedy_split(
    problem: _TreeProblem,
    cells: IntArray,
    path_splits: IntArray,
    leaf_bits: float,
    branch_counts: CountArray,
) -> int:
    """Find the split of `cells` into leaves that saves most on `leaf_bits`, or return LEAF."""
    parent_count = len(problem.parents)
    inner_node_bits = 1 + problem.log_table.values[parent_count - len(path_splits)]
    best_bits = leaf_bits
    best_split = LEAF
    for position in range(parent_count):
        if _is_tested(position, path_splits):
            continue
        branch_count = problem.arities[problem.parents[position]]
        split_bits = inner_node_bits + branch_count * problem.bits_per_leaf
        split_bits += _compute_data_bits(problem, cells, position, branch_counts)
        if split_bits < best_bits - _MIN_SPLIT_SAVING:
            best_bits = split_bits
            best_split = position
    return best_split


@inlined_kernel
def _partition_cells(cells: IntArray, parent_states: CodeArray, branch: int) -> int:
    """Move the `cells` whose parent state is `branch` to the end, and return where they start."""
    boundary = len(cells)
    for index in range(len(cells) - 1, -1, -1):
        if parent_states[cells[index]] == branch:
            boundary -= 1
            cells[index], cells[boundary] = cells[boundary], cells[index]
    return boundary


@kernel
def _compute_data_bits(
    problem: _TreeProblem, cells: IntArray, split: int, branch_counts: CountArray
) -> float:
    """Compute the data bits of `cells` with a pool for each branch of `split`, or one for LEAF."""
    arity = problem.child_arity
    child_states = problem.cell_states[len(problem.parents)]
    if split == LEAF:
        branches = child_states  # any array will do, since the stride is 0
        branch_stride = 0
    else:
        branches = problem.cell_states[split]
        branch_stride = arity + 1
    for cell in cells:
        offset = branches[cell] * branch_stride
        branch_counts[offset + child_states[cell]] += problem.cell_counts[cell]
        branch_counts[offset + arity] += problem.cell_counts[cell]
    bits = 0.0
    for cell in cells:  # each count is charged once, because it is cleared when it is read
        offset = branches[cell] * branch_stride
        count_index = offset + child_states[cell]
        total_index = offset + arity
        bits += compute_total_term(as_int64(branch_counts[total_index]), arity, problem.log_table)
        bits -= compute_cell_term(as_int64(branch_counts[count_index]), problem.log_table)
        branch_counts[count_index] = 0
        branch_counts[total_index] = 0
    return bits


@dataclass(frozen=True)
class MdlTree(Criterion):
    """The paper's `mdl`, with Friedman and Goldszmidt's decision trees."""

    formula = compute_tree_bits
    has_custom_counting = True
    has_local_structure = True
    nanoseconds_per_cell = 300

    def create_state(self, dataset: Dataset) -> _TreeState:
        variable_count = dataset.variable_count
        max_arity = max(dataset.arities)
        return _TreeState(
            costs=compute_model_costs(variable_count, dataset.size),
            cell_states=allocate_cell_states(dataset),
            optimal=_OptimalBuffers(
                parent_arities=np.empty(variable_count, dtype=np.int64),
                strides=np.empty(variable_count, dtype=np.int64),
                digits=np.empty(variable_count, dtype=np.int64),
                node_counts=np.empty(_MAX_OPTIMAL_CELLS, dtype=np.uint32),
                best_bits=np.empty(_MAX_OPTIMAL_CELLS),
                best_splits=np.empty(_MAX_OPTIMAL_CELLS, dtype=np.int64),
            ),
            growth=_GrowthBuffers(
                cell_order=np.empty(dataset.row_count, dtype=np.int64),
                pending_nodes=np.empty(variable_count * max_arity + 1, dtype=_PENDING_NODE),
                path_splits=np.empty(variable_count, dtype=np.int64),
                branch_counts=np.zeros(max_arity * (max_arity + 1), dtype=np.uint32),
            ),
        )

    def find_local_structure(
        self, counter: FamilyCounter, parent_count: int, context: ScoringContext, state: _TreeState
    ) -> DecisionTree:
        parent_arities = tuple(counter.arities[counter.family[:parent_count]].tolist())
        max_node_count = math.prod(parent_arities) * (parent_count + 1)
        splits = np.empty(max_node_count, dtype=np.int64)
        _, split_count = _fit_tree(counter, parent_count, context.log_table, state, splits)
        return DecisionTree(parent_arities, tuple(splits[:split_count].tolist()))
