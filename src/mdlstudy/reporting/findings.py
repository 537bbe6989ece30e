"""The Jinja environment and filters of the templates in workflow/findings/."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from mdlstudy.analysis.labels import format_label, format_list
from mdlstudy.reporting.tables import format_fixed


def render_template(template_path: Path, context: Mapping[str, object]) -> str:
    """Render a template, which may include or import others in its directory, with `context`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template_path.parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        format_fixed=format_fixed,
        format_integer=_format_integer,
        format_interval=_format_interval,
        format_label=format_label,
        format_list=format_list,
        format_percent=_format_percent,
        get_at_largest_size=_get_at_largest_size,
        log=math.log,
    )
    return environment.get_template(template_path.name).render(context)


def _format_integer(value: float) -> str:
    return f"{value:,.0f}"


def _format_percent(fraction: float) -> str:
    return f"{fraction:.0%}"


def _format_interval(row: Any, decimals: int = 2) -> str:
    """Format the `estimate` of `row`, with its bounds `low` and `high` if it has them."""
    estimate = format_fixed(row.estimate, decimals)
    if pd.isna(row.low):
        return estimate
    return f"{estimate} ({format_fixed(row.low, decimals)} to {format_fixed(row.high, decimals)})"


def _get_at_largest_size(summary: pd.DataFrame, hypothesis: str, column: str) -> float:
    rows = summary[summary.hypothesis == hypothesis]
    return rows[rows.sample_size == rows.sample_size.max()][column].item()
