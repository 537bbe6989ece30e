"""Zero-half cuts: sum some inequalities, halve the sum, and round both sides down.

Where cluster inequalities leave a relaxation fractional, the values are mostly halves, which these
cuts exclude (Caprara and Fischetti, 1996).
"""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy.graph.bit_sets import get_set_bits

_MAX_CUT_COUNT = 20  # in one call
_MAX_ROUNDING_LOSS = 0.9  # of the left-hand side before halving; the right-hand side loses 1


class _ParityRow(NamedTuple):
    """A sum of rows, modulo 2."""

    odd_column_mask: int
    has_odd_bound: int
    summed_row_mask: int


def find_zero_half_row_sets(
    coefficients: IntArray, upper_bounds: IntArray, values: FloatArray
) -> list[list[int]]:
    """Find sets of rows whose zero-half cut is violated by `values`, the strongest first.

    Every row must be tight: `coefficients @ values == upper_bounds`. The bounds of a set must have
    an odd sum, and its coefficients even sums, except in columns with small values. Gaussian
    elimination modulo 2 finds such sets, eliminating the columns with the largest values first.
    """
    column_order = np.argsort(values, kind="stable")
    ascending_values = values[column_order].tolist()
    packed_parities = np.packbits(coefficients[:, column_order] & 1, axis=1, bitorder="little")
    pivot_by_leading_bit: dict[int, _ParityRow] = {}
    ranked_masks = []
    for row, has_odd_bound in enumerate((upper_bounds & 1).tolist()):
        odd_column_mask = int.from_bytes(packed_parities[row].tobytes(), "little")
        summed_row_mask = 1 << row
        while pivot := pivot_by_leading_bit.get(odd_column_mask.bit_length()):
            odd_column_mask ^= pivot.odd_column_mask
            has_odd_bound ^= pivot.has_odd_bound
            summed_row_mask ^= pivot.summed_row_mask
        if odd_column_mask:
            reduced_row = _ParityRow(odd_column_mask, has_odd_bound, summed_row_mask)
            pivot_by_leading_bit[odd_column_mask.bit_length()] = reduced_row
        if not has_odd_bound:
            continue
        rounding_loss = sum(ascending_values[column] for column in get_set_bits(odd_column_mask))
        if rounding_loss < _MAX_ROUNDING_LOSS:
            # Cuts from few rows and with a large violation come first.
            sort_key = summed_row_mask.bit_count() / (1 - rounding_loss) ** 2
            ranked_masks.append((sort_key, summed_row_mask))
    return [list(get_set_bits(mask)) for _, mask in sorted(ranked_masks)[:_MAX_CUT_COUNT]]
