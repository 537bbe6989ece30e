"""Exact inference in one network, for many rows that each have their own missing values.

Each row gets its own variable elimination (see `planning`), so its cost is one pass over its cells
plus the work that its missing values need: a nearly complete row is cheap however dense the network
is. A row's result does not depend on the other rows. `model.encoded` documents the arguments.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from math import prod

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray, IntArray
from mdlstudy._runtime.errors import InputError
from mdlstudy.graph.dag import Dag
from mdlstudy.inference.buckets import infer_rows, mark_rows_over_limit
from mdlstudy.inference.compact_tables import SparseTable, StoredTable
from mdlstudy.inference.layout import (
    MAX_AXES,
    EliminationPlan,
    FactorGraph,
    Factors,
    allocate_plan,
    allocate_workspace,
)
from mdlstudy.inference.lines import create_compact_layout, get_stored_probabilities

_INITIAL_BUFFER_CELLS = 1 << 14  # for the results of steps, until a row needs more


class InferenceEngine:
    """A network laid out for the kernels. Any number of threads may share it."""

    def __init__(
        self,
        arities: Sequence[int],
        parents: Sequence[Sequence[int]],
        tables: Sequence[StoredTable],
    ) -> None:
        self._variable_count = len(arities)
        self._table_factors = _create_table_factors(arities, parents, tables)
        self._graph = _create_factor_graph(arities, parents)
        self._tables = tables
        # The networks of an average share their sparse tables, so no engine keeps a copy of those.
        has_sparse_table = any(isinstance(table, SparseTable) for table in tables)
        self._compact_layout = None if has_sparse_table else create_compact_layout(tables)
        probabilities = [get_stored_probabilities(table).ravel() for table in tables]
        with np.errstate(divide="ignore"):
            self._log_tables = np.log2(np.concatenate(probabilities, dtype=np.float64))
        table_offsets = self._table_factors.value_offsets[:-1]
        self._has_zero = np.minimum.reduceat(self._log_tables, table_offsets) == -np.inf

    def exceeds_limit(
        self, codes: CodeArray, targets: Sequence[int], relative: bool, max_cells: int
    ) -> BoolArray:
        """Test which rows have a plan that visits more than `max_cells` cells."""
        codes = self._check_codes(codes)
        max_cells = min(max_cells, limits.MAX_INFERENCE_CELLS)
        is_over_limit = np.ones(codes.shape[1], np.bool_)
        if self._count_configurations(targets) <= max_cells:
            factors = self._allocate_factors()
            plan = self._allocate_plan(targets, relative)
            mark_rows_over_limit(self._graph, factors, plan, codes, max_cells, is_over_limit)
        return is_over_limit

    def compute_log_joint(
        self, codes: CodeArray, targets: Sequence[int], relative: bool
    ) -> FloatArray:
        """Return log₂ P(`targets`, the other observed cells) of each row."""
        return self._run_elimination(self._check_codes(codes), targets, relative, np.empty(0))

    def sample_missing(
        self, codes: CodeArray, uniforms: FloatArray
    ) -> tuple[CodeArray, FloatArray]:
        """Return `codes` with the missing values drawn, and log₂ P(the observed cells)."""
        completed_codes = self._check_codes(codes).copy()
        log_joint = self._run_elimination(completed_codes, (), False, uniforms)
        return completed_codes, log_joint[:, 0]

    def _run_elimination(
        self, codes: CodeArray, targets: Sequence[int], relative: bool, uniforms: FloatArray
    ) -> FloatArray:
        max_cells = limits.MAX_INFERENCE_CELLS
        configuration_count = self._count_configurations(targets)
        if configuration_count > max_cells:
            raise limits.create_inference_limit_error()
        graph = self._graph
        factors = self._allocate_factors()
        plan = self._allocate_plan(targets, relative)
        compact = self._compact_layout or create_compact_layout(self._tables)
        workspace = allocate_workspace(graph)
        log_joint = np.empty((codes.shape[1], configuration_count))
        table_cells = len(self._log_tables)
        buffer_cells = _INITIAL_BUFFER_CELLS
        row = 0
        while True:
            values = np.empty(table_cells + buffer_cells)
            values[:table_cells] = self._log_tables
            row, is_over_limit = infer_rows(
                graph,
                factors,
                compact,
                plan,
                workspace,
                values,
                max_cells,
                codes,
                row,
                log_joint,
                uniforms,
            )
            if row == len(log_joint):
                return log_joint
            if is_over_limit:
                raise limits.create_inference_limit_error()
            required_cells = int(plan.values_end[0]) - table_cells
            buffer_cells = max(required_cells, min(4 * buffer_cells, max_cells // 2))
            if len(uniforms):
                remaining_count = np.count_nonzero(codes[:, row:] == MISSING)
                uniforms = uniforms[len(uniforms) - remaining_count :]

    def _count_configurations(self, targets: Sequence[int]) -> int:
        return prod(self._graph.arities[list(targets)].tolist())

    def _check_codes(self, codes: CodeArray) -> CodeArray:
        if codes.dtype != np.uint16 or codes.ndim != 2 or len(codes) != self._variable_count:
            raise InputError(
                f"codes must be uint16 with shape ({self._variable_count}, row_count); "
                f"got {codes.dtype} with shape {codes.shape}"
            )
        return np.require(codes, requirements=["C", "W"])

    def _allocate_factors(self) -> Factors:
        """Copy the tables' factors, with capacity for the result of every step."""
        max_steps = self._variable_count + 1
        tables = self._table_factors
        return Factors(
            value_offsets=_extend_array(tables.value_offsets, max_steps),
            scope_offsets=_extend_array(tables.scope_offsets, max_steps),
            scopes=_extend_array(tables.scopes, max_steps * MAX_AXES),
            strides=_extend_array(tables.strides, max_steps * MAX_AXES),
        )

    def _allocate_plan(self, targets: Sequence[int], relative: bool) -> EliminationPlan:
        if len(set(targets) & set(range(self._variable_count))) < len(targets):
            raise InputError(f"targets must be distinct variables of the network; got {targets}")
        # A table without zeros cannot make the evidence impossible.
        is_mandatory = self._has_zero if relative else np.ones(self._variable_count, np.bool_)
        non_constant_targets = (target for target in targets if self._graph.arities[target] > 1)
        return allocate_plan(self._variable_count, _to_array(non_constant_targets), is_mandatory)


