"""Stepwise selection of terms on a Gram matrix, by the sweep operator. It reads no rows."""

import math
from typing import NamedTuple

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel

NO_VARIABLE = -1

_MAX_PASSES = 4  # of selecting terms and updating the prior's precision
_PRECISION_TOLERANCE = 0.2  # of its logarithm
_MAX_WORSE_ADDITIONS = 12  # in a row, since several weak parents may pay only together
_MAX_WORSE_REMOVALS = 3
_MAX_REMOVAL_NATS = 8.0  # no parent costs more than this, so a worse path cannot recover
_MIN_PIVOT = 1e-10  # relative to the diagonal; a term below it is collinear with the others
_MIN_IMPROVEMENT = 1e-6


class SelectionProblem(NamedTuple):
    """Weighted least squares on candidate terms, with the cost of each. Costs are in nats."""

    gram: FloatArray  # of the terms and then the response
    fixed_precisions: FloatArray  # of each term's prior, or 0 for the shared precision
    is_locked: BoolArray  # the term cannot be added or removed
    term_costs: FloatArray
    term_variables: IntArray  # shape (term_count, max_degree), padded with `NO_VARIABLE`
    parent_costs: FloatArray  # by the number of variables in use
    sample_size: float  # if positive, the noise's variance is unknown; if 0, it is 1
    min_precision: float
    max_precision: float


class Selection(NamedTuple):
    """The state of a selection, which `select_terms` updates in place."""

    is_selected: BoolArray
    use_counts: IntArray  # by variable; it starts above 0 for one that is already a parent
    swept: FloatArray  # the last row ends with the penalized sum of squares, after the coefficients
    history: IntArray  # scratch


@kernel
def select_terms(
    problem: SelectionProblem, selection: Selection, precision: float
) -> tuple[float, float]:
    """Improve `selection`. Return the shared precision, and ln det(posterior / prior precision)."""
    term_count = len(selection.is_selected)
    for term in range(term_count):
        if selection.is_selected[term]:
            _count_variables(problem, selection, term, True)
    for pass_index in range(_MAX_PASSES + 1):
        log_determinant = _sweep_selected(problem, selection, precision)
        if pass_index == _MAX_PASSES:
            break
        has_changed = _follow_path(problem, selection, precision, True)
        has_changed |= _follow_path(problem, selection, precision, False)
        new_precision = _update_precision(problem, selection, precision)
        if not has_changed and abs(math.log(new_precision / precision)) < _PRECISION_TOLERANCE:
            break
        precision = new_precision
    return precision, log_determinant


@kernel
def _sweep_selected(problem: SelectionProblem, selection: Selection, precision: float) -> float:
    """Rebuild `selection.swept` for `precision`, and return the logarithm of the determinant."""
    swept = selection.swept
    for row in range(len(swept)):
        for column in range(len(swept)):
            swept[row, column] = problem.gram[row, column]
    term_count = len(selection.is_selected)
    for term in range(term_count):
        swept[term, term] += problem.fixed_precisions[term] or precision
    log_determinant = 0.0
    for term in range(term_count):
        if selection.is_selected[term]:
            prior_precision = problem.fixed_precisions[term] or precision
            swept[term, term] = max(swept[term, term], prior_precision)  # against rounding
            log_determinant += math.log(swept[term, term] / prior_precision)
            _sweep(swept, term)
    return log_determinant


@kernel
def _sweep(swept: FloatArray, pivot: int) -> None:
    """Sweep `pivot` in, or out if it is in. The diagonal of a term that is in is negative."""
    pivot_row = swept[pivot]
    diagonal = pivot_row[pivot]
    for row in range(len(swept)):
        if row != pivot:
            values = swept[row]
            multiplier = pivot_row[row] / diagonal
            for column in range(len(values)):
                values[column] -= multiplier * pivot_row[column]
    for column in range(len(swept)):
        pivot_row[column] /= abs(diagonal)
        swept[column, pivot] = pivot_row[column]
    pivot_row[pivot] = -1 / diagonal


