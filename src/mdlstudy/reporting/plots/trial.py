"""The figure of the trial of the adaptive code."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdlstudy.analysis.labels import format_label
from mdlstudy.analysis.trial import AVERAGING_METHOD, REFERENCE_METHOD
from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.style import LineStyle


def plot_trial(cases: pd.DataFrame, standings: pd.DataFrame) -> Figure:
    """Plot the adaptive code, its average and the best rival, on every network and table."""
    method_styles = _assign_method_styles(standings)
    network_cases = cases[cases.kind != "table"]
    sample_sizes = network_cases.sample_size.unique()
    figure, panels = style.create_panels(len(sample_sizes) + 1, height=3.7)
    *network_panels, table_panel = panels
    for axes, sample_size in zip(network_panels, sample_sizes, strict=True):
        rows = network_cases[network_cases.sample_size == sample_size]
        _draw_cases(axes, rows, "ratio", method_styles, reference_value=1)
        title = f"Networks, N = {sample_size:,}"
        axes.set(title=title, xlabel="True error / reference's", xlim=(0, None))
    table_cases = cases[cases.kind == "table"]
    _draw_cases(table_panel, table_cases, "saved_bits", method_styles, reference_value=0)
    table_panel.set(title="Real tables", xlabel="Held-out bits saved a row")
    reference_label = format_label(REFERENCE_METHOD)
    title = f"Against {reference_label} with Laplace's rule; * was used in development"
    figure.suptitle(title, x=0.01, ha="left", size=8)
    style.add_legend_below(figure, panels[0], column_count=3)
    return figure


def _assign_method_styles(standings: pd.DataFrame) -> dict[str, LineStyle]:
    rivals = standings[standings.hypothesis != "adaptive"].dropna(subset="score")
    rival = rivals.sort_values("score").hypothesis.iloc[0]
    return {
        rival: {"label": f"Best rival: {format_label(rival)}", "color": style.GREY, "marker": "x"},
        "adaptive": {
            "label": "Adaptive code, one network",
            "color": style.VERMILION,
            "marker": "o",
        },
        AVERAGING_METHOD: {
            "label": "Adaptive code, average of networks",
            "color": style.BLUE,
            "marker": "s",
        },
    }


def _draw_cases(
    axes: Axes,
    cases: pd.DataFrame,
    column: str,
    method_styles: dict[str, LineStyle],
    *,
    reference_value: float,
) -> None:
    """Draw `column` for each method, with a row for each source in `cases`."""
    sources = cases.drop_duplicates("source")
    y_by_source = {source: index for index, source in enumerate(sources.source)}
    for method, marker_style in method_styles.items():
        rows = cases[cases.hypothesis == method]
        y = rows.source.map(y_by_source)
        axes.plot(
            rows[column], y, linestyle="none", markerfacecolor="none", markersize=4, **marker_style
        )
    labels = [
        f"{row.source}*" if row.kind == "development" else row.source
        for row in sources.itertuples()
    ]
    axes.set_yticks(range(len(sources)), labels)
    axes.set_ylim(len(sources) - 0.5, -0.5)
    axes.grid(axis="y", color="#eeeeee")
    axes.axvline(reference_value, color=style.BLACK, linewidth=0.6, zorder=0)
