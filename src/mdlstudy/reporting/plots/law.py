"""The figure of the law's predictions against simulation."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdlstudy.analysis.law import DEVELOPMENT_STUDY, NETWORKS_STUDY
from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.hypotheses import (
    ERROR_LABEL,
    HYPOTHESIS_STYLES,
    SAMPLE_SIZE_LABEL,
    set_size_axis,
)

_PROBABILITY_BIN_COUNT = 10


def plot_law(points: pd.DataFrame, edges: pd.DataFrame, crossovers: pd.DataFrame) -> Figure:
    """Plot the mean error on the development truths, and each prediction on the test truths."""
    figure, (curve_axes, error_axes, edge_axes) = style.create_panels(3, height=2.5)
    _draw_mean_errors(curve_axes, crossovers)
    test_points = points[points.study != DEVELOPMENT_STUDY]
    test_edges = edges[edges.study != DEVELOPMENT_STUDY]
    for is_network, label, color, marker in (
        (False, "Random truths", style.GREEN, "o"),
        (True, "Standard networks", style.BLACK, "x"),
    ):
        marker_style: style.LineStyle = {"color": color, "marker": marker, "linestyle": ""}
        rows = test_points[(test_points.study == NETWORKS_STUDY) == is_network]
        error_axes.plot(
            rows.predicted_bits, rows.simulated_bits, ms=2.5, label=label, **marker_style
        )
        rows = test_edges[(test_edges.study == NETWORKS_STUDY) == is_network]
        bins = (rows.predicted * _PROBABILITY_BIN_COUNT).clip(upper=_PROBABILITY_BIN_COUNT - 1)
        means = rows.groupby(bins.astype(int))[["predicted", "simulated"]].mean()
        edge_axes.plot(means.predicted, means.simulated, **marker_style)
    error_limits = (test_points.simulated_bits.min() / 2, test_points.simulated_bits.max() * 2)
    for axes, limits in ((error_axes, error_limits), (edge_axes, (0, 1))):
        axes.plot(limits, limits, color=style.GREY, linewidth=0.6, zorder=0)
    style.set_log_scale(error_axes.xaxis)
    style.set_log_scale(error_axes.yaxis)
    error_axes.set(xlabel="Predicted (bits)", ylabel="Simulated (bits)")
    error_axes.set_title("(b) Error on test networks")
    error_axes.legend(loc="upper left", handlelength=0.8, borderaxespad=0)
    edge_axes.set(xlabel="Predicted", ylabel="Simulated", title="(c) Chance of finding an edge")
    return figure


def _draw_mean_errors(axes: Axes, means: pd.DataFrame) -> None:
    for hypothesis, prefix in (("complete", "complete_"), ("mdl", "")):
        line_style = HYPOTHESIS_STYLES[hypothesis]
        label = "MDL" if hypothesis == "mdl" else "Complete network"
        predicted_style: style.LineStyle = line_style | {
            "marker": "",
            "label": label,
            "linewidth": 1.0,
        }
        axes.plot(means.sample_size, means[f"{prefix}predicted_bits"], **predicted_style)
        simulated_style: style.LineStyle = line_style | {"linestyle": "", "label": None}
        axes.plot(means.sample_size, means[f"{prefix}simulated_bits"], **simulated_style)
    set_size_axis(axes, means.sample_size, max_tick_count=3)
    style.set_log_scale(axes.yaxis)
    axes.set(xlabel=SAMPLE_SIZE_LABEL, ylabel=ERROR_LABEL, title="(a) The paper's truths")
    axes.legend(loc="lower left", handlelength=1.8, borderaxespad=0)