@kernel
def _count_variables(
    problem: SelectionProblem, selection: Selection, term: int, is_added: bool
) -> int:
    """Update `use_counts` for `term`, and return the change in the number of parents."""
    change = 0
    for variable in problem.term_variables[term]:
        if variable != NO_VARIABLE:
            change -= selection.use_counts[variable] > 0
            selection.use_counts[variable] += 1 if is_added else -1
            change += selection.use_counts[variable] > 0
    return change


@kernel
def _toggle(problem: SelectionProblem, selection: Selection, term: int) -> int:
    """Add or remove `term`, and return the change in the number of parents."""
    _sweep(selection.swept, term)
    selection.is_selected[term] = not selection.is_selected[term]
    return _count_variables(problem, selection, term, selection.is_selected[term])


@kernel
def _compute_change(
    problem: SelectionProblem, selection: Selection, term: int, precision: float
) -> float:
    """Compute the change in nats if `term` is toggled, without the cost of the parents."""
    swept = selection.swept
    diagonal = swept[term, term]
    is_added = not selection.is_selected[term]
    if is_added and diagonal <= _MIN_PIVOT * problem.gram[term, term]:
        return math.inf
    squares_change = -(swept[-1, term] ** 2) / diagonal
    change = squares_change / 2
    if problem.sample_size:
        ratio = max(1 + squares_change / _get_sum_of_squares(problem, selection), _MIN_PIVOT)
        change = problem.sample_size / 2 * math.log(ratio)
    prior_precision = problem.fixed_precisions[term] or precision
    own_cost = problem.term_costs[term] - math.log(prior_precision) / 2
    return change + math.log(abs(diagonal)) / 2 + (own_cost if is_added else -own_cost)


@kernel
def _get_sum_of_squares(problem: SelectionProblem, selection: Selection) -> float:
    return max(selection.swept[-1, -1], _MIN_PIVOT**1.5 * problem.gram[-1, -1])


@kernel
def _follow_path(
    problem: SelectionProblem, selection: Selection, precision: float, is_adding: bool
) -> bool:
    """Add, or remove, the best term repeatedly. Keep the best prefix, and tell if it has a step."""
    parent_count = 0
    for use_count in selection.use_counts:
        parent_count += use_count > 0
    max_worse_steps = _MAX_WORSE_ADDITIONS if is_adding else _MAX_WORSE_REMOVALS
    total_change = 0.0
    best_total_change = -_MIN_IMPROVEMENT
    step_count = 0
    best_step_count = 0
    while step_count - best_step_count < max_worse_steps:
        best_term = -1
        best_change = math.inf
        for term in range(len(selection.is_selected)):
            if problem.is_locked[term] or selection.is_selected[term] == is_adding:
                continue
            change = _compute_change(problem, selection, term, precision)
            if is_adding and change >= 0:
                continue
            new_count = parent_count + _count_variables(problem, selection, term, is_adding)
            _count_variables(problem, selection, term, not is_adding)
            change += problem.parent_costs[new_count] - problem.parent_costs[parent_count]
            if change < best_change:
                best_term = term
                best_change = change
        if best_term < 0 or (not is_adding and total_change + best_change > _MAX_REMOVAL_NATS):
            break
        parent_count += _toggle(problem, selection, best_term)
        selection.history[step_count] = best_term
        step_count += 1
        total_change += best_change
        if total_change < best_total_change:
            best_total_change = total_change
            best_step_count = step_count
    for step in range(step_count - 1, best_step_count - 1, -1):
        _toggle(problem, selection, selection.history[step])
    return best_step_count > 0


@kernel
def _update_precision(problem: SelectionProblem, selection: Selection, precision: float) -> float:
    """Take MacKay's step towards the shared precision with the most evidence."""
    effective_count = 0.0
    squared_norm = 0.0
    for term in range(len(selection.is_selected)):
        if selection.is_selected[term] and not problem.fixed_precisions[term]:
            effective_count += 1 + precision * selection.swept[term, term]
            squared_norm += selection.swept[-1, term] ** 2
    if not squared_norm:
        return precision
    if problem.sample_size:
        squared_norm *= problem.sample_size / _get_sum_of_squares(problem, selection)
    return min(max(effective_count / squared_norm, problem.min_precision), problem.max_precision)
