"""Gibbs sampling of variable orders: draw one variable's position, given the order of the others.

Logarithms are to base 2.
"""

import math
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.progress import record_work
from mdlstudy.posterior.block_gibbs import BlockWorkspace, resample_block
from mdlstudy.posterior.order_weights import (
    NEGLIGIBLE_BITS,
    NO_VARIABLE,
    FamilyIndex,
    compute_child_log_weight,
    find_last_parent_position,
    is_consistent,
)

_MAX_SUBTRACTED_FRACTION = 0.99  # of a child's weight; the rest would otherwise be imprecise

# The second axis of the uniform numbers of `run_gibbs_sweeps`.
_BLOCK_UNIFORMS = 0
_SINGLE_UNIFORMS = 1


class ChainState(NamedTuple):
    """The order of one Markov chain, and buffers for moving a variable."""

    order: IntArray  # the variable at each position
    positions: IntArray  # the inverse of `order`
    child_log_weights: FloatArray  # by variable, under `order`
    successor_gains: FloatArray  # by variable: its gain in log weight from following the moving one
    moving_log_weights: FloatArray  # by position: that of the moving variable, were it there
    position_buffer: FloatArray
    block_workspace: BlockWorkspace

    @classmethod
    def from_order(cls, order: IntArray) -> ChainState:
        """Create a state that updates `order` in place."""
        variable_count = len(order)
        return cls(
            order=order,
            positions=order.argsort(),
            child_log_weights=np.empty(variable_count),
            successor_gains=np.empty(variable_count),
            moving_log_weights=np.empty(variable_count),
            position_buffer=np.empty(variable_count),
            block_workspace=BlockWorkspace.create(variable_count),
        )


