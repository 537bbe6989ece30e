"""The style that all figures share, and helpers for panels, axes and legends."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, Locator, LogLocator, MaxNLocator, NullFormatter

type LineStyle = dict[str, Any]  # keyword arguments of `Axes.plot`

COLUMN_WIDTH = 3.5  # inches
PAGE_WIDTH = 7.0  # inches

# Okabe and Ito's palette, safe for colour-blind readers. Markers and dashes carry the same
# distinctions in grey.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
BLACK = "#000000"
GREY = "#777777"
_SERIES_COLORS = (VERMILION, BLUE, GREEN, ORANGE, PURPLE, SKY, BLACK)
_SERIES_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
_SERIES_DASHES = ("-", (0, (4, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1, 1)), (0, (7, 1.5)))

_RC_PARAMS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "figure.titlesize": 9,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.2,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # names from users are text, even with a $ in them
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "mdlstudy",  # otherwise element ids are random
}
_UNDATED_METADATA = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


def use_style() -> AbstractContextManager[None]:
    """Apply the style inside a `with` block, overriding the user's matplotlibrc."""
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    return mpl.rc_context(defaults | _RC_PARAMS)


def create_panels(
    column_count: int = 1,
    row_count: int = 1,
    *,
    height: float = 2.7,
    width: float | None = None,
    **subplot_options: Any,
) -> tuple[Figure, list[Axes]]:
    """Create a figure and its axes, row by row. `height` and `width` are in inches.

    By default, one column of panels has `COLUMN_WIDTH` and more have `PAGE_WIDTH`.
    """
    if width is None:
        width = COLUMN_WIDTH if column_count == 1 else PAGE_WIDTH
    figure = Figure(figsize=(width, height), layout="constrained")
    panels = figure.subplots(row_count, column_count, squeeze=False, **subplot_options)
    return figure, list(panels.flat)


def get_series_style(index: int) -> LineStyle:
    """Return the colour, marker and dashes of the series at `index` in a figure."""
    return {
        "color": _SERIES_COLORS[index % len(_SERIES_COLORS)],
        "marker": _SERIES_MARKERS[index % len(_SERIES_MARKERS)],
        "linestyle": _SERIES_DASHES[index % len(_SERIES_DASHES)],
    }


def draw_shaded_line(axes: Axes, x: Any, y: Any, low: Any, high: Any, **line_style: Any) -> None:
    """Draw `y` against `x`, and shade the interval from `low` to `high`."""
    (line,) = axes.plot(x, y, **line_style)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)


def set_log_scale(axis: Axis, ticks: Iterable[float] | None = None) -> None:
    """Make `axis` logarithmic, labelled without exponents. Call it after plotting."""
    axes = axis.axes
    assert isinstance(axes, Axes)
    if axis is axes.xaxis:
        axes.set_xscale("log")
        get_limits = axes.get_xlim
    else:
        axes.set_yscale("log")
        get_limits = axes.get_ylim
    if ticks is None:
        axis.set_major_locator(_choose_log_locator(*get_limits()))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_ticks(list(ticks))
        axis.set_ticks([], minor=True)
    axis.set_major_formatter(FuncFormatter(lambda value, _: format_tick(value)))


def _choose_log_locator(low: float, high: float) -> Locator:
    """Choose denser ticks for a narrower range from `low` to `high`."""
    if high < 6 * low:
        return MaxNLocator(5, steps=[1, 2, 5, 10])
    if high > 300 * low:
        return LogLocator(subs=(1,))
    if high > 12 * low:
        return LogLocator(subs=(1, 3))
    return LogLocator(subs=(1, 2, 5))


def format_tick(value: float) -> str:
    """Format `value` as a short label: 0.01, 512, 65,536, 100k, 2M."""
    for scale, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= max(scale, 1e4) and value % (scale / 10) == 0:
            return f"{value / scale:g}{suffix}"
    return f"{value:,.6g}"


def wrap_label(label: str, width: int) -> str:
    """Wrap `label` to lines of about `width` characters, breaking after a separator if possible."""
    lines = [""]
    for token in re.findall(rf"[^,:(/ ]{{1,{width}}}[,:(/ ]*|[,:(/ ]+", label):
        if lines[-1] and len(lines[-1] + token) > width:
            lines.append("")
        lines[-1] += token
    return "\n".join(line.strip() for line in lines)


def hide_frame(axes: Axes) -> None:
    """Hide the spines and tick marks of `axes`, keeping the tick labels."""
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def add_legend_below(figure: Figure, axes: Axes, column_count: int) -> None:
    """Add one legend below the whole `figure`, from the series of `axes`."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=column_count)


def save_figure(figure: Figure, paths: Iterable[Path]) -> None:
    """Write `figure` in the format of each of `paths`, with the same bytes on every run."""
    for path in paths:
        figure.savefig(path, metadata=_UNDATED_METADATA.get(path.suffix))
        figure.set_layout_engine("none")  # lay out once, so that the formats agree
