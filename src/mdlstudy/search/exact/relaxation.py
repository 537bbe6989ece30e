"""The linear relaxation of choosing one family for each variable, kept in HiGHS between solves.

Columns are generated: a family gets one only when its reduced cost calls for it. Cutting planes are
dropped when they have not been binding for a while. Each solve starts from the previous basis.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import checkpoint, record_work
from mdlstudy.graph.families import Families
from mdlstudy.search.exact.cluster_cuts import Support, separate_cluster_cuts
from mdlstudy.search.exact.zero_half_cuts import find_zero_half_row_sets

CoefficientArray = NDArray[np.int8]

_HIGHS_TOLERANCE = 1e-7
_MAX_SCALED_COST = 1e6  # as HiGHS sees it, so that its tolerance resolves tie penalties
_VALUE_TOLERANCE = 1e-6
_ITERATIONS_PER_RUN = 500  # of the simplex method, between two checkpoints
_MAX_RUNS_PER_SOLVE = 100  # the duals give a bound even if a solve is left unfinished
_RUN_OVERHEAD_ITERATIONS = 20  # that could be made in the time that it takes to start a run
_MAX_NEW_COLUMNS = 100  # after one solve
_MAX_CUT_AGE = 4  # solves without a positive dual, after which a cut is dropped
_MIN_CLUSTER_CUTS = 30  # if fewer are found, zero-half cuts are separated too
_MAX_CUT_COEFFICIENT = 8


class RelaxedSolution(NamedTuple):
    """A fractional solution, and bounds from its duals that hold however inexact those are."""

    support_indices: IntArray  # of the families with a positive value
    values: FloatArray
    lower_bound: float  # on the cost of any DAG of allowed families
    reduced_costs: FloatArray  # a DAG with this family exceeds `lower_bound` by at least as much


class _Cut(NamedTuple):
    """The inequality `coefficients @ values <= upper_bound`, over all families."""

    coefficients: NDArray[Any]
    upper_bound: int


class _CompressedRows(NamedTuple):
    """A sparse matrix, in the order of the arguments that HiGHS takes."""

    nonzero_count: int
    row_starts: IntArray
    column_indices: IntArray
    coefficients: FloatArray


class Relaxation:
    """The linear programme of `families`, sorted by child, with finite non-negative `costs`.

    `work` measures the effort so far, as rows plus columns for each simplex iteration.
    """

    def __init__(self, families: Families, costs: FloatArray) -> None:
        import highspy

        variable_count = families.variable_count
        self.work = 0.0
        self._families = families
        self._child_starts = np.searchsorted(families.children, np.arange(variable_count))
        self._costs = costs
        self._cost_scale = _MAX_SCALED_COST / (costs.max() or 1.0)
        self._solve_count = 0

        self._column_families = np.empty(0, np.int64)
        self._is_column_allowed = np.empty(0, np.bool_)
        self._has_column = np.zeros(len(costs), np.bool_)  # by family

        # The rows span all families. The first ones choose one family for each variable, and the
        # others are cuts.
        self._rows = (np.arange(variable_count)[:, None] == families.children).astype(np.int8)
        self._upper_bounds = np.ones(variable_count, np.int64)
        self._last_binding_solves = np.zeros(variable_count, np.int64)

        self._iteration_limit_status = highspy.HighsModelStatus.kIterationLimit
        self._highs = _create_highs()
        self._owns_scheduler = _request_single_thread(self._highs)
        row_bounds = np.ones(variable_count)
        no_entries = _compress_rows(self._rows[:, :0])
        self._highs.addRows(variable_count, row_bounds, row_bounds, *no_entries)

    def add_columns(self, family_indices: IntArray) -> None:
        """Add a column for each of `family_indices` that has none."""
        new_families = family_indices[~self._has_column[family_indices]]
        column_count = len(new_families)
        if column_count == 0:
            return
        scaled_costs = self._cost_scale * self._costs[new_families]
        lower_bounds = np.zeros(column_count)
        upper_bounds = np.full(column_count, np.inf)
        entries = _compress_rows(self._rows[:, new_families].T)
        self._highs.addCols(column_count, scaled_costs, lower_bounds, upper_bounds, *entries)
        self._column_families = np.append(self._column_families, new_families)
        self._is_column_allowed = np.append(self._is_column_allowed, np.ones(column_count, bool))
        self._has_column[new_families] = True

    def solve(self, is_allowed: BoolArray, cutoff: float) -> RelaxedSolution:
        """Optimize over the families in `is_allowed`, or stop once the bound reaches `cutoff`.

        The allowed families that have columns must include a DAG.
        """
        children = self._families.children
        while True:
            self._set_allowed_columns(is_allowed[self._column_families])
            column_values, duals = self._run_simplex()
            lagrangian_costs = self._compute_lagrangian_costs(is_allowed, duals)
            min_costs = np.minimum.reduceat(lagrangian_costs, self._child_starts)
            lower_bound = float(min_costs.sum() - (duals * self._upper_bounds).sum())
            entering_families = self._select_entering_families(lagrangian_costs)
            if lower_bound >= cutoff or not len(entering_families):
                is_positive = column_values > _VALUE_TOLERANCE
                return RelaxedSolution(
                    support_indices=self._column_families[is_positive],
                    values=column_values[is_positive],
                    lower_bound=lower_bound,
                    reduced_costs=lagrangian_costs - min_costs[children],
                )
            self.add_columns(entering_families)

    def add_cutting_planes(self, solution: RelaxedSolution) -> bool:
        """Add inequalities that every DAG satisfies and `solution` violates. Return whether any."""
        children = self._families.children
        parent_masks = self._families.parent_masks
        indices = solution.support_indices
        support = Support(children[indices], parent_masks[indices], solution.values)
        cluster_cuts = separate_cluster_cuts(support, self._families.variable_count)
        cuts = [
            _Cut(cut.compute_coefficients(children, parent_masks), cut.upper_bound)
            for cut in cluster_cuts
        ]
        if len(cuts) < _MIN_CLUSTER_CUTS:
            cuts += self._separate_zero_half_cuts(solution)
        if not cuts:
            return False
        rows, upper_bounds = zip(*cuts, strict=True)
        self._replace_stale_cuts(np.array(rows, dtype=np.int8), np.array(upper_bounds))
        return True

    def _separate_zero_half_cuts(self, solution: RelaxedSolution) -> list[_Cut]:
        """Find cuts that `solution` violates, from sums of the rows that are tight in it."""
        support_rows = self._rows[:, solution.support_indices].astype(np.int64)
        activities = (support_rows * solution.values).sum(axis=1)
        tight_rows = np.flatnonzero(activities > self._upper_bounds - _VALUE_TOLERANCE)
        tight_rows = tight_rows[np.argsort(self._upper_bounds[tight_rows], kind="stable")]
        row_sets = find_zero_half_row_sets(
            support_rows[tight_rows], self._upper_bounds[tight_rows], solution.values
        )
        cuts = []
        for row_set in row_sets:
            summed_rows = tight_rows[row_set]
            coefficients = self._rows[summed_rows].sum(axis=0, dtype=np.int32) // 2
            if coefficients.max() <= _MAX_CUT_COEFFICIENT:
                cuts.append(_Cut(coefficients, int(self._upper_bounds[summed_rows].sum()) // 2))
        return cuts

    def _replace_stale_cuts(self, rows: CoefficientArray, upper_bounds: IntArray) -> None:
        """Drop the cuts that are older than `_MAX_CUT_AGE`, and add `rows` with `upper_bounds`."""
        is_kept = self._last_binding_solves >= self._solve_count - _MAX_CUT_AGE
        is_kept[: self._families.variable_count] = True
        stale_rows = np.flatnonzero(~is_kept)
        if len(stale_rows):
            self._highs.deleteRows(len(stale_rows), stale_rows)
        lower_bounds = np.full(len(rows), -np.inf)
        entries = _compress_rows(rows[:, self._column_families])
        self._highs.addRows(len(rows), lower_bounds, upper_bounds.astype(float), *entries)
        self._rows = np.vstack([self._rows[is_kept], rows])
        self._upper_bounds = np.append(self._upper_bounds[is_kept], upper_bounds)
        self._last_binding_solves = np.append(
            self._last_binding_solves[is_kept], np.full(len(rows), self._solve_count)
        )
        self.work += rows.size / 10 + self._rows.size / 100

    def _set_allowed_columns(self, is_allowed: BoolArray) -> None:
        changed_columns = np.flatnonzero(is_allowed != self._is_column_allowed)
        changed_count = len(changed_columns)
        if changed_count:
            lower_bounds = np.zeros(changed_count)
            upper_bounds = np.where(is_allowed[changed_columns], np.inf, 0.0)
            self._highs.changeColsBounds(changed_count, changed_columns, lower_bounds, upper_bounds)
            self._is_column_allowed = is_allowed

    def _run_simplex(self) -> tuple[FloatArray, FloatArray]:
        """Return each column's value, and each row's dual: non-negative, and 0 unless a cut."""
        problem_size = len(self._column_families) + len(self._rows)
        self._solve_count += 1
        for _ in range(_MAX_RUNS_PER_SOLVE):
            self._highs.run()
            if self._owns_scheduler:
                self._highs.resetGlobalScheduler(True)
            _, iteration_count = self._highs.getInfoValue("simplex_iteration_count")
            self.work += problem_size * (iteration_count + _RUN_OVERHEAD_ITERATIONS)
            checkpoint(0.0)
            if self._highs.getModelStatus() != self._iteration_limit_status:
                break
        solution = self._highs.getSolution()
        duals = (-np.array(solution.row_dual) / self._cost_scale).clip(min=0)
        duals[: self._families.variable_count] = 0
        self._last_binding_solves[duals != 0] = self._solve_count
        return np.array(solution.col_value), duals

    def _compute_lagrangian_costs(self, is_allowed: BoolArray, duals: FloatArray) -> FloatArray:
        """Add to each family's cost its coefficients times `duals`. If not allowed, it is inf."""
        lagrangian_costs = np.where(is_allowed, self._costs, np.inf)
        _add_weighted_rows(self._rows, duals, lagrangian_costs)
        self.work += len(lagrangian_costs) * (1 + np.count_nonzero(duals) / 100)
        return lagrangian_costs

    def _select_entering_families(self, lagrangian_costs: FloatArray) -> IntArray:
        """Select the families that most improve on the best column of their child."""
        column_costs = np.where(self._has_column, lagrangian_costs, np.inf)
        min_column_costs = np.minimum.reduceat(column_costs, self._child_starts)
        gains = min_column_costs[self._families.children] - lagrangian_costs
        improving_families = np.flatnonzero(gains > _HIGHS_TOLERANCE / self._cost_scale)
        ranking = np.argsort(-gains[improving_families], kind="stable")
        return improving_families[ranking[:_MAX_NEW_COLUMNS]]


