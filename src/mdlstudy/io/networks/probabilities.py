"""Validation of the probabilities that a network file holds."""

from collections.abc import Callable

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError, LimitError

ROW_SUM_TOLERANCE = 1e-3  # published tables are rounded, so a row's sum may be this far from 1
_ROUNDING_ERROR = 1e-12  # a row whose sum is this close to 1 is kept exactly as it was written


def parse_table(rows: object, name: str, shape: tuple[int, int]) -> FloatArray:
    """Convert `rows` to the table of the variable `name`, which must have this `shape`."""
    try:
        table = np.asarray(rows, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
        raise create_shape_error(name, shape) from None
    if table.shape != shape:
        raise create_shape_error(name, shape)
    return normalize_rows(table, lambda row_index: f"row {row_index + 1} of the table of {name!r}")


@np.errstate(all="ignore")  # the sum of invalid numbers may overflow
def normalize_rows(probabilities: FloatArray, describe_row: Callable[[int], str]) -> FloatArray:
    """Rescale the rows of `probabilities` whose sums are nearly 1, and reject any that are not.

    `describe_row` converts the index of a row to its location for an error message.
    """
    row_sums = np.add.reduce(probabilities, axis=1, keepdims=True)
    deviations = np.abs(row_sums - 1)
    # On a small array, `argmin` and `argmax` are faster than `min` and `max`.
    worst_row = int(deviations.argmax())
    max_deviation = deviations.item(worst_row)
    min_cell = probabilities.argmin()  # the first NaN, if there is one
    min_probability = probabilities.item(min_cell)
    if min_probability >= 0 and max_deviation <= _ROUNDING_ERROR:
        return probabilities
    max_cell = probabilities.argmax()
    if not 0 <= min_probability <= probabilities.item(max_cell) <= 1 + ROW_SUM_TOLERANCE:
        invalid_cell = max_cell if min_probability >= 0 else min_cell
        invalid_row = int(invalid_cell) // probabilities.shape[1]
        raise InputError(f"{describe_row(invalid_row)} holds a number that is not a probability")
    if max_deviation > ROW_SUM_TOLERANCE:
        raise InputError(f"{describe_row(worst_row)} sums to {row_sums[worst_row, 0]:g}, not 1")
    return np.where(deviations > _ROUNDING_ERROR, probabilities / row_sums, probabilities)


def create_shape_error(name: str, shape: tuple[int, int]) -> InputError:
    """Create the error for a table of the variable `name` that is not numbers in this `shape`."""
    row_count, state_count = shape
    # Python refuses to format an integer that has thousands of digits.
    row_count_text = str(row_count) if row_count < 2**63 else "at least 2^63"
    return InputError(
        f"the table of {name!r} must have {row_count_text} rows of {state_count} numbers"
    )


def create_table_limit_error(name: str) -> LimitError:
    """Create the error for a table of the variable `name` that exceeds `MAX_TABLE_CELLS`."""
    return LimitError(
        f"the table of {name!r} is past the limit of {limits.MAX_TABLE_CELLS:,} cells"
    )
