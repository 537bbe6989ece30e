"""Quotation marks in delimited text."""

import re
from typing import NamedTuple

QUOTED_CELL = r'"(?:[^"]++|"")*+"'  # a regular expression
# Parsers do not report which cells were quoted, so this is inserted between their quotation marks.
# `normalize_label` removes it.
QUOTED_TAG = "\0"
NEEDS_QUOTES = re.compile('[",;|\t\r\n]|^$')


class QuotingStyle(NamedTuple):
    """Where a file has quotation marks that its labels do not need."""

    quoted_columns: frozenset[int] = frozenset()
    has_quoted_text: bool = False  # as opposed to quoted numbers and dates only
    has_unquoted_text: bool = False


def quote_cell(label: str) -> str:
    """Enclose `label` in quotation marks, and escape those that it contains."""
    return '"' + label.replace('"', '""') + '"'


def create_cell_start_pattern(delimiter: str) -> str:
    """Create a regular expression that matches at the start of a line or after `delimiter`."""
    return f"(?<![^{re.escape(delimiter)}\r\n])"
