"""The figure of the `power` command."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdlstudy.reporting.plots import style
from mdlstudy.reporting.plots.hypotheses import ERROR_LABEL, SAMPLE_SIZE_LABEL

_MAX_LABELLED_EDGES = 70
_MAX_LABEL_LENGTH = 44
_INCHES_PER_EDGE = 0.115

type EdgeRequirement = tuple[str, int | None]  # a label, and the rows needed, if they are known


def plot_power(
    kl_bits_by_size: Mapping[int, float],
    edges: Sequence[EdgeRequirement],
    *,
    sample_size: int,
    max_size: int,
    title: str,
) -> Figure:
    """Plot the expected error against the sample size, above the rows that each edge needs."""
    is_labelled = len(edges) <= _MAX_LABELLED_EDGES
    edge_height = 0.5 + _INCHES_PER_EDGE * len(edges) if is_labelled else 3.0
    figure, (error_axes, edge_axes) = style.create_panels(
        row_count=2,
        height=2.6 + edge_height,
        width=style.PAGE_WIDTH,
        sharex=True,
        height_ratios=(1.7, edge_height),
    )
    error_axes.plot(
        list(kl_bits_by_size), list(kl_bits_by_size.values()), "o-", color=style.VERMILION
    )
    error_axes.set(ylabel=ERROR_LABEL, title=f"(a) Expected error under {title}")
    if min(kl_bits_by_size.values()) > 0:
        style.set_log_scale(error_axes.yaxis)
    _draw_requirements(edge_axes, edges, sample_size, max_size)
    if is_labelled:
        labels = [_shorten_label(label) for label, _ in edges]
        edge_axes.set_yticks(range(1, len(edges) + 1), labels, size=6)
        edge_axes.grid(axis="y", color=style.GREY, alpha=0.2, linewidth=0.4)
    else:
        edge_axes.set_ylabel("Edge, by rank")
    for axes in (error_axes, edge_axes):
        label = f"N = {sample_size:,}"
        axes.axvline(sample_size, color=style.BLACK, linestyle=":", linewidth=0.8, label=label)
    style.set_log_scale(edge_axes.xaxis)
    error_axes.tick_params(labelbottom=True)
    style.add_legend_below(figure, edge_axes, column_count=4)
    return figure


def _shorten_label(label: str) -> str:
    if len(label) <= _MAX_LABEL_LENGTH:
        return label
    kept_length = _MAX_LABEL_LENGTH // 2
    return f"{label[:kept_length]}…{label[-kept_length:]}"


def _draw_requirements(
    axes: Axes, edges: Sequence[EdgeRequirement], sample_size: int, max_size: int
) -> None:
    ranked_sizes = list(enumerate((size for _, size in edges), start=1))
    known_points = [(size, rank) for rank, size in ranked_sizes if size]
    categories = (
        ([point for point in known_points if point[0] <= sample_size], "o", style.BLUE, "Enough"),
        ([point for point in known_points if point[0] > sample_size], "s", style.ORANGE, "Too few"),
        ([(max_size, rank) for rank, size in ranked_sizes if not size], ">", style.GREY, "Beyond"),
    )
    for points, marker, color, kind in categories:
        if points:
            label = f"Over {max_size:,} rows" if kind == "Beyond" else f"{kind} rows"
            axes.plot(*zip(*points, strict=True), marker, color=color, label=label)
    axes.set(xlabel=SAMPLE_SIZE_LABEL, ylim=(len(edges) + 0.7, 0.3))
    axes.set_title("(b) Rows for an 80% chance of finding each edge")