@kernel
def run_gibbs_sweeps(
    index: FamilyIndex,
    state: ChainState,
    inverse_temperatures: FloatArray,
    blocks: IntArray,
    uniforms: FloatArray,
    probability_sums: FloatArray,
) -> float:
    """Run one sweep for each of `inverse_temperatures`, and return the orders' mean log weight.

    A sweep moves the variables of `blocks[sweep]` jointly, adds each family's probability to
    `probability_sums`, and then moves every variable alone. `uniforms` is by [sweep, 2, variable].
    """
    variable_count = len(state.order)
    sweep_count = len(inverse_temperatures)
    steps_per_move = as_int64(10 * (variable_count + len(index.bits) // variable_count))
    mean_log_weight = 0.0
    pending_steps = 0
    for sweep in range(sweep_count):
        resample_block(
            index,
            state.block_workspace,
            state.order,
            blocks[sweep],
            inverse_temperatures[sweep],
            uniforms[sweep, _BLOCK_UNIFORMS],
        )
        for position in range(variable_count):
            state.positions[state.order[position]] = position
        for child in range(variable_count):
            log_weight = compute_child_log_weight(index, child, state.positions)
            state.child_log_weights[child] = log_weight
            mean_log_weight += log_weight / sweep_count
            for family in range(index.child_starts[child], index.child_starts[child + 1]):
                log_probability = -index.bits[family] - log_weight
                if log_probability < -NEGLIGIBLE_BITS:
                    break
                if is_consistent(index, family, child, state.positions):
                    probability_sums[family] += np.exp2(log_probability)
        for variable in range(variable_count):
            _compute_moving_log_weights(index, state, variable)
            max_position = _compute_successor_gains(index, state, variable)
            target = _sample_position(
                state,
                variable,
                max_position,
                inverse_temperatures[sweep],
                uniforms[sweep, _SINGLE_UNIFORMS, variable],
            )
            _move_variable(state, variable, target)
            pending_steps = record_work(pending_steps, steps_per_move)
    return mean_log_weight


@kernel
def _compute_moving_log_weights(index: FamilyIndex, state: ChainState, variable: int) -> None:
    """Fill `moving_log_weights` with the log weight of `variable` at each position."""
    positions = state.positions
    # These two describe the families that are first consistent at each position.
    min_bits = state.moving_log_weights
    relative_weights = state.position_buffer
    min_bits[:] = np.inf
    relative_weights[:] = 0.0
    for family in range(index.child_starts[variable], index.child_starts[variable + 1]):
        position = find_last_parent_position(index, family, positions, NO_VARIABLE)
        if position < positions[variable]:  # a later parent would shift down as `variable` passes
            position += 1
        min_bits[position] = min(min_bits[position], index.bits[family])
        if index.bits[family] < min_bits[position] + NEGLIGIBLE_BITS:
            relative_weights[position] += np.exp2(min_bits[position] - index.bits[family])

    cumulative_log_weight = -np.inf
    for position in range(len(positions)):
        is_significant = -min_bits[position] > cumulative_log_weight - NEGLIGIBLE_BITS
        if relative_weights[position] and is_significant:
            log_weight = math.log2(relative_weights[position]) - min_bits[position]
            cumulative_log_weight = np.logaddexp2(cumulative_log_weight, log_weight)
        state.moving_log_weights[position] = cumulative_log_weight


@kernel
def _compute_successor_gains(index: FamilyIndex, state: ChainState, variable: int) -> int:
    """Fill `successor_gains` for `variable`. Return the last position that required edges allow."""
    positions = state.positions
    gains = state.successor_gains
    gains[:] = 0.0
    max_position = len(positions) - 1
    entry = index.containing_starts[variable]
    stop = index.containing_starts[variable + 1]
    while entry < stop:
        child = index.children[index.containing_families[entry]]
        log_weight = state.child_log_weights[child]
        # Sum the child's families that contain `variable`, relative to 2^(−reference_bits).
        reference_bits = -log_weight
        relative_weight = 0.0
        while entry < stop and index.children[index.containing_families[entry]] == child:
            family = index.containing_families[entry]
            bits = index.bits[family]
            if (
                bits < reference_bits + NEGLIGIBLE_BITS
                and find_last_parent_position(index, family, positions, variable) < positions[child]
            ):
                if not relative_weight:
                    reference_bits = min(reference_bits, bits)
                relative_weight += np.exp2(reference_bits - bits)
            entry += 1
        if not relative_weight:
            continue

        if positions[variable] > positions[child]:
            log_ratio = math.log2(relative_weight) - reference_bits - log_weight
            gains[child] = np.logaddexp2(0.0, log_ratio)
        elif relative_weight < _MAX_SUBTRACTED_FRACTION:
            gains[child] = -math.log2(1 - relative_weight)
        else:
            origin = positions[variable]
            positions[variable] = len(positions)
            log_weight_without = compute_child_log_weight(index, child, positions)
            positions[variable] = origin
            if log_weight_without == -np.inf:  # the edge is required
                max_position = min(max_position, positions[child] - 1)
            else:
                gains[child] = log_weight - log_weight_without
    return max_position


@kernel
def _sample_position(
    state: ChainState, variable: int, max_position: int, inverse_temperature: float, uniform: float
) -> int:
    """Select by `uniform` a position for `variable`, from its tempered conditional distribution."""
    variable_count = len(state.order)
    origin = state.positions[variable]
    log_weights = state.position_buffer
    max_log_weight = -np.inf
    total_gain = 0.0  # of all the variables that would follow `position`
    for position in range(variable_count - 1, -1, -1):
        log_weight = inverse_temperature * (state.moving_log_weights[position] + total_gain)
        log_weights[position] = log_weight if position <= max_position else -np.inf
        max_log_weight = max(max_log_weight, log_weights[position])
        if position > 0:
            predecessor_position = position - 1 if position <= origin else position
            total_gain += state.successor_gains[state.order[predecessor_position]]

    cumulative_weights = state.position_buffer  # overwrites each log weight after reading it
    total_weight = 0.0
    for position in range(variable_count):
        if log_weights[position] > max_log_weight - NEGLIGIBLE_BITS:
            total_weight += np.exp2(log_weights[position] - max_log_weight)
        cumulative_weights[position] = total_weight
    target = 0
    while cumulative_weights[target] <= uniform * total_weight:
        target += 1
    return target


@kernel
def _move_variable(state: ChainState, variable: int, target: int) -> None:
    """Move `variable` to the position `target`, and update `child_log_weights`."""
    origin = state.positions[variable]
    direction = 1 if target > origin else -1
    for position in range(origin, target, direction):
        other = state.order[position + direction]
        state.order[position] = other
        state.positions[other] = position
        state.child_log_weights[other] -= direction * state.successor_gains[other]
    state.order[target] = variable
    state.positions[variable] = target
    state.child_log_weights[variable] = state.moving_log_weights[target]
