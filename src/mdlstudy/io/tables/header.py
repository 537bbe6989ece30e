"""Locating the header among a file's first rows: titles, then a header, then rows of one width."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile, islice, pairwise
from typing import NamedTuple

from mdlstudy._runtime import limits
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_count
from mdlstudy.io.tables.body import BodyExtent
from mdlstudy.io.tables.survey_headers import MAX_EXTRA_HEADER_ROWS, parse_survey_header
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.options import TableOptions

PREVIEW_ROW_COUNT = 200  # from which the layout of a file is inferred


class NumberedRow(NamedTuple):
    """A row of a file."""

    number: int  # of the line on which it starts, counted from 1
    cells: list[str]


class Header(NamedTuple):
    """The column names of a table, and the location of its body."""

    names: list[str]
    row_number: int
    body_extent: BodyExtent
    diagnostics: list[Diagnostic]


def read_preview(rows: Iterable[NumberedRow], options: TableOptions) -> list[NumberedRow]:
    """Read the first non-empty `rows`, starting at the option `header_row` if it is set."""
    header_row = options.get("header_row")
    rows = dropwhile(lambda row: row.number < (header_row or 0) or _is_empty_row(row), rows)
    if not options.get("keep_all_rows"):
        rows = (row for row in rows if not _is_empty_row(row))
    preview = list(islice(rows, PREVIEW_ROW_COUNT))
    if not preview:
        raise InputError("there are no rows" + (f" from row {header_row} on" if header_row else ""))
    if header_row is not None and preview[0].number != header_row:
        raise InputError(f"row {header_row} is empty, so it cannot be the header")
    return preview


def find_header(preview: Sequence[NumberedRow], options: TableOptions) -> Header:
    """Find the column names and the start of the body among the rows of `preview`."""
    nonempty_rows = [row for row in preview if not _is_empty_row(row)]
    modal_width = _find_modal_width(nonempty_rows[::-1])  # a tie goes to the later rows
    limits.check_data_shape(0, modal_width)
    title_count = 0
    if not options.get("header_row"):
        has_header = not options.get("no_header")
        title_count = _count_title_rows(nonempty_rows, modal_width, has_header=has_header)
    first_row = nonempty_rows[title_count]
    if options.get("no_header"):
        header = _create_default_header(first_row, options)
    else:
        # In a table of one column, a blank line is a row with an empty cell.
        rows_below = [
            row
            for row in preview
            if row.number > first_row.number and (row.cells or modal_width == 1)
        ]
        header = _parse_header(first_row, rows_below, modal_width, options)
    if title_count:
        message = f"skipped {format_count(title_count, 'title row')} above row {first_row.number}"
        diagnostic = Diagnostic("title_rows_skipped", message, values=(title_count,))
        header = header._replace(diagnostics=[diagnostic, *header.diagnostics])
    return header


def _create_default_header(first_row: NumberedRow, options: TableOptions) -> Header:
    """Name the columns `V1`, `V2` and so on, for a body that starts with `first_row`."""
    column_count = len(first_row.cells)
    names = [f"V{index + 1}" for index in range(column_count)]
    extent = BodyExtent(
        first_row_number=first_row.number,
        column_count=column_count,
        width_source=f"row {first_row.number}",
        keep_empty_rows=options.get("keep_all_rows", False),
    )
    return Header(names, first_row.number, extent, diagnostics=[])


def _parse_header(
    header_row: NumberedRow, rows_below: list[NumberedRow], modal_width: int, options: TableOptions
) -> Header:
    """Read the names in `header_row`, and in any of `rows_below` that continue the header."""
    names = _normalize_cells(header_row)
    limits.check_data_shape(0, len(names))
    if names[0] == "#" and len(names) == modal_width + 1:  # NumPy writes a header as a comment
        del names[0]
    diagnostics = []
    if not options.get("header_row"):
        candidate_rows = list(map(_normalize_cells, rows_below[:MAX_EXTRA_HEADER_ROWS]))
        names, extra_row_count = parse_survey_header(names, candidate_rows)
        rows_below = rows_below[extra_row_count:]
        if extra_row_count:
            message = (
                f"skipped {format_count(extra_row_count, 'more header row')} of a survey export"
            )
            diagnostics.append(
                Diagnostic("survey_header_skipped", message, values=(extra_row_count,))
            )
    if not rows_below:
        raise InputError(f"there are no rows of data below the header in row {header_row.number}")
    if not any(names):
        raise InputError(
            t"row {header_row.number} has no column names: pass {Option('header_row')} if they "
            t"are in another row"
        )
    extent = BodyExtent(
        first_row_number=rows_below[0].number,
        column_count=_infer_column_count(names, rows_below),
        width_source=f"the header in row {header_row.number}",
        keep_empty_rows=options.get("keep_all_rows", False),
    )
    return Header(names, header_row.number, extent, diagnostics)


def _infer_column_count(names: list[str], body_rows: Sequence[NumberedRow]) -> int:
    """Infer the width of `body_rows`, which may differ from the number of `names`.

    Some programs end the header with a delimiter, and some end all the other rows with one. R's
    header has no cell for the row names.
    """
    last_named_index = _find_nonempty_cells(names)[-1]
    column_count = max(_find_modal_width(body_rows), last_named_index + 1)
    if column_count > len(names) + 1 and any(
        _find_nonempty_cells(row.cells[len(names) :]) for row in body_rows
    ):
        return len(names)
    return column_count


def _count_title_rows(rows: Sequence[NumberedRow], modal_width: int, *, has_header: bool) -> int:
    """Count the leading `rows` that are comments, or too sparse to name the columns."""
    used_column_count = sum(
        any(_find_nonempty_cells(row.cells[index : index + 1]) for row in rows)
        for index in range(modal_width)
    )
    for row_index, (row, next_row) in enumerate(pairwise(rows)):
        nonempty_cells = _find_nonempty_cells(row.cells)
        is_sparse = 2 * len(nonempty_cells) <= used_column_count
        precedes_empty_row = next_row.number > row.number + 1
        if len(row.cells) != modal_width:
            is_detached = precedes_empty_row and len(nonempty_cells) != used_column_count
            is_title = is_sparse or is_detached or _is_comment(row, modal_width)
        elif not has_header:
            is_title = False
        elif nonempty_cells == [1] and used_column_count == modal_width == 2:
            is_title = False  # `,name` is pandas' header for an index and one column
        else:
            is_detached = precedes_empty_row and len(nonempty_cells) < used_column_count
            is_title = is_sparse or is_detached
        if not is_title:
            return row_index
    return 0


def _is_comment(row: NumberedRow, modal_width: int) -> bool:
    if row.cells[0] == "#":  # NumPy writes this as an extra cell before a header
        return len(row.cells) != modal_width + 1
    return row.cells[0].startswith(("#", "%", "//"))


def _normalize_cells(row: NumberedRow) -> list[str]:
    return list(map(normalize_label, row.cells))


def _is_empty_row(row: NumberedRow) -> bool:
    return not any(map(normalize_label, row.cells))


def _find_nonempty_cells(cells: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell and normalize_label(cell)]


def _find_modal_width(rows: Sequence[NumberedRow]) -> int:
    """Return the most common number of cells in `rows`. A tie goes to the earlier rows."""
    [(modal_width, _)] = Counter(len(row.cells) for row in rows).most_common(1)
    return modal_width
