"""The figure that compares criteria on random truths and on real networks."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.hypotheses import (
    RANK_LABEL,
    SAMPLE_SIZE_LABEL,
    draw_error_bars,
    set_size_axis,
)

_PLOTTED_CRITERIA = ("mdl(data_weight=2)", "fnml", "mdl_tree", "bic")
_ESTIMATOR_COLORS = (style.BLACK, style.SKY, style.GREY)


def plot_criteria_comparison(
    random_ratios: pd.DataFrame,
    random_ranks: pd.DataFrame,
    real_ratios: pd.DataFrame,
    real_ranks: pd.DataFrame,
) -> Figure:
    """Plot some criteria's error ratios to MDL, above every criterion's rank by estimator."""
    figure, panels = style.create_panels(2, 2, height=5.2)
    ratio_panels = panels[:2]
    rank_panels = panels[2:]
    tables_by_title = {
        "Random truths": (random_ratios, random_ranks),
        "Real networks": (real_ratios, real_ranks),
    }
    for column_index, (title, (ratios, ranks)) in enumerate(tables_by_title.items()):
        _draw_ratios(ratio_panels[column_index], ratios, title)
        _draw_ranks(rank_panels[column_index], ranks, title)
    figure.legend(*ratio_panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.legend(
        *rank_panels[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=4,
        title="Estimator of the tables",
    )
    return figure


def _draw_ratios(axes: Axes, ratios: pd.DataFrame, title: str) -> None:
    table = ratios.rename(columns={"low": "estimate_low", "high": "estimate_high"})
    for index, criterion in enumerate(_PLOTTED_CRITERIA):
        rows = table[table.hypothesis == criterion]
        if rows.empty:
            continue
        # A horizontal offset keeps the error bars from overlapping.
        offset_rows = rows.assign(x=rows.sample_size * 1.1 ** (index - 1.5))
        line_style = style.get_series_style(index) | {"label": rows.label.iloc[0]}
        draw_error_bars(axes, offset_rows, "x", "estimate", **line_style)
    axes.axhline(1, color=style.GREY, linewidth=0.6, zorder=0)
    set_size_axis(axes, table.sample_size)
    axes.set(xlabel=SAMPLE_SIZE_LABEL, ylabel="True error / MDL's", title=title)


def _draw_ranks(axes: Axes, ranks: pd.DataFrame, title: str) -> None:
    groups = list(ranks.groupby("estimator_label", sort=False))
    _, first_estimator_rows = groups[0]
    criterion_labels = list(first_estimator_rows.sort_values("estimate").label)
    for index, (estimator_label, rows) in enumerate(groups):
        y = rows.label.map(criterion_labels.index) + 0.22 * (index - (len(groups) - 1) / 2)
        color = _ESTIMATOR_COLORS[index % len(_ESTIMATOR_COLORS)]
        marker = style.get_series_style(index)["marker"]
        axes.hlines(y, rows.low, rows.high, color=color, linewidth=0.7)
        axes.plot(rows.estimate, y, marker, color=color, label=estimator_label)
    axes.set_yticks(range(len(criterion_labels)), criterion_labels)
    axes.set(ylim=(len(criterion_labels) - 0.5, -0.5), xlabel=RANK_LABEL, title=title)
