"""The content of a report as plain values, and its rendering."""

import base64
import hashlib
import re
import unicodedata
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2

from mdlstudy.drawing import svg

_QUOTED_TEXT = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)""")


class Cell(NamedTuple):
    """The `text` of a table's cell, which is shaded in proportion to its `probability`."""

    text: str
    probability: float | None = None


class Table(NamedTuple):
    """Rows in which the first `label_count` cells are labels, and the others are values."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    label_count: int
    value_heading: str = ""  # above the headings of the values


class FamilySection(NamedTuple):
    """One variable's distribution given its parents, as a `table` or as SVG `plots`."""

    form: str
    notes: Sequence[str] = ()
    table: Table | None = None
    plots: Sequence[str] = ()
    legend: Sequence[str] = ()  # the label of each series of the plots


class VariableSection(NamedTuple):
    """A node of the graph. Its `parents` are indices into `Page.variables`."""

    name: str
    parents: Sequence[int]
    family: FamilySection


class Page(NamedTuple):
    """Everything that a report shows. Only `graph` and the families' `plots` are markup."""

    title: str
    summary: str
    statistics: dict[str, str]
    graph: str
    graph_notes: Sequence[str]
    edges: Table
    edge_notes: Sequence[str]
    variables: Sequence[VariableSection]
    columns: Table
    reading_notes: Sequence[str]


def render_page(page: Page) -> str:
    """Render `page`. Its security policy allows no request, and no script but its own."""
    directory = files(__package__)
    script = (directory / "page.js").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalize_value,
    )
    template = environment.from_string((directory / "page.html.jinja").read_text(encoding="utf-8"))
    return template.render(
        page=page,
        colors=svg.SERIES_COLORS,
        style=(directory / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _finalize_value(value: object) -> object:
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return _QUOTED_TEXT.sub(_isolate_direction, svg.reveal_controls(value))
    return value


def _isolate_direction(match: re.Match[str]) -> str:
    """Keep a quoted right-to-left name from reordering the sentence around it."""
    if {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, match[0])):
        return match[0]
    return f"\N{FIRST STRONG ISOLATE}{match[0]}\N{POP DIRECTIONAL ISOLATE}"
