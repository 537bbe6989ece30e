"""Faceted figures: a panel for each combination of some key columns of a table."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdlstudy.analysis.intervals import get_interval_columns
from mdlstudy.analysis.labels import format_label
from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.hypotheses import assign_styles, draw_shaded_interval

type Facets = dict[str, pd.DataFrame]  # the rows of each panel, by its title

_MAX_FACET_COUNT = 24


def format_key(key: str) -> str:
    """Format a swept config `key` as words: `truths.max_parents` gives `max parents`."""
    return key.removeprefix("truths.").replace("_", " ")


def split_into_facets(
    table: pd.DataFrame, keys: Sequence[str], required_keys: Sequence[str] = ()
) -> Facets:
    """Group `table` by those of `keys` that vary or are in `required_keys`.

    Groups beyond `_MAX_FACET_COUNT` are dropped, and the last title gives their number.
    """
    facet_keys = [key for key in keys if table[key].nunique() > 1 or key in required_keys]
    if not facet_keys:
        return {"": table}
    groups = list(table.groupby(facet_keys, sort=False))
    shown_groups = groups[:_MAX_FACET_COUNT]
    titles = [_format_facet_title(facet_keys, values) for values, _ in shown_groups]
    if dropped_count := len(groups) - len(shown_groups):
        titles[-1] += f"\n({dropped_count:,} more in the tables)"
    return {title: rows for title, (_, rows) in zip(titles, shown_groups, strict=True)}


def _format_facet_title(keys: Sequence[str], values: Sequence[object]) -> str:
    lines = []
    for key, value in zip(keys, values, strict=True):
        if key in ("source", "group"):
            lines.append(str(value))
        elif key == "sample_size":
            lines.append(f"N = {value:,}")
        else:
            lines.append(f"{format_key(key)} = {value}")
    return "\n".join(style.wrap_label(line, 30) for line in lines)


def list_hypotheses(facets: Facets) -> list[str]:
    """List the hypotheses of all `facets`, in order of first appearance."""
    return list(dict.fromkeys(name for rows in facets.values() for name in rows.hypothesis))


def create_panel_grid(
    panel_count: int, *, max_column_count: int, row_height: float, **subplot_options: bool
) -> tuple[Figure, list[Axes]]:
    """Create a figure with `panel_count` panels in rows of `row_height` inches."""
    row_count = ceil(panel_count / max_column_count)
    column_count = ceil(panel_count / row_count)
    figure, panels = style.create_panels(
        column_count,
        row_count,
        height=max(2.7, 0.7 + row_height * row_count),
        width=style.PAGE_WIDTH * (0.7 if column_count == 1 else 1),
        **subplot_options,
    )
    for index in range(panel_count, len(panels)):
        panels[index].remove()
        panel_above = panels[index - column_count]
        panel_above.tick_params(labelbottom=True)
    return figure, panels[:panel_count]


def set_figure_labels(figure: Figure, *, title: str, x_label: str, y_label: str = "") -> None:
    """Set the title and the axis labels that all panels of `figure` share."""
    figure.suptitle(title, x=0.01, ha="left")
    figure.supxlabel(x_label, size=8)
    figure.supylabel(y_label, size=8)


def create_line_plot(
    facets: Facets, x_column: str, y_column: str, *, title: str, x_label: str, y_label: str
) -> tuple[Figure, list[Axes]]:
    """Draw a line for each hypothesis, with the same style in every panel."""
    hypotheses = list_hypotheses(facets)
    has_large_legend = len(hypotheses) > 6 or max(map(len, hypotheses)) > 12
    if len(facets) > 1:
        figure, panels = create_panel_grid(len(facets), max_column_count=3, row_height=2.0)
    elif has_large_legend:
        figure, panels = style.create_panels(height=4.2, width=style.PAGE_WIDTH)
    else:
        figure, panels = style.create_panels(height=3.1)
    line_styles = assign_styles(hypotheses)
    for axes, (facet_title, table) in zip(panels, facets.items(), strict=True):
        for hypothesis, line_style in line_styles.items():
            rows = table[table.hypothesis == hypothesis]
            draw_shaded_interval(axes, rows, x_column, y_column, **line_style)
        axes.set(title=facet_title)
    if len(facets) > 1:
        set_figure_labels(figure, title=title, x_label=x_label, y_label=y_label)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    else:
        panels[0].set(xlabel=x_label, ylabel=y_label, title=title)
        style.add_legend_below(figure, panels[0], column_count=4 if has_large_legend else 3)
    return figure, panels


def create_dot_plot(
    facets: Facets,
    column: str,
    *,
    title: str,
    x_label: str,
    sharex: bool = False,
    symlog_threshold: float | None = None,
) -> Figure:
    """Draw `column` as a dot for each hypothesis, with its interval as a horizontal bar.

    With `symlog_threshold`, the x-axis is logarithmic beyond that distance from zero.
    """
    hypotheses = list_hypotheses(facets)
    labels = [style.wrap_label(format_label(name), 24) for name in hypotheses]
    max_line_count = max(label.count("\n") + 1 for label in labels)
    height = (0.06 + 0.11 * max_line_count) * len(hypotheses)
    if len(facets) > 1:
        figure, panels = create_panel_grid(
            len(facets), max_column_count=3, row_height=0.5 + height, sharex=sharex, sharey=True
        )
    else:
        figure, panels = style.create_panels(height=1.0 + height, width=style.COLUMN_WIDTH + 1)
    for axes, (facet_title, rows) in zip(panels, facets.items(), strict=True):
        _draw_dots(axes, rows, column, y_positions=rows.hypothesis.map(hypotheses.index))
        axes.set_yticks(range(len(hypotheses)), labels)
        axes.grid(axis="y", color="#eeeeee")
        axes.set(ylim=(len(hypotheses) - 0.5, -0.6), title=facet_title)
        if symlog_threshold is not None:
            axes.axvline(0, color=style.GREY, linewidth=0.6, zorder=0)
            axes.set_xscale("symlog", linthresh=symlog_threshold, linscale=0.5)
            axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "−"))
    if len(facets) > 1:
        set_figure_labels(figure, title=title, x_label=x_label)
    else:
        panels[0].set(xlabel=x_label, title=title)
    return figure


def _draw_dots(axes: Axes, rows: pd.DataFrame, column: str, y_positions: pd.Series) -> None:
    means, lows, highs = (rows[name] for name in get_interval_columns(column))
    is_baseline = rows["rank"].isna()
    colors = np.where(is_baseline, style.BLACK, style.BLUE).tolist()
    axes.hlines(y_positions, lows, highs, colors=colors)
    axes.scatter(means, y_positions, s=14, c=colors, zorder=3)
    for y in y_positions[means == np.inf]:
        axes.text(1, y, "infinite", ha="right", va="center", transform=axes.get_yaxis_transform())
