"""Row-by-row counting, which serves tables of any shape, and its requirements on a dataset."""

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, CountArray, IntArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.messages import format_labels
from mdlstudy.data.dataset import Dataset

_NO_WEIGHTS = np.empty(0, dtype=np.uint32)


def check_complete(dataset: Dataset) -> None:
    """Reject a `dataset` with nullable variables, since kernels would use `MISSING` as an index."""
    if dataset.nullable_variables:
        names = (dataset.schema.names[variable] for variable in dataset.nullable_variables)
        raise InputError(
            f"counting needs a complete dataset, but {format_labels(names)} may have missing values"
        )


def get_row_weights(dataset: Dataset) -> CountArray:
    """Return the row weights of `dataset` in its `count_unit`, or an empty array if it has none."""
    if dataset.weights is None:
        return _NO_WEIGHTS
    return (dataset.weights / dataset.count_unit).astype(np.uint32)


def compute_total_count(dataset: Dataset) -> int:
    """Compute the sum of a family's counts in a kernel: N, in the `count_unit` of `dataset`."""
    if dataset.weights is None:
        return dataset.row_count
    return int(dataset.weights.sum() / dataset.count_unit)


@kernel
def count_dense_table(
    codes: CodeArray,
    weights: CountArray,
    arities: IntArray,
    variables: IntArray,
    cell_by_row: CountArray,
    cell_counts: CountArray,
) -> None:
    """Fill `cell_by_row` and `cell_counts` for a table over `variables`, the last one fastest."""
    cell_by_row[:] = 0
    for variable in variables:
        arity = np.uint32(arities[variable])
        column = codes[variable]
        for row in range(len(cell_by_row)):
            cell_by_row[row] = cell_by_row[row] * arity + column[row]
    count_indices(cell_by_row, weights, cell_counts)


@kernel
def count_indices(indices: CountArray, weights: CountArray, counts: CountArray) -> None:
    """Fill `counts` with the histogram of `indices`, weighted unless `weights` is empty."""
    counts[:] = 0
    if len(weights):
        for row in range(len(weights)):
            counts[indices[row]] += weights[row]
    else:
        for row in range(len(indices)):
            counts[indices[row]] += 1
