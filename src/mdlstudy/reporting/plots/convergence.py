"""Figures of the convergence study, from the tables of `analysis.convergence`."""

import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.hypotheses import (
    COMPLEXITY_LABEL,
    ERROR_LABEL,
    HYPOTHESIS_STYLES,
    SAMPLE_SIZE_LABEL,
    draw_shaded_interval,
    set_size_axis,
)

_ABBREVIATIONS = {"mdl": "MDL", "independent": "I", "complete": "K", "chow_liu": "CL"}
_DECOMPOSITION_TITLES = {
    "independent": "Independent (I)",
    "mdl": "MDL, all DAGs",
    "complete": "Complete (K): no structure error",
}


def plot_winner_map(winners: pd.DataFrame) -> Figure:
    """Plot the best of the paper's hypotheses, by truth complexity and sample size."""
    figure, (axes,) = style.create_panels(height=3.1, width=style.PAGE_WIDTH)
    sample_sizes = sorted(set(winners.sample_size))
    for cell in winners.itertuples():
        x = sample_sizes.index(cell.sample_size)
        color = to_rgba(HYPOTHESIS_STYLES[cell.winner]["color"], 0.6 if cell.clear else 0.2)
        corner = (x - 0.5, cell.band - 0.5)
        axes.add_patch(Rectangle(corner, 1, 1, facecolor=color, edgecolor="white"))
        abbreviation = _ABBREVIATIONS[cell.winner]
        label = abbreviation if cell.clear else f"({abbreviation})"
        axes.text(x, cell.band, label, ha="center", va="center", size=7)
    bands = winners.drop_duplicates("band")
    band_labels = [f"{band.least_bits:,}–{band.most_bits:,}" for band in bands.itertuples()]
    axes.set_yticks(bands.band, band_labels)
    axes.set_xticks(range(len(sample_sizes)), map(style.format_tick, sample_sizes))
    axes.set(xlim=(-0.5, len(sample_sizes) - 0.5), ylim=(0.5, len(bands) + 0.5))
    axes.set(xlabel=SAMPLE_SIZE_LABEL, ylabel=COMPLEXITY_LABEL)
    axes.set_title(
        "Best of MDL, independent (I), complete (K) and Chow-Liu (CL); in brackets if within noise"
    )
    style.hide_frame(axes)
    return figure


def plot_error_split(decomposition: pd.DataFrame) -> Figure:
    """Plot the structure error and the estimation error, beside the prediction of the latter."""
    figure, panels = style.create_panels(3, height=2.7, sharey=True)
    structure_style = style.get_series_style(2) | {"label": "Structure"}
    estimation_style = style.get_series_style(1) | {"label": "Estimation"}
    for axes, (hypothesis, title) in zip(panels, _DECOMPOSITION_TITLES.items(), strict=True):
        rows = decomposition[decomposition.hypothesis == hypothesis]
        if hypothesis != "complete":
            draw_shaded_interval(axes, rows, "sample_size", "structure_kl_bits", **structure_style)
        draw_shaded_interval(axes, rows, "sample_size", "estimation_bits", **estimation_style)
        label = "Parameters / (2 N ln 2)"
        axes.plot(rows.sample_size, rows.predicted_bits, ":", color=style.BLACK, label=label)
        set_size_axis(axes, rows.sample_size, max_tick_count=4)
        axes.set(xlabel=SAMPLE_SIZE_LABEL, title=title)
    predicted_bits = decomposition.predicted_bits
    panels[0].set(ylabel=ERROR_LABEL, ylim=(predicted_bits.min() / 2, predicted_bits.max() * 2))
    style.set_log_scale(panels[0].yaxis)
    style.add_legend_below(figure, panels[0], column_count=3)
    return figure
