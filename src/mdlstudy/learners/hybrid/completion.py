"""A complete table for `hybrid`: numbers get quantile bins, and missing values are drawn.

Each incomplete column is regressed on all others, and drawn from that in turn (chained equations).
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import MISSING, BoolArray, FloatArray, IntArray
from mdlstudy._runtime.progress import scale_progress
from mdlstudy._runtime.threads import parallel_map
from mdlstudy.criteria.builtin.adaptive import get_parent_set_bits
from mdlstudy.data.binning import apply_bins
from mdlstudy.data.canonical_order import CanonicalOrder, mix_bits
from mdlstudy.data.dataset import Dataset, NumericColumn
from mdlstudy.data.rows import Rows
from mdlstudy.data.variables import NumericVariable
from mdlstudy.model.distributions.regression import NumericRegression, Regression
from mdlstudy.regression.families import MAX_REGRESSION_STATES, fit_regression
from mdlstudy.regression.numbers import Histogram, choose_bins
from mdlstudy.regression.selection import SelectionSettings
from mdlstudy.regression.table import RegressionTable

# The settings of each round. The first draws weaken every dependence, and linear rounds mend that.
_ROUND_SETTINGS = (*[SelectionSettings(max_rounds=0)] * 3, SelectionSettings(max_rounds=2))
_DRAWS_PER_FIT = 4
_MAX_SPLIT_ROWS = 1 << 14  # above this, several observations of a weighted row share one draw


class CompleteRows(NamedTuple):
    """A binned dataset without missing values, and the exact numbers of its numeric variables."""

    dataset: Dataset
    numbers: Mapping[int, FloatArray]
    has_shared_draws: bool = False  # a drawn value stands for several observations
    observed_masks: Mapping[int, BoolArray] = MappingProxyType({})  # of the variables with draws

    def select_rows(self, rows: IntArray, weights: FloatArray | IntArray | None) -> CompleteRows:
        """Return `rows`, with any new `weights`. A variable without numbers there loses them."""
        numbers = {
            variable: selected
            for variable, values in self.numbers.items()
            if not np.isnan(selected := values[rows]).all()
        }
        return CompleteRows(self.dataset.select_rows(rows, weights), numbers)


def bin_numbers(dataset: Dataset) -> tuple[Dataset, list[int]]:
    """Bin the unbinned variables. Also list those that have numbers enough to be regressed."""
    bins_by_variable = {}
    for index, variable in dataset.schema.unbinned_variables.items():
        numbers = dataset.numeric_columns[index].values
        histogram = Histogram.from_numbers(numbers, dataset.effective_weights)
        bins_by_variable[index] = choose_bins(histogram, variable.kind == "date")
    numeric_variables = [index for index, bins in bins_by_variable.items() if bins.cuts]
    return apply_bins(dataset, bins_by_variable), numeric_variables


def complete_rows(dataset: Dataset, rng: Generator) -> CompleteRows:
    """Bin `dataset`, sort its rows, and draw each missing value given the rest of its row.

    The order and the draws depend on no column's name or sign.
    """
    dataset = _expand_small_table(dataset)
    binned, numeric_variables = bin_numbers(dataset)
    signs = {variable: _get_skew_sign(dataset, variable) for variable in numeric_variables}
    oriented, _ = bin_numbers(_multiply_numbers(dataset, signs))
    order = CanonicalOrder(oriented)
    rows, weights = _split_incomplete_rows(dataset, _sort_rows(oriented, order, numeric_variables))
    binned = binned.select_rows(rows, weights)
    numbers = {index: binned.numeric_columns[index].values for index in numeric_variables}
    if not dataset.nullable_variables:
        return CompleteRows(binned, numbers)
    completed = _draw_missing_values(
        oriented.select_rows(rows, weights), numbers.keys(), order, rng
    )
    codes = np.array(completed.codes)
    for index, sign in signs.items():
        numbers[index] = sign * completed.numbers[index]
        variable = binned.schema.variables[index]
        assert isinstance(variable, NumericVariable)
        assert variable.bins
        # Labels follow the bins, and negation keeps the number of bins.
        bin_indices = variable.bins.find_indices(numbers[index])
        codes[index] = np.where(np.isnan(numbers[index]), codes[index], bin_indices)
    has_shared_draws = bool(
        weights is not None and weights[_find_incomplete_rows(binned)].max(initial=0) > 1
    )
    observed_masks = {index: binned.codes[index] != MISSING for index in binned.nullable_variables}
    completed_dataset = _to_dataset(binned, Rows(codes, numbers))
    return CompleteRows(completed_dataset, numbers, has_shared_draws, observed_masks)


def _expand_small_table(dataset: Dataset) -> Dataset:
    """Repeat rows by their frequencies if they are few, to get exactly the result of such rows."""
    if dataset.weights is None or dataset.has_sampling_weights or dataset.size > _MAX_SPLIT_ROWS:
        return dataset
    frequencies = dataset.weights.astype(np.int64)
    repeated = dataset.select_rows(np.repeat(np.arange(dataset.row_count), frequencies))
    return Dataset(repeated.schema, repeated.codes, numeric_columns=repeated.numeric_columns)


def _find_incomplete_rows(dataset: Dataset) -> BoolArray:
    return (dataset.codes[list(dataset.nullable_variables)] == MISSING).any(axis=0)


def _get_skew_sign(dataset: Dataset, variable: int) -> int:
    numbers = dataset.numeric_columns[variable].values
    histogram = Histogram.from_numbers(numbers, dataset.effective_weights)
    return -1 if histogram.compute_skew() < 0 else 1


def _multiply_numbers(dataset: Dataset, factors: Mapping[int, int]) -> Dataset:
    columns = {
        variable: NumericColumn(factors.get(variable, 1) * dictionary, indices)
        for variable, (dictionary, indices) in dataset.numeric_columns.items()
    }
    return Dataset(dataset.schema, dataset.codes, dataset.weights, numeric_columns=columns)


def _sort_rows(dataset: Dataset, order: CanonicalOrder, numeric_variables: list[int]) -> IntArray:
    """Return a permutation of the rows that depends only on their cells and weights."""
    hashes = dataset.effective_weights.view(np.uint64)
    for variable in order.variables:
        hashes = mix_bits(hashes + order.rank_states(variable, dataset.codes[variable]))
        if variable in numeric_variables:
            dictionary, indices = dataset.numeric_columns[variable]
            _, ranks = np.unique(dictionary, return_inverse=True)
            hashes = mix_bits(hashes + ranks.astype(np.uint64).take(indices))
    return hashes.argsort()


def _draw_missing_values(
    dataset: Dataset, numeric_variables: Iterable[int], order: CanonicalOrder, rng: Generator
) -> Rows:
    numbers = {index: dataset.numeric_columns[index].values for index in numeric_variables}
    rows = Rows(dataset.codes.copy(), numbers)
    observed_masks = {
        variable: is_observed
        for variable in order.variables
        if not (is_observed := dataset.codes[variable] != MISSING).all()
    }
    for variable, is_observed in observed_masks.items():
        _draw_from_marginal(dataset, rows, variable, is_observed, rng)
    round_count = len(_ROUND_SETTINGS)
    for round_index, settings in enumerate(_ROUND_SETTINGS):
        completed = _to_dataset(dataset, rows)
        with scale_progress(round_index / round_count, (round_index + 1) / round_count):
            regressions = _regress_on_others(completed, numbers, observed_masks, settings)
        for regression in regressions * _DRAWS_PER_FIT:
            _redraw(rows, regression, ~observed_masks[regression.child], order, rng)
    return rows


def _split_incomplete_rows(dataset: Dataset, rows: IntArray) -> tuple[IntArray, IntArray | None]:
    """Repeat incomplete `rows`, so that each observation gets its own draws. Also give weights."""
    if dataset.weights is None or dataset.has_sampling_weights or not dataset.nullable_variables:
        return rows, None
    weights = dataset.weights[rows].astype(np.int64)
    is_incomplete = _find_incomplete_rows(dataset)[rows]
    max_copies = max(_MAX_SPLIT_ROWS // max(int(is_incomplete.sum()), 1), 1)
    copy_counts = np.where(is_incomplete, weights.clip(max=max_copies), 1)
    sources = np.repeat(np.arange(len(rows)), copy_counts)
    copy_indices = np.arange(len(sources)) - (copy_counts.cumsum() - copy_counts)[sources]
    return rows[sources], (weights[sources] + copy_indices) // copy_counts[sources]


def _draw_from_marginal(
    dataset: Dataset, rows: Rows, variable: int, is_observed: BoolArray, rng: Generator
) -> None:
    missing_rows = np.flatnonzero(~is_observed)
    if not is_observed.any():  # as in a fold that lacks the column's few values
        rows.codes[variable][:] = rng.integers(dataset.arities[variable], size=len(missing_rows))
        return
    weights = dataset.effective_weights * is_observed
    donors = rng.choice(dataset.row_count, len(missing_rows), p=weights / weights.sum())
    rows.codes[variable][missing_rows] = rows.codes[variable][donors]
    if variable in rows.numbers:
        rows.numbers[variable][missing_rows] = rows.numbers[variable][donors]


def _regress_on_others(
    dataset: Dataset,
    numbers: Mapping[int, FloatArray],
    observed_masks: Mapping[int, BoolArray],
    settings: SelectionSettings,
) -> list[Regression]:
    """Regress each incomplete variable on all others, in the rows where it is observed."""
    children = [
        child
        for child, is_observed in observed_masks.items()
        if is_observed.any()
        and (child in numbers or 1 < dataset.arities[child] <= MAX_REGRESSION_STATES)
    ]
    table = RegressionTable(dataset, numbers, {child: observed_masks[child] for child in children})
    parent_bits = get_parent_set_bits(dataset.variable_count)

    def regress(child: int) -> Regression:
        others = set(range(dataset.variable_count)) - {child}
        return fit_regression(table, child, others, parent_bits, settings).regression

    return parallel_map(regress, children)


def _redraw(
    rows: Rows, regression: Regression, is_missing: BoolArray, order: CanonicalOrder, rng: Generator
) -> None:
    child = regression.child
    parent_rows = rows.select(regression.parents, is_missing)
    draw_count = int(is_missing.sum())
    if isinstance(regression, NumericRegression):
        codes, numbers = regression.sample(parent_rows, draw_count, rng)
        assert numbers is not None
        observed_numbers = rows.numbers[child][~is_missing]
        tolerance = regression.number.grid.resolution / 2
        numbers = _snap_numbers(numbers, observed_numbers, tolerance)
        rows.numbers[child][is_missing] = numbers
    else:  # by Gumbel's trick, with noise that follows each state whatever its name
        log_probs = regression.compute_state_log_probs(parent_rows)
        state_count = len(log_probs)
        ranks = order.rank_states(child, np.arange(state_count, dtype=np.uint16))
        noise = rng.gumbel(size=(state_count, draw_count))[ranks]
        codes = (log_probs.reshape(state_count, -1) + noise).argmax(axis=0).astype(np.uint16)
    rows.codes[child][is_missing] = codes


def _snap_numbers(numbers: FloatArray, observed: FloatArray, tolerance: float) -> FloatArray:
    """Clip `numbers` to the `observed` range, and make each equal an observed one that is near."""
    values = np.unique(observed[~np.isnan(observed)])
    numbers = numbers.clip(values[0], values[-1])
    candidates = values.take(values.searchsorted(numbers - tolerance), mode="clip")
    return np.where(np.abs(candidates - numbers) < tolerance, candidates, numbers)


def _to_dataset(dataset: Dataset, rows: Rows) -> Dataset:
    row_indices = np.arange(dataset.row_count)
    columns = {index: NumericColumn(values, row_indices) for index, values in rows.numbers.items()}
    return Dataset(dataset.schema, np.asarray(rows.codes), dataset.weights, numeric_columns=columns)
