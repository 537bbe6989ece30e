"""Plan the variable elimination for one pattern of missing values.

Observed cells disconnect a network, so a plan involves only the hidden variables. One with no
observed descendant is barren: it sums to one and is skipped. The others form components that share
no family, and each component is ordered greedily by weighted minimum fill.
"""

import numpy as np

from mdlstudy._runtime.arrays import CodeArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.jit.intrinsics import count_trailing_zeros
from mdlstudy.inference.layout import NO_INDEX, EliminationPlan, FactorGraph, Factors


@kernel
def load_row(graph: FactorGraph, plan: EliminationPlan, codes: CodeArray, row: int) -> bool:
    """Make `row` the plan's current row. Return whether the set of hidden variables changed."""
    has_changed = False
    for variable in range(len(codes)):
        code = as_int64(codes[variable, row])
        arity = graph.arities[variable]
        is_unobserved = (code >= arity) | plan.is_target[variable]
        plan.states[variable] = 0 if is_unobserved else code
        is_hidden = is_unobserved & (arity > 1)
        has_changed |= is_hidden != plan.is_hidden[variable]
        plan.is_hidden[variable] = is_hidden
    return has_changed


@kernel
def build_plan(graph: FactorGraph, factors: Factors, plan: EliminationPlan, max_cells: int) -> bool:
    """Plan the steps for the current row. Return whether they visit at most `max_cells` cells."""
    variable_count = len(plan.is_hidden)
    plan.step_count[0] = 0
    plan.visited_cells[0] = 0
    plan.values_end[0] = factors.value_offsets[variable_count]
    for variable in graph.reverse_order:
        is_barren = plan.is_hidden[variable] and not plan.is_target[variable]
        if is_barren:
            first_child = graph.family_offsets[variable] + 1
            for index in range(first_child, graph.family_offsets[variable + 1]):
                is_barren &= plan.is_barren[graph.families[index]]
        plan.is_barren[variable] = is_barren
        plan.member_indices[variable] = NO_INDEX
        plan.variable_steps[variable] = NO_INDEX
        plan.bucket_heads[variable] = NO_INDEX
    plan.bucket_heads[variable_count] = NO_INDEX
    plan.bucket_heads[variable_count + 1] = NO_INDEX

    target_count = len(plan.targets)
    for index in range(target_count):
        plan.members[index] = plan.targets[index]
        plan.variable_steps[plan.targets[index]] = variable_count
    if not _order_component(graph, factors, plan, target_count, max_cells):
        return False
    for variable in range(variable_count):
        is_relevant = plan.is_hidden[variable] and not plan.is_barren[variable]
        if is_relevant and plan.member_indices[variable] == NO_INDEX:
            is_mandatory = False
            for index in range(graph.family_offsets[variable], graph.family_offsets[variable + 1]):
                family = graph.families[index]
                is_mandatory |= plan.is_mandatory[family] & ~plan.is_barren[family]
            plan.members[0] = variable
            if is_mandatory and not _order_component(graph, factors, plan, as_int64(1), max_cells):
                return False

    scope_start = factors.scope_offsets[variable_count + plan.step_count[0]]
    for index in range(target_count):
        factors.scopes[scope_start + index] = plan.targets[index]
    _append_step(graph, factors, plan, variable_count, scope_start + target_count)
    _fill_buckets(factors, plan)
    return bool(plan.visited_cells[0] <= max_cells)


@kernel
def _order_component(
    graph: FactorGraph, factors: Factors, plan: EliminationPlan, seed_count: int, max_cells: int
) -> bool:
    """Append the steps for the component of the first `seed_count` of `plan.members`."""
    member_count = _find_component(graph, factors, plan, seed_count)
    word_count = (member_count + 63) >> 6
    adjacency = plan.adjacency
    members = plan.members
    for member in range(member_count):
        plan.costs[member] = _compute_cost(graph, plan, member, word_count, max_cells)
    target_count = seed_count if plan.is_target[members[0]] else 0
    for _ in range(member_count - target_count):
        best = as_int64(0)
        for member in range(1, member_count):
            if plan.costs[member] < plan.costs[best]:
                best = member
        if plan.costs[best] == np.inf:
            return False
        adds_fill_in = plan.costs[best] >= 1
        plan.costs[best] = np.inf
        adjacency[best, best >> 6] ^= _get_word_mask(best)
        scope_start = factors.scope_offsets[len(plan.is_hidden) + plan.step_count[0]]
        scope_end = scope_start
        for word_index in range(word_count):
            neighbor_bits = adjacency[best, word_index]
            while neighbor_bits:
                neighbor = 64 * word_index + count_trailing_zeros(neighbor_bits)
                neighbor_bits &= neighbor_bits - np.uint64(1)
                factors.scopes[scope_end] = members[neighbor]
                scope_end += 1
                for merged_word in range(word_count):
                    adjacency[neighbor, merged_word] |= adjacency[best, merged_word]
                adjacency[neighbor, best >> 6] ^= _get_word_mask(best)
        plan.variable_steps[members[best]] = plan.step_count[0]
        _append_step(graph, factors, plan, members[best], scope_end)
        if plan.visited_cells[0] > max_cells:
            return False
        for word_index in range(word_count):
            stale_bits = adjacency[best, word_index]
            if adds_fill_in:  # new edges also change the costs of the neighbours' neighbours
                for index in range(scope_start, scope_end):
                    stale_bits |= adjacency[plan.member_indices[factors.scopes[index]], word_index]
            while stale_bits:
                stale = 64 * word_index + count_trailing_zeros(stale_bits)
                stale_bits &= stale_bits - np.uint64(1)
                plan.costs[stale] = _compute_cost(graph, plan, stale, word_count, max_cells)
    return True


