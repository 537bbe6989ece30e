"""The line style of each hypothesis, and the axes on which hypotheses are compared."""

from collections.abc import Collection, Iterator
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from mdlstudy.analysis.labels import format_label
from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.style import LineStyle

ERROR_LABEL = "True error, KL (bits)"
SAMPLE_SIZE_LABEL = "Sample size N (rows)"
COMPLEXITY_LABEL = "Truth complexity (bits)"
RANK_LABEL = "Mean rank (1 has least error)"

_ORACLE_STYLE = {"linestyle": "-", "linewidth": 0.9, "markerfacecolor": "white", "zorder": 1.5}
HYPOTHESIS_STYLES: dict[str, LineStyle] = {
    "mdl": {"label": "MDL", **style.get_series_style(0), "linewidth": 1.6, "zorder": 3},
    "independent": {"label": "Independent (I)", **style.get_series_style(3), "markersize": 3.2},
    "complete": {"label": "Complete (K)", **style.get_series_style(1)},
    "chow_liu": {"label": "Chow-Liu (CL)", **style.get_series_style(2)},
    "min": {
        "label": "Best (MIN)",
        "color": style.BLACK,
        "marker": "v",
        "markersize": 3,
        **_ORACLE_STYLE,
    },
    "max": {
        "label": "Worst (MAX)",
        "color": style.GREY,
        "marker": "o",
        "markersize": 6.5,  # the independent network often lies on MAX, and must not hide it
        **_ORACLE_STYLE,
    },
}
_FIRST_FREE_SERIES_INDEX = 4


def assign_styles(hypotheses: Collection[str]) -> dict[str, LineStyle]:
    """Map `hypotheses` to line styles: first those of `HYPOTHESIS_STYLES`, in its order."""
    styles = {name: HYPOTHESIS_STYLES[name] for name in HYPOTHESIS_STYLES if name in hypotheses}
    unstyled = [name for name in hypotheses if name not in HYPOTHESIS_STYLES]
    for index, name in enumerate(unstyled, start=_FIRST_FREE_SERIES_INDEX):
        label = style.wrap_label(format_label(name), 22)
        styles[name] = {"label": label, **style.get_series_style(index)}
    return styles


def iterate_series(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, LineStyle]]:
    """Yield the rows and the line style of each hypothesis in `table`."""
    rows_by_hypothesis = dict(list(table.groupby("hypothesis", sort=False)))
    for hypothesis, line_style in assign_styles(rows_by_hypothesis).items():
        yield rows_by_hypothesis[hypothesis], line_style


def draw_shaded_interval(
    axes: Axes, rows: pd.DataFrame, x_column: str, y_column: str, **line_style: Any
) -> None:
    """Draw `y_column` against `x_column`, and shade the non-negative part of its interval."""
    low = rows[f"{y_column}_low"].clip(lower=0)
    high = rows[f"{y_column}_high"]
    style.draw_shaded_line(axes, rows[x_column], rows[y_column], low, high, **line_style)


def draw_error_bars(
    axes: Axes, rows: pd.DataFrame, x_column: str, y_column: str, **line_style: Any
) -> None:
    """Draw `y_column` against `x_column` with error bars, for lines too close for shading."""
    low = rows[f"{y_column}_low"]
    high = rows[f"{y_column}_high"]
    axes.plot(rows[x_column], rows[y_column], **line_style)
    axes.vlines(rows[x_column], low, high, color=line_style["color"], linewidth=0.6)


def set_size_axis(axes: Axes, sizes: pd.Series, max_tick_count: int = 5) -> None:
    """Make the x-axis logarithmic, with ticks at up to `max_tick_count` of `sizes`."""
    ticks = sorted(set(sizes))
    stride = ceil(len(ticks) / max_tick_count)
    style.set_log_scale(axes.xaxis, ticks[::stride])
