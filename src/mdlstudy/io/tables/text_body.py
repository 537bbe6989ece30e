"""Parsing the body of a delimited text, with corrections for Arrow's handling of quotes."""

import re
from collections.abc import Sequence

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.tables.arrow_parser import MalformedRowError, ParsedColumns, parse_columns
from mdlstudy.io.tables.body import Body, BodyExtent, RawColumn, build_body
from mdlstudy.io.tables.quoting import QUOTED_CELL, QUOTED_TAG, create_cell_start_pattern
from mdlstudy.preprocessing.missing_markers import DEFAULT_MARKERS


def parse_text_body(content: bytes, start: int, delimiter: str, extent: BodyExtent) -> Body:
    """Parse UTF-8 `content`, which ends in a line break, from the byte offset `start`.

    `content` may be large, so it is sliced and copied only if it has to be rewritten.
    """
    has_quotes = content.find(b'"', start) >= 0
    if has_quotes and delimiter != " " and _may_have_indented_quotes(content, start, delimiter):
        content = _unindent_quotes(content[start:], delimiter)
        start = 0
    if extent.keep_empty_rows and extent.column_count == 1:
        content = content.rstrip(b"\r\n") + b"\n"
    elif extent.keep_empty_rows and _may_have_blank_lines(content, start):
        content = _pad_blank_lines(content[start:], delimiter)
        start = 0
    if has_quotes and extent.column_count == 1:  # Arrow would parse `""` as a blank line
        content = _tag_quoted_cells(content[start:], [""], delimiter)
        start = 0
    parsed = _parse_or_diagnose(content, start, delimiter, extent)
    if has_quotes:
        if _has_multiline_cell(parsed.columns):
            _check_quotes(content, start, delimiter, extent)
        if quoted_markers := _find_quoted_markers(parsed.columns, content, start):
            del parsed  # free its memory before the second pass
            parsed = _parse_or_diagnose(
                _tag_quoted_cells(content[start:], quoted_markers, delimiter), 0, delimiter, extent
            )
    return build_body(parsed.columns, extent, parsed.blank_line_indices)


def _parse_or_diagnose(
    content: bytes, start: int, delimiter: str, extent: BodyExtent
) -> ParsedColumns:
    """Parse `content`. If a row is malformed, report any stray quotation mark as the cause."""
    try:
        return parse_columns(content, start, delimiter, extent)
    except MalformedRowError as error:
        _check_quotes(content, start, delimiter, extent)
        raise InputError(error.message) from None


def _may_have_indented_quotes(content: bytes, start: int, delimiter: str) -> bool:
    """Test for spaces before an opening quote. Most spaces before a quote only end a label."""
    first_offset = content.find(b' "', start)
    if first_offset <= start:
        return first_offset == start
    return any(
        content.find(f'{previous_character} "'.encode(), first_offset - 1) >= 0
        for previous_character in (delimiter, " ", "\n", "\r")
    )


def _unindent_quotes(content: bytes, delimiter: str) -> bytes:
    """Remove the spaces before each opening quote, which Arrow would keep as part of the label."""
    indented_cell = f"{create_cell_start_pattern(delimiter)} *+({QUOTED_CELL})"
    return re.sub(indented_cell.encode(), rb"\1", content)


def _may_have_blank_lines(content: bytes, start: int) -> bool:
    if content[start : start + 1].isspace():
        return True
    double_breaks = (b"\n\n", b"\n\r", b"\r\r") if b"\r" in content else (b"\n\n",)
    return any(content.find(double_break, start) >= 0 for double_break in double_breaks)


def _pad_blank_lines(content: bytes, delimiter: str) -> bytes:
    """Insert whitespace into each blank line, so that it can be told from a row of empty cells.

    Arrow parses a blank line as a row of empty cells, but whitespace as a row of one cell.
    """
    line_break = r"(?>\r\n?|\n)"
    quoted_cell = create_cell_start_pattern(delimiter) + QUOTED_CELL
    nonblank_lines = rf'(?:(?:[^"\r\n]++|{quoted_cell}|")++{line_break})*+'

    def pad_blank_line(match: re.Match[bytes]) -> bytes:
        preceding_lines, blank_line = match.groups()
        return preceding_lines + b"\v" + blank_line if blank_line else preceding_lines

    return re.sub(f"({nonblank_lines})({line_break}?)".encode(), pad_blank_line, content)


def _has_multiline_cell(columns: Sequence[RawColumn]) -> bool:
    return any("\n" in text or "\r" in text for column in columns for text in column.texts)


def _find_quoted_markers(columns: Sequence[RawColumn], content: bytes, start: int) -> list[str]:
    """Find the missing-value markers in `columns` that `content` has in quotation marks."""
    markers = set().union(*(DEFAULT_MARKERS.intersection(column.texts) for column in columns))
    return [marker for marker in markers if content.find(f'"{marker}"'.encode(), start) >= 0]


def _tag_quoted_cells(content: bytes, labels: Sequence[str], delimiter: str) -> bytes:
    """Append `QUOTED_TAG` to each quoted cell of `content` that holds one of `labels`."""
    for label in labels:
        quoted_label = f'"{re.escape(label)}"'
        # The pattern opens with a literal, for speed, and looks behind it for the cell's start.
        cell = f'{quoted_label}(?<![^{re.escape(delimiter)}\r\n]{quoted_label})(?!")'
        content = re.sub(cell.encode(), f'"{label}{QUOTED_TAG}"'.encode(), content)
    return content


def _check_quotes(content: bytes, start: int, delimiter: str, extent: BodyExtent) -> None:
    """Reject a stray quotation mark, after which Arrow would merge the following rows."""
    terminators = f"{re.escape(delimiter)}\r\n"
    valid_cells = f'(?:(?:{QUOTED_CELL} *+|(?!")[^{terminators}]*+)[{terminators}])*+'
    match = re.compile(valid_cells.encode()).match(content, start)
    if match and match.end() < len(content):
        line_count = max(content.count(ending, start, match.end()) for ending in (b"\n", b"\r"))
        raise InputError(
            f"row {extent.first_row_number + line_count} has a quotation mark that does not "
            "enclose a whole cell"
        ) from None