@kernel
def _find_component(
    graph: FactorGraph, factors: Factors, plan: EliminationPlan, seed_count: int
) -> int:
    """Fill `members`, `member_indices` and `adjacency` breadth first. Return the member count."""
    for member in range(seed_count):
        plan.member_indices[plan.members[member]] = member
    member = 0
    member_count = seed_count
    while member < member_count:
        variable = plan.members[member]
        for word_index in range(plan.adjacency.shape[1]):
            plan.adjacency[member, word_index] = 0
        for entry in range(graph.family_offsets[variable], graph.family_offsets[variable + 1]):
            family = graph.families[entry]
            if plan.is_barren[family]:
                continue
            for index in range(factors.scope_offsets[family], factors.scope_offsets[family + 1]):
                neighbor = factors.scopes[index]
                if not plan.is_hidden[neighbor]:
                    continue
                if plan.member_indices[neighbor] == NO_INDEX:
                    plan.members[member_count] = neighbor
                    plan.member_indices[neighbor] = member_count
                    member_count += 1
                neighbor_index = plan.member_indices[neighbor]
                plan.adjacency[member, neighbor_index >> 6] |= _get_word_mask(neighbor_index)
        member += 1
    return member_count


@kernel
def _compute_cost(
    graph: FactorGraph, plan: EliminationPlan, member: int, word_count: int, max_cells: int
) -> float:
    """Return the weighted fill-in of eliminating `member`, plus a fraction for its cell count.

    The cost is infinite for a target, and for a factor of more than `max_cells` cells.
    """
    if plan.is_target[plan.members[member]]:
        return np.inf
    cell_count = 1
    fill_in = 0
    for word_index in range(word_count):
        neighbor_bits = plan.adjacency[member, word_index]
        while neighbor_bits:
            neighbor = 64 * word_index + count_trailing_zeros(neighbor_bits)
            neighbor_bits &= neighbor_bits - np.uint64(1)
            arity = graph.arities[plan.members[neighbor]]
            cell_count *= arity
            if cell_count > max_cells:
                return np.inf
            for lower_word in range(word_index + 1):  # each pair counts once
                fill_bits = plan.adjacency[member, lower_word]
                fill_bits &= ~plan.adjacency[neighbor, lower_word]
                if lower_word == word_index:
                    fill_bits &= _get_word_mask(neighbor) - np.uint64(1)
                while fill_bits:
                    non_adjacent = 64 * lower_word + count_trailing_zeros(fill_bits)
                    fill_bits &= fill_bits - np.uint64(1)
                    fill_in += arity * graph.arities[plan.members[non_adjacent]]
    return fill_in + cell_count / (max_cells + 1)


@kernel
def _append_step(
    graph: FactorGraph, factors: Factors, plan: EliminationPlan, variable: int, scope_end: int
) -> None:
    """Append the elimination of `variable`, whose result's scope is written up to `scope_end`."""
    step = plan.step_count[0]
    result = len(plan.is_hidden) + step
    cell_count = 1
    for index in range(scope_end - 1, factors.scope_offsets[result] - 1, -1):
        factors.strides[index] = cell_count
        cell_count *= graph.arities[factors.scopes[index]]
    factors.value_offsets[result] = plan.values_end[0]
    factors.scope_offsets[result + 1] = scope_end
    plan.step_variables[step] = variable
    plan.step_count[0] = step + 1
    plan.visited_cells[0] += cell_count * graph.arities[variable]
    plan.values_end[0] += cell_count


@kernel
def _fill_buckets(factors: Factors, plan: EliminationPlan) -> None:
    """Put each factor in the bucket of the first of its variables to be eliminated."""
    variable_count = len(plan.is_hidden)
    scalar_bucket = variable_count + 1
    for factor in range(variable_count + plan.step_count[0] - 2, -1, -1):
        is_table = factor < variable_count
        if is_table and plan.is_barren[factor]:
            continue
        first_step = scalar_bucket
        for index in range(factors.scope_offsets[factor], factors.scope_offsets[factor + 1]):
            if plan.is_hidden[factors.scopes[index]]:
                first_step = min(first_step, plan.variable_steps[factors.scopes[index]])
        if first_step == NO_INDEX:  # its component is skipped
            continue
        if first_step == scalar_bucket and is_table and not plan.is_mandatory[factor]:
            continue
        bucket = plan.step_variables[first_step] if first_step < variable_count else first_step
        plan.next_factors[factor] = plan.bucket_heads[bucket]
        plan.bucket_heads[bucket] = factor


@kernel
def _get_word_mask(index: int) -> np.uint64:
    """Return the bit that stands for `index` within its 64-bit word."""
    return np.uint64(1) << np.uint64(index & 63)
