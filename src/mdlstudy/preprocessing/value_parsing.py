"""Detection and parsing of numeric columns: numbers, dates, clock times and durations."""

import re
from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.data.variables import NumericKind
from mdlstudy.preprocessing.date_parsing import has_digit_dates, is_date_or_time, parse_dates
from mdlstudy.preprocessing.durations import convert_hours_to_numbers, convert_numbers_to_hours
from mdlstudy.preprocessing.number_parsing import (
    is_number,
    is_quantity,
    parse_float_literals,
    parse_numbers,
)
from mdlstudy.preprocessing.parsing import ParsedValues, ParseSettings
from mdlstudy.preprocessing.percentages import align_percentages
from mdlstudy.preprocessing.serial_dates import reject_dates, reject_serial_numbers
from mdlstudy.preprocessing.time_parsing import is_time, parse_times

# Thresholds on the number of distinct values in a column.
MAX_ALWAYS_CATEGORICAL_VALUES = 4  # up to this, numbers are states whatever the sample size
MAX_CATEGORICAL_VALUES = 20  # above this, numbers are binned whatever the sample size
MAX_USEFUL_STATES = 100  # above this, a variable will hardly get an edge

_MIN_NUMERIC_FRACTION = 0.75  # of the labels, so that a few such as `refused` or `<5` are allowed
_SAMPLED_LABEL_COUNT = 100  # from which a column's kind is detected
_DIGIT = re.compile(r"\d")
# pandas writes `2 days 00:00:00` as `2 days` when no other row has hours, so these units convert.
_HOURS_PER_UNIT = {"hour": 1, "day": 24}


def is_numeric_label(label: str) -> bool:
    """Test whether `label` is a number, a date or a time."""
    return bool(_DIGIT.search(label)) and (is_quantity(label) or is_date_or_time(label))


def is_mostly_numeric(labels: Sequence[str]) -> bool:
    """Test whether most `labels` are numeric. Unlike parsing, this never fails on ambiguity."""
    if parse_float_literals(labels, ParseSettings()):
        return True
    if not _DIGIT.search("".join(labels)):
        return False
    sample = _sample_labels(labels)
    numeric_count = sum(map(is_numeric_label, sample))
    return numeric_count > 0 and numeric_count >= _MIN_NUMERIC_FRACTION * len(sample)


def infer_values(labels: Sequence[str], settings: ParseSettings) -> ParsedValues | None:
    """Detect the kind and unit of `labels`, and parse them. Return None unless most are numeric."""
    if has_digit_dates(labels):
        return parse_dates(labels, settings)
    if parsed := parse_float_literals(labels, settings):
        return parsed
    if not _DIGIT.search("".join(labels)):
        return None
    sample = _sample_labels(labels)
    if not is_mostly_numeric(sample):
        return None
    is_temporal = 2 * sum(map(is_date_or_time, sample)) > len(sample)
    if is_temporal and not any(map(is_time, sample)):
        parsed = parse_dates(labels, settings)
    else:
        parsed = _parse_numbers_or_times(labels, settings)
        parsed = parsed._replace(
            values=align_percentages(labels, parsed.values, parsed.unit, settings)
        )
    value_count = np.count_nonzero(~np.isnan(parsed.values))
    return parsed if value_count >= _MIN_NUMERIC_FRACTION * count_nonempty_labels(labels) else None


def parse_values(
    labels: Sequence[str], kind: NumericKind, unit: str, settings: ParseSettings
) -> FloatArray:
    """Parse `labels` as values of a known `kind` and `unit`. Any other label gets NaN."""
    if kind == "date":
        days = parse_dates(labels, settings).values
        reject_serial_numbers(labels, days)
        return days
    if not unit:
        parsed = _parse_numbers_or_times(labels, settings)
        values = parsed.values
        reject_dates(labels, values, settings.magnitudes)
        if parsed.unit == "hour":
            values = convert_hours_to_numbers(labels, values, settings)
    else:
        values = parse_numbers(labels, settings, unit).values
    if unit == "hour":
        values = convert_numbers_to_hours(labels, values, settings)
    elif unit == "day" and settings.duration_unit not in (None, "day"):
        hours = convert_numbers_to_hours(labels, values, settings)
        values = np.where([*map(is_number, labels)], hours / _HOURS_PER_UNIT[unit], values)
    if unit in _HOURS_PER_UNIT:
        unparsed_indices = np.flatnonzero(np.isnan(values)).tolist()
        if unparsed_indices:
            hours = _parse_durations([labels[index] for index in unparsed_indices], unit, settings)
            values[unparsed_indices] = hours / _HOURS_PER_UNIT[unit]
    return align_percentages(labels, values, unit, settings)


def count_nonempty_labels(labels: Sequence[str]) -> int:
    """Count the distinct `labels` other than that of an empty cell."""
    return len(labels) - 1 if "" in labels else len(labels)


def _parse_numbers_or_times(labels: Sequence[str], settings: ParseSettings) -> ParsedValues:
    parsed = parse_numbers(labels, settings)
    if np.isnan(parsed.values).all():
        return parse_times(labels, settings)
    return parsed


def _parse_durations(labels: Sequence[str], cut_unit: str, settings: ParseSettings) -> FloatArray:
    """Parse `labels` as hours, whether written as clock times or as numbers of hours or days."""
    cut_hours = tuple(_HOURS_PER_UNIT[cut_unit] * cut for cut in settings.reference_values)
    hours = parse_times(labels, settings._replace(reference_values=cut_hours)).values
    settings = settings._replace(reference_values=())  # they may be in the other unit
    for unit, hours_per_unit in _HOURS_PER_UNIT.items():
        values = parse_numbers(labels, settings, unit).values
        hours = np.where(np.isnan(hours), hours_per_unit * values, hours)
    return hours


def _sample_labels(labels: Sequence[str]) -> list[str]:
    """Select evenly spaced non-empty `labels`, independently of the order of the rows."""
    step = len(labels) // _SAMPLED_LABEL_COUNT + 1
    return sorted(filter(None, labels))[::step]
