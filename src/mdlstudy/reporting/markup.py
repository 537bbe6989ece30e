"""Markdown and LaTeX for the tables of `reporting.tables`."""

import re
from collections.abc import Iterable

import pandas as pd

from mdlstudy.reporting.latex import escape_latex
from mdlstudy.reporting.tables import METHOD_HEADING

_MARKDOWN_SPECIAL_PATTERN = re.compile(r"[\\`*_<>|\[\]$~&]")


def to_markdown(table: pd.DataFrame) -> str:
    """Render `table` as a Markdown table, with every cell escaped."""
    label_count = _count_label_columns(table)
    separator = "|" + "---|" * label_count + "--:|" * (len(table.columns) - label_count)
    rows = [_format_markdown_row(cells) for cells in table.to_numpy()]
    return "\n".join([_format_markdown_row(table.columns), separator, *rows, ""])


def to_latex(table: pd.DataFrame) -> str:
    """Render `table` as a `tabular` for the package booktabs, with every cell escaped."""
    label_count = _count_label_columns(table)
    alignments = "l" * label_count + "r" * (len(table.columns) - label_count)
    lines = [rf"\begin{{tabular}}{{{alignments}}}", r"\toprule", _format_latex_row(table.columns)]
    for row_index, cells in enumerate(table.to_numpy()):
        starts_section = label_count > 1 and cells[0] != ""
        if row_index == 0 or starts_section:
            lines.append(r"\midrule")
        lines.append(_format_latex_row(cells))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _count_label_columns(table: pd.DataFrame) -> int:
    return list(table.columns).index(METHOD_HEADING) + 1


def _format_markdown_row(cells: Iterable[str]) -> str:
    escaped = (_MARKDOWN_SPECIAL_PATTERN.sub(r"\\\g<0>", cell).replace("\n", " ") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def _format_latex_row(cells: Iterable[str]) -> str:
    return " & ".join(map(escape_latex, cells)) + r" \\"
