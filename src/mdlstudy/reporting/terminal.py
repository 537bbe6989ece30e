"""Plain text for a terminal: aligned tables, and a user's text with control characters escaped."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class TableColumn(NamedTuple):
    """One column of a table."""

    heading: str
    cells: Sequence[str]
    alignment: Literal["left", "right"] = "right"


def escape_control_characters(text: str) -> str:
    """Replace each unprintable character of `text` by its escape, which a terminal ignores."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in text
    )


def format_table(columns: Sequence[TableColumn]) -> list[str]:
    """Format `columns` as lines. A row is never wrapped or truncated, so that grep finds it."""
    padded_columns = map(_format_column, columns)
    return ["  ".join(cells).rstrip() for cells in zip(*padded_columns, strict=True)]


def _format_column(column: TableColumn) -> list[str]:
    """Return the heading, a rule and the cells of `column`, padded to one display width."""
    from rich.cells import cell_len

    cells = [escape_control_characters(cell) for cell in (column.heading, *column.cells)]
    width = max(map(cell_len, cells))
    cells.insert(1, "-" * width)
    padded_cells = []
    for cell in cells:
        padding = " " * (width - cell_len(cell))
        padded_cells.append(cell + padding if column.alignment == "left" else padding + cell)
    return padded_cells
