"""The columns of an xlsx sheet that have a percent format, which calamine does not report."""

import io
import re
import zlib
from pathlib import PurePosixPath
from typing import IO
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse
from zipfile import BadZipFile, ZipFile

_BUILTIN_PERCENT_FORMAT_IDS = ("9", "10")  # 0% and 0.00%
_FORMAT_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a % in one is shown, and scales nothing
_ALPHABET_SIZE = 26


def find_percent_columns(content: bytes, sheet_name: str) -> frozenset[int]:
    """Return the indices of the columns in which every number has a percent format.

    The result is empty unless `content` is a valid xlsx file.
    """
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            percent_styles = _find_percent_styles(fromstring(archive.read("xl/styles.xml")))
            if not percent_styles:
                return frozenset()
            with archive.open(_find_sheet_path(archive, sheet_name)) as sheet_file:
                styles_by_column = _collect_number_styles(sheet_file)
    except BadZipFile, KeyError, ParseError, zlib.error:
        return frozenset()
    return frozenset(
        index for index, styles in styles_by_column.items() if styles <= percent_styles
    )


def _find_percent_styles(style_sheet: Element) -> set[str]:
    format_ids = {*_BUILTIN_PERCENT_FORMAT_IDS}
    for number_format in style_sheet.iterfind("{*}numFmts/{*}numFmt"):
        if "%" in _FORMAT_LITERAL.sub("", number_format.get("formatCode", "")):
            format_ids.add(number_format.attrib["numFmtId"])
    styles = style_sheet.iterfind("{*}cellXfs/{*}xf")
    return {str(index) for index, style in enumerate(styles) if style.get("numFmtId") in format_ids}


def _find_sheet_path(archive: ZipFile, sheet_name: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    identifier_by_name = {
        sheet.get("name"): value
        for sheet in sheets
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    relationships = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target_by_identifier = {entry.get("Id"): entry.attrib["Target"] for entry in relationships}
    target = target_by_identifier[identifier_by_name[sheet_name]]
    return str(PurePosixPath("/xl", target)).lstrip("/")


def _collect_number_styles(sheet_file: IO[bytes]) -> dict[int, set[str]]:
    """Map the index of each column with numeric cells to the styles of those cells."""
    styles_by_column: dict[int, set[str]] = {}
    for _, row in iterparse(sheet_file):
        if not row.tag.endswith("}row"):
            continue
        column_index = -1
        for cell in row:
            column_index = (
                _parse_column_index(cell.get("r", "")) if "r" in cell.attrib else column_index + 1
            )
            if cell.get("t", "n") == "n" and len(cell):
                styles_by_column.setdefault(column_index, set()).add(cell.get("s", "0"))
        row.clear()
    return styles_by_column


def _parse_column_index(cell_reference: str) -> int:
    """Convert a reference such as `AB7` to the index of its column."""
    column_number = 0
    for letter in cell_reference.rstrip("0123456789").upper():
        column_number = _ALPHABET_SIZE * column_number + ord(letter) - ord("A") + 1
    return column_number - 1