def _create_table_factors(
    arities: Sequence[int], parents: Sequence[Sequence[int]], tables: Sequence[StoredTable]
) -> Factors:
    scopes = [(*child_parents, child) for child, child_parents in enumerate(parents)]
    strides = []
    for child, scope, table in zip(range(len(arities)), scopes, tables, strict=True):
        shape = [arities[variable] for variable in scope]
        # Kernels check no index, so their input is checked here.
        has_wrong_size = isinstance(table, np.ndarray) and table.size != prod(shape)
        if min(scope) < 0 or len(set(scope)) < len(scope) or has_wrong_size:
            raise InputError(f"the table of variable {child} does not fit its parents")
        strides += [prod(shape[axis + 1 :]) for axis in range(len(scope))]
    return Factors(
        value_offsets=_compute_offsets(get_stored_probabilities(table).size for table in tables),
        scope_offsets=_compute_offsets(map(len, scopes)),
        scopes=_to_array(chain(*scopes)),
        strides=_to_array(strides),
    )


def _create_factor_graph(arities: Sequence[int], parents: Sequence[Sequence[int]]) -> FactorGraph:
    families = [[variable] for variable in range(len(arities))]
    for child, child_parents in enumerate(parents):
        for parent in child_parents:
            families[parent].append(child)
    return FactorGraph(
        arities=_to_array([*arities, 1]),
        reverse_order=_to_array(reversed(Dag.from_parents(parents).sort_topologically())),
        family_offsets=_compute_offsets(map(len, families)),
        families=_to_array(chain(*families)),
    )


def _to_array(integers: Iterable[int]) -> IntArray:
    return np.fromiter(integers, np.int64)


def _compute_offsets(lengths: Iterable[int]) -> IntArray:
    return _to_array(accumulate(lengths, initial=0))


def _extend_array(array: IntArray, extra_length: int) -> IntArray:
    return np.concatenate([array, np.empty(extra_length, np.int64)])
