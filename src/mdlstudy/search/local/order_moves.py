"""Moves in the space of variable orders, where no choice of preceding parents creates a cycle.

A variable is moved by adjacent swaps. In each swap, one of the two variables loses the other as a
possible parent and one gains it, and both choose their parents again. One such move can reverse
many edges at once, which hill climbing cannot.
"""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, inlined_kernel, kernel
from mdlstudy._runtime.progress import record_work
from mdlstudy.criteria.workspace import ScoreWorkspace
from mdlstudy.graph.bit_sets import unpack_bits
from mdlstudy.search.local.family_cache import (
    NO_SLOT,
    NOT_CANDIDATE,
    NOT_COMPUTED,
    FamilyCache,
    get_neighbor_cost,
    has_bit,
    is_nearly_full,
    toggle_parent,
)

_BEST_POSITION = -1  # as the `target` of `move_variable`
_NO_VARIABLE = -1


class OrderState(NamedTuple):
    """A variable order, a family for each variable that is consistent with it, and buffers."""

    order: IntArray  # the variable at each position
    slots: IntArray  # by variable
    ranks: IntArray  # twice each variable's position, so that a moving one fits between two others
    is_active: BoolArray  # an adjacent edge has changed since the variable was last moved
    is_related: BoolArray  # by [variable, other]: either is a candidate parent of the other
    is_visited: BoolArray  # by slot
    remaining_evaluations: FloatArray  # one element; only neighbors of unvisited families count
    swapped_slots: IntArray  # each variable's family after its swap with the moving variable
    position_buffer: IntArray
    variable_buffer: IntArray


def create_order_state(
    cache: FamilyCache,
    order: IntArray,
    slots: IntArray,
    is_related: BoolArray,
    max_evaluations: float,
) -> OrderState:
    """Create the state for `order` and the families in `slots`, with no variable active."""
    variable_count = len(order)
    return OrderState(
        order=order.copy(),
        slots=slots,
        ranks=2 * np.argsort(order),
        is_active=np.zeros(variable_count, dtype=np.bool_),
        is_related=is_related,
        is_visited=np.zeros(len(cache.costs), dtype=np.bool_),
        remaining_evaluations=np.array([max_evaluations]),
        swapped_slots=np.empty(variable_count, dtype=np.int64),
        position_buffer=np.empty(variable_count, dtype=np.int64),
        variable_buffer=np.empty(variable_count, dtype=np.int64),
    )


@kernel
def optimize_order(cache: FamilyCache, workspace: ScoreWorkspace, state: OrderState) -> bool:
    """Move active variables to their best positions until none is active.

    Return False if the cache fills up or the evaluations run out first.
    """
    variable_count = len(state.order)
    pending_steps = 0
    has_moved = True
    while has_moved:
        has_moved = False
        for variable in range(variable_count):
            if state.is_active[variable]:
                if is_nearly_full(cache) or state.remaining_evaluations[0] < 0:
                    return False
                pending_steps = record_work(pending_steps, 4096 + variable_count)
                move_variable(cache, workspace, state, variable, as_int64(_BEST_POSITION))
                state.is_active[variable] = False
                has_moved = True
    return True


