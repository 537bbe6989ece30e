"""Bucket elimination: execute a plan for each row.

Every value is a logarithm in base 2. Rescaled probabilities would underflow: hundreds of cells can
make one state 10⁴⁰⁰ times as likely as another, and hundreds more can reverse that.
"""

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray, IntArray
from mdlstudy._runtime.jit import inlined_kernel, kernel
from mdlstudy._runtime.progress import poll_interrupt, record_work
from mdlstudy.inference.layout import (
    NO_INDEX,
    BucketWorkspace,
    EliminationPlan,
    FactorGraph,
    Factors,
)
from mdlstudy.inference.lines import CompactLayout, sum_lines
from mdlstudy.inference.planning import build_plan, load_row


@kernel
def mark_rows_over_limit(
    graph: FactorGraph,
    factors: Factors,
    plan: EliminationPlan,
    codes: CodeArray,
    max_cells: int,
    is_over_limit: BoolArray,
) -> None:
    """Set `is_over_limit` for each row whose plan visits more than `max_cells` cells."""
    exceeds_limit = False
    pending_work = 0
    for row in range(codes.shape[1]):
        if load_row(graph, plan, codes, row) or row == 0:
            joint_cells = 1.0
            for variable in range(len(codes)):
                joint_cells *= graph.arities[variable] if plan.is_hidden[variable] else 1
            # Each step at least halves the remaining cells, so a small joint needs no plan.
            may_exceed = 2 * joint_cells > max_cells
            exceeds_limit = may_exceed and not build_plan(graph, factors, plan, max_cells)
        is_over_limit[row] = exceeds_limit
        pending_work = record_work(pending_work, 16 * len(codes))


@kernel
def infer_rows(
    graph: FactorGraph,
    factors: Factors,
    compact: CompactLayout,
    plan: EliminationPlan,
    workspace: BucketWorkspace,
    values: FloatArray,
    max_cells: int,
    codes: CodeArray,
    start_row: int,
    log_joint: FloatArray,
    uniforms: FloatArray,
) -> tuple[int, bool]:
    """Fill `log_joint` from `start_row`. Given `uniforms`, also draw the missing `codes`.

    `values` holds the tables, followed by a buffer for results. Return the first unfinished row,
    and whether it exceeds `max_cells`; if not, `values` must grow to `plan.values_end`.
    """
    variable_count = len(codes)
    is_dense = compact.is_dense
    uniform_index = 0
    pending_work = 0
    for row in range(start_row, codes.shape[1]):
        if load_row(graph, plan, codes, row) or row == start_row:
            if not build_plan(graph, factors, plan, max_cells):
                return row, True
            if plan.values_end[0] > len(values):
                return row, False
        scalar_sum = 0.0
        factor = plan.bucket_heads[variable_count + 1]
        if is_dense:
            for step in range(plan.step_count[0]):
                _eliminate_variable(graph, factors, plan, workspace, values, step)
            while factor != NO_INDEX:
                scalar_sum += values[_find_cell(factors, plan.states, factor)]
                factor = plan.next_factors[factor]
        else:
            terms = workspace.terms
            for step in range(plan.step_count[0]):
                _eliminate_by_lines(graph, factors, compact, plan, terms, values, step)
            sum_lines(graph, factors, compact, plan, values, factor, variable_count, terms)
            scalar_sum = terms[0]
        result_offset = factors.value_offsets[variable_count + plan.step_count[0] - 1]
        for cell in range(log_joint.shape[1]):
            log_joint[row, cell] = scalar_sum + values[result_offset + cell]
        if len(uniforms):
            for variable in range(variable_count):
                if codes[variable, row] == MISSING:
                    workspace.uniforms[variable] = uniforms[uniform_index]
                    uniform_index += 1
            _sample_hidden_variables(graph, factors, compact, plan, workspace, values)
            for variable in range(variable_count):
                codes[variable, row] = plan.states[variable]
        pending_work = record_work(pending_work, plan.visited_cells[0] + 4 * variable_count)
    return codes.shape[1], False


@kernel
def _find_cell(factors: Factors, states: IntArray, factor: int) -> int:
    cell = factors.value_offsets[factor]
    for index in range(factors.scope_offsets[factor], factors.scope_offsets[factor + 1]):
        cell += states[factors.scopes[index]] * factors.strides[index]
    return cell


