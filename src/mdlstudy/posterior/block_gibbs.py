"""Block Gibbs sampling: draw the positions of several variables jointly, given the others' order.

Reversing a path or a collider moves several variables at once, and the orders in between may be
too improbable for single moves to cross. A dynamic programme sums over all ways to merge the
*block* into the order of the *fixed* variables. Its states are (rank, subset): the prefixes that
hold the first `rank` fixed variables and that subset of the block. Logarithms are to base 2.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.jit import inlined_kernel, kernel
from mdlstudy.posterior.order_weights import NEGLIGIBLE_BITS, FamilyIndex

_BLOCK_SIZE = 5
_ADJACENCY_AFFINITY = 0.03  # of a certain edge, relative to one on which the chains disagree
_MIN_AFFINITY = 1e-9  # lets a block grow beyond a small connected component


class BlockWorkspace(NamedTuple):
    """The buffers of `resample_block`."""

    fixed_order: IntArray
    member_bits: IntArray  # by variable: its bit in a subset of the block, or 0 if it is fixed
    min_ranks: IntArray  # by variable: the least rank of a prefix that contains it
    # By [step, rank, subset]: the log weight of the variable that follows that prefix. A step is
    # an index into the block, or the last index for the next fixed variable.
    step_log_weights: FloatArray
    relative_weights: FloatArray  # of the same shape, for summing
    prefix_log_weights: FloatArray  # by [rank, subset]: the sum over the prefix's orders

    @classmethod
    def create(cls, variable_count: int) -> BlockWorkspace:
        """Allocate the buffers for the blocks of `sample_blocks`."""
        block_size = min(_BLOCK_SIZE, variable_count)
        fixed_count = variable_count - block_size
        shape = (block_size + 1, fixed_count + 1, 1 << block_size)
        return cls(
            fixed_order=np.empty(fixed_count, np.int64),
            member_bits=np.empty(variable_count, np.int64),
            min_ranks=np.empty(variable_count, np.int64),
            step_log_weights=np.empty(shape),
            relative_weights=np.empty(shape),
            prefix_log_weights=np.empty(shape[1:]),
        )


def compute_affinities(chain_probabilities: FloatArray) -> FloatArray:
    """Weight each pair for `sample_blocks`, from edge probabilities by [chain, parent, child]."""
    affinities = np.ptp(chain_probabilities, axis=0) ** 2
    affinities += _ADJACENCY_AFFINITY * chain_probabilities.mean(axis=0)
    return affinities + affinities.T + _MIN_AFFINITY


def sample_blocks(affinities: FloatArray, block_count: int, rng: Generator) -> IntArray:
    """Grow `block_count` blocks, adding variables in proportion to their affinity to the block."""
    variable_count = len(affinities)
    blocks = np.empty((block_count, min(_BLOCK_SIZE, variable_count)), np.int64)
    weights = np.tile(affinities.sum(axis=1), (block_count, 1))
    for size in range(blocks.shape[1]):
        blocks[:, size] = (weights / rng.exponential(size=weights.shape)).argmax(axis=1)
        members = blocks[:, : size + 1]
        weights = affinities[members].sum(axis=1)
        np.put_along_axis(weights, members, 0, axis=1)
    return blocks


@kernel
def resample_block(
    index: FamilyIndex,
    workspace: BlockWorkspace,
    order: IntArray,
    block: IntArray,
    inverse_temperature: float,
    uniforms: FloatArray,
) -> None:
    """Redraw the positions of `block` in `order`, by one of `uniforms` for each position."""
    workspace.member_bits[:] = 0
    workspace.min_ranks[:] = 0
    for member in range(len(block)):
        workspace.member_bits[block[member]] = 1 << member
    rank = 0
    for variable in order:
        if not workspace.member_bits[variable]:
            workspace.fixed_order[rank] = variable
            rank += 1
            workspace.min_ranks[variable] = rank
    _bin_families(index, workspace, block)
    _accumulate_bins(workspace)
    _sum_over_prefixes(workspace, inverse_temperature)
    _sample_order(workspace, order, block, inverse_temperature, uniforms)


@inlined_kernel
def _add_logs(first: float, second: float) -> float:
    """Compute log(2^`first` + 2^`second`), ignoring a negligible term."""
    maximum = max(first, second)
    minimum = min(first, second)
    if minimum <= maximum - NEGLIGIBLE_BITS:
        return maximum
    return maximum + math.log2(1 + np.exp2(minimum - maximum))


@inlined_kernel
def _find_min_prefix(index: FamilyIndex, workspace: BlockWorkspace, family: int) -> tuple[int, int]:
    """Find the rank and subset of the least prefix that contains the parents of `family`."""
    rank = 0
    subset = 0
    for entry in range(index.parent_starts[family], index.parent_starts[family + 1]):
        parent = np.uint64(index.parents[np.uint64(entry)])
        rank = max(rank, workspace.min_ranks[parent])
        subset |= workspace.member_bits[parent]
    return rank, subset


@kernel
def _bin_families(index: FamilyIndex, workspace: BlockWorkspace, block: IntArray) -> None:
    """Sum the families by step and least prefix, relative to the best one in each bin."""
    log_weights = workspace.step_log_weights
    relative_weights = workspace.relative_weights
    log_weights[:] = -np.inf
    relative_weights[:] = 0.0
    fixed_count = len(workspace.fixed_order)
    for offset in range(fixed_count + len(block)):
        is_fixed = offset < fixed_count
        step = len(block) if is_fixed else offset - fixed_count
        child = workspace.fixed_order[offset] if is_fixed else block[step]
        min_rank = offset if is_fixed else 0
        for family in range(index.child_starts[child], index.child_starts[child + 1]):
            log_weight = -index.bits[family]
            if log_weight < log_weights[step, min_rank, 0] - NEGLIGIBLE_BITS:
                break
            rank, subset = _find_min_prefix(index, workspace, family)
            if is_fixed and rank > min_rank:
                continue
            rank = max(rank, min_rank)
            max_log_weight = max(log_weights[step, rank, subset], log_weight)
            log_weights[step, rank, subset] = max_log_weight
            relative_weights[step, rank, subset] += np.exp2(log_weight - max_log_weight)


@kernel
def _accumulate_bins(workspace: BlockWorkspace) -> None:
    """Turn the bins into `step_log_weights`, by summing over each prefix's smaller prefixes."""
    log_weights = workspace.step_log_weights
    step_count, rank_count, subset_count = log_weights.shape
    for step in range(step_count):
        for rank in range(rank_count):
            row = log_weights[step, rank]
            inherits = step < step_count - 1 and rank > 0
            for subset in range(subset_count):
                if inherits and row[subset] < log_weights[step, rank - 1, subset] - NEGLIGIBLE_BITS:
                    row[subset] = -np.inf
                elif row[subset] > -np.inf:
                    row[subset] += math.log2(workspace.relative_weights[step, rank, subset])
            bit = 1
            while bit < subset_count:
                for start in range(0, subset_count, 2 * bit):
                    for subset in range(start, start + bit):
                        row[subset + bit] = _add_logs(row[subset + bit], row[subset])
                bit *= 2
            if inherits:
                for subset in range(subset_count):
                    row[subset] = _add_logs(row[subset], log_weights[step, rank - 1, subset])