@kernel
def move_variable(
    cache: FamilyCache, workspace: ScoreWorkspace, state: OrderState, variable: int, target: int
) -> None:
    """Move `variable` as near to the position `target` as required edges allow.

    If `target` is `_BEST_POSITION`, move it to the position with the lowest total cost.
    """
    slots = state.slots
    costs = cache.costs
    origin = state.ranks[variable] // 2
    best_change = -cache.min_gain
    best_position = origin
    best_slot = slots[variable]
    for direction in (-1, 1):
        is_forward = direction > 0
        end = target
        if target == _BEST_POSITION:
            end = len(slots) - 1 if is_forward else 0
        reached_position = end if (end - origin) * direction > 0 else origin
        moving_slot = slots[variable]
        swapped_change = 0.0  # in the cost of the variables that it has been swapped with
        position_count = _buffer_related_positions(state, variable, origin, end, direction)
        for position in state.position_buffer[:position_count]:
            other = state.order[position]
            state.ranks[variable] = 2 * position + direction

            # After the swap, `later` may have `earlier` as a parent, and not the reverse.
            later, later_slot = (variable, moving_slot) if is_forward else (other, slots[other])
            earlier, earlier_slot = (other, slots[other]) if is_forward else (variable, moving_slot)
            column = cache.candidate_columns[later, earlier]
            if column != NOT_CANDIDATE and cache.insertion_slots[later_slot, column] != later_slot:
                inserted_slot = _find_best_insertion(
                    cache, workspace, later_slot, earlier, column, state.variable_buffer
                )
                if inserted_slot != later_slot:
                    later_slot = _optimize_parents(cache, workspace, state, inserted_slot)
            if has_bit(cache.parent_words, earlier_slot, later):
                earlier_slot = toggle_parent(cache, workspace, earlier_slot, later)
                earlier_slot = _optimize_parents(cache, workspace, state, earlier_slot)
            if earlier_slot == NO_SLOT:  # the edge is required
                reached_position = position - direction
                break
            moving_slot = later_slot if is_forward else earlier_slot
            state.swapped_slots[other] = earlier_slot if is_forward else later_slot

            swapped_change += costs[state.swapped_slots[other]] - costs[slots[other]]
            change = swapped_change + (costs[moving_slot] - costs[slots[variable]])
            if change < best_change - cache.min_gain and target == _BEST_POSITION:
                best_change = change
                best_position = position
                best_slot = moving_slot
        if target != _BEST_POSITION and reached_position != origin:
            best_position = reached_position
            best_slot = moving_slot
    _commit_move(cache, state, origin, best_position, best_slot)


@inlined_kernel
def _buffer_related_positions(
    state: OrderState, variable: int, origin: int, end: int, direction: int
) -> int:
    """Write to `position_buffer` where a swap can change a family, and return the count.

    The positions run from the one after `origin` through `end`.
    """
    is_related = state.is_related[variable]
    position_count = 0
    for position in range(origin + direction, end + direction, direction):
        state.position_buffer[position_count] = position
        position_count += is_related[state.order[position]]  # a branch would be mispredicted
    return position_count


@inlined_kernel
def _commit_move(
    cache: FamilyCache, state: OrderState, origin: int, destination: int, slot: int
) -> None:
    """Move the variable at `origin` to `destination`, where it has the family in `slot`."""
    order = state.order
    variable = order[origin]
    direction = 1 if destination > origin else -1
    for position in range(origin, destination, direction):
        other = order[position + direction]
        order[position] = other
        state.ranks[other] = 2 * position
        if state.is_related[variable, other]:
            _set_family(cache, state, other, state.swapped_slots[other])
    order[destination] = variable
    state.ranks[variable] = 2 * destination
    _set_family(cache, state, variable, slot)


@inlined_kernel
def _set_family(cache: FamilyCache, state: OrderState, child: int, slot: int) -> None:
    """Give `child` the family in `slot`. A change activates it and its old and new parents."""
    if slot == state.slots[child]:
        return
    for affected_slot in (slot, state.slots[child]):
        parent_count = unpack_bits(cache.parent_words[affected_slot], state.variable_buffer)
        for parent in state.variable_buffer[:parent_count]:
            state.is_active[parent] = True
    state.slots[child] = slot
    state.is_active[child] = True


