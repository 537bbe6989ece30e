"""The figures of a study that names its `metric`. They take the arguments of those in `study`."""

from collections.abc import Sequence
from math import inf, sqrt

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import studentized_range

from mdlstudy.analysis.labels import format_label
from mdlstudy.analysis.means import get_error_column
from mdlstudy.analysis.metrics import LABEL_BY_METRIC
from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.facets import (
    create_dot_plot,
    create_line_plot,
    create_panel_grid,
    set_figure_labels,
    split_into_facets,
)
from mdlstudy.reporting.plots.hypotheses import SAMPLE_SIZE_LABEL, assign_styles, set_size_axis


def plot_metric(summary: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()) -> Figure:
    """Plot each hypothesis's mean metric against sample size, for each source and sweep point."""
    metric = get_error_column(summary)
    label = LABEL_BY_METRIC[metric]
    facets = split_into_facets(summary, [*swept_keys, "source"])
    if all(rows.sample_size.nunique() == 1 for rows in facets.values()):
        return create_dot_plot(facets, metric, title=title, x_label=label)
    figure, panels = create_line_plot(
        facets, "sample_size", metric, title=title, x_label=SAMPLE_SIZE_LABEL, y_label=label
    )
    for axes, rows in zip(panels, facets.values(), strict=True):
        set_size_axis(axes, rows.sample_size, max_tick_count=3)
    return figure


def plot_precision_recall(
    summary: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()
) -> Figure:
    """Plot the precision and recall of adjacencies. A line joins the variants of one method."""
    table = summary[summary["rank"].notna()]
    table = table.assign(method=table.hypothesis.str.partition("(")[0])
    facets = split_into_facets(table, [*swept_keys, "source", "sample_size"])
    figure, panels = create_panel_grid(
        len(facets), max_column_count=3, row_height=1.7, sharex=True, sharey=True
    )
    line_styles = assign_styles(table.method.unique().tolist())
    for axes, (facet_title, rows) in zip(panels, facets.items(), strict=True):
        for method, line_style in line_styles.items():
            points = rows[rows.method == method].sort_values("skeleton_recall")
            axes.plot(points.skeleton_recall, points.skeleton_precision, **line_style)
        axes.set(title=facet_title, xlim=(0, 1.04), ylim=(0, 1.04))
    set_figure_labels(figure, title=title, x_label="Recall of adjacencies", y_label="Precision")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def compute_critical_difference(method_count: int, truth_count: int) -> float:
    """Compute the least difference of mean ranks that Nemenyi's test finds at 5% (Demšar, 2006)."""
    if method_count < 2:
        return 0.0
    quantile = float(studentized_range.ppf(0.95, method_count, inf))
    return quantile * sqrt(method_count * (method_count + 1) / (12 * truth_count))


def find_tied_ranges(sorted_ranks: Sequence[float], difference: float) -> list[range]:
    """Find the maximal runs of two or more `sorted_ranks` that lie within `difference`."""
    ranges: list[range] = []
    for start, rank in enumerate(sorted_ranks):
        stop = sum(other - rank < difference for other in sorted_ranks)
        if stop > start + 1 and not (ranges and stop == ranges[-1].stop):
            ranges.append(range(start, stop))
    return ranges


def plot_critical_difference(
    standings: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()
) -> Figure:
    """Plot the mean ranks, with a bar across each set of methods that the test cannot separate."""
    facets = split_into_facets(standings, [*swept_keys, "group"])
    row_height = 0.8 + 0.24 * standings.hypothesis.nunique()
    figure, panels = create_panel_grid(len(facets), max_column_count=2, row_height=row_height)
    for axes, (facet_title, rows) in zip(panels, facets.items(), strict=True):
        difference = compute_critical_difference(len(rows), rows.truths.min())
        _draw_rank_diagram(axes, rows, difference)
        axes.set_title(f"{facet_title}\ncritical difference {difference:.2f}".strip())
    set_figure_labels(figure, title=title, x_label="")
    return figure


def _draw_rank_diagram(axes: Axes, rows: pd.DataFrame, difference: float) -> None:
    ranks = rows["rank"].tolist()
    tied_ranges = find_tied_ranges(ranks, difference)
    for index, tied in enumerate(tied_ranges):
        ends = [ranks[tied[0]] - 0.03, ranks[tied[-1]] + 0.03]
        axes.plot(ends, [0.5 * index + 0.6] * 2, color=style.BLUE, linewidth=3, zorder=3)
    y_positions = [0.5 * len(tied_ranges) + 1 + index for index in range(len(ranks))]
    for rank, y in zip(ranks, y_positions, strict=True):
        axes.plot([rank, rank, 0.8], [0, y, y], color=style.BLACK, linewidth=0.6)
    labels = [
        f"{style.wrap_label(format_label(name), 30)} ({rank:.2f})"
        for name, rank in zip(rows.hypothesis, ranks, strict=True)
    ]
    axes.set_yticks(y_positions, labels)
    axes.set_xticks(range(1, len(ranks) + 1))
    axes.set(xlim=(0.8, len(ranks) + 0.2), ylim=(y_positions[-1] + 0.5, 0))
    axes.xaxis.tick_top()
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
