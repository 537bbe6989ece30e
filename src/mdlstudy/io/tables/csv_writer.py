"""Formatting blocks of states or numbers as UTF-8 CSV."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.io.tables.quoting import NEEDS_QUOTES, quote_cell
from mdlstudy.preprocessing.missing_markers import AMBIGUOUS_MARKERS
from mdlstudy.preprocessing.number_parsing import is_number
from mdlstudy.preprocessing.value_parsing import MAX_ALWAYS_CATEGORICAL_VALUES, is_mostly_numeric

_FORMULA_PREFIX = re.compile(r"\s*[=+@-].", re.DOTALL)


def format_state_blocks(
    names: Sequence[str],
    states: Sequence[Sequence[str]],
    blocks: Iterable[Rows | CodeArray],
    formatters: Mapping[int, Callable[[FloatArray], list[str]]] | None = None,
) -> Iterator[tuple[bytes, int]]:
    """Yield the header and then the rows of each block, with the number of rows so far.

    The codes of `blocks` have shape (variable_count, row_count), and are indices into `states`, or
    `MISSING` for an empty cell. A variable's entry of `formatters` writes its numbers.
    """
    yield _format_header(names), 0
    terminators = [","] * (len(names) - 1) + ["\n"]
    terminated_cells = [
        cell + terminator
        for variable_states, terminator in zip(states, terminators, strict=True)
        for cell in [*_format_states(variable_states), ""]
    ]
    cell_lookup = np.array(terminated_cells, dtype=object)
    arities = np.array([*map(len, states)], np.uint16)
    lookup_offsets = np.cumsum([0, *(arities + 1).tolist()])[:-1]
    row_count = 0
    for block in blocks:
        codes, numbers_by_variable = block if isinstance(block, Rows) else (block, {})
        row_count += len(codes[0])
        cells = cell_lookup.take(np.minimum(np.asarray(codes).T, arities) + lookup_offsets)
        for variable, format_numbers in (formatters or {}).items():
            numbers = numbers_by_variable[variable]
            is_number = ~np.isnan(numbers)
            distinct_numbers, indices = np.unique(numbers[is_number], return_inverse=True)
            texts = [
                _format_cell(text) + terminators[variable]
                for text in format_numbers(distinct_numbers)
            ]
            cells[is_number, variable] = np.array(texts, object).take(indices)
        yield "".join(cells.ravel().tolist()).encode(), row_count


def format_number_blocks(
    names: Sequence[str], blocks: Iterable[Sequence[NDArray[Any]]], states: Sequence[str] = ()
) -> Iterator[bytes]:
    """Yield the header and then the rows of each block of columns, at full precision.

    If there are `states`, the first column of each of `blocks` holds indices into them. Otherwise
    its first columns may be text that needs no quotes.
    """
    yield _format_header(names)
    cell_lookup = np.array([f"{cell},".encode() for cell in _format_states(states)], dtype=object)
    for columns in blocks:
        text_columns = [column.tolist() for column in columns if column.dtype.kind == "U"]
        if states:
            yield _format_prefixed_lines(cell_lookup.take(columns[0]).tolist(), columns[1:])
        elif text_columns:
            prefixes = [f"{','.join(cells)},".encode() for cells in zip(*text_columns, strict=True)]
            yield _format_prefixed_lines(prefixes, columns[len(text_columns) :])
        else:
            yield _format_numeric_columns(columns)


def format_text_rows(rows: Iterable[Sequence[str]]) -> bytes:
    """Format `rows` of labels, in which "" is an empty cell."""
    lines = (",".join(label and _format_cell(label) for label in row) + "\n" for row in rows)
    return "".join(lines).encode()


def _format_prefixed_lines(prefixes: list[bytes], columns: Sequence[NDArray[Any]]) -> bytes:
    number_lines = _format_numeric_columns(columns).splitlines(keepends=True)
    return b"".join(map(bytes.__add__, prefixes, number_lines, strict=True))


def _format_header(names: Sequence[str]) -> bytes:
    return (",".join(map(_format_cell, names)) + "\n").encode()


def _format_numeric_columns(columns: Sequence[NDArray[Any]]) -> bytes:
    import pyarrow as pa
    from pyarrow import csv

    arrays = [  # `pa.array` would import pandas
        pa.Array.from_buffers(
            pa.from_numpy_dtype(column.dtype), len(column), [None, pa.py_buffer(column)]
        )
        for column in map(np.ascontiguousarray, columns)
    ]
    table = pa.Table.from_arrays(arrays, names=[""] * len(arrays))
    stream = pa.BufferOutputStream()
    csv.write_csv(table, stream, csv.WriteOptions(include_header=False))
    return stream.getvalue().to_pybytes()


def _format_states(states: Sequence[str]) -> list[str]:
    """Format `states`, quoting those that would read back as missing values or as numbers."""
    non_markers = [state for state in states if state not in AMBIGUOUS_MARKERS]
    has_marker = len(non_markers) < len(states)
    appears_numeric = (
        len(states) > MAX_ALWAYS_CATEGORICAL_VALUES or has_marker
    ) and is_mostly_numeric(non_markers)
    return [
        _format_cell(state, force_quotes=appears_numeric or state in AMBIGUOUS_MARKERS)
        for state in states
    ]


def escape_formula(label: str) -> str:
    """Put an apostrophe before a `label` that a spreadsheet would evaluate as a formula."""
    return "'" + label.lstrip() if _FORMULA_PREFIX.match(label) and not is_number(label) else label


def _format_cell(label: str, *, force_quotes: bool = False) -> str:
    label = escape_formula(label)
    return quote_cell(label) if force_quotes or NEEDS_QUOTES.search(label) else label