def _create_highs() -> Any:
    """Create a silent solver without presolve, so that it can resume from its last basis."""
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("presolve", "off")
    highs.setOptionValue("simplex_iteration_limit", _ITERATIONS_PER_RUN)
    return highs


def _request_single_thread(highs: Any) -> bool:
    """Make `highs` use one thread, unless the caller's solver has more. Return whether it does.

    A run fixes the thread count of HiGHS's shared scheduler, and a run with another count then
    fails. So a scheduler with one thread must be reset after each run.
    """
    import highspy

    highs.setOptionValue("threads", 1)
    if highs.run() == highspy.HighsStatus.kError:
        highs.setOptionValue("threads", 0)
        return False
    highs.resetGlobalScheduler(True)
    return True


def _compress_rows(matrix: CoefficientArray) -> _CompressedRows:
    row_indices, column_indices = np.nonzero(matrix)
    return _CompressedRows(
        nonzero_count=len(column_indices),
        row_starts=np.searchsorted(row_indices, np.arange(len(matrix))),
        column_indices=column_indices,
        coefficients=matrix[row_indices, column_indices].astype(float),
    )


@kernel
def _add_weighted_rows(rows: CoefficientArray, weights: FloatArray, totals: FloatArray) -> None:
    """Add `weights @ rows` to `totals`, in a fixed order and skipping zero weights."""
    pending_steps = 0
    for row_index in range(len(rows)):
        weight = weights[row_index]
        if weight:
            pending_steps = record_work(pending_steps, len(totals))
            coefficients = rows[row_index]
            for column in range(len(totals)):
                totals[column] += weight * coefficients[column]
