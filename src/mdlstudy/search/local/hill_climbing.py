"""Hill climbing: add, remove or reverse the edge with the largest gain, until none has a gain."""

from math import exp
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray, WordArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.progress import record_work, transform_progress
from mdlstudy._runtime.threads import get_thread_count
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.criteria.workspace import ScoreWorkspace
from mdlstudy.graph.bit_sets import count_words, unpack_bits
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.search.local.family_cache import (
    SCORED_COUNT,
    FamilyCache,
    create_family_cache,
    extract_dag,
    get_neighbor_cost,
    has_bit,
    insert_dag,
    insert_families,
    is_nearly_full,
    score_neighbors_in_parallel,
    toggle_parent,
)

_MAX_SHORTLISTED_PARENTS = 6  # for each visited family; also at most a seventh of the variables
_NO_SHORTLIST = np.zeros((0, 0), dtype=np.bool_)
_NO_VARIABLE = -1


class _ClimbState(NamedTuple):
    """The current DAG, and what is known about its moves. Every array is indexed by variable."""

    slots: IntArray
    ancestor_words: WordArray
    gain_bounds: FloatArray  # upper bounds on the gain from toggling one parent
    is_stale: BoolArray  # the family has changed, and its neighbors are not yet scored
    shortlist: BoolArray
    variable_buffer: IntArray


class _EdgeMove(NamedTuple):
    """A toggle of the edge `parent` → `child`, or its reversal."""

    child: int
    parent: int
    is_reversal: bool


def run_hill_climbing(scorer: Scorer, constraints: Constraints) -> Dag:
    """Climb from the required edges to the first local optimum."""
    cache = create_family_cache(scorer, constraints)
    return climb_to_local_optimum(scorer, cache, constraints.required)


def climb_to_local_optimum(
    scorer: Scorer,
    cache: FamilyCache,
    initial_dag: Dag,
    *,
    shortlist: BoolArray = _NO_SHORTLIST,
    batch_size: int = 1,
) -> Dag:
    """Climb from `initial_dag` to a local optimum.

    The best few additions to each visited family are marked in `shortlist[child, parent]`. Up to
    `batch_size` moves at different variables are made at once, so that threads have more to score.
    """
    variable_count = initial_dag.variable_count
    workspace = scorer.workspace
    initial_scored_count = int(cache.counters[SCORED_COUNT])
    # If one move leaves too little to score in parallel, the kernel scores it and need not return.
    is_stepwise = batch_size > 1 or _is_worth_parallelizing(scorer, variable_count)
    scores_in_parallel = is_stepwise or _is_worth_parallelizing(scorer, variable_count**2)

    def estimate_progress(scored_count: float) -> float:
        # The total is unknown, but a climb usually scores every pair of variables about twice.
        return 1 - exp(min(initial_scored_count - scored_count, 0) / variable_count**2)

    with transform_progress(estimate_progress):
        state = _create_climb_state(cache, insert_dag(cache, workspace, initial_dag), shortlist)
        while True:
            if scores_in_parallel:
                score_neighbors_in_parallel(scorer, cache, state.slots[state.is_stale])
            has_converged = _apply_best_moves(cache, workspace, state, batch_size, is_stepwise)
            if has_converged:
                return extract_dag(cache, state.slots)
            if is_nearly_full(cache):
                state.slots[:] = insert_families(cache, workspace, cache.parent_words[state.slots])
                state.is_stale[:] = True


def _is_worth_parallelizing(scorer: Scorer, family_count: int) -> bool:
    return get_thread_count() > 1 and len(scorer.split_into_batches(family_count)) > 1


def _create_climb_state(cache: FamilyCache, slots: IntArray, shortlist: BoolArray) -> _ClimbState:
    variable_count = len(slots)
    state = _ClimbState(
        slots=slots,
        ancestor_words=np.empty((variable_count, count_words(variable_count)), dtype=np.uint64),
        gain_bounds=np.empty(variable_count),
        is_stale=np.ones(variable_count, dtype=np.bool_),
        shortlist=shortlist,
        variable_buffer=np.empty(variable_count, dtype=np.int64),
    )
    _compute_ancestors(cache.parent_words, state)
    return state


@kernel
def _apply_best_moves(
    cache: FamilyCache,
    workspace: ScoreWorkspace,
    state: _ClimbState,
    batch_size: int,
    is_stepwise: bool,
) -> bool:
    """Climb, and return True at a local optimum.

    Return False if the cache fills up first, or after one batch if `is_stepwise`.
    """
    slots = state.slots
    variable_count = len(slots)
    pending_steps = 0
    while True:
        for child in range(variable_count):
            if state.is_stale[child]:
                for parent in range(variable_count):
                    get_neighbor_cost(cache, workspace, slots[child], parent)
                state.gain_bounds[child] = np.inf
                state.is_stale[child] = False
                _shortlist_best_additions(cache, state, child)
        for move_index in range(batch_size):
            pending_steps = record_work(pending_steps, 64 * variable_count)
            child, parent, is_reversal = _find_best_move(cache, state)
            if child == _NO_VARIABLE:
                if move_index == 0:
                    return True
                break
            toggle_count = 2 if is_reversal else 1  # remove the edge, then add its reverse
            for _ in range(toggle_count):
                slots[child] = toggle_parent(cache, workspace, slots[child], parent)
                state.is_stale[child] = True
                _update_ancestors(cache.parent_words, state, child, parent)
                child, parent = parent, child
        if is_stepwise or is_nearly_full(cache):
            return False


