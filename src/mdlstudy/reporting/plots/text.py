"""Figures of the text study, from the tables of `analysis.text`."""

from math import ceil, inf
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.style import LineStyle

_UNIT_TITLES = {"word": "Words", "char": "Characters"}
_CODE_LABELS = {
    "compressed": "Compressed model (the slides' recipe)",
    "dense": "Full list (the slides' example)",
    "sparse": "List of seen n-grams",
    "parametric": "Parameter count",
    "prequential": "Sequential prediction",
}
_CHOOSER_STYLES: dict[str, LineStyle] = {
    **{
        code: {"label": label, **style.get_series_style(index)}
        for index, (code, label) in enumerate(_CODE_LABELS.items())
    },
    "judge": {"label": "Best on held-out text", "color": "#BBBBBB", "linewidth": 3, "zorder": 1},
}
_PRUNING_LABELS = {
    "mdl": "MDL pruning",
    "cutoff": "Count cut-offs, same size",
    "entropy": "Entropy pruning, same size",
}
_WHOLE_ORDER_STYLE: LineStyle = {
    "label": "Whole orders",
    "color": "#AAAAAA",
    "linewidth": 0.8,
    "zorder": 1,
}
_LINEAR_EXCESS = 0.02  # the axis of extra bits is linear up to this, and logarithmic beyond
_STEP_STYLE: LineStyle = {"marker": None, "drawstyle": "steps-mid"}
_SWITCH_COLUMNS = ["switch", "earliest", "latest"]
_CENSORED_SWITCH_LABELS = {0: "From the start", inf: "Not reached"}


def plot_cost_ratios(ratios: pd.DataFrame, switches: pd.DataFrame) -> Figure:
    """Plot the bits that each code charges for bigrams over the bits that they save, by unit."""
    figure, panels = _create_unit_panels(ratios, height=3.4)
    switch_by_unit = switches.set_index(["unit", "chooser"]).switch
    for axes, (unit, unit_ratios) in zip(panels, ratios.groupby("unit", sort=False), strict=True):
        _draw_cost_curves(axes, unit_ratios, switch_by_unit.xs(unit))
        _draw_break_even_line(axes, unit_ratios)
    panels[0].set_ylabel("Bits charged for bigrams ÷ bits they save")
    _add_merged_legend(figure)
    return figure


def _draw_cost_curves(axes: Axes, ratios: pd.DataFrame, switch_by_chooser: pd.Series) -> None:
    for code, curve in ratios.groupby("code", sort=False):
        # The marker appears in the legend and at the switch only.
        line_style: LineStyle = {**_CHOOSER_STYLES[code], "markevery": []}
        style.draw_shaded_line(
            axes, curve.events, curve.cost_ratio, curve.lowest, curve.highest, **line_style
        )
        if 0 < switch_by_chooser[code] < inf:
            marker_style = {key: line_style[key] for key in ("color", "marker")}
            axes.plot(switch_by_chooser[code], 1, markersize=5, zorder=3, **marker_style)
    if 0 < switch_by_chooser["judge"] < inf:
        overrides: LineStyle = {"label": "Bigrams begin to predict better", "linewidth": 1.5}
        axes.axvline(switch_by_chooser["judge"], **_CHOOSER_STYLES["judge"] | overrides)


def _draw_break_even_line(axes: Axes, ratios: pd.DataFrame) -> None:
    """Scale the axes to include a cost ratio of 1, and annotate each side of that line."""
    low = min(1, ratios.lowest.min())
    high = max(1, ratios.highest.max())
    padding_factor = max(high / low, 2) ** 0.1  # space for the annotations
    axes.set_ylim(low / padding_factor, high * padding_factor)
    axes.axhspan(low / padding_factor, 1, color="#F0F0F0", linewidth=0, zorder=0)
    axes.axhline(1, color=style.BLACK, linewidth=0.6, zorder=1)
    style.set_log_scale(axes.xaxis)
    style.set_log_scale(axes.yaxis)
    text_style: dict[str, Any] = {"transform": axes.transAxes, "color": "#555555", "fontsize": 7}
    axes.text(0.98, 0.98, "Unigrams are shorter", ha="right", va="top", **text_style)
    axes.text(0.5, 0.02, "Bigrams are shorter", ha="center", va="bottom", **text_style)


