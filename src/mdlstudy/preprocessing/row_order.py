"""The canonical order of a dataset's rows, which makes results independent of the input order."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import CodeArray, IntArray
from mdlstudy.data.binning import apply_bins, compute_initial_bins
from mdlstudy.data.bins import Bins
from mdlstudy.data.dataset import Dataset

_BLOCK_CELLS = 1 << 18  # so that a temporary block stays in the processor's cache
_MAX_KEY = (1 << 63) - 1


def compute_row_order(dataset: Dataset, *, break_ties_by_value: bool = False) -> IntArray:
    """Compute the permutation that sorts the rows of `dataset` by their codes, missing ones last.

    An unbinned variable counts by its initial bins, and with `break_ties_by_value` rows that are
    equal in all codes are sorted by its exact values. Weights break the remaining ties.
    """
    keys: list[NDArray[Any]] = [*_pack_sort_keys(dataset)]
    if break_ties_by_value:
        unbinned_variables = reversed(dataset.schema.unbinned_variables)
        keys = [dataset.numeric_columns[index].values for index in unbinned_variables] + keys
    if dataset.weights is not None:
        keys = [dataset.weights, *keys]
    return keys[0].argsort() if len(keys) == 1 else np.lexsort(keys)


def _pack_sort_keys(dataset: Dataset) -> IntArray:
    """Pack each row into as few integers as hold it, since sorting by every variable is slow.

    The result has shape (key_count, row_count), with the least significant key first.
    """
    bins_by_index = compute_initial_bins(dataset)
    binned_codes = {
        index: _compute_binned_codes(dataset, index, bins) for index, bins in bins_by_index.items()
    }
    radices = list(dataset.schema.replace_bins(bins_by_index).arities)
    for index in dataset.nullable_variables:
        radices[index] += 1  # the extra digit stands for a missing value
    digit_groups = [*_group_digits(radices)]
    keys = np.empty((len(digit_groups), dataset.row_count), np.int64)
    block_rows = max(1, _BLOCK_CELLS // dataset.variable_count)
    for start in range(0, dataset.row_count, block_rows):
        rows = slice(start, start + block_rows)
        digits = dataset.codes[:, rows]
        if binned_codes or dataset.nullable_variables:
            digits = digits.copy()
            for index, codes in binned_codes.items():
                digits[index] = codes[rows]
            np.minimum(digits, np.array(radices, np.uint16)[:, None] - 1, out=digits)
        for key, (variables, multipliers) in zip(keys, digit_groups, strict=True):
            np.einsum("i,ij->j", multipliers, digits[variables], out=key[rows])
    return keys


def _compute_binned_codes(dataset: Dataset, index: int, bins: Bins) -> CodeArray:
    """Compute the codes of the variable at `index` under `bins`, without copying the others."""
    single_variable_dataset = Dataset(
        dataset.schema.replace_variables([dataset.schema.variables[index]]),
        dataset.codes[index : index + 1],
        numeric_columns={0: dataset.numeric_columns[index]},
    )
    return apply_bins(single_variable_dataset, {0: bins}).codes[0]


def _group_digits(radices: Sequence[int]) -> Iterator[tuple[slice, IntArray]]:
    """Yield each run of variables that fits in one key, last first, with its multipliers."""
    stop = len(radices)
    while stop:
        start = stop
        multipliers = []
        capacity = 1
        while start and capacity * radices[start - 1] <= _MAX_KEY:
            start -= 1
            multipliers.append(capacity)
            capacity *= radices[start]
        yield slice(start, stop), np.array(multipliers[::-1])
        stop = start