@kernel
def _find_best_move(cache: FamilyCache, state: _ClimbState) -> _EdgeMove:
    """Find the acyclic move with the largest gain. If none gains, its child is `_NO_VARIABLE`."""
    slots = state.slots
    ancestor_words = state.ancestor_words
    best_gain = cache.min_gain
    best_move = _EdgeMove(as_int64(_NO_VARIABLE), as_int64(_NO_VARIABLE), False)
    for child in range(len(slots)):
        if state.is_stale[child]:
            continue
        slot = slots[child]

        if state.gain_bounds[child] > best_gain:
            toggle_gain = 0.0
            toggled_parent = as_int64(_NO_VARIABLE)
            for parent in range(len(slots)):
                gain = cache.costs[slot] - cache.neighbor_costs[slot, parent]
                if gain > toggle_gain and not has_bit(ancestor_words, parent, child):
                    toggle_gain = gain
                    toggled_parent = parent
            state.gain_bounds[child] = toggle_gain
            if toggle_gain > best_gain:
                best_gain = toggle_gain
                best_move = _EdgeMove(child, toggled_parent, False)

        parent_count = unpack_bits(cache.parent_words[slot], state.variable_buffer)
        parents = state.variable_buffer[:parent_count]
        for parent in parents:
            gain = cache.costs[slot] - cache.neighbor_costs[slot, parent]
            gain += cache.costs[slots[parent]] - cache.neighbor_costs[slots[parent], child]
            if (
                gain > best_gain
                and not state.is_stale[parent]
                and not _is_ancestor_of_any(ancestor_words, parent, parents)
            ):
                best_gain = gain
                best_move = _EdgeMove(child, parent, True)
    return best_move


@kernel
def _shortlist_best_additions(cache: FamilyCache, state: _ClimbState, child: int) -> None:
    """Mark in `shortlist` the parents whose addition to the family of `child` costs least."""
    slot = state.slots[child]
    costs = cache.neighbor_costs[slot]
    capacity = min(_MAX_SHORTLISTED_PARENTS, max(len(state.slots) // 7, 1))
    best_parents = state.variable_buffer  # kept in ascending order of cost by insertion sort
    best_count = 0
    for parent in range(len(state.shortlist)):
        max_cost = costs[best_parents[best_count - 1]] if best_count == capacity else np.inf
        if costs[parent] < max_cost and not has_bit(cache.parent_words, slot, parent):
            best_count = min(best_count + 1, capacity)
            index = best_count - 1
            while index and costs[best_parents[index - 1]] > costs[parent]:
                best_parents[index] = best_parents[index - 1]
                index -= 1
            best_parents[index] = parent
    for parent in best_parents[:best_count]:
        state.shortlist[child, parent] = True


@kernel
def _update_ancestors(parent_words: WordArray, state: _ClimbState, child: int, parent: int) -> None:
    """Update `ancestor_words` after the edge `parent` → `child` was toggled."""
    ancestor_words = state.ancestor_words
    was_added = has_bit(parent_words, state.slots[child], parent)
    if was_added:
        for variable in range(len(ancestor_words)):
            if variable == child or has_bit(ancestor_words, variable, child):
                for word_index in range(ancestor_words.shape[1]):
                    ancestor_words[variable, word_index] |= ancestor_words[parent, word_index]
                ancestor_words[variable, parent >> 6] |= np.uint64(1) << np.uint64(parent & 63)
    else:
        for variable in range(len(ancestor_words)):
            if variable == parent or has_bit(ancestor_words, parent, variable):
                state.gain_bounds[variable] = np.inf  # an addition may no longer create a cycle
        _compute_ancestors(parent_words, state)


@kernel
def _is_ancestor_of_any(ancestor_words: WordArray, ancestor: int, variables: IntArray) -> bool:
    is_ancestor = False
    for variable in variables:
        is_ancestor |= has_bit(ancestor_words, variable, ancestor)
    return is_ancestor


@kernel
def _compute_ancestors(parent_words: WordArray, state: _ClimbState) -> None:
    """Fill `ancestor_words` with the transitive closure of the current DAG."""
    ancestor_words = state.ancestor_words
    ancestor_words[:, :] = 0
    has_changed = True
    while has_changed:
        has_changed = False
        for child in range(len(state.slots)):
            slot = state.slots[child]
            parent_count = unpack_bits(parent_words[slot], state.variable_buffer)
            for parent in state.variable_buffer[:parent_count]:
                for word_index in range(ancestor_words.shape[1]):
                    word = ancestor_words[parent, word_index] | parent_words[slot, word_index]
                    has_changed |= (word & ~ancestor_words[child, word_index]) != 0
                    ancestor_words[child, word_index] |= word
