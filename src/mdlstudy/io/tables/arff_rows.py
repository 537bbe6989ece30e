"""The rows of an ARFF file that are not plain CSV, once its strings have the quoting of CSV.

Weka separates values by any run of commas and spaces, and starts a comment at any unquoted `%`. A
row that cannot be read so is split at its commas, as other programs write it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.tables.quoting import QUOTED_CELL

_WORD = r"[^\s,{}]++"
_TOKEN = re.compile(rf"{QUOTED_CELL}|[^\s,]++")
_BEFORE_COMMENT = re.compile(rf"(?:{QUOTED_CELL}|[^%])*+")
_WEIGHT = re.compile(r'\{[\s,]*+"?(?P<weight>[-+.\deE]++)"?[\s,]*+\}[\s,]*+')
# The second alternative matches any character that is not part of an entry.
_SPARSE_ENTRY = re.compile(
    rf"(?P<index>\d{{1,9}})[\s,]++(?P<cell>{QUOTED_CELL}|{_WORD}(?: ++(?!\d){_WORD})*+)|[^\s,]"
)


class ArffRow(NamedTuple):
    """A dense row."""

    text: str  # as CSV
    weight: str | None  # the instance weight, if the row has one


def convert_row(
    row: str, row_number: int, default_cells: Sequence[str], *, has_percent_labels: bool
) -> ArffRow:
    """Convert `row` to CSV. A sparse row omits the cells that equal `default_cells`."""
    match = None if has_percent_labels else _BEFORE_COMMENT.match(row)
    text, weight = _split_weight((match[0] if match else row).strip())
    if text.startswith("{"):
        return ArffRow(_expand_sparse_row(text, row_number, default_cells), weight)
    tokens = _TOKEN.findall(text)
    if len(tokens) in (0, len(default_cells)):
        return ArffRow(",".join(tokens), weight)
    return _split_weight(row.strip())


def _split_weight(row: str) -> ArffRow:
    """Split the instance weight, such as `{5}`, from the end of `row`."""
    start = row.rfind("{")
    if start > 0 and (match := _WEIGHT.fullmatch(row, start)):
        return ArffRow(row[:start].rstrip().removesuffix(","), match["weight"])
    return ArffRow(row, None)


def _expand_sparse_row(row: str, row_number: int, default_cells: Sequence[str]) -> str:
    """Expand a `row` such as `{1 x, 3 y}`."""
    row = row.rstrip(", \t")
    entries = _SPARSE_ENTRY.findall(row[1:-1])
    cell_by_index = {int(index): cell for index, cell in entries if index}
    is_valid = row.endswith("}") and len(cell_by_index) == len(entries)
    if not is_valid or max(cell_by_index, default=0) >= len(default_cells):
        raise InputError(
            f"row {row_number} is not a sparse row such as {{0 x, 2 y}} of the attributes"
        )
    cells = list(default_cells)
    for index, cell in cell_by_index.items():
        cells[index] = cell
    return ",".join(cells)
