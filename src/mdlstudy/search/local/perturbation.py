"""The loop of iterated local search: perturb the order, optimize it, and accept or revert."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.jit import inlined_kernel, kernel
from mdlstudy.criteria.workspace import ScoreWorkspace
from mdlstudy.search.local.family_cache import (
    USED_SLOT_COUNT,
    FamilyCache,
    clear_cache,
    has_bit,
    insert_families,
    is_nearly_full,
)
from mdlstudy.search.local.order_moves import (
    OrderState,
    create_order_state,
    move_variable,
    optimize_order,
    shift_variable,
)
from mdlstudy.search.local.solution import OrderedDag

DEFAULT_MAX_MOVES = 6  # in one greedy perturbation
_ANNEALED_MAX_MOVES = 4
_ANNEALED_SHIFT_COUNT = 6  # before each annealed perturbation
_ROWS_PER_ROUND = 1e10  # counted over all evaluations; bounds the time on tall or dense tables
_FAMILY_OVERHEAD_ROWS = 5000  # that could be counted in the time that it takes to set up a family
_MAX_INITIAL_LOAD = 0.75  # a cache with a larger fraction of its slots in use is cleared first


class Perturbations(NamedTuple):
    """The random numbers of a sequence of perturbations, with one row for each.

    A perturbation moves the variables of a short random walk on the DAG to random positions. Each
    uniform number in [0, 1) selects one alternative.
    """

    move_count_uniforms: FloatArray
    variable_uniforms: FloatArray  # by move: a variable of the region, then adjacent variables
    position_uniforms: FloatArray  # by move
    shift_variables: IntArray  # by shift: the arguments of `shift_variable`, which precedes moves
    shift_targets: IntArray
    acceptance_thresholds: FloatArray  # the largest increase in cost that is accepted

    @classmethod
    def draw_greedy(cls, rng: Generator, count: int, max_moves: int) -> Perturbations:
        """Draw `count` perturbations that are accepted unless they increase the cost."""
        uniforms = rng.random((count, 1 + 2 * max_moves))
        # The columns alternate between variables and positions, with the move count inserted at 1.
        move_uniforms = np.delete(uniforms, 1, axis=1)
        no_shifts = np.empty((count, 0), np.int64)
        # Copies are contiguous whatever their shape, so the kernel is compiled only once.
        return cls(
            move_count_uniforms=uniforms[:, 1].copy(),
            variable_uniforms=move_uniforms[:, 0::2].copy(),
            position_uniforms=move_uniforms[:, 1::2].copy(),
            shift_variables=no_shifts,
            shift_targets=no_shifts,
            acceptance_thresholds=np.zeros(count),
        )

    @classmethod
    def draw_annealed(
        cls, rng: Generator, count: int, variable_count: int, temperature: float
    ) -> Perturbations:
        """Draw `count` small perturbations, for the Metropolis criterion at `temperature` bits."""
        shifts = rng.integers(variable_count, size=(count, _ANNEALED_SHIFT_COUNT, 2))
        acceptance_thresholds = temperature * rng.standard_exponential(count)
        return cls.draw_greedy(rng, count, _ANNEALED_MAX_MOVES)._replace(
            shift_variables=shifts[..., 0].copy(),
            shift_targets=shifts[..., 1].copy(),
            acceptance_thresholds=acceptance_thresholds,
        )

    def drop_first(self, count: int) -> Perturbations:
        """Return the perturbations after the first `count`."""
        return Perturbations._make(array[count:] for array in self)


class PerturbationResult(NamedTuple):
    """The solution after some perturbations, and the number of neighbors evaluated for them."""

    solution: OrderedDag
    evaluation_count: float


class _Snapshot(NamedTuple):
    """The fields of an `OrderState` that are restored if a perturbation is rejected."""

    order: IntArray
    slots: IntArray
    ranks: IntArray


def compute_round_budget(row_count: float) -> float:
    """Compute the evaluations allowed for one round: one perturbation for each variable."""
    return _ROWS_PER_ROUND / (row_count + _FAMILY_OVERHEAD_ROWS)


def run_perturbations(
    cache: FamilyCache,
    workspace: ScoreWorkspace,
    initial_solution: OrderedDag,
    perturbations: Perturbations,
    *,
    region: IntArray,
    is_related: BoolArray,
    max_evaluations: float,
) -> PerturbationResult:
    """Apply `perturbations`, each from a variable of `region`, until `max_evaluations` is spent.

    `is_related` is the field of `OrderState`. The result is the one that an empty cache would give,
    whatever `cache` holds.
    """
    if cache.counters[USED_SLOT_COUNT] > _MAX_INITIAL_LOAD * len(cache.costs):
        clear_cache(cache)
    was_empty = cache.counters[USED_SLOT_COUNT] <= 1
    slots = insert_families(cache, workspace, initial_solution.parent_words)
    state = create_order_state(cache, initial_solution.order, slots, is_related, max_evaluations)
    state.is_active[region] = True
    snapshot = _Snapshot._make(np.empty_like(slots) for _ in _Snapshot._fields)
    pending = perturbations
    while True:
        applied_count = _apply_perturbations(cache, workspace, state, region, pending, snapshot)
        pending = pending.drop_first(applied_count)
        if is_nearly_full(cache) and not was_empty:
            # The point at which the cache filled up depends on its earlier content, so start again.
            clear_cache(cache)
            return run_perturbations(
                cache,
                workspace,
                initial_solution,
                perturbations,
                region=region,
                is_related=is_related,
                max_evaluations=max_evaluations,
            )
        remaining_evaluations = state.remaining_evaluations[0]
        if not len(pending.acceptance_thresholds) or remaining_evaluations < 0:
            solution = OrderedDag(cache.parent_words[slots], cache.costs[slots], state.order)
            return PerturbationResult(solution, max_evaluations - remaining_evaluations)
        slots[:] = insert_families(cache, workspace, cache.parent_words[slots])
        state.is_visited[:] = False


@kernel
def _apply_perturbations(
    cache: FamilyCache,
    workspace: ScoreWorkspace,
    state: OrderState,
    region: IntArray,
    perturbations: Perturbations,
    snapshot: _Snapshot,
) -> int:
    """Apply `perturbations` until `optimize_order` is cut short, and return how many were."""
    variable_count = len(state.order)
    perturbation_count, max_moves = perturbations.position_uniforms.shape
    has_converged = optimize_order(cache, workspace, state)
    for index in range(perturbation_count):
        if not has_converged:
            return index
        for shift_index, variable in enumerate(perturbations.shift_variables[index]):
            shift_variable(cache, state, variable, perturbations.shift_targets[index, shift_index])
        previous_cost = _sum_costs(cache.costs, state.slots)
        _save_snapshot(state, snapshot)

        variable_uniforms = perturbations.variable_uniforms[index]
        variable = region[int(variable_uniforms[0] * len(region))]
        move_count = 1 + int(perturbations.move_count_uniforms[index] * max_moves)
        for move_index in range(move_count):
            if move_index > 0:
                uniform = variable_uniforms[move_index]
                variable = _select_adjacent(cache, state, snapshot.slots, variable, uniform)
            target = int(perturbations.position_uniforms[index, move_index] * variable_count)
            move_variable(cache, workspace, state, variable, target)
        has_converged = optimize_order(cache, workspace, state)

        # A tie is accepted, so that the search moves among equivalent DAGs.
        max_cost = previous_cost + cache.tie_tolerance + perturbations.acceptance_thresholds[index]
        if _sum_costs(cache.costs, state.slots) > max_cost:
            _restore_snapshot(state, snapshot)
    return perturbation_count


@kernel
def _sum_costs(costs: FloatArray, slots: IntArray) -> float:
    total_cost = 0.0
    for slot in slots:
        total_cost += costs[slot]
    return total_cost


@inlined_kernel
def _save_snapshot(state: OrderState, snapshot: _Snapshot) -> None:
    for index in range(len(state.order)):
        snapshot.order[index] = state.order[index]
        snapshot.slots[index] = state.slots[index]
        snapshot.ranks[index] = state.ranks[index]


@inlined_kernel
def _restore_snapshot(state: OrderState, snapshot: _Snapshot) -> None:
    for index in range(len(state.order)):
        state.order[index] = snapshot.order[index]
        state.slots[index] = snapshot.slots[index]
        state.ranks[index] = snapshot.ranks[index]
    state.is_active[:] = False


@kernel
def _select_adjacent(
    cache: FamilyCache, state: OrderState, slots: IntArray, variable: int, uniform: float
) -> int:
    """Select by `uniform` a parent or child of `variable` in `slots`, or else any variable."""
    adjacent_count = 0
    for other in range(len(slots)):
        if state.is_related[variable, other] and (
            has_bit(cache.parent_words, slots[variable], other)
            or has_bit(cache.parent_words, slots[other], variable)
        ):
            state.variable_buffer[adjacent_count] = other
            adjacent_count += 1
    if adjacent_count == 0:
        return int(uniform * len(slots))
    return state.variable_buffer[int(uniform * adjacent_count)]
