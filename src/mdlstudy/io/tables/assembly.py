"""Assembling a `Table` from the header and the body of a file."""

import re
from dataclasses import replace

import numpy as np

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_count
from mdlstudy.io.tables.body import Body
from mdlstudy.io.tables.header import Header
from mdlstudy.io.tables.quoting import QuotingStyle
from mdlstudy.io.tables.row_validation import check_data_rows, check_header_row, has_state_count_row
from mdlstudy.preprocessing.missing_markers import AMBIGUOUS_MARKERS
from mdlstudy.preprocessing.number_parsing import has_fractions
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Column, Table, TableLayout, check_unique_names
from mdlstudy.preprocessing.value_parsing import is_mostly_numeric


def assemble_table(
    header: Header,
    body: Body,
    options: TableOptions,
    format_description: str,
    quoting: QuotingStyle,
) -> Table:
    """Name and validate the columns of `body`, with a diagnostic for everything that is skipped."""
    if not len(body.row_numbers):
        raise InputError("there are no rows of data")
    diagnostics = list(header.diagnostics)
    names = _align_names(header, body, quoting)
    if options.get("header_row") is None and not options.get("keep_all_rows"):
        if not options.get("weights") and has_state_count_row(body.columns):
            diagnostics.append(_create_state_count_diagnostic(int(body.row_numbers[0])))
            body = _drop_first_row(body)
        if not options.get("no_header"):
            check_header_row(names, body.columns, header.row_number)
            check_data_rows(names, body.columns, body.row_numbers, header.row_number)
    check_unique_names(names, f" in row {header.row_number}")
    if body.skipped_row_count:
        message = f"skipped {format_count(body.skipped_row_count, 'empty row')}"
        diagnostics.append(
            Diagnostic("empty_rows_skipped", message, values=(body.skipped_row_count,))
        )
    diagnostics += _check_unnamed_columns(names, body, header.row_number)
    index_by_name = {name: index for index, name in enumerate(names) if name}
    table = _create_table(index_by_name, body, quoting, format_description, diagnostics)
    if not options.get("keep_all_rows"):
        return table
    first_row_number = header.body_extent.first_row_number
    layout = TableLayout(header.row_number, first_row_number, body.row_numbers, index_by_name)
    return replace(table, layout=layout)


def _create_table(
    index_by_name: dict[str, int],
    body: Body,
    quoting: QuotingStyle,
    format_description: str,
    diagnostics: list[Diagnostic],
) -> Table:
    """Create the table. Quotes declare a label to be text, unless the file quotes everything."""
    columns = {name: body.columns[index] for name, index in index_by_name.items()}
    quoted_markers = {
        name: body.quoted_markers[index] & AMBIGUOUS_MARKERS
        for name, index in index_by_name.items()
    }
    has_unquoted_marker = any(
        AMBIGUOUS_MARKERS.intersection(column.labels) - quoted_markers[name]
        for name, column in columns.items()
    )
    quotes_selectively = quoting.has_unquoted_text or has_unquoted_marker or body.has_mixed_quoting
    quotes_everything = bool(quoting.quoted_columns) and not quotes_selectively
    nominal_columns = {
        name
        for name, index in index_by_name.items()
        if quoting.has_unquoted_text and index in quoting.quoted_columns
    }
    return Table(
        columns,
        format_description,
        diagnostics,
        quotes_text=quoting.has_quoted_text and quotes_selectively,
        literal_labels={} if quotes_everything else quoted_markers,
        nominal_columns=nominal_columns,
        float_columns={
            name for name, index in index_by_name.items() if index in body.float_columns
        },
        percent_columns={
            name for name, index in index_by_name.items() if index in body.percent_columns
        },
    )


def _create_state_count_diagnostic(row_number: int) -> Diagnostic:
    message = f"skipped row {row_number}, which counts the states"
    return Diagnostic(
        "state_count_row_skipped", message, values=(row_number,), parameters=("header_row",)
    )


def _drop_first_row(body: Body) -> Body:
    is_kept = body.row_numbers != body.row_numbers[0]
    columns = [column.select_rows(is_kept) for column in body.columns]
    return body._replace(columns=columns, row_numbers=body.row_numbers[1:])


def _check_unnamed_columns(
    names: list[str], body: Body, header_row_number: int
) -> list[Diagnostic]:
    """Reject an unnamed column with values, unless it holds row names, which get a diagnostic."""
    diagnostics = []
    for index, (name, column) in enumerate(zip(names, body.columns, strict=True)):
        if name or not any(column.labels):
            continue
        has_duplicates = len(column.labels) < len(body.row_numbers)
        if any(names[:index]) or has_duplicates or has_fractions(column.labels):
            raise InputError(
                t"column {index + 1} has values but no name in row {header_row_number}: name it, "
                t"or pass {Option('header_row')} if the names are in another row or "
                t"{Option('no_header', True)} if in none"
            )
        message = "left out the first column, which has no name and differs in every row"
        diagnostics.append(Diagnostic("row_names_dropped", message))
    return diagnostics


def _align_names(header: Header, body: Body, quoting: QuotingStyle) -> list[str]:
    """Return a name for each column of `body`, which is empty if `header` has none for it."""
    names = header.names
    column_count = len(body.columns)
    extra_columns = body.columns[len(names) :]
    if not any(label for column in extra_columns for label in column.labels):
        return names[:column_count] + [""] * len(extra_columns)
    is_first_quoted = 0 in quoting.quoted_columns
    if len(extra_columns) == 1 and _has_row_names(body.columns[0], is_quoted=is_first_quoted):
        return ["", *names]
    # A name is absent, but it is not possible to tell which one.
    has_extra_cell = np.any([~column.get_label_mask("") for column in extra_columns], axis=0)
    row_number = body.row_numbers[has_extra_cell.argmax()]
    named_extent = header.body_extent._replace(column_count=len(names))
    raise named_extent.create_width_error(row_number, column_count)


def _has_row_names(column: Column, *, is_quoted: bool) -> bool:
    """Test whether `column` holds distinct row names or row numbers, as R writes them."""
    labels = column.labels
    if len(labels) < len(column.codes) or "" in labels:
        return False
    if is_quoted:
        return True
    if all(re.fullmatch(r"\d{1,18}", label) for label in labels):
        return max(map(int, labels)) <= len(labels)
    return not is_mostly_numeric(labels)
