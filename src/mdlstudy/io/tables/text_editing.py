"""Replacing cells of a delimited text, and leaving every other character as it is."""

import io
import re
from collections.abc import Mapping, Sequence
from itertools import islice

from mdlstudy.io.tables.csv_writer import escape_formula
from mdlstudy.io.tables.quoting import QUOTED_CELL, quote_cell
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.missing_markers import AMBIGUOUS_MARKERS, DEFAULT_MARKERS
from mdlstudy.preprocessing.table import TableLayout

type Replacements = Mapping[str, Mapping[int, str]]  # by the column's name, and then the row

_QUOTING_SAMPLE_ROWS = 200


class TextEditor:
    """The records of `text`, in which `layout` locates the cells of a table."""

    def __init__(self, text: str, delimiter: str, layout: TableLayout) -> None:
        self._delimiter = delimiter
        self._layout = layout
        if delimiter == " ":
            cell = rf"{QUOTED_CELL}[^ \t\r\n]*+|[^ \t\r\n]++"
            self._cell_pattern = re.compile(f"({cell})")
            record = rf"(?:[ \t]++|{cell})*+"
        else:
            separator = re.escape(delimiter)
            cell = rf"(?: *+{QUOTED_CELL})?[^{separator}\r\n]*+"
            self._cell_pattern = re.compile(rf"{separator}({cell})")
            record = rf"{cell}(?:{separator}{cell})*+"
        self._record_pattern = re.compile(rf"(?!\Z)({record})(\r\n?|\n|\Z)")
        lines = io.StringIO(text, newline="")
        self._title = "".join(islice(lines, layout.header_row_number - 1))
        self._header = "".join(islice(lines, layout.first_row_number - layout.header_row_number))
        self._records: list[tuple[str, str]] = self._record_pattern.findall(lines.read())
        self._record_indices = (layout.row_numbers - layout.first_row_number).tolist()

    def format_header(self, extra_name: str | None = None) -> str:
        """Return the text above the rows, with a last column named `extra_name` if there is one."""
        if extra_name is None:
            return self._title + self._header
        lines = []
        for record, line_break in self._record_pattern.findall(self._header):
            ends = [end for start, end in self._find_cells(record) if record[start:end].strip()]
            if ends:
                record = self._insert_cell(record, ends[-1], extra_name)
            lines.append(record + line_break)
        return self._title + "".join(lines)

    def format_body(self, replacements: Replacements, extra_cell: str | None = None) -> str:
        """Return the rows with `replacements`. With an `extra_cell`, each ends in a line break."""
        cells_by_row: dict[int, dict[int, str]] = {}
        for name, texts in replacements.items():
            column_index = self._layout.column_indices[name]
            is_quoted = self._is_quoted_column(column_index)
            for row, text in texts.items():
                cells_by_row.setdefault(row, {})[column_index] = self._quote(text, is_quoted)
        records = [*self._records]
        for row, cells in cells_by_row.items():
            record, line_break = records[self._record_indices[row]]
            records[self._record_indices[row]] = (self._replace_cells(record, cells), line_break)
        if extra_cell is not None:
            last_index = max(self._layout.column_indices.values())
            default_break = records[0][1] or "\n"
            records = [records[index] for index in self._record_indices]
            for index, (record, line_break) in enumerate(records):
                record = self._insert_cell(
                    record, self._find_cells(record)[last_index][1], extra_cell
                )
                records[index] = (record, line_break or default_break)
        return "".join(map("".join, records))

    def _find_cells(self, record: str) -> list[tuple[int, int]]:
        if self._delimiter == " ":
            return [match.span(1) for match in self._cell_pattern.finditer(record)] or [(0, 0)]
        # With a delimiter before the first cell too, an empty one matches like any other.
        matches = self._cell_pattern.finditer(self._delimiter + record)
        return [(match.start(1) - 1, match.end(1) - 1) for match in matches]

    def _insert_cell(self, record: str, offset: int, cell: str) -> str:
        return record[:offset] + self._delimiter + cell + record[offset:]

    def _replace_cells(self, record: str, cells: Mapping[int, str]) -> str:
        spans = self._find_cells(record)
        for column_index in sorted(cells, reverse=True):
            start, end = spans[column_index]
            old_cell = record[start:end]
            padding = len(old_cell) - len(old_cell.lstrip(" "))
            record = record[: start + padding] + cells[column_index] + record[end:]
        return record

    def _is_quoted_column(self, column_index: int) -> bool:
        """Test whether the column's first values are all in quotation marks."""
        is_quoted = []
        for record_index in self._record_indices[:_QUOTING_SAMPLE_ROWS]:
            record, _ = self._records[record_index]
            cell = record[slice(*self._find_cells(record)[column_index])].strip()
            label = normalize_label(cell.strip('"'))
            if label and label not in DEFAULT_MARKERS:
                is_quoted.append(cell.startswith('"'))
        return bool(is_quoted) and all(is_quoted)

    def _quote(self, text: str, is_quoted: bool) -> str:
        text = escape_formula(text)
        special_characters: Sequence[str] = (self._delimiter, '"', "\r", "\n", "\t")
        needs_quotes = text in AMBIGUOUS_MARKERS or any(map(text.__contains__, special_characters))
        return quote_cell(text) if is_quoted or needs_quotes else text
