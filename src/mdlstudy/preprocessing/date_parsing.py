"""Parsing of dates, as days since 1970-01-01."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import compress
from math import floor, isnan, nan
from typing import get_args

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, join_messages
from mdlstudy.preprocessing.centuries import (
    POSIX_LATEST_YEAR,
    choose_stored_latest_year,
    expand_year,
    infer_latest_year,
)
from mdlstudy.preprocessing.notation import DateOrder
from mdlstudy.preprocessing.parsing import ParsedValues, ParseSettings
from mdlstudy.preprocessing.time_parsing import (
    CLOCK_PATTERN,
    Fields,
    compute_clock_time,
    extract_fields,
    is_time,
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ONE_DAY = timedelta(days=1)
_MAX_DATE_LENGTH = 60
_MIN_DOTTED_DATE_LENGTH = 8  # a shorter label, such as 1.2.10, is a version number
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTH_BY_NAME = {
    abbreviation: month
    for month, name in enumerate(_MONTH_NAMES.split(), start=1)
    for abbreviation in (name, name[:3], name[:4])
}
_ALL_ORDERS: list[DateOrder] = [*get_args(DateOrder)]
_PERIODIC_DAYS = {1, 15, 28, 29, 30, 31}  # of monthly series
# What the fields `first`, `second` and `last` mean in each order.
_FIELD_NAMES_BY_ORDER = {
    "dmy": ("day", "month", "year"),
    "mdy": ("month", "day", "year"),
    "ymd": ("year", "month", "day"),
}

_TIME_ZONE = (
    r" ?(?:z|utc|gmt|[a-z]{1,3}[sde]t)? ?"
    r"(?:(?P<offset_hours>[+-]\d\d?):?(?P<offset_minutes>\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH_NAME = r"(?P<month_name>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR = r"(?P<year>[12]\d{3})"
_DATE_FORMATS = (
    rf"{_FULL_YEAR}(?P<separator>[-/.])(?P<month>\d\d?)(?P=separator){_DAY}",
    rf"{_FULL_YEAR}年(?P<month>\d\d?)月(?:{_DAY}日)?",
    # The only format whose meaning depends on the date order.
    r"(?P<first>\d\d?)(?P<separator>[-/]|\. ?)(?P<second>\d\d?)(?P=separator)(?P<last>\d{4}|\d\d)",
    rf"{_DAY}(?:\.? | of |[-/])?{_MONTH_NAME}(?:,? |[-/])?{_YEAR}",
    rf"{_MONTH_NAME}[ /-]{_DAY}(?:, ?|[ /-]){_YEAR}",
    rf"{_FULL_YEAR}[ /-]{_MONTH_NAME}(?:[ /-]{_DAY})?",
    rf"{_MONTH_NAME}(?:,? |[-/])?{_FULL_YEAR}",
    rf"{_MONTH_NAME}-(?P<year>\d\d)",  # how spreadsheets show a month
    rf"{_FULL_YEAR}(?:[-/]|m)(?P<month>\d\d)",
    rf"(?P<month>\d\d?)[-/]{_FULL_YEAR}",
    rf"{_FULL_YEAR}[ -]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[ /-]?{_FULL_YEAR}",
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.Z+-]+)?")
_DIGIT_DATE = re.compile(r"\d{5,8}")
_DIGIT_YEAR = r"(?:18|19|20)\d\d"
_YEAR_FIRST_DIGITS = re.compile(rf"(?P<year>{_DIGIT_YEAR})(?P<month>0\d|1[0-2])(?P<day>\d\d)")
_YEAR_LAST_DIGITS = re.compile(rf"(?P<first>\d\d?)(?P<second>\d\d)(?P<last>{_DIGIT_YEAR})")
_SIX_DIGITS = re.compile(r"(?P<first>\d\d)(?P<second>\d\d)(?P<last>\d\d)")
_MIN_DIGIT_DATE_COUNT = 4
_SCREENED_LABEL_COUNT = 50
# A cheap filter, which most labels fail before any of `_DATE_FORMATS` is tried.
_DATE_FRAGMENT = re.compile(
    r"\d[-/.] ?\d\d?[-/.]|\d{4}[-/年]|\d[-/]\d{4}|[a-zA-Z]{3}|\d ?-?[qQmM]\d|[qQ]\d"
)


def is_date_or_time(label: str) -> bool:
    """Test whether `label` is a date with separators, in any order, a clock time or a duration."""
    fields = _match_date(label)
    return (fields is not None and _is_valid_date(fields)) or is_time(label)


def has_digit_dates(labels: Sequence[str]) -> bool:
    """Test whether `labels` are dates without separators, such as `01072022`, and not numbers."""
    # Most columns are rejected here, without a pass over their labels.
    first_labels = [*filter(_DIGIT_DATE.fullmatch, labels[:_SCREENED_LABEL_COUNT])]
    if 2 * len(first_labels) < min(len(labels), _SCREENED_LABEL_COUNT):
        return False
    is_mostly_short = 2 * sum(len(label) <= 6 for label in first_labels) > len(first_labels)
    has_short_years = is_mostly_short and _has_six_digits(labels)
    invalid_budget = max(1, len(labels) // 10)  # for slips of typing, and markers such as 99999999
    date_fields = []
    for label in filter(None, labels):
        fields = _match_digits(label, has_short_years)
        if fields and _is_valid_date(fields):
            date_fields.append(fields)
        elif (invalid_budget := invalid_budget - 1) < 0:
            return False
    if len(date_fields) < _MIN_DIGIT_DATE_COUNT:
        return False
    return not has_short_years or _has_calendar_spread(date_fields)


def parse_dates(labels: Sequence[str], settings: ParseSettings) -> ParsedValues:
    """Parse `labels` as dates with one order and one century. Any other label gets NaN."""
    values = np.fromiter(map(_parse_iso_date, labels), np.float64, len(labels))
    has_short_years = _has_six_digits(labels)
    fields_by_index = {}
    for index in np.flatnonzero(np.isnan(values)).tolist():
        if fields := _match_date(labels[index]) or _match_digits(labels[index], has_short_years):
            fields_by_index[index] = fields
    date_order = None
    if fields_by_index:
        date_labels = [labels[index] for index in fields_by_index]
        days, date_order = _read_fields(date_labels, [*fields_by_index.values()], settings)
        values[list(fields_by_index)] = days
    latest_year = settings.latest_year
    if latest_year is None and not np.isnan(values).all():
        first_year = _compute_year(np.nanmin(values))
        latest_year = choose_stored_latest_year(first_year, _compute_year(np.nanmax(values)))
    return ParsedValues(values, "date", date_order=date_order, latest_year=latest_year)


def _read_fields(
    labels: list[str], date_fields: list[Fields], settings: ParseSettings
) -> tuple[FloatArray, DateOrder | None]:
    """Return the days of `date_fields`, and their order if it was a decision."""
    if settings.date_order:
        readings = _read_in_requested_order(labels, date_fields, settings.date_order)
    else:
        readings = _read_in_inferred_orders(labels, date_fields, settings.stored_date_order)
    order, days = next(iter(readings.items()))
    valid_fields = list(compress(date_fields, ~np.isnan(days)))
    if short_years := _get_short_years(valid_fields, order):
        latest_year = (
            settings.latest_year or settings.stored_latest_year or infer_latest_year(short_years)
        )
        if any(
            expand_year(year, latest_year) != expand_year(year, POSIX_LATEST_YEAR)
            for year in short_years
        ):
            days = _compute_reading(date_fields, order, latest_year)
    is_decisive = len(readings) == 1 and any("first" in fields for fields in valid_fields)
    return days, order if is_decisive else None


def _is_valid_date(fields: Fields, orders: Sequence[DateOrder] = _ALL_ORDERS) -> bool:
    return any(not isnan(_compute_days(fields, order)) for order in orders)


def _has_six_digits(labels: Sequence[str]) -> bool:
    """Test for a label such as `010722`. Without one, `10722` is no date that lost its zero."""
    return any(len(label) == 6 and label.isdecimal() for label in labels)


def _has_calendar_spread(date_fields: list[Fields]) -> bool:
    """Test whether six-digit `date_fields` vary as dates do, unlike codes or months (`201012`)."""
    if all(fields["first"] in ("19", "20") and int(fields["last"]) <= 12 for fields in date_fields):
        return False
    for order in _ALL_ORDERS:
        is_valid = ~np.isnan(_compute_reading(date_fields, order))
        dates = [_apply_order(fields, order) for fields in compress(date_fields, is_valid)]
        days = {int(fields["day"]) for fields in dates}
        months = {fields["month"] for fields in dates}
        if is_valid.mean() >= 0.9 and len(days) >= 8 and max(days) > 20 and len(months) >= 3:
            return True
    return False


def _read_in_requested_order(
    labels: list[str], date_fields: list[Fields], order: DateOrder
) -> dict[DateOrder, FloatArray]:
    """Return the one reading of `labels` in `order`, or reject a date that has another order."""
    days = _compute_reading(date_fields, order)
    is_date = ~np.isnan(days)
    is_conflicting = [
        not is_valid and _is_valid_date(fields, _get_conventional_orders(fields))
        for is_valid, fields in zip(is_date, date_fields, strict=True)
    ]
    if not any(is_conflicting) and _has_other_order(date_fields, is_date):
        is_conflicting = (~is_date).tolist()
    if conflicting_labels := list(compress(labels, is_conflicting)):
        raise InputError(
            t"{min(conflicting_labels)!r} is not a date in the {Option('date_order', order)}"
        )
    return {order: days}


def _read_in_inferred_orders(
    labels: list[str], date_fields: list[Fields], stored_order: DateOrder | None
) -> dict[DateOrder, FloatArray]:
    """Return the readings that make every date among `labels` valid, which must be identical.

    If `stored_order` gives such a reading, it is the only one returned.
    """
    orders = sorted({order for fields in date_fields for order in _get_conventional_orders(fields)})
    if _suggests_leading_year(date_fields):
        orders = sorted({*orders, "ymd"})
    readings = {order: _compute_reading(date_fields, order) for order in orders}
    is_date = ~np.isnan(list(readings.values())).all(axis=0)
    if stored_order and stored_order not in readings:
        readings[stored_order] = _compute_reading(date_fields, stored_order)
    if stored_order and _covers_dates(readings[stored_order], is_date):
        return {stored_order: readings[stored_order]}
    if not stored_order and _has_other_order(date_fields, is_date):
        orders = _ALL_ORDERS
        readings = {order: _compute_reading(date_fields, order) for order in orders}
        is_date = ~np.isnan(list(readings.values())).all(axis=0)
    valid_readings = {
        order: readings[order] for order in orders if _covers_dates(readings[order], is_date)
    }
    if not is_date.any():
        return {orders[0]: readings[orders[0]]}
    if not valid_readings:
        raise _create_mixed_orders_error(labels, [readings[order] for order in orders], is_date)
    is_ambiguous = np.nan_to_num(np.ptp(list(valid_readings.values()), axis=0)) > 0
    if is_ambiguous.any():
        choices = join_messages(" or ", [Option("date_order", order) for order in valid_readings])
        example = min(compress(labels, is_ambiguous))
        raise InputError(t"{example!r} is a date in more than one way: pass {choices}")
    return valid_readings


def _covers_dates(days: FloatArray, is_date: BoolArray) -> bool:
    """Test whether the reading `days` has a value wherever `is_date`, and at least one."""
    return not np.isnan(days[is_date]).any() and not np.isnan(days).all()


def _has_other_order(date_fields: list[Fields], is_date: BoolArray) -> bool:
    """Test whether more than a stray label outside `is_date` is a date in some order."""
    other_count = sum(map(_is_valid_date, compress(date_fields, ~is_date)))
    return 20 * other_count > len(date_fields)


def _create_mixed_orders_error(
    labels: list[str], readings: list[FloatArray], is_date: BoolArray
) -> InputError:
    examples = [min(compress(labels, is_date & np.isnan(days))) for days in readings]
    return InputError(
        t"{examples[0]!r} and {examples[1]!r} have day and month in different orders: write all "
        t"dates alike, or pass {Option('keep')} to use the labels as they are"
    )


@cache
def _compile_date_patterns() -> list[re.Pattern[str]]:
    """Compile `_DATE_FORMATS` on first use, since most tables have no dates."""
    time_suffix = rf"(?:(?:t|,? +|:| at ){CLOCK_PATTERN}{_TIME_ZONE})?"
    return [re.compile(_WEEKDAY + date_format + time_suffix) for date_format in _DATE_FORMATS]


def _parse_iso_date(label: str) -> float:
    if _ISO_DATE.fullmatch(label):
        with suppress(ValueError):
            timestamp = datetime.fromisoformat(label)
            if timestamp.tzinfo is None:
                timestamp = timestamp.replace(tzinfo=UTC)
            return (timestamp - _EPOCH) / _ONE_DAY
    return nan


def _match_date(label: str) -> Fields | None:
    """Split `label` by the first of `_DATE_FORMATS` that it matches, without checking ranges."""
    if len(label) > _MAX_DATE_LENGTH or not _DATE_FRAGMENT.search(label):
        return None
    if not re.search(r"\d", label):
        return None
    lowercase_label = label.lower()
    for pattern in _compile_date_patterns():
        if match := pattern.fullmatch(lowercase_label):
            fields = extract_fields(match)
            is_dotted = "first" in fields and fields["separator"] == "."
            if is_dotted and len(label) < _MIN_DOTTED_DATE_LENGTH:
                return None
            if "month_name" in fields and fields["month_name"] not in MONTH_BY_NAME:
                return None
            return fields
    return None


def _match_digits(label: str, has_short_years: bool) -> Fields | None:
    """Split a date without separators. A spreadsheet may have dropped its leading zero."""
    if not label.isascii() or not label.isdecimal():
        return None
    if has_short_years and len(label) in (5, 6):
        match = _SIX_DIGITS.fullmatch(label.zfill(6))
    else:
        match = _YEAR_FIRST_DIGITS.fullmatch(label) or _YEAR_LAST_DIGITS.fullmatch(label)
    return extract_fields(match) if match else None


def _get_conventional_orders(fields: Fields) -> Sequence[DateOrder]:
    """Return the date orders that are in common use with the format that `fields` matched."""
    separator = fields.get("separator", "")
    if "first" not in fields or "." in separator:
        return ["dmy"]
    year_may_lead = separator != "/" and len(fields["first"]) == len(fields["last"]) == 2
    return _ALL_ORDERS if year_may_lead else ["dmy", "mdy"]


def _suggests_leading_year(date_fields: list[Fields]) -> bool:
    """Test whether the first field has few values, as years do, and the last as many as days."""
    ordered_fields = [fields for fields in date_fields if "first" in fields]
    first_values = {int(fields["first"]) for fields in ordered_fields}
    last_values = {int(fields["last"]) for fields in ordered_fields}
    return len(last_values) >= 3 * max(len(first_values), 3) and not first_values <= _PERIODIC_DAYS


def _get_short_years(date_fields: list[Fields], order: DateOrder) -> set[int]:
    year_field = "first" if order == "ymd" else "last"
    texts = {fields.get("year") or fields[year_field] for fields in date_fields}
    return {int(text) for text in texts if len(text) <= 2}


def _compute_reading(
    date_fields: list[Fields], order: DateOrder, latest_year: int = POSIX_LATEST_YEAR
) -> FloatArray:
    return np.array([_compute_days(fields, order, latest_year) for fields in date_fields])


def _apply_order(fields: Fields, order: DateOrder) -> Fields:
    if "first" not in fields:
        return fields
    texts = fields["first"], fields["second"], fields["last"]
    return {**fields, **dict(zip(_FIELD_NAMES_BY_ORDER[order], texts, strict=True))}


def _compute_days(fields: Fields, order: DateOrder, latest_year: int = POSIX_LATEST_YEAR) -> float:
    """Convert `fields` to days since 1970-01-01, or to NaN if they are not a date in `order`."""
    fields = _apply_order(fields, order)
    year = int(fields["year"])
    if len(fields["year"]) <= 2:
        year = expand_year(year, latest_year)
    try:
        midnight = datetime(year, _compute_month(fields), int(fields.get("day", 1)), tzinfo=UTC)
    except ValueError:
        return nan
    return (midnight - _EPOCH + compute_clock_time(fields) - _compute_utc_offset(fields)) / _ONE_DAY


def _compute_year(days: float) -> int:
    return _EPOCH.year + int(np.datetime64(floor(days), "D").astype("datetime64[Y]").astype(int))


def _compute_month(fields: Fields) -> int:
    if "month_name" in fields:
        return MONTH_BY_NAME[fields["month_name"]]
    if "quarter" in fields:
        return 3 * int(fields["quarter"]) - 2
    return int(fields["month"])


def _compute_utc_offset(fields: Fields) -> timedelta:
    signed_hours = fields.get("offset_hours", "+0")
    signed_minutes = signed_hours[0] + fields.get("offset_minutes", "0")
    return timedelta(hours=int(signed_hours), minutes=int(signed_minutes))
