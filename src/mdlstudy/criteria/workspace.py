"""The kernels that count families and call a formula by its address.

They are compiled once for all criteria, and so are the searches that call `score_family`.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CountArray, FloatArray, IntArray, WordArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.jit.intrinsics import call_address, popcount
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.counting.counter import FamilyCounter, count_configurations, count_family
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import SPARSE_STRIDE, FamilyCounts
from mdlstudy.graph.bit_sets import unpack_bits

MAX_CONFIGURATIONS = 1e200  # past this, q overflows in the formulas
CHECKPOINT_STEPS = 1 << 22  # rows counted or cells read between checkpoints: milliseconds


class ScoreWorkspace(NamedTuple):
    """All that a kernel needs to score any family of one dataset."""

    counter: FamilyCounter
    context: ScoringContext
    formula_address: int
    has_custom_counting: bool
    checkpoint_interval: int  # a caller of `score_family` calls `checkpoint` every so many families


@kernel
def score_family(
    workspace: ScoreWorkspace, child: int, parent_words: WordArray, max_cells: float
) -> float:
    """Return the bits of `child` with the parents in the bit set `parent_words`.

    The result is infinity above `max_cells` cells, and NaN above `MAX_CONFIGURATIONS`.
    """
    counter = workspace.counter
    parent_count = unpack_bits(parent_words, counter.family)
    counter.family[parent_count] = child
    configuration_count = count_configurations(counter.arities, counter.family[:parent_count])
    if configuration_count * counter.arities[child] > max_cells:
        return np.inf
    if configuration_count > MAX_CONFIGURATIONS:
        return np.nan
    if workspace.has_custom_counting:
        return call_address(workspace.formula_address, (counter, parent_count, workspace.context))
    layout = count_family(counter, parent_count)
    counts = FamilyCounts(
        cell_counts=counter.cell_counts[: layout.cell_count],
        configuration_totals=counter.configuration_totals[: layout.configuration_count],
        parent_count=parent_count,
        configuration_count=configuration_count,
        arity=counter.arities[child],
        child=as_int64(child),
        child_stride=as_int64(1 if layout.is_dense else SPARSE_STRIDE),
        child_state_by_cell=counter.child_state_by_cell,
    )
    return call_address(workspace.formula_address, (counts, workspace.context))


@kernel
def score_by_counting(
    workspace: ScoreWorkspace, children: IntArray, parent_words: WordArray, bits: FloatArray
) -> None:
    """Fill `bits` with the score of each family, counted from the rows."""
    for index in range(len(children)):
        bits[index] = score_family(workspace, children[index], parent_words[index], inf)
        if (index + 1) % workspace.checkpoint_interval == 0:
            checkpoint(index / len(children))


@kernel
def score_from_lattice(
    lattice_counts: CountArray,
    offsets: IntArray,
    arities: IntArray,
    formula_address: int,
    context: ScoringContext,
    children: IntArray,
    parent_masks: IntArray,
    bits: FloatArray,
) -> None:
    """Fill `bits` with the score of each family, from the arrays of a `CountLattice`."""
    pending_steps = 0
    for index in range(len(children)):
        child = children[index]
        parent_mask = parent_masks[index]
        family_mask = parent_mask | (1 << child)
        cell_counts = lattice_counts[offsets[family_mask] : offsets[family_mask + 1]]
        totals = lattice_counts[offsets[parent_mask] : offsets[parent_mask + 1]]
        later_parents = parent_mask >> child << child  # their states change faster than the child's
        counts = FamilyCounts(
            cell_counts=cell_counts,
            configuration_totals=totals,
            parent_count=popcount(parent_mask),
            configuration_count=float(len(totals)),
            arity=arities[child],
            child=child,
            child_stride=offsets[later_parents + 1] - offsets[later_parents],
            child_state_by_cell=cell_counts,  # not read, since the table is dense
        )
        bits[index] = call_address(formula_address, (counts, context))
        pending_steps += len(cell_counts)
        if pending_steps > CHECKPOINT_STEPS:
            pending_steps = 0
            checkpoint(index / len(children))


@kernel
def score_without_data(
    workspace: ScoreWorkspace, children: IntArray, parent_words: WordArray, bits: FloatArray
) -> None:
    """Fill `bits` with the score of each family when all its counts are zero."""
    counter = workspace.counter
    no_counts = counter.cell_counts[:0]
    for index in range(len(children)):
        child = children[index]
        parent_count = unpack_bits(parent_words[index], counter.family)
        parents = counter.family[:parent_count]
        counts = FamilyCounts(
            cell_counts=no_counts,
            configuration_totals=no_counts,
            parent_count=parent_count,
            configuration_count=count_configurations(counter.arities, parents),
            arity=counter.arities[child],
            child=child,
            child_stride=as_int64(SPARSE_STRIDE),
            child_state_by_cell=no_counts,
        )
        bits[index] = call_address(workspace.formula_address, (counts, workspace.context))
