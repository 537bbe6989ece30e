"""The paper's figures."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.hypotheses import (
    COMPLEXITY_LABEL,
    ERROR_LABEL,
    HYPOTHESIS_STYLES,
    draw_error_bars,
    iterate_series,
)

_RATIO_TICKS = (0.001, 0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100)
_SERIES_OFFSET = 0.009  # of the x-axis, so that error bars do not overlap


def plot_example_network() -> Figure:
    """Plot figure 1. The paper's values are not in our copy of it, so these are illustrative."""
    figure, (axes,) = style.create_panels(height=2.0)
    positions = {"H": (0.0, 1.0), "B": (-0.9, 0.0), "J": (0.9, 0.0)}
    circles = {
        name: Circle(position, 0.22, facecolor="white", edgecolor=style.BLUE, linewidth=1.2)
        for name, position in positions.items()
    }
    for name, circle in circles.items():
        axes.add_patch(circle)
        axes.text(*positions[name], name, ha="center", va="center", size=10)
    for child, probabilities in {"B": ("1/8", "3/4"), "J": ("1/4", "1")}.items():
        arrow = {"arrowstyle": "-|>", "patchA": circles["H"], "patchB": circles[child], "fc": "k"}
        axes.annotate("", positions[child], positions["H"], arrowprops=arrow)
        table_text = "\n".join(
            f"P({child}=1 | H={state}) = {probability}"
            for state, probability in enumerate(probabilities)
        )
        x, _ = positions[child]
        axes.text(x, -0.32, table_text, ha="center", va="top", ma="left", linespacing=1.4)
    axes.text(0.32, 1.0, "P(H=1) = 1/4", va="center")
    axes.set(xlim=(-1.9, 1.9), ylim=(-0.8, 1.3), aspect="equal")
    axes.set_title("Five parameters (illustrative values)")
    axes.set_axis_off()
    return figure


def plot_error_by_complexity(
    bands: pd.DataFrame, truths: pd.DataFrame, *, sample_size: int, title: str
) -> Figure:
    """Plot figures 2 to 5: each hypothesis's error, above the ratio of MDL's to complete's."""
    figure, (error_axes, ratio_axes) = style.create_panels(
        row_count=2, height=4.9, sharex=True, height_ratios=(5, 3)
    )
    bands = bands[bands.sample_size == sample_size]
    truths = truths[truths.sample_size == sample_size]
    series = list(iterate_series(bands))
    complexity_range = bands.truth_bits.max() / bands.truth_bits.min()
    for index, (rows, line_style) in enumerate(series):
        offset = complexity_range ** (_SERIES_OFFSET * (index - (len(series) - 1) / 2))
        offset_rows = rows.assign(truth_bits=rows.truth_bits * offset)
        draw_error_bars(error_axes, offset_rows, "truth_bits", "kl_bits", **line_style)
    figure.suptitle(f"{title}, N = {sample_size:,}", size=8)
    error_axes.set(ylabel=ERROR_LABEL, title="(a) Band means, with 95% intervals")
    truth_ratios = _compute_ratios_to_complete(truths, "truth")
    _draw_ratios(ratio_axes, truth_ratios, _compute_ratios_to_complete(bands, "band"))
    style.set_log_scale(error_axes.xaxis)
    style.set_log_scale(error_axes.yaxis)
    low = min(truth_ratios.ratio.min(), 1 / 2) / 1.2
    high = max(truth_ratios.ratio.max(), 2) * 1.2
    style.set_log_scale(ratio_axes.yaxis, [tick for tick in _RATIO_TICKS if low < tick < high])
    style.add_legend_below(figure, error_axes, column_count=3)
    return figure


def _compute_ratios_to_complete(table: pd.DataFrame, key: str) -> pd.DataFrame:
    """Compute the `ratio` of MDL's error to complete's for each `key`, where both are positive."""
    errors = table.pivot_table("kl_bits", index=[key, "truth_bits"], columns="hypothesis")
    errors = errors[errors > 0].reindex(columns=["mdl", "complete"])
    return (errors.mdl / errors.complete).reset_index(name="ratio")


def _draw_ratios(axes: Axes, by_truth: pd.DataFrame, by_band: pd.DataFrame) -> None:
    axes.scatter(by_truth.truth_bits, by_truth.ratio, s=5, c=style.GREY, alpha=0.6, linewidths=0)
    axes.plot(by_band.truth_bits, by_band.ratio, **HYPOTHESIS_STYLES["mdl"])
    axes.axhline(1, color=style.BLUE, linestyle=HYPOTHESIS_STYLES["complete"]["linestyle"])
    axes.set(xlabel=COMPLEXITY_LABEL, ylabel="MDL's error / K's")
    axes.set_title("(b) MDL against K, by truth and by band")


def plot_error_by_score(
    candidates: pd.DataFrame, *, sample_size: int, parameter_count: int
) -> Figure:
    """Plot figures 6 to 8: every candidate, for the truth nearest to `parameter_count`."""
    table = candidates[(candidates.sample_size == sample_size) & (candidates.candidate_set == 0)]
    nearest = table.loc[(table.truth_parameters - parameter_count).abs().idxmin()]
    points = table[table.truth == nearest.truth].set_index("candidate")
    figure, (axes,) = style.create_panels(height=3.1)
    axes.scatter(points.mdl, points.kl_bits, s=7, c=style.GREY, linewidths=0, label="Candidate")
    candidate_by_hypothesis = {
        "mdl": points.mdl.idxmin(),
        # The first two candidates are always the independent and the complete network.
        "independent": 0,
        "complete": 1,
        "min": points.kl_bits.idxmin(),
        "max": points.kl_bits.idxmax(),
    }
    for hypothesis, candidate in candidate_by_hypothesis.items():
        marker_style: style.LineStyle = HYPOTHESIS_STYLES[hypothesis] | {
            "linestyle": "",
            "markerfacecolor": "none",
            "markersize": 12 if hypothesis == "mdl" else 7,
            "markeredgewidth": 1.1,
        }
        if hypothesis == "max":
            marker_style["marker"] = "^"
        axes.plot(points.mdl[candidate], points.kl_bits[candidate], **marker_style)
    axes.margins(0.07)
    style.set_log_scale(axes.xaxis)
    title = (
        f"Truth of {nearest.truth_parameters} parameters, {nearest.truth_bits:,} bits; "
        f"N = {sample_size:,}"
    )
    axes.set(xlabel="MDL score (bits)", ylabel=ERROR_LABEL, title=title)
    style.add_legend_below(figure, axes, column_count=3)
    return figure
