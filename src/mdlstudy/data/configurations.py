"""Joint configurations of variables, in arrays of codes with shape (variable_count, row_count)."""

from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, IntArray


def compute_configurations(
    codes: CodeArray, arities: Sequence[int], variables: Sequence[int]
) -> IntArray:
    """Return each row's index in a table over `variables`, with the last changing fastest."""
    if not len(variables):
        return np.zeros(codes.shape[1:], dtype=np.int64)
    indices = codes[variables[0]].astype(np.int64)
    for variable in variables[1:]:
        indices *= arities[variable]
        indices += codes[variable]
    return indices


def find_distinct_rows(codes: CodeArray) -> tuple[IntArray, IntArray]:
    """Return the first index of each distinct row, ordered by content, and the inverse mapping."""
    row_dtype = f"V{codes.itemsize * len(codes)}"
    packed_rows = np.ascontiguousarray(codes.T).view(row_dtype).ravel()
    _, first_indices, inverse = np.unique(packed_rows, return_index=True, return_inverse=True)
    return first_indices, inverse
