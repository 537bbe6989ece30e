"""Detecting a header that is data, and a data row that is not. Both would be silent errors.

A row of units, totals or notes is recognized by its content and not by its position, so the order
of the rows never determines whether a file is accepted.

A *value* is a number, a date or a time. Any other label but a missing-value marker is *text*.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from mdlstudy._runtime.arrays import IndexArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.preprocessing.labels import split_words
from mdlstudy.preprocessing.missing_markers import DEFAULT_MARKERS
from mdlstudy.preprocessing.number_parsing import has_only_numerals, is_quantity, parse_numbers
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.table import Column
from mdlstudy.preprocessing.value_parsing import is_numeric_label

_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|summe|gesamt|insgesamt):?")
_AGGREGATE = re.compile(r"(?i)(sum|all|mean|average|overall):?")
_COLUMN_DESCRIPTION = re.compile(
    r"(?i)\(\D.*\)|\[\D.*\]|.+ .+\?|int(eger)?|float|real|string|text|numeric|bool(ean)?|nominal"
    r"|discrete|continuous|categorical|factor|date|units?"
)
_FOOTNOTE = re.compile(
    r"(?i)[#*©].+|.+: .+|(\S+ ){3}.+|(source|note|end of|\d+ (rows|records))\b.*"
)
_METADATA_PATTERNS = (_TOTAL, _AGGREGATE, _COLUMN_DESCRIPTION, _FOOTNOTE)
_VALUE_PREFIX = re.compile(r"[^\w]{0,3}\d")

_MIN_ROWS_PER_LABEL = 4  # in a column with so many, a label that occurs once is an outlier
_MIN_OUTLIER_COLUMNS = 5  # no real observation is an outlier in so many columns
_MIN_ROWS_FOR_OUTLIERS = 8
_PREFIX_ROW_COUNT = 50_000  # within which most columns have each label twice
_MIN_CATEGORICAL_TEXTS = 4  # a column with fewer distinct texts may be numeric
_MAX_RARE_LABELS = 20  # with more in a column, only those that match a pattern are examined
_MAX_CANDIDATES_PER_COLUMN = 100
_AGGREGATE_TOLERANCE = 2e-3  # relative, since a printed sum or mean is rounded


def has_state_count_row(columns: Sequence[Column]) -> bool:
    """Test whether the first row holds each column's number of states, as in GOBNILP's files."""
    exact_match_count = 0
    for column in columns:
        first_code = column.codes[0]
        first_label = column.labels[first_code]
        if not re.fullmatch(r"[1-9]\d{0,3}", first_label):
            return False
        state_count = int(first_label)
        states = set(column.labels) - DEFAULT_MARKERS - {"", first_label}
        if np.count_nonzero(column.codes == first_code) > 1 or len(states) > state_count:
            return False
        are_indices = all(
            re.fullmatch(r"\d{1,4}", state) and int(state) < state_count for state in states
        )
        if not are_indices and any(map(is_numeric_label, states)):
            return False
        if len(states) == state_count and len(column.codes) > state_count + 1:
            exact_match_count += 1
    return len(columns) > 1 and 2 * exact_match_count >= len(columns)


def check_header_row(names: Sequence[str], columns: Sequence[Column], row_number: int) -> None:
    """Reject a header whose `names` appear to be a row of data in `columns`."""
    named_columns = [(name, column) for name, column in zip(names, columns, strict=True) if name]
    repeated_names = [name for name, column in named_columns if name in column.labels]
    if len(repeated_names) < len(named_columns) and _has_arithmetic_sequence(names):
        return
    suspect_set = {
        *repeated_names,
        *(name for name, column in named_columns if _resembles_values(name, column)),
    }
    suspect_names = [name for name, _ in named_columns if name in suspect_set]
    if 2 * len(suspect_names) <= max(len(named_columns), 2):
        # A minority is evidence only if it has a value, and no other name is above values.
        other_columns = (
            column
            for name, column in named_columns
            if name not in suspect_set and name not in DEFAULT_MARKERS
        )
        if not any(map(is_numeric_label, suspect_names)) or any(
            map(_has_only_values, other_columns)
        ):
            return
    raise InputError(
        t"the column names in row {row_number} ({format_labels(suspect_names)}) look like values, "
        t"so the header is missing or repeated: pass {Option('no_header', True)} if there is "
        t"none, or {Option('header_row', row_number)} if it is correct"
    )


def _has_arithmetic_sequence(names: Sequence[str]) -> bool:
    """Test whether the integers in `names` rise in equal steps, as years or pandas' names do."""
    integers = [int(name) for name in names if re.fullmatch(r"\d{1,9}", name)]
    steps = set(np.diff(integers).tolist())
    if len(steps) != 1:
        return False
    [step] = steps
    return step == 1 or (step > 0 and len(integers) > 2)


