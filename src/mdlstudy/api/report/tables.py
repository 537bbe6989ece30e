"""A family that is a table, a sparse table or a tree, as a labelled table of bounded size."""

from collections.abc import Sequence
from math import prod

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.drawing.distributions import format_percentage
from mdlstudy.model.distributions.base import ConditionalDistribution
from mdlstudy.model.distributions.sparse import SparseDistribution
from mdlstudy.model.distributions.tree import LEAF, DecisionTree, TreeDistribution
from mdlstudy.model.overview.marginals import Marginals
from mdlstudy.reporting.html.page import Cell, FamilySection, Table

MAX_ROWS = 40
MAX_STATE_COLUMNS = 10

_RANK_HEADINGS = ("most probable", "second", "third")  # of a child with more states than that
_ANY_STATE = -1


def describe_table(family: ConditionalDistribution, marginals: Marginals) -> FamilySection:
    """Tabulate `family`. Of too many rows, those that the model reaches most often are shown."""
    model = marginals.model
    parent_arities = [model.arities[parent] for parent in family.parents]
    sample_codes = np.asarray(marginals.sample.codes)
    if isinstance(family, TreeDistribution):
        form = "decision tree"
        row_count = family.tree.leaf_count
        contexts = family.find_contexts(sample_codes, model.arities)
        rows, frequencies = _select_rows(contexts, row_count)
        conditions = np.array(_list_leaf_conditions(family.tree))[rows]
        probabilities = family.probabilities[rows]
    else:
        form = "sparse table" if isinstance(family, SparseDistribution) else "table"
        row_count = prod(parent_arities)
        contexts = compute_configurations(sample_codes, model.arities, family.parents)
        rows, frequencies = _select_rows(contexts, row_count)
        conditions = np.transpose(np.unravel_index(rows, parent_arities))
        probabilities = _get_probabilities(family, rows, model.arities[family.child])
    headings, value_rows = _format_probabilities(probabilities, model.states[family.child])
    table_rows = [
        [*_format_condition(condition, family.parents, model.states), Cell(frequency), *values]
        for condition, frequency, values in zip(conditions, frequencies, value_rows, strict=True)
    ]
    parent_names = [model.names[parent] for parent in family.parents]
    table = Table(
        headings=[*parent_names, "frequency", *headings],
        rows=table_rows,
        label_count=len(parent_names) + 1,
        value_heading=model.names[family.child],
    )
    notes = []
    if len(table_rows) < row_count:
        notes.append(f"The {len(table_rows)} most frequent of {row_count:,} rows.")
    return FamilySection(form, notes, table)


def _select_rows(contexts: IntArray, row_count: int) -> tuple[IntArray, list[str]]:
    """Select the rows to show, and format the fraction of the sampled `contexts` in each."""
    if row_count <= MAX_ROWS:
        rows = np.arange(row_count)
        counts = np.bincount(contexts, minlength=row_count)
    else:
        rows, counts = np.unique(contexts, return_counts=True)
        ranks = np.argsort(-counts, kind="stable")[:MAX_ROWS]
        rows = rows[ranks]
        counts = counts[ranks]
    # A row that the sample never reaches is rare, but need not be impossible.
    return rows, [format_percentage(count / len(contexts)) for count in counts.clip(min=1).tolist()]


def _get_probabilities(family: ConditionalDistribution, rows: IntArray, arity: int) -> FloatArray:
    """Return `rows` of the table of `family`, without expanding a sparse one."""
    if isinstance(family, SparseDistribution):
        return np.array([family.table.take(row * arity + np.arange(arity)) for row in rows])
    return family.to_table()[rows]


def _list_leaf_conditions(tree: DecisionTree) -> list[tuple[int, ...]]:
    """List the state of each parent on the path to each leaf, or `_ANY_STATE` if it has none."""
    conditions = []
    pending_conditions = [(_ANY_STATE,) * len(tree.parent_arities)]  # a stack
    for position in tree.splits:
        condition = pending_conditions.pop()
        if position == LEAF:
            conditions.append(condition)
        else:
            pending_conditions += [
                (*condition[:position], state, *condition[position + 1 :])
                for state in reversed(range(tree.parent_arities[position]))
            ]
    return conditions


def _format_condition(
    condition: IntArray, parents: Sequence[int], states: Sequence[Sequence[str]]
) -> list[Cell]:
    return [
        Cell("(any)" if state == _ANY_STATE else states[parent][state])
        for parent, state in zip(parents, condition, strict=True)
    ]


def _format_probabilities(
    probabilities: FloatArray, states: Sequence[str]
) -> tuple[Sequence[str], list[list[Cell]]]:
    """Return the headings and the cells of the columns of the child, which has `states`."""
    if len(states) <= MAX_STATE_COLUMNS:
        return states, [[*map(_create_probability_cell, row)] for row in probabilities]
    rows = []
    for row in probabilities:
        cells = []
        for state in np.argsort(-row, kind="stable")[: len(_RANK_HEADINGS)]:
            cells += [Cell(states[state]), _create_probability_cell(row[state])]
        rows.append(cells)
    return [heading for rank in _RANK_HEADINGS for heading in (rank, "")], rows


def _create_probability_cell(probability: float) -> Cell:
    return Cell(format_percentage(probability, decimal_count=1), float(probability))
