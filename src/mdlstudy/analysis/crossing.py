"""The last zero crossing of a sampled curve."""

from math import inf

import numpy as np

from mdlstudy._runtime.arrays import FloatArray


def find_last_crossing(x: FloatArray, y: FloatArray) -> float:
    """Find the `x` from which `y` stays positive, by linear interpolation.

    The result is minus infinity if `y` is positive everywhere, and infinity if its last value is
    not positive.
    """
    nonpositive_indices = np.flatnonzero(y <= 0)
    if not len(nonpositive_indices):
        return -inf
    last_index = nonpositive_indices[-1]
    if last_index == len(x) - 1:
        return inf
    bracket = slice(last_index, last_index + 2)
    return float(np.interp(0, y[bracket], x[bracket]))