def plot_orders(picks: pd.DataFrame) -> Figure:
    """Plot the order that each code picks, beside the order that predicts best."""
    figure, panels = _create_unit_panels(picks, height=3, sharey=True)
    for axes, (_, unit_picks) in zip(panels, picks.groupby("unit", sort=False), strict=True):
        for chooser, curve in unit_picks.groupby("chooser", sort=False):
            line_style = _CHOOSER_STYLES[chooser] | _STEP_STYLE
            axes.plot(curve.events, curve.order + 0.07 * _get_offset(chooser), **line_style)
        style.set_log_scale(axes.xaxis)
        axes.set_yticks(range(1, picks.order.max() + 1))
    panels[0].set_ylabel("Order of n-gram picked")
    _add_merged_legend(figure)
    return figure


def plot_pruning(models: pd.DataFrame) -> Figure:
    """Plot each model's size, and its held-out bits over those of the best whole order."""
    unit_count = models.unit.nunique()
    figure, panels = style.create_panels(
        unit_count, 2, height=5.2, width=style.PAGE_WIDTH, sharex="col"
    )
    for index, (unit, unit_models) in enumerate(models.groupby("unit", sort=False)):
        size_axes = panels[index]
        bits_axes = panels[unit_count + index]
        size_axes.set_title(_UNIT_TITLES[str(unit)])
        _draw_models(
            size_axes, unit_models[unit_models.model.isin(["whole", "mdl"])], "ngram_count"
        )
        style.set_log_scale(size_axes.yaxis)
        _draw_models(bits_axes, unit_models, "excess")
        bits_axes.set_yscale("symlog", linthresh=_LINEAR_EXCESS)
        low, high = bits_axes.get_ylim()
        ticks = [-0.02, -0.01, 0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2]
        bits_axes.set_yticks([tick for tick in ticks if low <= tick <= high])
        bits_axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        bits_axes.set_xlabel("Amount of text (events)")
        style.set_log_scale(bits_axes.xaxis)
    panels[0].set_ylabel("N-grams stored")
    panels[unit_count].set_ylabel("Held-out bits above the best order")
    _add_merged_legend(figure, column_count=4)
    return figure


