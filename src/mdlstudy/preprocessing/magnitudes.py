"""Choice between two readings of a column that differ in scale, by the training magnitudes."""

from collections.abc import Sequence
from math import log

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.preprocessing.notation import Magnitudes

_LOW_QUANTILE = 0.05  # the minimum would let one value near zero make any small reading plausible
_UPPER_DECAY = 3  # an absolute value above the range is less plausible than one nearer zero
_MIN_DEFAULT_ODDS = 2
_MIN_ALTERNATIVE_ODDS = 100


def measure_magnitudes(values: FloatArray) -> Magnitudes | None:
    """Measure the range of the nonzero absolute `values`, to two digits. Return None if empty."""
    absolute_values = np.abs(values)
    absolute_values = absolute_values[absolute_values > 0]
    if not len(absolute_values):
        return None
    low_index = int(_LOW_QUANTILE * len(absolute_values))
    absolute_values.partition(low_index)
    low = _round_to_two_digits(absolute_values[low_index])
    return Magnitudes(low, _round_to_two_digits(absolute_values.max()))


def choose_reading(
    readings: Sequence[FloatArray], magnitudes: Magnitudes, *, allows_tie: bool = False
) -> int | None:
    """Return the index of the one of two `readings` that fits `magnitudes`, or None if unclear.

    The first is the conventional one and needs less evidence, or none with `allows_tie`.
    """
    default_misfit, alternative_misfit = (
        _compute_misfit(values, magnitudes) for values in readings
    )
    log_odds = alternative_misfit - default_misfit
    if log_odds >= (0 if allows_tie else log(_MIN_DEFAULT_ODDS)):
        return 0
    return 1 if -log_odds >= log(_MIN_ALTERNATIVE_ODDS) else None


def _compute_misfit(values: FloatArray, magnitudes: Magnitudes) -> float:
    """Compute −log likelihood, for a density that is flat in `magnitudes` and decays outside."""
    absolute_values = np.abs(values)
    logarithms = np.log(absolute_values[absolute_values > 0])
    shortfalls = (log(magnitudes.low) - logarithms).clip(min=0)
    excesses = (logarithms - log(magnitudes.high)).clip(min=0)
    return float(shortfalls.sum() + _UPPER_DECAY * excesses.sum())


def _round_to_two_digits(value: float) -> float:
    rounded_value = float(f"{value:.2g}")
    return rounded_value if np.isfinite(rounded_value) else float(value)
