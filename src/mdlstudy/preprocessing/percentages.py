"""Conversion between percentages and numbers without a sign, where 83% is either 83 or 0.83."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.preprocessing.magnitudes import choose_reading, measure_magnitudes
from mdlstudy.preprocessing.notation import Magnitudes
from mdlstudy.preprocessing.parsing import ParseSettings

PERCENT = "%"


def align_percentages(
    labels: Sequence[str], values: FloatArray, unit: str, settings: ParseSettings
) -> FloatArray:
    """Return the `values` of `labels` on the scale of `unit`, if that is `%` or empty.

    Without `settings.magnitudes`, the labels that are written in `unit` serve as the reference.
    """
    is_percent_unit = unit == PERCENT
    if not is_percent_unit and (unit or not _has_percent_sign("".join(labels))):
        return values
    has_unit = np.array([_has_percent_sign(label) == is_percent_unit for label in labels], np.bool_)
    indices = np.flatnonzero(~has_unit & (np.abs(values) > 0))
    if not len(indices) or settings.percent_scale == "points":
        return values
    fraction_values = _shift_decimal_point(values[indices], 2 if is_percent_unit else -2)
    if not settings.percent_scale:
        magnitudes = settings.magnitudes or measure_magnitudes(values[has_unit])
        if magnitudes is None:
            return values
        is_fraction = _infer_fraction_scale(values[indices], fraction_values, unit, magnitudes)
        if is_fraction is None:
            label = min(labels[index] for index in indices.tolist())
            raise _create_ambiguous_scale_error(label, unit)
        if not is_fraction:
            return values
    aligned_values = values.copy()
    aligned_values[indices] = fraction_values
    return aligned_values


def _infer_fraction_scale(
    point_values: FloatArray, fraction_values: FloatArray, unit: str, magnitudes: Magnitudes
) -> bool | None:
    """Test whether numbers without a sign are fractions. Return None if nothing decides."""
    fraction_index = 0 if not unit and magnitudes.high <= 1 else 1
    readings = [point_values]
    readings.insert(fraction_index, fraction_values)
    index = choose_reading(readings, magnitudes)
    return None if index is None else index == fraction_index


def _shift_decimal_point(values: FloatArray, digit_count: int) -> FloatArray:
    """Scale `values` in decimal, since `0.07 * 100` exceeds 7 and would be above a cut at 7."""
    shifted_values = [Decimal(repr(value)).scaleb(digit_count) for value in values.tolist()]
    return np.array(shifted_values, np.float64)


def _has_percent_sign(text: str) -> bool:
    return PERCENT in text or "％" in text


def _create_ambiguous_scale_error(label: str, unit: str) -> InputError:
    conflict = (
        "no % sign, but the variable is in %" if unit else "a % sign, but the variable has none"
    )
    return InputError(
        t"{label!r} has {conflict}: pass {Option('percent', 'fraction')} if 50% is written as 0.5, "
        t"or {Option('percent', 'points')} if as 50"
    )
