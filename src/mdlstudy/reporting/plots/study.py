"""The standard figures of any study.

Every function takes the figure's `title` and the study's `swept_keys`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdlstudy.analysis.hypotheses import ORACLES
from mdlstudy.analysis.labels import format_label
from mdlstudy.analysis.means import get_error_column
from mdlstudy.analysis.metrics import LABEL_BY_METRIC
from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.facets import (
    create_dot_plot,
    create_line_plot,
    create_panel_grid,
    format_key,
    list_hypotheses,
    set_figure_labels,
    split_into_facets,
)
from mdlstudy.reporting.plots.hypotheses import (
    COMPLEXITY_LABEL,
    ERROR_LABEL,
    RANK_LABEL,
    SAMPLE_SIZE_LABEL,
    draw_shaded_interval,
    iterate_series,
    set_size_axis,
)

_MIN_AXIS_BITS = 1e-4  # smaller values do not extend a logarithmic axis
_HELD_OUT_LABEL = "Held-out bits a row"
_AXIS_LABELS = {"kl_bits": ERROR_LABEL, "held_out_bits": _HELD_OUT_LABEL}


def plot_error_by_size(
    summary: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()
) -> Figure:
    """Plot each hypothesis's mean error against sample size, for each source and sweep point."""
    facets = split_into_facets(summary, [*swept_keys, "source"])
    if summary.sample_size.nunique() == 1:
        size_label = f"N = {summary.sample_size.max():,}"
        title = f"{title}, {size_label}" if title else size_label
        return create_dot_plot(facets, "kl_bits", title=title, x_label=ERROR_LABEL)
    figure, panels = create_line_plot(
        facets,
        "sample_size",
        "kl_bits",
        title=title,
        x_label=SAMPLE_SIZE_LABEL,
        y_label=ERROR_LABEL,
    )
    for axes, rows in zip(panels, facets.values(), strict=True):
        _set_log_bits_axis(axes, rows.kl_bits, bounds=(rows.kl_bits_low, rows.kl_bits_high))
        set_size_axis(axes, rows.sample_size, max_tick_count=5 if len(facets) == 1 else 3)
    return figure


def plot_sweep(summary: pd.DataFrame, *, title: str, swept_keys: Sequence[str]) -> Figure:
    """Plot mean error against the first swept key, with a panel for each value of the others."""
    x_key, *other_keys = swept_keys
    x_values = summary[x_key]
    distinct_values = x_values.unique()
    is_numeric = pd.api.types.is_numeric_dtype(x_values) and x_values.dtype != bool
    table = summary.assign(x=x_values if is_numeric else x_values.factorize()[0])
    table = table.sort_values("x", kind="stable")
    facets = split_into_facets(table, [*other_keys, "source", "sample_size"])
    error_column = get_error_column(summary)
    figure, panels = create_line_plot(
        facets,
        "x",
        error_column,
        title=title,
        x_label=format_key(x_key).capitalize(),
        y_label=_AXIS_LABELS.get(error_column, LABEL_BY_METRIC[error_column]),
    )
    for axes, rows in zip(panels, facets.values(), strict=True):
        if error_column == "kl_bits":
            _set_log_bits_axis(axes, rows.kl_bits, bounds=(rows.kl_bits_low, rows.kl_bits_high))
        if not is_numeric:
            labels = [style.wrap_label(str(value), 12) for value in distinct_values]
            axes.set_xticks(range(len(labels)), labels)
        elif distinct_values.min() > 0 and distinct_values.max() >= 20 * distinct_values.min():
            set_size_axis(axes, rows.x)
        elif len(distinct_values) <= 6:
            axes.set_xticks(distinct_values)
    return figure


def plot_held_out(summary: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()) -> Figure:
    """Plot the held-out bits above those of the best criterion, paired by fold, for each table."""
    facets = split_into_facets(summary, [*swept_keys, "source"])
    x_label = f"{_HELD_OUT_LABEL}, above the best criterion"
    return create_dot_plot(facets, "gap_bits", title=title, x_label=x_label, symlog_threshold=0.1)


