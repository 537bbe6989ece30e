"""Figures of the audit: what exact search changes, and the verdicts on the claims."""

from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.hypotheses import (
    COMPLEXITY_LABEL,
    ERROR_LABEL,
    HYPOTHESIS_STYLES,
    draw_shaded_interval,
)


class _VerdictStyle(NamedTuple):
    symbol: str  # repeats the colour, for print in grey
    color: tuple[float, float, float, float]
    label: str


_VERDICT_STYLES = {
    "holds": _VerdictStyle("✓", to_rgba(style.BLUE, 0.45), "Holds"),
    "partly": _VerdictStyle("±", to_rgba(style.ORANGE, 0.4), "Turns on the statistic"),
    "fails": _VerdictStyle("✗", to_rgba(style.VERMILION, 0.6), "Fails"),
    "unclear": _VerdictStyle("?", to_rgba(style.GREY, 0.25), "Unclear"),
    "untested": _VerdictStyle("–", to_rgba(style.GREY, 0.05), "Untested"),
}
_DESIGN_TITLES = {"paper": "The paper's design", "exact": "Exact search"}
_SAMPLED_MDL_STYLE = style.get_series_style(4) | {"marker": "o", "markerfacecolor": "white"}


def plot_sampled_against_exact(sampled: pd.DataFrame, exact: pd.DataFrame) -> Figure:
    """Plot MDL's error by complexity band, with `sampled` candidates and with `exact` search."""
    sample_sizes = exact.sample_size.unique()
    figure, panels = style.create_panels(len(sample_sizes), height=2.6, sharey=True)
    series = (
        (sampled, "mdl", _SAMPLED_MDL_STYLE | {"label": "MDL, sampled candidates"}),
        (exact, "mdl", HYPOTHESIS_STYLES["mdl"] | {"label": "MDL, all DAGs"}),
        (exact, "complete", HYPOTHESIS_STYLES["complete"] | {"label": "Complete network (K)"}),
        (exact, "min", HYPOTHESIS_STYLES["min"] | {"label": "Best of all DAGs (MIN)"}),
    )
    for axes, sample_size in zip(panels, sample_sizes, strict=True):
        for bands, hypothesis, line_style in series:
            rows = bands[(bands.sample_size == sample_size) & (bands.hypothesis == hypothesis)]
            draw_shaded_interval(axes, rows, "truth_bits", "kl_bits", **line_style)
        style.set_log_scale(axes.xaxis)
        axes.set(xlabel=COMPLEXITY_LABEL, title=f"N = {sample_size:,}")
    panels[0].set(ylabel=ERROR_LABEL, ylim=(0, None))
    style.add_legend_below(figure, panels[0], column_count=4)
    return figure


def plot_verdicts(claims: pd.DataFrame, by_size: pd.DataFrame) -> Figure:
    """Plot each part of each claim at the sizes that decide it, beside the claim's verdict."""
    cells = by_size[by_size.decides & (by_size.sizes != "pooled")]
    parts = cells.drop_duplicates(["claim", "part"]).reset_index(drop=True)
    figure, panels = style.create_panels(2, height=0.8 + 0.185 * len(parts), sharey=True)
    for axes, (design, title) in zip(panels, _DESIGN_TITLES.items(), strict=True):
        _draw_verdict_panel(
            axes, parts, cells[cells.design == design], claims[claims.design == design]
        )
        axes.set_title(f"{title}, by sample size")
    part_labels = [f"{part.says}  {part.claim}{part.part}" for part in parts.itertuples()]
    panels[0].set_yticks(parts.index, part_labels)
    handles = [
        Patch(facecolor=verdict_style.color, label=f"{verdict_style.symbol} {verdict_style.label}")
        for verdict, verdict_style in _VERDICT_STYLES.items()
        if (cells.verdict == verdict).any()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure


def _draw_verdict_panel(
    axes: Axes, parts: pd.DataFrame, cells: pd.DataFrame, claims: pd.DataFrame
) -> None:
    """Draw a row for each of `parts`, from the `cells` and `claims` of one design."""
    for y, part in enumerate(parts.itertuples()):
        _draw_verdict_row(axes, cells[(cells.claim == part.claim) & (cells.part == part.part)], y)
    for claim in claims.itertuples():
        y_positions = parts.index[parts.claim == claim.claim].to_numpy()
        axes.text(1.04, y_positions.mean(), claim.verdict, va="center", size=7)
    for y in parts.drop_duplicates("claim").index:
        axes.axhline(y - 0.5, color=style.GREY, linewidth=0.5)
    axes.set(xlim=(0, 1.36), ylim=(len(parts) - 0.5, -0.5), xticks=[])
    style.hide_frame(axes)


def _draw_verdict_row(axes: Axes, cells: pd.DataFrame, y: int) -> None:
    for index, cell in enumerate(cells.itertuples()):
        width = 1 / len(cells)
        symbol, color, _ = _VERDICT_STYLES[cell.verdict]
        corner = (index * width, y - 0.5)
        axes.add_patch(Rectangle(corner, width, 1, facecolor=color, edgecolor="white"))
        label = symbol if cell.verdict == "untested" else f"{cell.sizes} {symbol}"
        axes.text((index + 0.5) * width, y, label, ha="center", va="center", size=6.5)
