"""Detecting the delimiter of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from mdlstudy.io.tables.quoting import QUOTED_CELL

# A tie goes to the earliest, since commas also occur in numbers and in prose.
_CANDIDATE_DELIMITERS = ("\t", ";", ",", "|")
_MIN_WHITESPACE_AGREEMENT = 0.7  # the fraction of lines that must have equally many cells


def detect_delimiter(lines: Sequence[str]) -> str:
    """Return the delimiter that puts the most `lines` in rows of one width."""
    text = "".join(lines)
    line_counts = {
        delimiter: _count_consistent_lines(lines, delimiter)
        for delimiter in _CANDIDATE_DELIMITERS
        if delimiter in text
    }
    best_delimiter = max(line_counts, key=line_counts.__getitem__, default=",")
    best_line_count = line_counts.get(best_delimiter, 0)
    if best_line_count == len(lines):
        return best_delimiter
    space_separated_lines = [line.replace("\t", " ").strip() for line in lines]
    whitespace_line_count = _count_consistent_lines(space_separated_lines, " ")
    if best_line_count:
        # Tabs may only align the columns, and commas may be decimal marks.
        is_incidental = best_delimiter == "\t" or best_delimiter not in lines[0]
        return " " if is_incidental and whitespace_line_count == len(lines) else best_delimiter
    min_line_count = max(2, _MIN_WHITESPACE_AGREEMENT * (len(lines) - 1))
    return " " if whitespace_line_count >= min_line_count else ","


def _count_consistent_lines(lines: Sequence[str], delimiter: str) -> int:
    """Count the `lines` in rows of the most common width, or return 0 if that width is one cell.

    Counting rows would favor a wrong delimiter, which splits a multiline cell into several rows.
    """
    row_count_by_width = Counter[int]()
    line_count_by_width = Counter[int]()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    previous_line_number = 0
    with suppress(csv.Error):
        for row in reader:
            row_count_by_width[len(row)] += 1
            line_count_by_width[len(row)] += reader.line_num - previous_line_number
            previous_line_number = reader.line_num
    if row_count_by_width.total() == 1 < len(lines):
        return 0  # in a header such as `a,"b;"`, the wrong delimiter opens a quote that never ends
    modal_width = max(
        row_count_by_width, key=lambda width: (row_count_by_width[width], width), default=0
    )
    return line_count_by_width[modal_width] if modal_width > 1 else 0


def collapse_whitespace(content: bytes) -> bytes:
    """Leave one space between the cells of `content`, and none at either end of a line."""
    if not any(pair in content for pair in (b"  ", b"\t", b" \n", b"\n ", b" \r", b"\r ")):
        return content.removeprefix(b" ")
    pattern = (
        rf"(?<![^ \r\n])({QUOTED_CELL})"  # kept as it is
        r"|(?<![^\r\n]) ++"  # at the start of a line
        r"| ++(?=[\r\n])"  # at the end of a line
        r"|( ) ++"  # between cells
    )
    return re.sub(pattern.encode(), rb"\1\2", content.replace(b"\t", b" "))