def plot_ratios(
    summary: pd.DataFrame, ratios: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()
) -> Figure:
    """Plot the error ratio to the best criterion, with a small dot for each network or table."""
    keys = [*swept_keys, "group"]
    if "sample_size" in ratios:
        keys.append("sample_size")
    facets = split_into_facets(ratios[~ratios.hypothesis.isin(ORACLES)], keys)
    metric_label = "True error" if get_error_column(summary) == "kl_bits" else "Held-out bits"
    x_label = f"{metric_label} / the best criterion's"
    figure = create_dot_plot(facets, "ratio", title=title, x_label=x_label, sharex=True)

    hypotheses = list_hypotheses(facets)
    source_ratios = _compute_source_ratios(summary, swept_keys)
    for axes, rows in zip(figure.axes, facets.values(), strict=True):
        points = source_ratios.merge(rows[[*keys, "hypothesis"]])
        y_positions = np.array([hypotheses.index(name) for name in points.hypothesis])
        axes.scatter(points.ratio, y_positions - 0.25, s=4, c=style.GREY, linewidths=0)
        axes.axvline(1, color=style.GREY, linewidth=0.6, zorder=0)
    style.set_log_scale(figure.axes[0].xaxis)
    return figure


def _compute_source_ratios(summary: pd.DataFrame, swept_keys: Sequence[str]) -> pd.DataFrame:
    """Add the error `ratio` to the best criterion to the rows of named networks and tables."""
    errors = summary[get_error_column(summary)]
    case_keys = [summary[key] for key in (*swept_keys, "source", "sample_size")]
    best_errors = errors.where(summary["rank"].notna()).groupby(case_keys).transform("min")
    return summary.assign(ratio=errors / best_errors)[summary.source != "random"]


def plot_error_by_complexity(
    bands: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()
) -> Figure:
    """Plot mean error against truth complexity, with a panel for each sample size."""
    facets = split_into_facets(bands, [*swept_keys, "sample_size"], required_keys=["sample_size"])
    figure, panels = create_panel_grid(
        len(facets), max_column_count=3, row_height=1.9, sharex=not swept_keys
    )
    for axes, (facet_title, table) in zip(panels, facets.items(), strict=True):
        for rows, line_style in iterate_series(table):
            draw_shaded_interval(axes, rows, "truth_bits", "kl_bits", **line_style)
        style.set_log_scale(axes.xaxis)
        axes.set_ylim(bottom=0)
        axes.set(title=facet_title)
    set_figure_labels(figure, title=title, x_label=COMPLEXITY_LABEL, y_label=ERROR_LABEL)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def plot_excess(
    summary: pd.DataFrame, standings: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()
) -> Figure:
    """Plot each criterion's error above the best in a panel, with the other criteria in grey."""
    criterion_rows = summary[summary.hypothesis.isin(standings.hypothesis)]
    figure, panels = create_panel_grid(
        len(standings), max_column_count=4, row_height=1.35, sharex=True, sharey=True
    )
    for axes, criterion in zip(panels, standings.hypothesis, strict=True):
        for _, rows in criterion_rows.groupby("hypothesis"):
            axes.plot(rows.sample_size, rows.excess_bits, color="#cccccc", linewidth=0.6)
        highlighted_rows = criterion_rows[criterion_rows.hypothesis == criterion]
        line_style = style.get_series_style(0 if criterion == "mdl" else 1) | {"linestyle": "-"}
        draw_shaded_interval(axes, highlighted_rows, "sample_size", "excess_bits", **line_style)
        axes.set(title=style.wrap_label(format_label(criterion), 20))
    _set_log_bits_axis(panels[0], criterion_rows.excess_bits)
    set_size_axis(panels[0], summary.sample_size, max_tick_count=3)
    reference = "MIN" if (summary.hypothesis == "min").any() else "the best criterion"
    y_label = f"Error above {reference} (bits)"
    set_figure_labels(figure, title=title, x_label=SAMPLE_SIZE_LABEL, y_label=y_label)
    return figure


def plot_ranks(standings: pd.DataFrame, *, title: str, swept_keys: Sequence[str] = ()) -> Figure:
    """Plot each criterion's mean rank over all truths and sample sizes."""
    facets = split_into_facets(standings, [*swept_keys, "group"])
    figure = create_dot_plot(facets, "rank", title=title, x_label=RANK_LABEL, sharex=True)
    axes = figure.axes[0]
    axes.set(xlim=(0.6, standings.hypothesis.nunique() + 0.4))
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return figure


def _set_log_bits_axis(axes: Axes, means: pd.Series, bounds: Sequence[pd.Series] = ()) -> None:
    """Fit a logarithmic y-axis to `means`, and to their `bounds` up to a factor of ten."""
    bits = pd.concat([values.clip(means / 10, means * 10) for values in (means, *bounds)])
    visible_bits = bits[(bits > _MIN_AXIS_BITS) & (bits < np.inf)]
    if visible_bits.empty:
        axes.set_ylim(_MIN_AXIS_BITS, 1)
    else:
        axes.set_ylim(visible_bits.min() / 1.5, visible_bits.max() * 1.5)
    style.set_log_scale(axes.yaxis)
