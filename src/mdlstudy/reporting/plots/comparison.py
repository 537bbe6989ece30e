"""The figure of a cross-validation of criteria."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdlstudy.reporting.plots import style


def plot_comparison(rows: Sequence[Mapping[str, Any]], target: str | None = None) -> Figure:
    """Plot held-out bits, the paired excess over the first of `rows`, and the edge counts.

    Each row has the fields of a `Performance`. `target` is the column that was predicted, if any.
    """
    figure, (bits_axes, excess_axes, edges_axes) = style.create_panels(
        3, height=0.9 + 0.26 * len(rows), sharey=True, width_ratios=(3, 3, 1.5)
    )
    for y, row in enumerate(rows):
        color = style.VERMILION if y == 0 else style.BLUE
        _draw_interval(bits_axes, y, row["held_out_bits"], (row["low"], row["high"]), color)
        excess_bounds = (row["excess_low"], row["excess_high"])
        _draw_interval(excess_axes, y, row["excess_bits"], excess_bounds, color)
        bars = edges_axes.barh(y, row["edges"], height=0.55, color=color)
        edges_axes.bar_label(bars, fmt="%.1f", padding=2)
    bits_axes.set_yticks(range(len(rows)), [fill(row["criterion"], 28) for row in rows])
    bits_axes.set_ylim(len(rows) - 0.5, -0.5)
    metric_label = f"Bits for {fill(target, 20)}" if target else "Held-out code length"
    bits_axes.set(title=f"{metric_label}, 95% interval", xlabel="bits per row (lower is better)")
    excess_axes.axvline(0, color=style.GREY, linewidth=0.6, zorder=0)
    excess_axes.set(title="Excess over the best, paired by fold", xlabel="bits per row")
    edges_axes.set(title="Edges", xlabel="mean over folds")
    edges_axes.set_xlim(0, 1.35 * max(1, *(row["edges"] for row in rows)))
    for axes in (bits_axes, excess_axes):
        axes.locator_params(axis="x", nbins=5)
        axes.ticklabel_format(axis="x", useOffset=False)
    return figure


def _draw_interval(
    axes: Axes, y: int, mean: float, bounds: tuple[float, float], color: str
) -> None:
    axes.plot(bounds, [y, y], color=color)
    axes.plot(mean, y, "o", color=color)