@inlined_kernel
def _find_best_insertion(
    cache: FamilyCache,
    workspace: ScoreWorkspace,
    slot: int,
    new_parent: int,
    column: int,
    parent_buffer: IntArray,
) -> int:
    """Find the best slot from adding `new_parent` to `slot`, or replacing a parent with it.

    Return `slot` if neither lowers the cost. `column` is the cache's column of `new_parent`.
    """
    if cache.insertion_slots[slot, column] == NOT_COMPUTED:
        best_cost = get_neighbor_cost(cache, workspace, slot, new_parent)
        base_slot = slot
        parent_count = unpack_bits(cache.parent_words[slot], parent_buffer)
        for parent in parent_buffer[:parent_count]:
            reduced_slot = toggle_parent(cache, workspace, slot, parent)
            cost = get_neighbor_cost(cache, workspace, reduced_slot, new_parent)
            if cost < best_cost:
                best_cost = cost
                base_slot = reduced_slot
        best_slot = NO_SLOT
        if best_cost < cache.costs[slot]:
            best_slot = toggle_parent(cache, workspace, base_slot, new_parent)
        cache.insertion_slots[slot, column] = slot if best_slot == NO_SLOT else best_slot
    return as_int64(cache.insertion_slots[slot, column])


@inlined_kernel
def _optimize_parents(
    cache: FamilyCache, workspace: ScoreWorkspace, state: OrderState, slot: int
) -> int:
    """Greedily toggle parents that precede the child of `slot`, and return the final slot."""
    ranks = state.ranks
    while slot != NO_SLOT:
        child = cache.children[slot]
        child_rank = ranks[child]
        candidate_parents = cache.candidate_parents[child]
        neighbor_costs = cache.neighbor_costs[slot]
        best_cost = cache.costs[slot]
        best_parent = _NO_VARIABLE
        evaluation_count = 0
        for column in range(len(candidate_parents)):
            parent = as_int64(candidate_parents[column])
            if parent < 0:  # the padding
                break
            # Arithmetic and `&` avoid a branch on `precedes_child`, which would be mispredicted.
            precedes_child = ranks[parent] < child_rank
            evaluation_count += precedes_child
            may_improve = not neighbor_costs[column] >= best_cost  # true for NaN too
            if precedes_child & may_improve:
                cost = get_neighbor_cost(cache, workspace, slot, parent)
                if cost < best_cost:
                    best_cost = cost
                    best_parent = parent
        if not state.is_visited[slot]:
            state.is_visited[slot] = True
            state.remaining_evaluations[0] -= evaluation_count
        if best_parent == _NO_VARIABLE:
            break
        next_slot = toggle_parent(cache, workspace, slot, best_parent)
        if next_slot == NO_SLOT:
            break
        slot = next_slot
    return slot


@kernel
def shift_variable(cache: FamilyCache, state: OrderState, variable: int, target: int) -> None:
    """Shift `variable` towards the position `target`, with the relatives that would block it.

    Those are its descendants if it shifts forward, and otherwise its ancestors. No family changes,
    but a DAG is consistent with many orders, and each of them offers different moves.
    """
    order = state.order
    origin = state.ranks[variable] // 2
    is_forward = target > origin
    direction = 1 if is_forward else -1
    shifted_variables = state.variable_buffer
    shifted_count = 0
    linked_words = cache.word_buffer  # the shifted variables and, if backward, their parents
    linked_words[:] = 0
    for position in range(origin, target + direction, direction):
        other = order[position]
        parent_words = cache.parent_words[state.slots[other]]
        other_bit = np.uint64(1) << np.uint64(other & 63)
        must_shift = position == origin
        if is_forward:
            for word_index in range(len(linked_words)):
                must_shift |= (parent_words[word_index] & linked_words[word_index]) != 0
        else:
            must_shift |= (linked_words[other >> 6] & other_bit) != 0
        if not must_shift:
            new_position = position - direction * shifted_count
            order[new_position] = other
            state.ranks[other] = 2 * new_position
            continue
        shifted_variables[shifted_count] = other
        shifted_count += 1
        linked_words[other >> 6] |= other_bit
        if not is_forward:
            for word_index in range(len(linked_words)):
                linked_words[word_index] |= parent_words[word_index]
    for index in range(shifted_count):
        new_position = target - direction * (shifted_count - 1 - index)
        order[new_position] = shifted_variables[index]
        state.ranks[shifted_variables[index]] = 2 * new_position
