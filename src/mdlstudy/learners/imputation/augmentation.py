"""Extra edges for the network from which missing values are sampled.

Values that are sampled without an edge hide it from the next search: with four fifths of a column
missing, it shows a twenty-fifth of its strength. So each variable first gets the extra parent that
looks best in the rows where both are observed.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import checkpoint, record_work
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.imputation.em import EmEstimate

_MIN_PAIR_MISSING_RATE = 0.02  # a pair whose rates sum to less loses too little to need an edge
_BUFFER_CELLS = 1 << 16  # for a family's counts with and without the extra parent


class _CandidateEdge(NamedTuple):
    """An extra edge. Sorting puts the best first."""

    cost: float  # minus the bits that it saves
    child: int
    parent: int


class _ObservedRows(NamedTuple):
    """All rows, with `MISSING` for each missing value."""

    codes: CodeArray
    weights: FloatArray
    arities: IntArray


def augment_estimate(
    estimate: EmEstimate,
    constraints: Constraints,
    bits_per_parameter: float,
    *,
    allow_sparse_parents: bool,
) -> EmEstimate:
    """Add at most one parent to each variable, where it saves over `bits_per_parameter`.

    Without `allow_sparse_parents`, a mostly missing variable can be a parent only of another such
    variable, so that it cannot hide the edges of the rest.
    """
    if 2 * estimate.data.missing_rates.max() < _MIN_PAIR_MISSING_RATE:
        return estimate
    edges = _find_candidate_edges(estimate, constraints, bits_per_parameter, allow_sparse_parents)
    augmented_children = set()
    for _, child, parent in sorted(edges):
        if child not in augmented_children and not estimate.dag.has_path(child, parent):
            estimate = estimate.add_edge(parent, child)
            augmented_children.add(child)
    return estimate


def _find_candidate_edges(
    estimate: EmEstimate,
    constraints: Constraints,
    bits_per_parameter: float,
    allow_sparse_parents: bool,
) -> list[_CandidateEdge]:
    data = estimate.data
    completed = estimate.to_completed_dataset()
    observed_codes = completed.codes.copy()
    observed_codes[:, completed.row_count - data.row_count :] = data.codes
    arities = np.array(data.arities)
    observed = _ObservedRows(observed_codes, completed.effective_weights, arities)
    buffer = np.empty(_BUFFER_CELLS)
    edges = []
    for child, arity in enumerate(data.arities):
        family = estimate.dag.get_family(child)
        cell_count = prod(data.arities[member] for member in family)
        is_candidate = _select_candidate_parents(estimate, constraints, child, allow_sparse_parents)
        is_candidate &= arities <= _BUFFER_CELLS // (2 * cell_count)
        if is_candidate.any():
            rows = np.flatnonzero(observed_codes[child] != MISSING)
            cells = compute_configurations(completed.codes, data.arities, family)[rows]
            gains = np.zeros(len(arities))
            _compute_gains(observed, is_candidate, rows, cells, cell_count, arity, buffer, gains)
            gains -= bits_per_parameter * cell_count / arity * (arity - 1) * (arities - 1)
            for parent in np.flatnonzero(gains > 0).tolist():
                edges.append(_CandidateEdge(-round(gains[parent], 6), child, parent))
        checkpoint(0.0)
    return edges


def _select_candidate_parents(
    estimate: EmEstimate, constraints: Constraints, child: int, allow_sparse_parents: bool
) -> BoolArray:
    """Return the mask of the variables that are worth trying as an extra parent of `child`."""
    data = estimate.data
    parents = estimate.dag.get_parents(child)
    is_candidate = np.zeros(len(data.arities), np.bool_)
    if len(parents) >= constraints.parent_limit:
        return is_candidate
    is_candidate[list(constraints.optional.get_parents(child))] = True
    is_candidate[list(parents)] = False
    is_candidate &= data.missing_rates + data.missing_rates[child] >= _MIN_PAIR_MISSING_RATE
    if not (allow_sparse_parents or data.is_sparse[child]):
        is_candidate &= ~data.is_sparse
    return is_candidate


@kernel
def _compute_gains(
    observed: _ObservedRows,
    is_candidate: BoolArray,
    rows: IntArray,
    cells: IntArray,
    cell_count: int,
    child_arity: int,
    buffer: FloatArray,
    gains: FloatArray,
) -> None:
    """Write the data bits that each candidate saves as an extra parent, where it is observed.

    `cells` has the cell of the child's current table for each of `rows`.
    """
    weights = observed.weights
    pending_steps = 0
    for candidate in range(len(is_candidate)):
        if not is_candidate[candidate]:
            continue
        candidate_codes = observed.codes[candidate]
        split_cell_count = observed.arities[candidate] * cell_count
        split_counts = buffer[:split_cell_count]
        pooled_counts = buffer[split_cell_count : split_cell_count + cell_count]
        buffer[: split_cell_count + cell_count] = 0
        for index in range(len(rows)):
            code = candidate_codes[rows[index]]
            if code != MISSING:
                split_counts[code * cell_count + cells[index]] += weights[rows[index]]
        for cell in range(split_cell_count):
            pooled_counts[cell % cell_count] += split_counts[cell]
        pooled_bits = _compute_data_bits(pooled_counts, child_arity)
        gains[candidate] = pooled_bits - _compute_data_bits(split_counts, child_arity)
        pending_steps = record_work(pending_steps, len(rows) + 10 * split_cell_count)


@kernel
def _compute_data_bits(counts: FloatArray, child_arity: int) -> float:
    """Compute minus the maximum log₂ likelihood of flat `counts`, with the child's axis last."""
    bits = 0.0
    for start in range(0, len(counts), child_arity):
        total = 0.0
        for count in counts[start : start + child_arity]:
            total += count
            bits -= count * np.log2(count if count else 1.0)
        bits += total * np.log2(total if total else 1.0)
    return bits
