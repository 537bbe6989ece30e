"""Detection of columns that hold row identifiers, nominal codes or free text."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from mdlstudy.preprocessing.date_parsing import has_digit_dates
from mdlstudy.preprocessing.labels import split_words
from mdlstudy.preprocessing.missing_markers import DEFAULT_MARKERS
from mdlstudy.preprocessing.number_parsing import has_fractions, has_only_numerals
from mdlstudy.preprocessing.table import Column
from mdlstudy.preprocessing.value_parsing import (
    MAX_CATEGORICAL_VALUES,
    MAX_USEFUL_STATES,
    is_mostly_numeric,
)

_MIN_IDENTIFIER_ROWS = 8  # with fewer, a column may differ in every row by chance
_MIN_EXPECTED_COLLISIONS = 5  # with so many expected, the absence of repeats is no coincidence

# These patterns match the result of `normalize_name`.
_ROW_ID_NAME = re.compile(r"id|uuid|row ?(names?|id|no|num(ber)?)|unnamed 0")
_COUNTER_NAME = re.compile(r"index|idx|row|no|nr|obs|#")  # or a measurement, such as a price index
_ENTITY = "subject|participant|patient|respondent|customer|user|store|school|firm|account|order"
_CODE_NAME = re.compile(
    r"(.* )?(id|uuid|guid|(?<!of )code|zip5?|zipcode|postcode|postal|postalcode|plz|fips|sku|isbn)"
    rf"|({_ENTITY}|case|item|product|serial|phone|invoice|ticket|flight) ?(id|no|nr|num|number)"
    r"|id .*|subject|participant|patient|respondent|customer|user|store|serial|phone"
)
_MEASUREMENT_NAME = re.compile(
    r"(.* )?(year|yr|month|week|day|date|hour|time|age|dose|period|t)s?( .*)?|n .+"
)

_INTEGER = re.compile(r"-?\d{1,18}(?:\.0+)?")
_ZERO_PADDED_INTEGER = re.compile(r"0\d{3,}")


@lru_cache(maxsize=1024)
def normalize_name(name: str) -> str:
    """Convert a column's `name` to lower-case words with single spaces between them."""
    return " ".join(split_words(name))


def is_row_number_name(name: str) -> bool:
    """Test whether `name` is one that programs give to a column of row numbers."""
    words = normalize_name(name)
    return bool(_ROW_ID_NAME.fullmatch(words) or _COUNTER_NAME.fullmatch(words))


def has_nominal_codes(name: str, column: Column) -> bool:
    """Test whether `column` holds postal codes or other identifiers, whose order means nothing."""
    if _is_code_name(name):
        return not has_fractions(column.labels)
    return (
        "".join(column.labels).isdecimal()
        and any(map(_ZERO_PADDED_INTEGER.fullmatch, column.labels))
        and not _MEASUREMENT_NAME.fullmatch(normalize_name(name))
        and not has_digit_dates(column.labels)
    )


def is_row_identifier(name: str, column: Column, all_columns: Iterable[Column]) -> bool:
    """Test whether `column` is a running number, or text or codes that hardly repeat.

    Dates are never identifiers. `all_columns` are those of the table that it belongs to.
    """
    label_count = len(column.labels)
    if label_count <= 2 or label_count < min(_MIN_IDENTIFIER_ROWS, column.size):
        return False
    is_nearly_unique = _is_nearly_unique(column)
    words = normalize_name(name)
    if _ROW_ID_NAME.fullmatch(words) and has_nominal_codes(name, column):
        # Rows that are duplicated, or that have weights, repeat their identifiers too.
        return is_nearly_unique or all(_is_function_of(other, column) for other in all_columns)
    if _COUNTER_NAME.fullmatch(words) and (span := _compute_integer_span(column)):
        expected_collisions = label_count**2 / (2 * span)
        is_counter = span == label_count or expected_collisions >= _MIN_EXPECTED_COLLISIONS
        return is_counter and label_count == len(column.codes)
    if not is_nearly_unique:
        return False
    if _is_code_name(name) and has_nominal_codes(name, column):
        return True
    if label_count < _MIN_IDENTIFIER_ROWS:
        return False
    if not is_mostly_numeric(column.labels) or has_nominal_codes(name, column):
        return True
    return _is_running_number(column) and not _MEASUREMENT_NAME.fullmatch(words)


def is_free_text(name: str, column: Column) -> bool:
    """Test whether, by the Good-Turing estimate, most new cells would have an unseen label.

    A column that hardly repeats at all is left to `is_row_identifier`.
    """
    labels = column.labels
    if len(labels) <= MAX_CATEGORICAL_VALUES or _is_nearly_unique(column):
        return False
    if has_only_numerals(labels) and not has_nominal_codes(name, column):
        return False
    counts = column.counts[[bool(label) and label not in DEFAULT_MARKERS for label in labels]]
    singleton_count = np.count_nonzero(counts == 1)
    if len(counts) <= MAX_CATEGORICAL_VALUES or 2 * singleton_count <= counts.sum():
        return False
    # A small sample also shows most states of a variable only once, but they are seldom phrases.
    if len(counts) <= MAX_USEFUL_STATES:
        phrase_count = sum(" " in label for label in labels)
        if 2 * phrase_count <= len(counts):
            return False
    return not is_mostly_numeric(labels) or has_nominal_codes(name, column)


def _is_nearly_unique(column: Column) -> bool:
    label_count = len(column.labels)
    if label_count > MAX_CATEGORICAL_VALUES:
        return label_count >= 0.9 * column.size
    return label_count == column.size


def _is_code_name(name: str) -> bool:
    words = normalize_name(name)
    return bool(_CODE_NAME.fullmatch(words) or _ROW_ID_NAME.fullmatch(words))


def _is_running_number(column: Column) -> bool:
    """Test whether `column` counts its rows from a start such as 0, 1 or 1001, but not a year."""
    if _compute_integer_span(column) != column.size:
        return False
    thousands, remainder = divmod(min(map(float, column.labels)), 1000)
    return remainder <= 1 and thousands != 2


def _compute_integer_span(column: Column) -> int:
    """Count the integers from the least label to the greatest, or return 0 if one is no integer."""
    if not all(map(_INTEGER.fullmatch, column.labels)):
        return 0
    integers = [int(label.partition(".")[0]) for label in column.labels]
    return max(integers) - min(integers) + 1


def _is_function_of(dependent: Column, key: Column) -> bool:
    """Test whether all rows that agree in `key` also agree in `dependent`."""
    dependent_by_key = np.empty(len(key.labels), dependent.codes.dtype)
    dependent_by_key[key.codes] = dependent.codes
    return bool((dependent_by_key[key.codes] == dependent.codes).all())
