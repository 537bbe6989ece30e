"""Formatting dates and clock times like the other cells of a column."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from mdlstudy.preprocessing.date_parsing import MONTH_BY_NAME

_TOKEN = re.compile(r"\d+|[a-zA-Z]+|[^\da-zA-Z]+")
# `strftime` would give the names of the locale, which the parser does not read.
_MONTH_NAMES = {
    month: max((name for name in MONTH_BY_NAME if MONTH_BY_NAME[name] == month), key=len).title()
    for month in MONTH_BY_NAME.values()
}
_WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ORDINAL_SUFFIXES = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
_DAY = 86_400
_MONTH = 31 * _DAY
_YEAR = 366 * _DAY


class _Field(NamedTuple):
    """One token of a date, which fixes it to within `precision_seconds`."""

    format: Callable[[datetime], str]
    precision_seconds: float = _YEAR


def _create_field(template: str, precision_seconds: float) -> _Field:
    return _Field(template.format, precision_seconds)


def _create_case_variants(field: _Field) -> list[_Field]:
    return [
        field,
        field._replace(format=lambda date: field.format(date).upper()),
        field._replace(format=lambda date: field.format(date).lower()),
    ]


_WORD_FIELDS = (
    _Field(lambda date: _MONTH_NAMES[date.month][:3], _MONTH),
    _Field(lambda date: _MONTH_NAMES[date.month], _MONTH),
    _Field(lambda date: _WEEKDAY_NAMES[date.weekday()][:3]),
    _Field(lambda date: _WEEKDAY_NAMES[date.weekday()]),
    _Field(lambda date: _ORDINAL_SUFFIXES.get(date.day, "th")),
    _Field(lambda date: "AM" if date.hour < 12 else "PM"),
)
_FIELDS = (
    _create_field("{0.year:04}", _YEAR),
    _create_field("{:%y}", _YEAR),
    *(
        _create_field(f"{{0.{name}:{width}}}", precision_seconds)
        for name, precision_seconds in [
            ("month", _MONTH),
            ("day", _DAY),
            ("hour", 3600),
            ("minute", 60),
            ("second", 1),
        ]
        for width in ("02", "d")
    ),
    _create_field("{:%I}", 3600),
    _Field(lambda date: str((date.hour - 1) % 12 + 1), 3600),
    _Field(lambda date: f"{date.microsecond // 1000:03}", 1e-3),
    _create_field("{0.microsecond:06}", 1e-3),
    _Field(lambda date: str((date.month + 2) // 3), 3 * _MONTH),
    *(
        _create_field(f"{{:{codes}}}", _DAY)
        for codes in ("%Y%m%d", "%d%m%Y", "%m%d%Y", "%y%m%d", "%d%m%y", "%m%d%y")
    ),
    *(variant for field in _WORD_FIELDS for variant in _create_case_variants(field)),
)


class DateStyle(NamedTuple):
    """How a column writes its dates: a field or a literal text for each token."""

    fields: tuple[_Field, ...]

    @property
    def precision_seconds(self) -> float:
        """The most that `format` drops from a date."""
        return min(field.precision_seconds for field in self.fields)

    def format(self, date: datetime) -> str:
        """Format `date`."""
        return "".join(field.format(date) for field in self.fields)


def infer_date_style(labels: Sequence[str], dates: Sequence[datetime]) -> DateStyle:
    """Find, for each token of the `labels`, the field of their `dates` that reproduces most."""
    token_lists = [*map(_TOKEN.findall, labels)]
    [(token_count, _)] = Counter(map(len, token_lists)).most_common(1)
    indices = [index for index, tokens in enumerate(token_lists) if len(tokens) == token_count]
    dates = [dates[index] for index in indices]
    fields: list[_Field] = []
    for tokens in zip(*(token_lists[index] for index in indices), strict=True):
        fields.append(_choose_field(tokens, dates, fields))
    return DateStyle(tuple(fields))


def _choose_field(
    tokens: Sequence[str], dates: Sequence[datetime], earlier_fields: Sequence[_Field]
) -> _Field:
    """A tie, as between minutes and seconds that are all 00, goes to a part not yet written."""
    [(literal, _)] = Counter(tokens).most_common(1)
    written_precisions = {field.precision_seconds for field in earlier_fields}

    def rank_field(field: _Field) -> tuple[int, bool]:
        match_count = sum(map(str.__eq__, map(field.format, dates), tokens, strict=True))
        return match_count, field.precision_seconds not in written_precisions - {_YEAR}

    return max([*_FIELDS, _Field(lambda _: literal)], key=rank_field)
