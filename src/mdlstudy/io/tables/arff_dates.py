"""The dates of an ARFF file, whose format is declared as a pattern of Java's SimpleDateFormat."""

import re
from collections.abc import Mapping
from datetime import date, time, timedelta

from mdlstudy._runtime.errors import InputError
from mdlstudy.preprocessing.date_parsing import MONTH_BY_NAME
from mdlstudy.preprocessing.notation import DateOrder
from mdlstudy.preprocessing.table import Column

_FORMAT_TOKEN = re.compile(
    r"(?P<field>(?P<letter>[a-zA-Z])(?P=letter)*)|'(?P<quoted>(?:[^']|'')+)'|(?P<other>''|.)"
)
_SYNONYMS = str.maketrans("YLXZ", "yMzz")
_NUMERIC_LETTERS = frozenset("yMdDHkKhmsSu")
_PATTERN_BY_TEXT_LETTER = {
    "M": r"[a-z]+",
    "E": r"[a-z]+",
    "G": r"ad",
    "a": r"[ap]m",
    "z": r"[a-z]{1,5}|(?:gmt)?[+-]\d\d?:?(?:\d\d)?",
}
_ORDER_BY_LETTERS: dict[str, DateOrder] = {"dMy": "dmy", "Mdy": "mdy", "yMd": "ymd"}
_MAX_FIELD_DIGITS = 9
_SPARSE_DEFAULT = "0"  # a sparse row omits the date that Java represents as 0


def get_date_order(date_format: str) -> DateOrder | None:
    """Return the order of day, month and year in `date_format`, if it has all three."""
    letters = [letter for letter, _ in _split_format(date_format) if letter in ("y", "M", "d")]
    return _ORDER_BY_LETTERS.get("".join(letters))


def convert_dates(column: Column, date_format: str) -> Column:
    """Rewrite the labels of `column`, which have `date_format`, so that each has one reading."""
    tokens = _split_format(date_format)
    letters = [letter for letter, _ in tokens if letter]
    # ISO dates and plain years need no conversion, and week numbers are left as labels.
    is_supported = set(letters) <= {*_NUMERIC_LETTERS, *_PATTERN_BY_TEXT_LETTER}
    if date_format.lower().startswith("yyyy-mm-dd") or letters in ([], ["y"]) or not is_supported:
        return column
    pattern = _compile_pattern(tokens)
    labels = []
    for label in column.labels:
        match = pattern.fullmatch(label.lower())
        try:
            if match:
                label = _format_fields(dict(zip(letters, match.groups(), strict=True)))
            elif label == _SPARSE_DEFAULT:
                label = _format_fields(dict.fromkeys({"M", "d"}.intersection(letters), "1"))
            elif label not in ("", "?"):
                raise ValueError(label)
        except ValueError, OverflowError:
            raise InputError(f"{label!r} is not a date in the format {date_format!r}") from None
        labels.append(label)
    return Column.from_texts(labels, column.codes)


def _split_format(date_format: str) -> list[tuple[str, str]]:
    """Split `date_format` into (letter, text) pairs. Literal text has an empty letter."""
    return [
        (letter.translate(_SYNONYMS), field or (quoted or other).replace("''", "'"))
        for field, letter, quoted, other in _FORMAT_TOKEN.findall(date_format)
    ]


def _compile_pattern(tokens: list[tuple[str, str]]) -> re.Pattern[str]:
    """Compile a pattern for lower-case labels, with a group for each field of `tokens`."""
    is_numeric = [
        letter in _NUMERIC_LETTERS and (letter != "M" or len(text) < 3) for letter, text in tokens
    ]
    parts = []
    for index, (letter, text) in enumerate(tokens):
        if not letter:
            parts.append(re.escape(text.lower()))
        elif not is_numeric[index]:
            parts.append(f"((?>{_PATTERN_BY_TEXT_LETTER[letter]}))")
        elif any(is_numeric[index + 1 : index + 2]):  # only adjacent numbers have fixed widths
            parts.append(rf"(\d{{{len(text)}}})")
        else:
            parts.append(rf" *+(\d{{1,{_MAX_FIELD_DIGITS}}}+)")
    return re.compile("".join(parts))


def _format_fields(fields: Mapping[str, str]) -> str:
    """Format the text of each pattern letter in `fields`. Raise ValueError if out of range."""
    clock_time = _format_clock_time(fields)
    if fields.keys().isdisjoint("yMdD"):
        return clock_time
    year_text = fields.get("y", "1970")
    # A two-digit year is kept, since its century is decided for the whole column.
    has_short_year = len(year_text) == 2
    year = int(year_text) + (2000 if has_short_year else 0)
    month_text = fields.get("M", "1")
    day = date(year, MONTH_BY_NAME.get(month_text) or int(month_text), int(fields.get("d", 1)))
    if "D" in fields:
        day = date(year, 1, 1) + timedelta(days=int(fields["D"]) - 1)
        if day.year != year:
            raise ValueError(fields["D"])
    day_text = day.isoformat()
    if has_short_year:
        month_name = next(name for name, month in MONTH_BY_NAME.items() if month == day.month)
        day_text = f"{day.day} {month_name.title()} {year_text}"
    offset = fields.get("z", "").lstrip("abcdefghijklmnopqrstuvwxyz")
    if clock_time == "00:00:00" and not offset:
        return day_text
    return f"{day_text} {clock_time}{offset}"


def _format_clock_time(fields: Mapping[str, str]) -> str:
    if "H" in fields or "k" in fields:
        hours = int(fields["H"]) if "H" in fields else int(fields["k"]) % 24
    else:
        hours = int(fields.get("h") or fields.get("K", "0")) % 12
        hours += 12 if fields.get("a") == "pm" else 0
    microseconds = 1000 * int(fields.get("S", 0))
    return time(hours, int(fields.get("m", 0)), int(fields.get("s", 0)), microseconds).isoformat()