@inlined_kernel
def _compute_ending_log_weight(
    workspace: BlockWorkspace, step: int, rank: int, subset: int, inverse_temperature: float
) -> float:
    """Compute the log weight of the orders of the prefix (`rank`, `subset`) that end in `step`."""
    if step == len(workspace.step_log_weights) - 1:
        if not rank:
            return -np.inf
        rank -= 1
    else:
        if not (subset >> step) & 1:
            return -np.inf
        subset ^= 1 << step
    step_log_weight = inverse_temperature * workspace.step_log_weights[step, rank, subset]
    return workspace.prefix_log_weights[rank, subset] + step_log_weight


@kernel
def _sum_over_prefixes(workspace: BlockWorkspace, inverse_temperature: float) -> None:
    """Fill `prefix_log_weights`."""
    step_count, rank_count, subset_count = workspace.step_log_weights.shape
    for rank in range(rank_count):
        for subset in range(subset_count):
            total = -np.inf if rank or subset else 0.0
            for step in range(step_count):
                term = _compute_ending_log_weight(
                    workspace, step, rank, subset, inverse_temperature
                )
                total = _add_logs(total, term)
            workspace.prefix_log_weights[rank, subset] = total


@kernel
def _sample_order(
    workspace: BlockWorkspace,
    order: IntArray,
    block: IntArray,
    inverse_temperature: float,
    uniforms: FloatArray,
) -> None:
    """Fill `order` from its end, choosing each step by inverse transform."""
    rank = len(workspace.fixed_order)
    subset = (1 << len(block)) - 1
    for position in range(len(order) - 1, -1, -1):
        total = workspace.prefix_log_weights[rank, subset]
        residual = uniforms[position]
        chosen_step = 0
        for step in range(len(block) + 1):
            term = _compute_ending_log_weight(workspace, step, rank, subset, inverse_temperature)
            if residual >= 0 and term > total - NEGLIGIBLE_BITS:
                chosen_step = step
                residual -= np.exp2(term - total)
        if chosen_step == len(block):
            rank -= 1
            order[position] = workspace.fixed_order[rank]
        else:
            subset ^= 1 << chosen_step
            order[position] = block[chosen_step]