def _resembles_values(name: str, column: Column) -> bool:
    """Test whether `name` could be one of the values in `column`."""
    if not (is_numeric_label(name) and _has_only_values(column)):
        return False
    # A year is more likely to be a column's name than its value, unless all the values are years.
    return not _is_year(name) or all(map(_is_year, column.labels))


def _is_year(label: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", label))


def _has_only_values(column: Column) -> bool:
    return not _find_texts(column, max_count=1) and any(map(is_numeric_label, column.labels))


def _find_texts(column: Column, max_count: int) -> list[str]:
    """Find up to `max_count` labels of `column` that are text."""
    if has_only_numerals(column.labels):
        return []
    texts = (
        label
        for label in column.labels
        if label
        and not _VALUE_PREFIX.match(label)
        and label not in DEFAULT_MARKERS
        and not is_numeric_label(label)
    )
    return list(islice(texts, max_count))


def check_data_rows(
    names: Sequence[str], columns: Sequence[Column], row_numbers: IndexArray, header_row_number: int
) -> None:
    """Reject a row of units, totals or notes, and a second header that follows an empty row."""
    column_by_name = {name: column for name, column in zip(names, columns, strict=True) if name}
    if len(column_by_name) < 2:
        return
    has_detached_body = row_numbers[0] > header_row_number + 1
    candidate_rows = set().union(*map(_find_candidate_rows, column_by_name.values()))
    for row_index in sorted(candidate_rows):
        cells = _get_nonempty_cells(column_by_name, row_index)
        is_detached = has_detached_body and row_index == 0
        if _is_aggregate_row(column_by_name, cells, row_index) or _is_annotation_row(
            column_by_name, cells, row_index, is_detached=is_detached
        ):
            raise InputError(
                t"row {row_numbers[row_index]} ({format_labels(cells.values())}) looks like units, "
                t"totals or a note, not data: delete it, or pass "
                t"{Option('header_row', header_row_number)} to read every row below that one "
                t"as data"
            )


def _get_nonempty_cells(column_by_name: Mapping[str, Column], row_index: int) -> dict[str, str]:
    cells = {
        name: column.labels[column.codes[row_index]] for name, column in column_by_name.items()
    }
    return {name: label for name, label in cells.items() if label}


def _find_candidate_rows(column: Column) -> list[int]:
    """Find the few rows that need to be examined, because their label is unique in `column`."""
    if has_only_numerals(column.labels):
        dash_rows = (
            np.flatnonzero(column.get_label_mask("-")).tolist() if "-" in column.labels else []
        )
        return dash_rows if len(dash_rows) == 1 else []
    prefix_counts = np.bincount(column.codes[:_PREFIX_ROW_COUNT], minlength=len(column.labels))
    if prefix_counts.min() > 1:
        return []
    unique_codes = np.flatnonzero(column.counts == 1).tolist()
    code_by_unique_label = {column.labels[code]: code for code in unique_codes}
    texts = _find_texts(column, max_count=_MIN_CATEGORICAL_TEXTS)
    if len(texts) < _MIN_CATEGORICAL_TEXTS:
        candidate_labels = texts
    elif len(unique_codes) <= _MAX_RARE_LABELS and _has_frequent_labels(column):
        candidate_labels = list(code_by_unique_label)
    else:
        candidate_labels = [
            label
            for label in code_by_unique_label
            if any(pattern.fullmatch(label) for pattern in _METADATA_PATTERNS)
        ]
    candidate_codes = [
        code_by_unique_label[label]
        for label in sorted(candidate_labels)[:_MAX_CANDIDATES_PER_COLUMN]
        if label in code_by_unique_label
    ]
    if not candidate_codes:
        return []
    return np.flatnonzero(np.isin(column.codes, candidate_codes)).tolist()


def _has_frequent_labels(column: Column) -> bool:
    return len(column.labels) * _MIN_ROWS_PER_LABEL <= len(column.codes)


def _is_aggregate_row(
    column_by_name: Mapping[str, Column], cells: dict[str, str], row_index: int
) -> bool:
    """Test whether `cells` are labelled as a total, or as a sum or mean that they match."""
    text_cells = [(name, label) for name, label in cells.items() if not is_quantity(label)]
    if len(text_cells) != 1:
        return False
    [(caption_name, caption)] = text_cells
    numeric_columns = [column_by_name[name] for name in cells if name != caption_name]
    if _TOTAL.fullmatch(caption):
        return bool(numeric_columns) or len(column_by_name[caption_name].labels) > 1
    if not _AGGREGATE.fullmatch(caption) or not numeric_columns:
        return False
    return all(_is_sum_or_mean(column, row_index) for column in numeric_columns)


def _is_sum_or_mean(column: Column, row_index: int) -> bool:
    """Test whether the value at `row_index` is the sum or the mean of the rest of `column`."""
    values = parse_numbers(column.labels, ParseSettings(decimal_mark="point")).values
    row_value = values[column.codes[row_index]]
    other_row_count = len(column.codes) - 1
    if not other_row_count:
        return False
    other_sum = np.nansum(values * column.counts) - row_value
    aggregates = (other_sum, other_sum / other_row_count)
    return bool(np.isclose(row_value, aggregates, rtol=_AGGREGATE_TOLERANCE).any())


def _is_annotation_row(
    column_by_name: Mapping[str, Column],
    cells: dict[str, str],
    row_index: int,
    *,
    is_detached: bool,
) -> bool:
    """Test whether `cells` share no label with another row, and resemble units or a note.

    `is_detached` means that the row is the first, and that an empty row precedes it.
    """
    is_dash_row = len(cells) >= 2 and set(cells.values()) == {"-"}  # a dash means "no unit"
    if not is_dash_row:
        cells = {
            name: label for name, label in cells.items() if label not in {"-", *DEFAULT_MARKERS}
        }
    columns = {name: column_by_name[name] for name in cells}
    if not cells or any(
        len(column.codes) < _MIN_ROWS_FOR_OUTLIERS or column.counts[column.codes[row_index]] > 1
        for column in columns.values()
    ):
        return False
    # The cells that are the only text in a column of values.
    stray_text_count = sum(
        label == "-" or _find_texts(columns[name], max_count=2) == [label]
        for name, label in cells.items()
    )
    if len(cells) == 1:
        return stray_text_count > 0 or any(map(_FOOTNOTE.fullmatch, cells.values()))
    outlier_count = sum(
        _has_frequent_labels(columns[name]) and not is_numeric_label(label)
        for name, label in cells.items()
    )
    description_count = sum(_describes_column(label, name) for name, label in cells.items())
    has_values = any(map(is_numeric_label, cells.values()))
    return (
        stray_text_count >= 2
        or (stray_text_count > 0 and outlier_count > 0 and not has_values)
        or 2 * description_count > len(cells)
        or outlier_count >= (2 if is_detached else _MIN_OUTLIER_COLUMNS)
    )


def _describes_column(label: str, name: str) -> bool:
    """Test whether `label` is a unit, a type, a question, or a variant of the column's `name`."""
    if _COLUMN_DESCRIPTION.fullmatch(label):
        return True
    return "".join(split_words(label)) == "".join(split_words(name))
