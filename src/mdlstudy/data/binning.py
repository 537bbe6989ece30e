"""Binned views of a dataset's numeric variables. A view shares the exact values."""

from collections.abc import Mapping

import numpy as np

from mdlstudy._runtime.arrays import MISSING, CodeArray
from mdlstudy.data.bins import Bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.quantiles import compute_fine_grid, compute_quantile_bins
from mdlstudy.data.schema import BaseSchema


def compute_initial_bins(dataset: Dataset) -> dict[int, Bins]:
    """Compute each unbinned variable's quantile bins if requested, and else its fine grid."""
    bins_by_index = {}
    for index, variable in dataset.schema.unbinned_variables.items():
        values, row_indices = dataset.numeric_columns[index]
        weight_sums = np.bincount(row_indices, dataset.weights, len(values))
        counts = (weight_sums / dataset.count_unit).astype(np.int64)
        is_date = variable.kind == "date"
        if variable.quantile_count:
            bins = compute_quantile_bins(values, counts, variable.quantile_count, is_date)
        else:
            bins = compute_fine_grid(values, counts, is_date)
        bins_by_index[index] = bins
    return bins_by_index


def apply_bins(dataset: Dataset, bins_by_index: Mapping[int, Bins]) -> Dataset:
    """Return the view of `dataset` in which these numeric variables have these bins."""
    if not bins_by_index:
        return dataset
    schema = dataset.schema.replace_bins(bins_by_index)
    codes = dataset.codes.copy()
    for index, bins in bins_by_index.items():
        codes[index] = _compute_binned_codes(dataset, schema, index, bins)
    return Dataset(
        schema,
        codes,
        dataset.weights,
        numeric_columns=dataset.numeric_columns,
        nullable_variables=dataset.nullable_variables,
    )


def _compute_binned_codes(
    dataset: Dataset, binned_schema: BaseSchema, index: int, bins: Bins
) -> CodeArray:
    values, row_indices = dataset.numeric_columns[index]
    code_by_state = {state: code for code, state in enumerate(binned_schema.states[index])}
    value_codes = code_by_state[bins.labels[0]] + bins.find_indices(values)
    codes = value_codes.astype(np.uint16).take(row_indices)
    is_not_number = np.isnan(values)
    if is_not_number.any():
        # A label keeps its state. `MISSING` is clipped to the extra last entry.
        new_codes = [code_by_state.get(state, 0) for state in dataset.schema.states[index]]
        new_codes.append(MISSING)
        rows = np.flatnonzero(is_not_number.take(row_indices))
        codes[rows] = np.array(new_codes, np.uint16).take(dataset.codes[index, rows], mode="clip")
    return codes
