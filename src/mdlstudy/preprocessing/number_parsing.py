"""Parsing of numbers, which may have digit groups, a unit, a currency or accounting brackets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.preprocessing.labels import format_value
from mdlstudy.preprocessing.magnitudes import choose_reading, measure_magnitudes
from mdlstudy.preprocessing.notation import DecimalMark
from mdlstudy.preprocessing.parsing import ParsedValues, ParseSettings

# The decimal separator, and the separator of digit groups.
_SEPARATORS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_NUMERAL_PATTERNS = {
    decimal_mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+"
        rf"[{group}]\d{{3}}|\d++)(?:[{decimal}]\d*+)?|[{decimal}]\d++)(?:[eE][+-]?\d++)?"
    )
    for decimal_mark, (decimal, group) in _SEPARATORS.items()
}
_FLOAT_TRANSLATIONS = {
    decimal_mark: str.maketrans(decimal, ".", f"{group} '’")
    for decimal_mark, (decimal, group) in _SEPARATORS.items()
}
_CURRENCY = (
    r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫₱฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|[CA][AU]D|[SND][EOK]K|Rs\.?|kr\.?"
)
_UNIT_WORD = r"[^\W\d_]{1,12}[23]?"  # kg, m2
_QUANTITY = re.compile(
    rf"(?P<outer_prefix>[(+-]?) ?(?P<currency>{_CURRENCY})? ?(?P<inner_prefix>[(+-]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '’](?=\d))*+(?:[eE][+-]?\d++)?)(?P<inner_suffix>[)-]?) ?"
    rf"(?P<unit>{_CURRENCY}|[%‰\"']|°? ?{_UNIT_WORD}(?:[/ ]{_UNIT_WORD}){{0,2}}\.?|°)?"
    r"(?P<outer_suffix>\)?)"
)
# Two of these in a column are one measurement on two scales. Other suffixes may be codes: 12A.
_KNOWN_UNIT = re.compile(
    rf"(?i:{_CURRENCY}|[mμk]?g|t|lb|oz|[mck]?m|in|ft|mi|[mcd]?l|m?s|sec|min|h|hr|k|bn|[kmgt]b|°.+"
    r"|second|minute|hour|day|week|month|year|yr|thousand|million|billion)"
)
_FRACTION = re.compile(r"-?\d*+[.,]0*+[1-9]\d*+")
_TYPED_FLOAT = re.compile(r"-?\d++\.\d++(?:[eE][+-]?\d++)?")
_DECIMAL_POINT_CURRENCIES = {"$", "us$", "usd", "£", "gbp", "¥", "₹"}


class _Quantity(NamedTuple):
    """A label split into its numeral and its unit. Both are empty if it is not a quantity."""

    numeral: str = ""  # with its sign and its separators
    unit: str = ""


def is_number(label: str) -> bool:
    """Test whether `label` is a number with either decimal mark, and no unit except a symbol."""
    return is_quantity(label) and not _split_quantity(label).unit.isalpha()


def is_quantity(label: str) -> bool:
    """Test whether `label` is a number, with or without a unit."""
    numeral = _split_quantity(label).numeral
    return any(pattern.fullmatch(numeral) for pattern in _NUMERAL_PATTERNS.values())


def has_only_numerals(labels: Sequence[str]) -> bool:
    """Test whether `labels` consist of digits, signs and separators. It is fast for a million."""
    return _has_only_characters(labels, b"0123456789+-.,")


def has_fractions(labels: Sequence[str]) -> bool:
    """Test whether any of `labels` is a number without a unit that is not an integer."""
    return any(map(_FRACTION.fullmatch, labels))


def parse_float_literals(labels: Sequence[str], settings: ParseSettings) -> ParsedValues | None:
    """Parse `labels` with `float`, which is the fast path for numbers that a program wrote.

    Return None if a non-empty label has another syntax, or if `settings` suggest a decimal comma.
    """
    if settings.has_typed_floats:
        settings = ParseSettings()
    if settings.expects_decimal_comma or not any(labels):
        return None
    if not _has_only_characters(labels, b"0123456789+-.eE"):
        return None
    if (
        not settings.decimal_mark
        and settings.suspects_grouping_points
        and _may_have_grouping_points(labels)
    ):
        return None
    with suppress(ValueError):
        values = _replace_infinities(np.array([float(label or "nan") for label in labels]))
        is_decisive = settings.decimal_mark and _may_have_grouping_points(labels)
        return ParsedValues(values, decimal_mark="point" if is_decisive else None)
    return None


def parse_numbers(labels: Sequence[str], settings: ParseSettings, unit: str = "") -> ParsedValues:
    """Parse `labels` as numbers with one decimal mark and one `unit`, by default the most common.

    A label that is not a number, or that has another unit, gets NaN.
    """
    if parsed := parse_float_literals(labels, settings):
        return parsed
    has_trailing_minus = "-\n" in "\n".join([*labels, ""])
    if has_only_numerals(labels) and not has_trailing_minus:
        numerals = labels
        unit = ""
    else:
        quantities = [*map(_split_quantity, labels)]
        unit = unit or _choose_unit(quantities)
        numerals = [numeral if suffix in ("", unit) else "" for numeral, suffix in quantities]
    if settings.has_typed_floats:
        return _parse_beside_typed_floats(labels, numerals, unit, settings)
    return _parse_text_numerals(labels, numerals, unit, settings)


def _parse_beside_typed_floats(
    labels: Sequence[str], numerals: Sequence[str], unit: str, settings: ParseSettings
) -> ParsedValues:
    """Parse a column of typed floats and text. The decimal mark applies to the text alone."""
    typed_values = np.array(
        [float(label) if _TYPED_FLOAT.fullmatch(label) else np.nan for label in labels]
    )
    typed_values = _replace_infinities(typed_values)
    is_text = np.isnan(typed_values)
    text_numerals = np.where(is_text, np.array(numerals, object), "").tolist()
    settings = settings._replace(magnitudes=settings.magnitudes or measure_magnitudes(typed_values))
    parsed = _parse_text_numerals(labels, text_numerals, unit, settings)
    return parsed._replace(values=np.where(is_text, parsed.values, typed_values))


def _parse_text_numerals(
    labels: Sequence[str], numerals: Sequence[str], unit: str, settings: ParseSettings
) -> ParsedValues:
    """Parse the `numerals` of `labels` with the decimal mark that is specified or inferred."""
    if decimal_mark := settings.decimal_mark:
        values = _parse_numerals(numerals, decimal_mark)
    else:
        decimal_mark, values = _infer_decimal_mark(labels, numerals, unit, settings)
    is_decisive = _depends_on_decimal_mark(numerals, values, decimal_mark, settings)
    return ParsedValues(values, unit=unit, decimal_mark=decimal_mark if is_decisive else None)


def _infer_decimal_mark(
    labels: Sequence[str], numerals: Sequence[str], unit: str, settings: ParseSettings
) -> tuple[DecimalMark, FloatArray]:
    """Return the decimal mark under which more `numerals` are valid, and their values."""
    point_values = _parse_numerals(numerals, "point")
    if not settings.suspects_grouping_points and "," not in "".join(numerals):
        return "point", point_values
    comma_values = _parse_numerals(numerals, "comma")
    point_failures = np.isnan(point_values).sum()
    comma_failures = np.isnan(comma_values).sum()
    are_equal = np.array_equal(point_values, comma_values, equal_nan=True)
    if point_failures < comma_failures or are_equal:
        return "point", point_values
    if comma_failures < point_failures:
        return "comma", comma_values
    decimal_mark = _break_decimal_tie(numerals, unit, point_values, comma_values, settings)
    if decimal_mark is None:
        raise _create_ambiguous_number_error(labels, point_values, comma_values)
    return decimal_mark, point_values if decimal_mark == "point" else comma_values


def _break_decimal_tie(
    numerals: Sequence[str],
    unit: str,
    point_values: FloatArray,
    comma_values: FloatArray,
    settings: ParseSettings,
) -> DecimalMark | None:
    """Choose between two equally valid readings of `numerals`. Return None if nothing decides."""
    mark_by_magnitude = _choose_by_magnitude(point_values, comma_values, settings.reference_values)
    if stored_mark := settings.stored_decimal_mark:
        # A conflict means either another notation or outliers, and only the user knows which.
        return stored_mark if mark_by_magnitude in (stored_mark, None) else None
    has_commas = "," in "".join(numerals)
    has_point_currency = unit in _DECIMAL_POINT_CURRENCIES
    # In a comma-separated file, a list such as "1,2" in another column is no reason to doubt 1,234.
    has_grouping_commas = settings.delimiter == "," and has_commas
    prefers_comma = settings.has_comma_hint and not has_point_currency and not has_grouping_commas
    if settings.magnitudes and prefers_comma:
        index = choose_reading([comma_values, point_values], settings.magnitudes)
        return None if index is None else "point" if index else "comma"
    expects_point = has_point_currency or has_grouping_commas or not (has_commas or prefers_comma)
    if settings.magnitudes:
        readings = [point_values, comma_values]
        index = choose_reading(readings, settings.magnitudes, allows_tie=expects_point)
        if not has_commas:  # a plain literal that is far out of range may also be an outlier
            return None if index == 1 else "point"
        return None if index is None else "comma" if index else "point"
    if expects_point:
        return "point"
    if mark_by_magnitude:
        return mark_by_magnitude
    # Bins depend on ranks alone, so two readings with equal ranks give the same model.
    if np.array_equal(point_values.argsort(kind="stable"), comma_values.argsort(kind="stable")):
        return "comma" if prefers_comma and has_commas else "point"
    return None


def _choose_by_magnitude(
    point_values: FloatArray, comma_values: FloatArray, reference_values: Sequence[float]
) -> DecimalMark | None:
    """Of two readings that differ by a factor of 1,000, choose that nearer `reference_values`."""
    if not any(reference_values):
        return None
    reference_magnitude = _compute_log_magnitude(reference_values)
    point_distance = abs(_compute_log_magnitude(point_values) - reference_magnitude)
    comma_distance = abs(_compute_log_magnitude(comma_values) - reference_magnitude)
    return "comma" if comma_distance < point_distance else "point"


def _create_ambiguous_number_error(
    labels: Sequence[str], point_values: FloatArray, comma_values: FloatArray
) -> InputError:
    differing_indices = np.flatnonzero(np.nan_to_num(point_values - comma_values)).tolist()
    index = min(differing_indices, key=labels.__getitem__)
    return InputError(
        t"{labels[index]!r} may be {format_value(point_values[index])} or "
        t"{format_value(comma_values[index])}: "
        t"pass {Option('decimal', 'point')} or {Option('decimal', 'comma')}"
    )


def _depends_on_decimal_mark(
    numerals: Sequence[str], values: FloatArray, decimal_mark: DecimalMark, settings: ParseSettings
) -> bool:
    """Test whether parsing `numerals` as `values` took a decision that new rows must follow.

    Integers need none. Nor do decimal points, unless an option overruled another valid reading.
    """
    valid_numerals = list(compress(numerals, (~np.isnan(values)).tolist()))
    joined = "".join(valid_numerals)
    if "," in joined:
        return True
    if decimal_mark == "comma":
        return "." in joined
    return bool(settings.decimal_mark) and _may_have_grouping_points(valid_numerals)


def _may_have_grouping_points(numerals: Sequence[str]) -> bool:
    """Test whether `numerals` contain points that could all separate digit groups: `1.234`."""
    is_valid = _NUMERAL_PATTERNS["comma"].fullmatch
    return "." in "".join(numerals) and all(map(is_valid, filter(None, numerals)))


def _split_quantity(label: str) -> _Quantity:
    match = _QUANTITY.fullmatch(unicodedata.normalize("NFKC", label).replace("−", "-"))
    if not match:
        return _Quantity()
    sign = "".join(match.group("outer_prefix", "inner_prefix", "inner_suffix", "outer_suffix"))
    if sign not in ("", "+", "-", "()") or (match["inner_suffix"] == "-" and match["unit"]):
        return _Quantity()
    unit = ((match["currency"] or "") + (match["unit"] or "")).casefold().rstrip(".")
    singular_unit = unit.removesuffix("s") if len(unit) > 2 else unit
    minus = "-" if sign in ("-", "()") else ""
    return _Quantity(minus + match["digits"], singular_unit)


def _choose_unit(quantities: list[_Quantity]) -> str:
    """Return the most common unit of `quantities`, or reject a mixture of known units."""
    unit_counts = Counter(unit for _, unit in quantities if unit)
    # A suffix after a currency, as in $5k, is a scale too.
    known_units = sorted(
        unit for unit in unit_counts if _KNOWN_UNIT.fullmatch(unit) or unit[0] in "$€£¥"
    )
    known_count = sum(unit_counts[unit] for unit in known_units)
    if len(known_units) > 1 and 10 * known_count >= 9 * unit_counts.total():
        raise InputError(
            t"it mixes the units {format_labels(known_units)}: convert them to one, or pass "
            t"{Option('keep')} to use the labels as they are or {Option('ignore')} to leave "
            t"them out"
        )
    common_unit = max(sorted(unit_counts), key=unit_counts.__getitem__, default="")
    numeral_count = sum(1 for numeral, _ in quantities if numeral)
    if common_unit.isalpha() and 2 * unit_counts[common_unit] < numeral_count:
        return ""  # a few labels such as `5k` or `10 or more` are not on the scale of the rest
    return common_unit


def _parse_numerals(numerals: Sequence[str], decimal_mark: DecimalMark) -> FloatArray:
    is_valid = _NUMERAL_PATTERNS[decimal_mark].fullmatch
    translation = _FLOAT_TRANSLATIONS[decimal_mark]
    values = (float(text.translate(translation)) if is_valid(text) else np.nan for text in numerals)
    return _replace_infinities(np.fromiter(values, np.float64, len(numerals)))


def _replace_infinities(values: FloatArray) -> FloatArray:
    return np.where(np.isfinite(values), values, np.nan)


def _compute_log_magnitude(values: FloatArray | Sequence[float]) -> float:
    """Compute the mean logarithm of the absolute `values` that are not zero or NaN."""
    magnitudes = np.abs(values)
    return float(np.log(magnitudes[magnitudes > 0]).mean())


def _has_only_characters(labels: Sequence[str], characters: bytes) -> bool:
    return not "".join(labels).encode(errors="replace").translate(None, characters)
