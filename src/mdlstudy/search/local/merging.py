"""The merging of solutions that several searches derived from one initial solution."""

from collections.abc import Sequence
from copy import deepcopy
from math import fsum
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import IntArray, WordArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.search.local.family_cache import has_bit
from mdlstudy.search.local.solution import OrderedDag


class _DescendantBuffers(NamedTuple):
    """Buffers for one set of descendants, in two representations."""

    words: WordArray
    variables: IntArray


def merge_solutions(
    initial_solution: OrderedDag, solutions: Sequence[OrderedDag], tolerance: float
) -> OrderedDag:
    """Return the best of `solutions`, with the changes of the others applied where possible.

    A change is a connected component of the families that differ from `initial_solution`. It is
    applied unless it creates a cycle or increases the cost by more than `tolerance`.
    """
    if len(solutions) == 1:
        return solutions[0]

    def compute_cost_change(solution: OrderedDag) -> float:
        return fsum((solution.costs - initial_solution.costs).tolist())

    best_solution, *other_solutions = sorted(solutions, key=compute_cost_change)
    merged = deepcopy(best_solution)
    backup = deepcopy(best_solution)
    buffers = _DescendantBuffers(np.empty_like(merged.parent_words[0]), np.empty_like(merged.order))
    for solution in other_solutions:
        is_changed = (solution.parent_words != initial_solution.parent_words).any(axis=1)
        _apply_changes(merged, solution, np.flatnonzero(is_changed), tolerance, backup, buffers)
    return merged


@kernel
def _apply_changes(
    merged: OrderedDag,
    solution: OrderedDag,
    changed_children: IntArray,
    tolerance: float,
    backup: OrderedDag,
    buffers: _DescendantBuffers,
) -> None:
    """Copy to `merged` each acceptable component of `changed_children` in `solution`.

    `backup` is kept equal to `merged`, to roll back a component that creates a cycle.
    """
    while len(changed_children):
        size = _partition_first_component(
            merged.parent_words, solution.parent_words, changed_children
        )
        component = changed_children[:size]
        changed_children = changed_children[size:]
        cost_change = 0.0
        for child in component:
            cost_change += solution.costs[child] - merged.costs[child]
        if cost_change > tolerance:
            continue

        for child in component:
            merged.parent_words[child, :] = 0
        is_acyclic = True
        for child in component:
            _copy_family(solution, merged, child)
            is_acyclic = is_acyclic and _repair_order(merged, child, buffers)

        source, destination = (merged, backup) if is_acyclic else (backup, merged)
        for child in component:
            _copy_family(source, destination, child)
        for position in range(len(source.order)):
            destination.order[position] = source.order[position]


@kernel
def _partition_first_component(
    first_dag_words: WordArray, second_dag_words: WordArray, variables: IntArray
) -> int:
    """Move the connected component of `variables[0]` to the front, and return its size.

    Two of `variables` are connected if they are adjacent in either DAG.
    """
    size = 1
    expanded_count = 0
    while expanded_count < size:
        member = variables[expanded_count]
        expanded_count += 1
        for index in range(size, len(variables)):
            other = variables[index]
            is_adjacent = has_bit(first_dag_words, member, other)
            is_adjacent |= has_bit(first_dag_words, other, member)
            is_adjacent |= has_bit(second_dag_words, member, other)
            is_adjacent |= has_bit(second_dag_words, other, member)
            if is_adjacent:
                variables[index] = variables[size]
                variables[size] = other
                size += 1
    return size


@kernel
def _copy_family(source: OrderedDag, destination: OrderedDag, child: int) -> None:
    destination.costs[child] = source.costs[child]
    for word_index in range(source.parent_words.shape[1]):
        destination.parent_words[child, word_index] = source.parent_words[child, word_index]


@kernel
def _repair_order(solution: OrderedDag, child: int, descendants: _DescendantBuffers) -> bool:
    """Move `child` and its descendants after its parents. Return False if there is a cycle."""
    order = solution.order
    parent_words = solution.parent_words
    child_position = 0
    last_parent_position = -1
    for position in range(len(order)):
        if order[position] == child:
            child_position = position
        if has_bit(parent_words, child, order[position]):
            last_parent_position = position

    descendants.words[:] = 0  # these include `child`
    descendant_count = 0
    for position in range(child_position, last_parent_position + 1):
        variable = order[position]
        is_descendant = position == child_position
        for word_index in range(len(descendants.words)):
            is_descendant |= parent_words[variable, word_index] & descendants.words[word_index] != 0
        if not is_descendant:
            order[position - descendant_count] = variable
        elif has_bit(parent_words, child, variable):
            return False
        else:
            descendants.words[variable >> 6] |= np.uint64(1) << np.uint64(variable & 63)
            descendants.variables[descendant_count] = variable
            descendant_count += 1
    for index in range(descendant_count):
        order[last_parent_position + 1 - descendant_count + index] = descendants.variables[index]
    return True
