"""Conversion between durations and numbers without a unit, which a workbook stores as days."""

from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.preprocessing.magnitudes import choose_reading
from mdlstudy.preprocessing.notation import DurationUnit, Magnitudes
from mdlstudy.preprocessing.number_parsing import is_number
from mdlstudy.preprocessing.parsing import ParseSettings

_MILLISECONDS_PER_UNIT: dict[DurationUnit, int] = {
    "day": 86_400_000,
    "hour": 3_600_000,
    "minute": 60_000,
    "second": 1000,
}


def convert_numbers_to_hours(
    labels: Sequence[str], values: FloatArray, settings: ParseSettings
) -> FloatArray:
    """Return `values`, with those whose label has no unit converted to hours."""
    indices = [index for index in _find_nonzero_indices(values) if is_number(labels[index])]
    if not indices:
        return values
    with np.errstate(over="ignore"):
        # Rounded, since 8:30 is no exact fraction of a day and could otherwise cross a cut.
        readings = {
            unit: (values[indices] * milliseconds).round(3) / _MILLISECONDS_PER_UNIT["hour"]
            for unit, milliseconds in _MILLISECONDS_PER_UNIT.items()
        }
    readings["hour"] = values[indices]
    unit = settings.duration_unit or _infer_unit(readings, settings.magnitudes)
    if unit is None:
        label = min(labels[index] for index in indices)
        raise InputError(
            t"{label!r} has no unit, but the variable is a duration: write it as in "
            t"'{label} days', or pass {Option('duration_unit', 'day')} (as in a workbook), or "
            t"hour, minute or second"
        )
    hours = values.copy()
    hours[indices] = readings[unit]
    return hours


def convert_hours_to_numbers(
    labels: Sequence[str], hours: FloatArray, settings: ParseSettings
) -> FloatArray:
    """Convert `hours` to the scale of a variable whose training values had no unit."""
    indices = _find_nonzero_indices(hours)
    if not indices:
        return hours
    readings = {
        unit: (hours * _MILLISECONDS_PER_UNIT["hour"]).round(3) / milliseconds
        for unit, milliseconds in _MILLISECONDS_PER_UNIT.items()
    }
    readings["hour"] = hours
    unit = settings.duration_unit or _infer_unit(readings, settings.magnitudes)
    if unit is None:
        label = min(labels[index] for index in indices)
        raise InputError(
            t"{label!r} is a duration, but the variable has no unit: write a number, or name its "
            t"unit with {Option('duration_unit', 'day')} (as in a workbook), or hour, minute or "
            t"second"
        )
    return readings[unit]


def _find_nonzero_indices(values: FloatArray) -> list[int]:
    return np.flatnonzero(np.abs(values) > 0).tolist()


def _infer_unit(
    readings: dict[DurationUnit, FloatArray], magnitudes: Magnitudes | None
) -> DurationUnit | None:
    """Choose hours or days by `magnitudes`. Return None if both fit, or another unit does."""
    if magnitudes is None:  # files of formats 1 and 2 store none
        return "hour"
    index = choose_reading([readings["hour"], readings["day"]], magnitudes)
    if index is None:
        return None
    unit: DurationUnit = "day" if index else "hour"
    has_better_unit = any(
        choose_reading([readings[unit], values], magnitudes) == 1 for values in readings.values()
    )
    return None if has_better_unit else unit
