"""Parsing of clock times and durations, as hours."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import compress
from math import nan, sqrt
from statistics import median

import numpy as np

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.preprocessing.notation import TimeFormat
from mdlstudy.preprocessing.parsing import ParsedValues, ParseSettings

type Fields = Mapping[str, str]  # the non-empty named groups of a match

CLOCK_PATTERN = (
    r"(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<meridiem>[ap])\.?m\.?)?"
)
_TIME_PATTERNS = (
    re.compile(rf"(?P<sign>[+-])?{CLOCK_PATTERN}"),
    # Python and pandas put the sign on the days alone: `-1 days +23:00:00` is minus one hour.
    re.compile(rf"(?P<days>[+-]?\d{{1,6}}) days?,? (?P<sign>[+-])?{CLOCK_PATTERN}"),
    re.compile(r"(?P<sign>[+-])?(?P<minutes>\d{1,4}):(?P<seconds>[0-5]\d[.,]\d+)"),
    # ISO 8601, without the years and months that have no fixed length.
    re.compile(
        r"(?P<total_sign>[+-])?(?P<is_iso>p)(?:(?P<days>-?\d{1,6})d)?t(?=\d)(?:(?P<hours>\d{1,6})h)?"
        r"(?:(?P<minutes>\d{1,6})m)?(?:(?P<seconds>\d{1,9}(?:[.,]\d+)?)s)?"
    ),
)
_ONE_HOUR = timedelta(hours=1)
_HOURS_PER_DAY = 24
_MINUTES_PER_HOUR = 60
# The two readings of `58:12` differ by a factor of 60, and this is their geometric midpoint.
_MAX_HOURS_RATIO = sqrt(_MINUTES_PER_HOUR)
_TWO_FIELDS = re.compile(r"[+−-]?\d+:\d\d")


def is_time(label: str) -> bool:
    """Test whether `label` is a clock time or a duration."""
    return _match_time(label) is not None


def parse_times(labels: Sequence[str], settings: ParseSettings) -> ParsedValues:
    """Parse `labels` as times, with one format for those like `58:12`. Any other gets NaN."""
    matches = [*map(_match_time, labels)]
    hours = np.array([_compute_hours(fields) if fields else nan for fields in matches])
    is_two_field = np.array([bool(_TWO_FIELDS.fullmatch(label)) for label in labels], np.bool_)
    is_two_field &= ~np.isnan(hours)
    two_field_hours = np.abs(hours[is_two_field]).tolist()
    other_hours = np.abs(hours[~is_two_field & ~np.isnan(hours)]).tolist()
    valid_fields = [*filter(None, matches)]
    if any("hours" not in fields and "is_iso" not in fields for fields in valid_fields):
        evident_format: TimeFormat | None = "mm:ss"  # only seconds have a fraction
    elif any("meridiem" in fields for fields in valid_fields):
        evident_format = "h:mm"
    else:
        evident_format = _infer_format(two_field_hours, other_hours)

    time_format = settings.time_format or settings.stored_time_format
    if settings.stored_time_format == "h:mm" and not settings.time_format:
        _check_stored_hours(other_hours, evident_format, settings.reference_values)
    if two_field_hours and not time_format:
        time_format = _choose_format(two_field_hours, evident_format, settings.reference_values)
        if time_format is None:
            example = min(compress(labels, is_two_field))
            raise InputError(
                t"{example!r} may be hours and minutes, or minutes and seconds: pass "
                t"{Option('time_format', 'h:mm')} or {Option('time_format', 'mm:ss')}"
            )
    if time_format == "mm:ss":
        for index in np.flatnonzero(is_two_field).tolist():
            hours[index] = _compute_hours(_convert_to_minutes(matches[index] or {}))
    if not two_field_hours:
        time_format = "mm:ss" if evident_format == "mm:ss" else None
    return ParsedValues(hours, unit="hour", time_format=time_format)


def extract_fields(match: re.Match[str]) -> Fields:
    """Return the named groups of `match` that are not empty."""
    return {name: text for name, text in match.groupdict().items() if text}


def compute_clock_time(fields: Fields) -> timedelta:
    """Convert the groups of `CLOCK_PATTERN` in `fields` to the time since midnight."""
    hours = int(fields.get("hours", 0))
    if "meridiem" in fields:
        hours %= 12
        if fields["meridiem"] == "p":
            hours += 12
    seconds = float(fields.get("seconds", "0").replace(",", "."))
    return timedelta(hours=hours, minutes=int(fields.get("minutes", 0)), seconds=seconds)


def _infer_format(two_field_hours: list[float], other_hours: list[float]) -> TimeFormat | None:
    """Return the format under which the two-field times continue the range of the others.

    Both lists hold magnitudes, with two-field times read as hours and minutes.
    """
    if not two_field_hours or not other_hours:
        return "h:mm"
    longest = max(two_field_hours)
    if longest <= 2 * max(other_hours):
        return "h:mm"
    starts_near_one_hour = min(other_hours) < 2
    if longest <= _HOURS_PER_DAY:
        return None if starts_near_one_hour else "h:mm"
    return "mm:ss" if starts_near_one_hour and longest < _MINUTES_PER_HOUR else None


def _choose_format(
    two_field_hours: list[float], evident_format: TimeFormat | None, cuts: Sequence[float]
) -> TimeFormat | None:
    """Choose a format where none is stored. Return None if `cuts` and the labels do not decide."""
    if not any(cuts):
        return evident_format
    if median(two_field_hours) <= _MAX_HOURS_RATIO * max(map(abs, cuts)):
        return "h:mm" if evident_format != "mm:ss" or max(cuts) >= _HOURS_PER_DAY else "mm:ss"
    return "mm:ss" if evident_format == "mm:ss" else None


def _check_stored_hours(
    other_hours: list[float], evident_format: TimeFormat | None, cuts: Sequence[float]
) -> None:
    """Reject new times which show that the training column's `58:12` meant minutes."""
    is_far_below_cuts = (
        bool(other_hours)
        and _HOURS_PER_DAY <= min(cuts, default=0) < _MINUTES_PER_HOUR
        and _MAX_HOURS_RATIO * median(other_hours) < min(cuts)
    )
    if evident_format == "mm:ss" or is_far_below_cuts:
        raise InputError(
            t"the model read times such as '45:30' as hours and minutes, and these suggest minutes "
            t"and seconds: learn it with {Option('time_format', 'mm:ss')}, or pass "
            t"{Option('time_format', 'h:mm')} if it was right"
        )


def _match_time(label: str) -> Fields | None:
    if ":" not in label and "T" not in label:
        return None
    text = label.lower().replace("−", "-")
    for pattern in _TIME_PATTERNS:
        if match := pattern.fullmatch(text):
            return extract_fields(match)
    return None


def _convert_to_minutes(fields: Fields) -> Fields:
    """Reinterpret the hours and minutes in `fields` as minutes and seconds."""
    return {**fields, "hours": "0", "minutes": fields["hours"], "seconds": fields["minutes"]}


def _compute_hours(fields: Fields) -> float:
    clock_time = compute_clock_time(fields)
    if fields.get("sign") == "-":
        clock_time = -clock_time
    hours = (timedelta(days=int(fields.get("days", 0))) + clock_time) / _ONE_HOUR
    return -hours if fields.get("total_sign") == "-" else hours
