"""A reader for spreadsheets: xlsx, xls and ods."""

import io
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.io.tables.assembly import assemble_table
from mdlstudy.io.tables.body import Body, convert_rows_to_body
from mdlstudy.io.tables.header import NumberedRow, find_header, read_preview
from mdlstudy.io.tables.percent_formats import find_percent_columns
from mdlstudy.io.tables.quoting import QuotingStyle
from mdlstudy.preprocessing.labels import format_value
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Table

_MIN_SIZE_RATIO = 4  # a later sheet is selected if it is so many times the size of any other


def parse_workbook(content: bytes, options: TableOptions) -> Table:
    """Parse one sheet of the workbook `content`."""
    sheet = _select_sheet(content, options.get("sheet"))
    typed_rows = _read_typed_rows(sheet)
    rows = _format_rows(typed_rows)
    numbered_rows = (NumberedRow(number, cells) for number, cells in enumerate(rows, start=1))
    header = find_header(read_preview(numbered_rows, options), options)
    body_start = header.body_extent.first_row_number - 1
    body = convert_rows_to_body(rows[body_start:], header.body_extent)
    body = body._replace(
        float_columns=_find_float_columns(typed_rows[body_start:], body),
        # Only new rows need the hint, and it costs a second pass over a sheet with such a format.
        percent_columns=find_percent_columns(content, sheet.name)
        if options.get("keep_all_rows")
        else frozenset(),
    )
    return assemble_table(header, body, options, f"sheet {sheet.name!r}", QuotingStyle())


def _select_sheet(content: bytes, requested_name: str | None) -> CalamineSheet:
    """Load the sheet `requested_name`, or else the visible sheet that clearly holds the data."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = _list_candidate_sheets(workbook, requested_name)
        sheets = [_load_sheet(workbook, name) for name in names]
    except CalamineError as error:
        raise InputError(f"cannot be read as a spreadsheet ({error})") from None
    cell_counts = [sheet.height * sheet.width for sheet in sheets]
    largest_index = cell_counts.index(max(cell_counts))
    if largest_index > 0:
        *_, second_cell_count, max_cell_count = sorted(cell_counts)
        if max_cell_count < _MIN_SIZE_RATIO * second_cell_count:
            raise InputError(
                t"choose one of the sheets {format_labels(names)} with {Option('sheet')}"
            )
    return sheets[largest_index]


def _list_candidate_sheets(workbook: CalamineWorkbook, requested_name: str | None) -> list[str]:
    if requested_name is not None:
        if requested_name not in workbook.sheet_names:
            raise create_unknown_name_error("sheet", requested_name, workbook.sheet_names)
        return [requested_name]
    visible_names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    ]
    return visible_names or workbook.sheet_names


def _load_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in ods
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _read_typed_rows(sheet: CalamineSheet) -> list[list[Any]]:
    """Read the cells of `sheet`. A vertically merged value is copied to all its rows."""
    limits.check_data_shape(sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]  # a range may be past the last column
    return rows


def _format_rows(typed_rows: list[list[Any]]) -> list[list[str]]:
    return [
        [str(value).upper() if type(value) is bool else format_value(value) for value in row]
        for row in typed_rows
    ]


def _find_float_columns(typed_rows: list[list[Any]], body: Body) -> frozenset[int]:
    """Find the columns of `body` in which `typed_rows` have a number that is not an integer."""
    return frozenset(
        index
        for index, column in enumerate(body.columns)
        if any("." in label for label in column.labels)  # saves a pass over most columns
        and any(type(row[index]) is float and not row[index].is_integer() for row in typed_rows)
    )
