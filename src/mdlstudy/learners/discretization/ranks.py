"""A dataset with its numeric variables reduced to ranks, in a form that is invariant to negation.

A variable's *levels* are its states, followed by one more for a missing value if it is nullable.
The states of a ranked variable are the nonempty cells of its fine grid, followed by its labels.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mdlstudy._runtime.arrays import MISSING, CodeArray, FloatArray, IntArray, WordArray
from mdlstudy.counting.rows import get_row_weights
from mdlstudy.data.binning import apply_bins
from mdlstudy.data.bins import Bins
from mdlstudy.data.canonical_order import CanonicalOrder
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.variables import CategoricalVariable, Variable
from mdlstudy.learners.discretization.views import get_initial_bins

type RankCuts = tuple[int, ...]  # ascending; each is the number of nonempty cells before the cut

_MISSING_LEVEL_NAME = "\0missing"  # equal to no label


@dataclass(frozen=True, eq=False)
class RankedColumn:
    """The nonempty cells of one variable's fine grid, in ascending or descending order."""

    grid: Bins
    grid_indices: IntArray  # of the nonempty cells; descending if the column is reversed
    cell_sizes: IntArray | FloatArray  # the number of observations in each nonempty cell
    labels: tuple[str, ...]  # the states that are not numbers
    is_nullable: bool

    @property
    def cell_count(self) -> int:
        """The number of nonempty cells."""
        return len(self.grid_indices)

    @property
    def label_count(self) -> int:
        """The number of states that are not numbers."""
        return len(self.labels)

    @property
    def extra_level_count(self) -> int:
        """The number of levels that follow the cells."""
        return self.label_count + int(self.is_nullable)

    def reverse_cells(self) -> RankedColumn:
        """Return a copy with the cells in the opposite order."""
        return replace(self, grid_indices=self.grid_indices[::-1], cell_sizes=self.cell_sizes[::-1])

    def compute_even_cuts(self, bin_count: int) -> RankCuts:
        """Compute the cuts that come nearest to `bin_count` bins of equal size."""
        if self.cell_count <= bin_count:
            return tuple(range(1, self.cell_count))
        cumulative_sizes = self.cell_sizes.cumsum()
        scaled_targets = cumulative_sizes[-1] * np.arange(1, bin_count)[:, None]
        distances = np.abs(cumulative_sizes[:-1] * bin_count - scaled_targets)
        return tuple(np.unique(distances.argmin(axis=1) + 1).tolist())

    def merge_levels(self, levels: CodeArray, cuts: RankCuts) -> CodeArray:
        """Convert `levels` over the cells to levels over the bins that `cuts` make."""
        bin_indices = np.searchsorted(cuts, np.arange(self.cell_count), side="right")
        extra_levels = len(cuts) + 1 + np.arange(self.extra_level_count)
        return np.append(bin_indices, extra_levels).astype(np.uint16).take(levels)

    def to_bins(self, cuts: RankCuts) -> Bins:
        """Convert `cuts` to numbers. Where empty cells leave a choice, take the middle cut."""
        indices = self.grid_indices
        cut_indices = sorted((indices[cut - 1] + indices[cut] - 1) // 2 for cut in cuts)
        return Bins(tuple(self.grid.cuts[index] for index in cut_indices), self.grid.is_date)


class RankedDataset:
    """A dataset whose content alone decides each ranked column's direction and the row order.

    So a negated column gives identical `levels`, and every later tie is broken the same way.
    `dataset` is the unbinned dataset with its rows in that order.
    """

    def __init__(self, dataset: Dataset) -> None:
        """Rank every unbinned variable of `dataset`, none of which may ask for quantile bins."""
        grids = get_initial_bins(dataset)
        grid_view = apply_bins(dataset, grids)
        levels = grid_view.codes.copy()
        for variable in dataset.nullable_variables:
            levels[variable, levels[variable] == MISSING] = grid_view.arities[variable]
        self.columns: dict[int, RankedColumn] = {}
        for variable, grid in grids.items():
            self.columns[variable], new_levels = _rank_column(grid_view, variable, grid)
            levels[variable] = new_levels.take(levels[variable])
        row_order = self._orient_columns(grid_view, levels).argsort()
        self.dataset = dataset.select_rows(row_order)
        self.levels: CodeArray = levels.take(row_order, axis=1)

    def compute_even_cuts(self, bin_count: int) -> dict[int, RankCuts]:
        """Compute the cuts for about `bin_count` equal bins in each ranked column."""
        columns = self.columns.items()
        return {variable: column.compute_even_cuts(bin_count) for variable, column in columns}

    def to_binned_dataset(self, cuts: Mapping[int, RankCuts]) -> Dataset:
        """Return the rows in the bins of `cuts`, in ascending order and named by their bounds."""
        bins = {variable: self.columns[variable].to_bins(cuts[variable]) for variable in cuts}
        return apply_bins(self.dataset, bins)

    def to_rank_dataset(self, cuts: Mapping[int, RankCuts]) -> Dataset:
        """Return the rows in the bins of `cuts`, in each column's direction and named by index."""
        codes, variables = self._merge_cells(cuts)
        nullable_variables = self.dataset.nullable_variables
        for variable in nullable_variables:
            codes[variable, codes[variable] == len(variables[variable].states)] = MISSING
        schema = self.dataset.schema.replace_variables(variables)
        return Dataset(schema, codes, self.dataset.weights, nullable_variables=nullable_variables)

    def to_level_dataset(self, cuts: Mapping[int, RankCuts]) -> Dataset:
        """Return the rows in the bins of `cuts`, as complete data with a state for each level."""
        levels, variables = self._merge_cells(cuts)
        for index in self.dataset.nullable_variables:
            states = (*variables[index].states, _MISSING_LEVEL_NAME)
            variables[index] = CategoricalVariable(variables[index].name, states)
        schema = self.dataset.schema.replace_variables(variables)
        return Dataset(schema, levels, self.dataset.weights)

    def _merge_cells(self, cuts: Mapping[int, RankCuts]) -> tuple[CodeArray, list[Variable]]:
        levels = self.levels.copy()
        variables = list(self.dataset.schema.variables)
        for index, column_cuts in cuts.items():
            column = self.columns[index]
            levels[index] = column.merge_levels(levels[index], column_cuts)
            bin_names = map(str, range(len(column_cuts) + 1))
            variables[index] = CategoricalVariable(
                variables[index].name, (*bin_names, *column.labels)
            )
        return levels, variables

    def _orient_columns(self, dataset: Dataset, levels: CodeArray) -> WordArray:
        """Reverse some columns, and their `levels` in place. Return a hash of each final row."""
        row_hashes = self._hash_invariant_features(dataset, levels)
        # With missing values a direction can change a draw, so no order of labels may decide it.
        order = CanonicalOrder(dataset) if dataset.nullable_variables else None
        for variable, column_levels in enumerate(levels):
            column = self.columns.get(variable)
            if column and _count_direction_votes(column, column_levels, row_hashes, dataset) < 0:
                new_levels = np.arange(column.cell_count + column.extra_level_count)
                new_levels[: column.cell_count] = np.arange(column.cell_count)[::-1]
                column_levels[:] = new_levels.take(column_levels)
                self.columns[variable] = column.reverse_cells()
            if order and not column:
                row_hashes = _update_hashes(row_hashes, order.rank_states(variable, column_levels))
            else:
                row_hashes = _update_hashes(row_hashes, column_levels)
        if dataset.weights is None:
            return row_hashes
        return _update_hashes(row_hashes, get_row_weights(dataset).astype(np.int64))

    def _hash_invariant_features(self, dataset: Dataset, levels: CodeArray) -> WordArray:
        """Hash each row by features that depend on no column's direction and no label's name."""
        row_hashes = np.zeros(dataset.row_count, np.uint64)
        for variable, column_levels in enumerate(levels):
            if column := self.columns.get(variable):
                features = np.arange(column.cell_count + column.extra_level_count)
                ranks = np.arange(column.cell_count)
                features[: column.cell_count] = np.minimum(ranks, ranks[::-1])
            else:
                weight_sums = np.bincount(column_levels, dataset.weights)
                features = (weight_sums / dataset.count_unit).astype(np.int64)
            row_hashes = _update_hashes(row_hashes, features.take(column_levels))
        return row_hashes


def _rank_column(grid_view: Dataset, variable: int, grid: Bins) -> tuple[RankedColumn, IntArray]:
    """Return the ranked column of `variable`, and the new index of each level in `grid_view`."""
    states = grid_view.schema.states[variable]
    index_by_label = {label: index for index, label in enumerate(grid.labels)}
    grid_indices = np.array([index_by_label.get(state, -1) for state in states])
    counts = grid_view.counts(variable, ())
    cell_codes = np.flatnonzero((grid_indices >= 0) & (counts > 0))
    cell_codes = cell_codes[grid_indices[cell_codes].argsort()]
    label_codes = np.flatnonzero(grid_indices < 0)
    column = RankedColumn(
        grid,
        grid_indices=grid_indices[cell_codes],
        cell_sizes=counts[cell_codes],
        labels=tuple(states[code] for code in label_codes),
        is_nullable=variable in grid_view.nullable_variables,
    )
    missing_level = len(states)
    old_levels = np.concatenate([cell_codes, label_codes, [missing_level]])
    new_levels = np.zeros(missing_level + 1, np.int64)
    new_levels[old_levels] = np.arange(len(old_levels))
    return column, new_levels


def _count_direction_votes(
    column: RankedColumn, levels: CodeArray, row_hashes: WordArray, dataset: Dataset
) -> int:
    """Sum the row hashes in the lower half of `column`, minus those in its upper half."""
    all_levels = np.arange(column.cell_count + column.extra_level_count)
    signs = np.sign(column.cell_count - 1 - 2 * all_levels)
    signs[column.cell_count :] = 0
    votes = (row_hashes >> 40).astype(np.int64) * signs.take(levels)
    return int(votes.sum() if dataset.weights is None else votes @ get_row_weights(dataset))


def _update_hashes(hashes: WordArray, values: IntArray | CodeArray) -> WordArray:
    mixed = (hashes + values.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> 29) * np.uint64(0xBF58476D1CE4E5B9)
