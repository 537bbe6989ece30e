"""The figure of the trial of `hybrid`."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.style import LineStyle

_METHOD_STYLES: dict[str, LineStyle] = {
    "hybrid": {"label": "hybrid", "color": style.VERMILION, "marker": "o"},
    "adaptive": {"label": "adaptive", "color": style.BLUE, "marker": "s"},
    "fnml(fit=adaptive)": {"label": "fNML", "color": style.GREEN, "marker": "^"},
    "linear": {"label": "linear model", "color": style.GREY, "marker": "x"},
    "boosting": {"label": "gradient boosting", "color": style.BLACK, "marker": "+"},
}
_LOSS_BY_TASK = {"classification": "Log loss", "regression": "RMSE"}
_TICKS = (0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5, 10)


def plot_target_losses(losses: pd.DataFrame) -> Figure:
    """Plot each method's loss on each table, as a multiple of the better peer's."""
    tasks = losses.groupby("task")
    figure, panels = style.create_panels(len(tasks), height=3.3)
    for axes, (task, task_losses) in zip(panels, tasks, strict=True):
        _draw_ratios(axes, task_losses)
        axes.set(title=task.capitalize(), xlabel=f"{_LOSS_BY_TASK[task]} / better peer's")
    style.add_legend_below(figure, panels[0], column_count=len(_METHOD_STYLES))
    return figure


def _draw_ratios(axes: Axes, losses: pd.DataFrame) -> None:
    ratios = losses.pivot_table("ratio", "source", "hypothesis").sort_values("hybrid")
    positions = range(len(ratios))
    for method, marker_style in _METHOD_STYLES.items():
        if method in ratios:
            marker_options: LineStyle = {
                "linestyle": "none",
                "markerfacecolor": "none",
                "markersize": 4,
            }
            axes.plot(ratios[method], positions, **marker_options, **marker_style)
    axes.set_yticks(positions, [source.rpartition("/")[2] for source in ratios.index])
    axes.set_ylim(len(ratios) - 0.5, -0.5)
    low = losses.ratio.min() / 1.05
    high = losses.ratio.max() * 1.05
    style.set_log_scale(axes.xaxis, [tick for tick in _TICKS if low <= tick <= high])
    axes.set_xlim(low, high)
    axes.grid(axis="y", color="#eeeeee")
    axes.axvline(1, color=style.BLACK, linewidth=0.6, zorder=0)
