"""Bounds on the scores of families that are not yet counted, by which exact search prunes."""

from math import inf
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray

# The counts for which `FamilyBound.cell_bits` is given. A larger count is treated as the last.
BOUNDED_CELL_COUNTS = np.arange(4096.0)


class FamilyBound(NamedTuple):
    """Bounds for the families of one child. With k parents and p free parameters, a score is

        ≥ parent_set_bits[k] + bits_per_parameter·p + max(w·L, Σ cell_bits[c(u,x)]) and
        ≤ parent_set_bits[k] + (bits_per_parameter + max_excess_per_parameter)·p + w·L,

    where w is the criterion's likelihood weight.
    """

    # Non-decreasing. The last entry also serves for any larger number of parents.
    parent_set_bits: FloatArray = np.zeros(1)
    bits_per_parameter: float = 0.0
    # Zero at 0, non-decreasing and concave, so that a further parent, which splits cells, cannot
    # lower the sum.
    cell_bits: FloatArray = np.zeros(1)
    # If this is finite, a parent with one state must never lower the score.
    max_excess_per_parameter: float = inf
