"""A reader for delimited text, such as CSV."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, tee, zip_longest

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.io.tables.assembly import assemble_table
from mdlstudy.io.tables.delimiters import collapse_whitespace, detect_delimiter
from mdlstudy.io.tables.header import PREVIEW_ROW_COUNT, NumberedRow, find_header, read_preview
from mdlstudy.io.tables.quoting import (
    NEEDS_QUOTES,
    QUOTED_CELL,
    QUOTED_TAG,
    QuotingStyle,
    create_cell_start_pattern,
)
from mdlstudy.io.tables.text_body import parse_text_body
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.missing_markers import DEFAULT_MARKERS
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Table, TextSource
from mdlstudy.preprocessing.value_parsing import is_numeric_label

_DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "white space"}
_DELIMITER_ALIASES = {"tab": "\t", "\\t": "\t", "space": " "}
_UNIT_SEPARATOR = "\x1f"  # replaces a delimiter of several bytes, since Arrow accepts only one
_UNQUOTED_LITERALS = {
    "",
    "TRUE",
    "FALSE",
    "Inf",
    "-Inf",
    *DEFAULT_MARKERS,
}  # R does not quote these


def parse_delimited_text(
    content: bytes, encoding: str, options: TableOptions, original_content: bytes | None
) -> Table:
    """Parse UTF-8 `content` that ends in a line break. `encoding` is that of the original file.

    The table keeps any `original_content` as its `source`.
    """
    delimiter = _select_delimiter(content, options)
    source = TextSource(original_content, encoding, delimiter) if original_content else None
    format_description = f"{encoding}, {_DELIMITER_NAMES.get(delimiter, repr(delimiter))}"
    if delimiter == " ":
        content = collapse_whitespace(content)
    elif not delimiter.isascii():
        content = content.replace(delimiter.encode(), _UNIT_SEPARATOR.encode())
        delimiter = _UNIT_SEPARATOR
    preview = read_preview(_iterate_rows(content, delimiter), options)
    header = find_header(preview, options)
    first_row_number = header.body_extent.first_row_number
    lines_above_body = islice(_iterate_lines(content), first_row_number - 1)
    body_offset = sum(len(line.encode()) for line in lines_above_body)
    body = parse_text_body(content, body_offset, delimiter, header.body_extent)
    body_preview = [row.cells for row in preview if row.number >= first_row_number]
    quoting_style = _detect_quoting_style(body_preview, delimiter)
    table = assemble_table(header, body, options, format_description, quoting_style)
    return replace(table, delimiter=delimiter, source=source)


def _select_delimiter(content: bytes, options: TableOptions) -> str:
    """Return the delimiter in `options`, or else detect it from the first lines of `content`."""
    if requested_delimiter := options.get("delimiter"):
        delimiter = _DELIMITER_ALIASES.get(requested_delimiter, requested_delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n\0':
            raise InputError(
                t"{Option('delimiter')} must be one character, tab or space, not {delimiter!r}"
            )
        return delimiter
    first_row_number = options.get("header_row") or 1
    lines = islice(_iterate_lines(content), first_row_number - 1, None)
    preview_lines = list(islice(filter(str.strip, lines), PREVIEW_ROW_COUNT))
    if preview_lines and "\0" in preview_lines[0]:
        raise InputError(t"this is not a text table, or it needs {Option('encoding')}")
    return detect_delimiter(preview_lines)


def _iterate_lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _iterate_rows(content: bytes, delimiter: str) -> Iterator[NumberedRow]:
    """Yield rows with `QUOTED_TAG` before each quoted cell. This is too slow for a whole file."""
    quoted_cell = re.compile(f"{create_cell_start_pattern(delimiter)} *+({QUOTED_CELL})")
    reader_lines, raw_lines = tee(_iterate_lines(content))
    reader = csv.reader(reader_lines, delimiter=delimiter, skipinitialspace=True)
    line_number = 1
    try:
        for cells in reader:
            row_text = "".join(islice(raw_lines, reader.line_num + 1 - line_number))
            if '"' in row_text:
                tagged_text = quoted_cell.sub(lambda cell: f'"{QUOTED_TAG}{cell[1][1:]}', row_text)
                cells = next(csv.reader([tagged_text], reader.dialect))
            yield NumberedRow(line_number, cells)
            line_number = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"row {line_number} has a quotation mark that is never closed, or a very long cell"
        ) from None


def _detect_quoting_style(rows: Sequence[Sequence[str]], delimiter: str) -> QuotingStyle:
    """Find the quotation marks in the tagged `rows` that their labels do not need."""
    quoted_columns = set()
    has_quoted_text = False
    has_unquoted_text = False
    for column_index, cells in enumerate(zip_longest(*rows, fillvalue="")):
        for cell in set(cells):
            label = normalize_label(cell)
            if label in _UNQUOTED_LITERALS:
                continue
            if not cell.startswith(QUOTED_TAG):
                has_unquoted_text = has_unquoted_text or not is_numeric_label(label)
            elif cell[1:] == label and not (NEEDS_QUOTES.search(label) or delimiter in label):
                quoted_columns.add(column_index)
                has_quoted_text = has_quoted_text or not is_numeric_label(label)
    return QuotingStyle(frozenset(quoted_columns), has_quoted_text, has_unquoted_text)