def _draw_models(axes: Axes, models: pd.DataFrame, column: str) -> None:
    """Draw the whole orders in grey, with their numbers, and the pruned models in colour."""
    whole_orders = models[models.model == "whole"]
    for order, curve in whole_orders.groupby("order"):
        axes.plot(curve.events, curve[column], **_WHOLE_ORDER_STYLE)
        # Staggered, because the highest orders end close together.
        point = curve.iloc[-1 - curve.order.iloc[0] % 3 * (len(curve) // 12)]
        axes.annotate(
            str(order),
            (point.events, point[column]),
            ha="center",
            va="center",
            fontsize=7,
            color="#555555",
            zorder=1.5,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5},
        )
    for index, (model, label) in enumerate(_PRUNING_LABELS.items()):
        curve = models[models.model == model]
        axes.plot(curve.events, curve[column], label=label, **style.get_series_style(index))


def plot_vocabulary(switches: pd.DataFrame) -> Figure:
    """Plot the switch against the number of symbols, with its range over replicates.

    A *censored* switch, 0 or infinity, lies outside the sizes tried.
    """
    figure, (axes,) = style.create_panels(height=3.5, width=4.8)
    censored_positions = _position_censored_switches(switches)
    sorted_switches = switches.sort_values("symbols", kind="stable")
    for chooser, curve in sorted_switches.groupby("chooser", sort=False):
        line_style = _CHOOSER_STYLES[chooser]
        is_censored = curve.switch.isin(censored_positions)
        positions = curve[_SWITCH_COLUMNS].replace(censored_positions)
        # No line leads to a censored switch, since its slope would mean nothing.
        y, low, high = (positions[column].mask(is_censored) for column in _SWITCH_COLUMNS)
        style.draw_shaded_line(axes, curve.symbols, y, low, high, **line_style)
        axes.plot(
            curve.symbols[is_censored] * 1.15 ** _get_offset(chooser),
            positions.switch[is_censored],
            linestyle="none",
            color=line_style["color"],
            marker=line_style.get("marker", "o"),
            fillstyle="none",
        )
    style.set_log_scale(axes.xaxis)
    _set_switch_axis(axes, switches, censored_positions)
    axes.set(xlabel="Size of the vocabulary (symbols)", ylabel="Switch to bigrams (events)")
    _add_merged_legend(figure, column_count=2)
    return figure


def _position_censored_switches(switches: pd.DataFrame) -> dict[float, float]:
    """Map the switches 0 and infinity to y positions beyond all the others."""
    largest_size = switches.largest.max()
    uncensored = switches[_SWITCH_COLUMNS].replace({0: largest_size, inf: largest_size})
    return {0: uncensored.min(axis=None) / 4, inf: largest_size * 4}


def _set_switch_axis(
    axes: Axes, switches: pd.DataFrame, censored_positions: dict[float, float]
) -> None:
    """Make the y-axis logarithmic, with a labelled line for each kind of censored switch."""
    ticks = _choose_ticks(censored_positions[0] * 2, censored_positions[inf] / 2, max_count=8)
    label_by_tick = {tick: style.format_tick(tick) for tick in ticks}
    for switch, label in _CENSORED_SWITCH_LABELS.items():
        if (switches[_SWITCH_COLUMNS] == switch).any(axis=None):
            y = censored_positions[switch]
            label_by_tick[y] = label
            axes.axhline(y, color=style.GREY, linewidth=0.4, linestyle=":", zorder=0)
    style.set_log_scale(axes.yaxis, label_by_tick)
    axes.yaxis.set_ticklabels(label_by_tick.values())


def _choose_ticks(low: float, high: float, max_count: int) -> list[float]:
    """Choose up to `max_count` powers of ten, or finer steps if fewer than two are in range."""
    for mantissas in ((1,), (1, 2, 5)):
        values = (mantissa * 10.0**exponent for exponent in range(12) for mantissa in mantissas)
        ticks = [value for value in values if low <= value <= high]
        if len(ticks) > 1:
            return ticks[:: ceil(len(ticks) / max_count)]
    return [round(low), round(high)]


def _create_unit_panels(table: pd.DataFrame, **panel_options: Any) -> tuple[Figure, list[Axes]]:
    units = table.unit.unique()
    figure, panels = style.create_panels(len(units), width=style.PAGE_WIDTH, **panel_options)
    for axes, unit in zip(panels, units, strict=True):
        axes.set(title=_UNIT_TITLES[unit], xlabel="Amount of text (events)")
    return figure, panels


def _get_offset(chooser: str) -> float:
    """Return a signed number of steps, so that codes with equal values do not hide each other."""
    if chooser not in _CODE_LABELS:
        return 0
    return list(_CODE_LABELS).index(chooser) - (len(_CODE_LABELS) - 1) / 2


def _add_merged_legend(figure: Figure, column_count: int = 3) -> None:
    """Add a legend of the series of all panels, since a panel may lack one."""
    handle_by_label: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        handle_by_label |= dict(zip(labels, handles, strict=True))
    figure.legend(
        list(handle_by_label.values()),
        list(handle_by_label),
        loc="outside lower center",
        ncols=column_count,
    )
