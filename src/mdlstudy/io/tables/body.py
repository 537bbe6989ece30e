"""The body of a table: the rows below its header, stored by column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, IndexArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import format_count
from mdlstudy.io.tables.quoting import QUOTED_TAG
from mdlstudy.preprocessing.missing_markers import DEFAULT_MARKERS
from mdlstudy.preprocessing.table import Column

_TAGGED_MARKERS = {marker + QUOTED_TAG for marker in DEFAULT_MARKERS}


class BodyExtent(NamedTuple):
    """Where the body starts in a file, and how wide its rows must be."""

    first_row_number: int
    column_count: int
    width_source: str  # what determined `column_count`, such as "the header in row 1"
    keep_empty_rows: bool = False  # rows of empty cells; a blank line is never a row

    def create_width_error(self, row_number: int, cell_count: int) -> InputError:
        """Create the error for a row whose `cell_count` differs from `column_count`."""
        return InputError(
            f"row {row_number} has {format_count(cell_count, 'cell')}, "
            f"but {self.width_source} has {self.column_count}"
        )


class RawColumn(NamedTuple):
    """A dictionary-encoded column, before its labels are normalized."""

    texts: list[str]
    codes: IndexArray  # into `texts`, for each row


class Body(NamedTuple):
    """The data rows of a file."""

    columns: list[Column]
    row_numbers: IndexArray  # of each row in the file, counted from 1
    skipped_row_count: int  # of empty rows
    quoted_markers: list[set[str]]  # for each column, the missing-value markers that are quoted
    has_mixed_quoting: bool  # a column has the same marker both quoted and unquoted
    float_columns: frozenset[int] = frozenset()  # those with typed numbers that are not integers
    percent_columns: frozenset[int] = frozenset()  # those whose numbers are shown as percentages


def convert_rows_to_body(rows: Sequence[Sequence[str]], extent: BodyExtent) -> Body:
    """Create the body from `rows` that are already split into equal numbers of cells."""
    raw_columns = []
    for cells in zip(*rows, strict=True):
        code_by_text: dict[str, int] = {}
        codes = np.array([code_by_text.setdefault(cell, len(code_by_text)) for cell in cells])
        raw_columns.append(RawColumn(list(code_by_text), codes))
    return build_body(raw_columns, extent, blank_line_indices=[])


def build_body(
    raw_columns: list[RawColumn], extent: BodyExtent, blank_line_indices: list[int]
) -> Body:
    """Normalize `raw_columns` and drop empty rows. The parser has skipped `blank_line_indices`."""
    row_count = len(raw_columns[0].codes) if raw_columns else 0
    line_indices = np.delete(np.arange(row_count + len(blank_line_indices)), blank_line_indices)
    if extent.keep_empty_rows:
        is_kept = np.ones(row_count, np.bool_)
    else:
        is_kept = _find_nonempty_rows(raw_columns, row_count)
    dropped_row_count = row_count - int(np.count_nonzero(is_kept))
    columns = []
    quoted_markers = []
    has_mixed_quoting = False
    for texts, codes in raw_columns:
        markers = {text.removesuffix(QUOTED_TAG) for text in _TAGGED_MARKERS.intersection(texts)}
        quoted_markers.append(markers)
        if markers.intersection(texts):  # beside "NA", an unquoted NA can only be a missing value
            has_mixed_quoting = True
            texts = ["" if text in markers else text for text in texts]
        if dropped_row_count:
            columns.append(Column.from_texts(texts, codes[is_kept]))
        else:
            columns.append(Column.from_observed_texts(texts, codes))
    return Body(
        columns=columns,
        row_numbers=line_indices[is_kept] + extent.first_row_number,
        skipped_row_count=len(blank_line_indices) + dropped_row_count,
        quoted_markers=quoted_markers,
        has_mixed_quoting=has_mixed_quoting,
    )


def _find_nonempty_rows(raw_columns: list[RawColumn], row_count: int) -> BoolArray:
    has_full_column = any(all(map(str.strip, column.texts)) for column in raw_columns)
    if has_full_column:
        return np.ones(row_count, np.bool_)
    is_nonempty = np.zeros(row_count, np.bool_)
    for texts, codes in raw_columns:
        is_nonempty |= np.array([bool(text.strip()) for text in texts], np.bool_).take(codes)
    return is_nonempty
