"""Figures of the findings' sweeps: of variables, of candidates and of the data term's weight."""

import pandas as pd
from matplotlib.figure import Figure

from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.hypotheses import (
    ERROR_LABEL,
    HYPOTHESIS_STYLES,
    draw_shaded_interval,
    iterate_series,
)


def plot_variables_sweep(summaries: pd.DataFrame) -> Figure:
    """Plot mean error against the number of variables."""
    figure, (axes,) = style.create_panels(height=3.1)
    for rows, line_style in iterate_series(summaries.sort_values("variables", kind="stable")):
        draw_shaded_interval(axes, rows, "variables", "kl_bits", **line_style)
    style.set_log_scale(axes.yaxis)
    axes.set_xticks(summaries.variables.unique())
    title = f"All DAGs, N = {summaries.sample_size.max():,}"
    axes.set(xlabel="Binary variables", ylabel=ERROR_LABEL, title=title)
    style.add_legend_below(figure, axes, column_count=3)
    return figure


def plot_candidates_sweep(summaries: pd.DataFrame, exact: pd.DataFrame) -> Figure:
    """Plot mean error against the number of sampled candidates, ending with `exact` search."""
    figure, (axes,) = style.create_panels(height=3.1)
    candidate_counts = sorted(set(summaries.candidates))
    exact_x = candidate_counts[-1] * 20
    for hypothesis in ("mdl", "complete", "min"):
        line_style = HYPOTHESIS_STYLES[hypothesis]
        rows = summaries[summaries.hypothesis == hypothesis].sort_values("candidates")
        draw_shaded_interval(axes, rows, "candidates", "kl_bits", **line_style)
        point = exact[exact.hypothesis == hypothesis].iloc[0]
        bar_lengths = [[point.kl_bits - point.kl_bits_low], [point.kl_bits_high - point.kl_bits]]
        error_bar = axes.errorbar(exact_x, point.kl_bits, bar_lengths, **line_style)
        error_bar.set_label("_nolegend_")
    style.set_log_scale(axes.xaxis)
    tick_labels = [*map(style.format_tick, candidate_counts), "all"]
    axes.set_xticks([*candidate_counts, exact_x], tick_labels)
    axes.set_xticks([], minor=True)
    title = f"{exact.variables.max()} variables, N = {exact.sample_size.max():,}"
    axes.set(xlabel="Candidate DAGs", ylabel=ERROR_LABEL, ylim=(0, None), title=title)
    style.add_legend_below(figure, axes, column_count=3)
    return figure


def plot_weight_sweep(summary: pd.DataFrame, *, weights: dict[str, float]) -> Figure:
    """Plot the error above MIN against the data term's weight. `weights` is by hypothesis."""
    figure, (axes,) = style.create_panels(height=3.1)
    table = summary.assign(weight=summary.hypothesis.map(weights)).dropna(subset="weight")
    for index, (sample_size, rows) in enumerate(table.sort_values("weight").groupby("sample_size")):
        line_style = style.get_series_style(index) | {"label": f"N = {sample_size:,}"}
        draw_shaded_interval(axes, rows, "weight", "excess_bits", **line_style)
    style.set_log_scale(axes.xaxis, sorted(weights.values()))
    style.set_log_scale(axes.yaxis)
    axes.set(xlabel="Weight of the data term", ylabel="Error above MIN (bits)")
    axes.set_title("MDL, all DAGs")
    style.add_legend_below(figure, axes, column_count=3)
    return figure
