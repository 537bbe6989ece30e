"""Row weights: integer frequencies, or real sampling weights that count as their effective size."""

from math import fsum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import CountArray, FloatArray
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.messages import Option
from mdlstudy.data.weight_type import WeightType

type WeightArray = CountArray | FloatArray  # frequencies, or effective sampling weights

_TOTAL_COUNT_BITS = 31  # so that a sum of fixed-point weights fits in a CountArray


def compute_count_unit(row_count: int) -> float:
    """Compute the power of two of which `row_count` effective sampling weights are multiples.

    Kernels count in this unit. Every sum is then exact, whatever the order of the rows.
    """
    return 2.0 ** (row_count.bit_length() - _TOTAL_COUNT_BITS)


def normalize_weights(
    weights: NDArray[Any], row_count: int, weight_type: WeightType | None
) -> WeightArray | None:
    """Validate `weights`, and return them as a Dataset stores them.

    Without a `weight_type`, an integer dtype means frequencies, and fractions mean sampling.
    """
    weights = np.asarray(weights)
    is_valid = weights.shape == (row_count,) and weights.dtype.kind in "iuf"
    if not is_valid or not 0 < weights.min() <= weights.max() < np.inf:
        raise InputError(f"weights must be {row_count:,} positive numbers, one for each row")
    if weight_type == "frequency" or (weight_type is None and weights.dtype.kind != "f"):
        return _convert_frequencies(weights)
    if weight_type is None and weights.max() > 1 and not (weights % 1).any():
        raise InputError(
            t"weights are floats without fractions: pass {Option('weight_type', 'frequency')} or "
            t"{Option('weight_type', 'sampling')}"
        )
    if weights.min() == weights.max():
        return None  # a simple random sample
    return _compute_effective_weights(weights.astype(np.float64))


def _convert_frequencies(weights: NDArray[Any]) -> CountArray:
    if weights.dtype.kind == "f" and (weights % 1).any():
        raise InputError("frequency weights must be integers")
    if weights.sum(dtype=np.float64) > limits.MAX_SAMPLE_SIZE:
        raise LimitError(f"the sum of the weights is past the limit of {limits.MAX_SAMPLE_SIZE:,}")
    return weights.astype(np.uint32)


def _compute_effective_weights(weights: FloatArray) -> FloatArray:
    """Scale `weights` to sum to Kish's effective size, (Σw)² / Σw², in multiples of the unit."""
    unit = compute_count_unit(len(weights))
    if _is_effective(weights, unit):
        return weights  # rounding again could change them
    relative_weights = weights / weights.max()  # so that no square overflows
    factor = fsum(relative_weights) / fsum(relative_weights**2)
    return np.rint(relative_weights * (factor / unit)).clip(min=1) * unit


def _is_effective(weights: FloatArray, unit: float) -> bool:
    """Test whether `weights` are multiples of `unit` with Σw² = Σw, up to their rounding."""
    if weights.max() > len(weights):
        return False
    counts = weights / unit
    if (np.rint(counts) != counts).any():
        return False
    total = weights.sum()
    return bool(abs(weights @ weights - total) <= (2 * total + len(weights)) * unit)