@kernel
def _eliminate_variable(
    graph: FactorGraph,
    factors: Factors,
    plan: EliminationPlan,
    workspace: BucketWorkspace,
    values: FloatArray,
    step: int,
) -> None:
    """Multiply the factors of a bucket and sum its variable out, without storing the product."""
    variable = plan.step_variables[step]
    arity = graph.arities[variable]
    result = len(plan.is_hidden) + step
    scope_start = factors.scope_offsets[result]
    axis_count = factors.scope_offsets[result + 1] - scope_start
    cells = workspace.cells
    strides = workspace.strides
    terms = workspace.terms

    result_size = 1
    for axis in range(axis_count):
        workspace.variable_axes[factors.scopes[scope_start + axis]] = axis
        result_size *= graph.arities[factors.scopes[scope_start + axis]]
    workspace.variable_axes[variable] = axis_count
    factor_count = 0
    factor = plan.bucket_heads[variable]
    while factor != NO_INDEX:
        cells[factor_count] = _find_cell(factors, plan.states, factor)
        for axis in range(axis_count + 1):
            strides[axis, factor_count] = 0
        for index in range(factors.scope_offsets[factor], factors.scope_offsets[factor + 1]):
            member = factors.scopes[index]
            if plan.is_hidden[member]:
                strides[workspace.variable_axes[member], factor_count] = factors.strides[index]
        factor_count += 1
        factor = plan.next_factors[factor]

    for result_cell in range(result_size):
        for state in range(arity):
            term = 0.0
            for slot in range(factor_count):
                term += values[np.uint64(cells[slot] + state * strides[axis_count, slot])]
            terms[state] = term
        values[factors.value_offsets[result] + result_cell] = _compute_log_sum(terms, arity)
        for axis in range(axis_count - 1, -1, -1):  # an odometer, which ends at zero again
            last_state = graph.arities[factors.scopes[scope_start + axis]] - 1
            increment = 1 if workspace.axis_states[axis] < last_state else -last_state
            workspace.axis_states[axis] += increment
            for slot in range(factor_count):
                cells[slot] += increment * strides[axis, slot]
            if increment == 1:
                break
        poll_interrupt(result_cell)


@kernel
def _eliminate_by_lines(
    graph: FactorGraph,
    factors: Factors,
    compact: CompactLayout,
    plan: EliminationPlan,
    terms: FloatArray,
    values: FloatArray,
    step: int,
) -> None:
    """Do the work of `_eliminate_variable` for factors of any storage, which have no strides."""
    variable = plan.step_variables[step]
    bucket_head = plan.bucket_heads[variable]
    result = len(plan.is_hidden) + step
    scope = factors.scopes[factors.scope_offsets[result] : factors.scope_offsets[result + 1]]
    # The last step sums nothing out, so its lines run along the last target.
    is_product = step == plan.step_count[0] - 1 and len(scope) > 0
    if is_product:
        variable = scope[-1]
        scope = scope[:-1]
    arity = graph.arities[variable]
    line_count = 1
    for member in scope:
        line_count *= graph.arities[member]
    results = values[factors.value_offsets[result] :]
    pending_work = 0
    for line_index in range(line_count):
        sum_lines(graph, factors, compact, plan, values, bucket_head, variable, terms)
        if is_product:
            for state in range(arity):
                results[line_index * arity + state] = terms[state]
        else:
            results[line_index] = _compute_log_sum(terms, arity)
        for axis in range(len(scope) - 1, -1, -1):  # an odometer, which ends at zero again
            plan.states[scope[axis]] += 1
            if plan.states[scope[axis]] < graph.arities[scope[axis]]:
                break
            plan.states[scope[axis]] = 0
        pending_work = record_work(pending_work, arity + 16)


@inlined_kernel
def _compute_log_sum(terms: FloatArray, term_count: int) -> float:
    """Return log₂ Σ 2^term, and overwrite `terms`."""
    max_term, total = _exponentiate_terms(terms, term_count)
    return max_term + np.log2(total) if total > 1 else max_term


@kernel
def _exponentiate_terms(terms: FloatArray, term_count: int) -> tuple[float, float]:
    """Replace each term by 2^(term − maximum). Return the maximum and the new sum."""
    max_term = -np.inf
    for index in range(term_count):
        max_term = max(max_term, terms[index])
    total = 0.0
    for index in range(term_count):
        term = terms[index]
        if term == -np.inf:
            terms[index] = 0.0
        elif term == max_term:
            terms[index] = 1.0
        else:
            terms[index] = np.exp2(term - max_term)
        total += terms[index]
    return max_term, total


@kernel
def _sample_hidden_variables(
    graph: FactorGraph,
    factors: Factors,
    compact: CompactLayout,
    plan: EliminationPlan,
    workspace: BucketWorkspace,
    values: FloatArray,
) -> None:
    """Draw the eliminated variables in reverse order, and then the barren ones."""
    for step in range(plan.step_count[0] - 2, -1, -1):
        variable = plan.step_variables[step]
        bucket_head = plan.bucket_heads[variable]
        sum_lines(graph, factors, compact, plan, values, bucket_head, variable, workspace.terms)
        _sample_variable(graph, plan, workspace, variable)
    for index in range(len(graph.reverse_order) - 1, -1, -1):
        variable = graph.reverse_order[index]
        if plan.is_barren[variable]:
            plan.next_factors[variable] = NO_INDEX  # its only factor is its own table
            sum_lines(graph, factors, compact, plan, values, variable, variable, workspace.terms)
            _sample_variable(graph, plan, workspace, variable)


@kernel
def _sample_variable(
    graph: FactorGraph, plan: EliminationPlan, workspace: BucketWorkspace, variable: int
) -> None:
    """Draw a state in proportion to 2 to the power of its entry in `workspace.terms`."""
    arity = graph.arities[variable]
    terms = workspace.terms
    _, total = _exponentiate_terms(terms, arity)
    remainder = workspace.uniforms[variable] * total
    for state in range(arity):
        if terms[state] > 0:  # so that rounding never selects an impossible state
            plan.states[variable] = state
            remainder -= terms[state]
            if remainder < 0:
                break
