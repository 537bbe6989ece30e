"""The graph of the result of `learn`: as SVG with distributions, and as a Matplotlib figure."""

from typing import TYPE_CHECKING

from mdlstudy.api.edges import Edge
from mdlstudy.api.report.wording import LearnedFields, format_probability, is_uncertain
from mdlstudy.drawing.graph import Arrow
from mdlstudy.model.average import Average
from mdlstudy.model.overview.marginals import Marginals, list_arrows
from mdlstudy.reporting.terminal import escape_control_characters

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def create_marginals(result: LearnedFields) -> Marginals:
    """Create the marginal distributions of the model of `result`."""
    model = result.network
    return Marginals(model, None if isinstance(model, Average) else model.joint_model.families)


def draw_notebook_graph(result: LearnedFields) -> str | None:
    """Draw the graph as SVG with its caption, unless it is too large for a notebook."""
    arrows = list_result_arrows(result)
    return create_marginals(result).draw_notebook_graph(arrows, list_graph_notes(result))


def list_result_arrows(result: LearnedFields) -> list[Arrow]:
    """List the edges of the best network, and then those of the missingness indicators."""
    arrows = [
        Arrow(
            parent,
            child,
            weight=edge.bits_saved or 0,
            is_dashed=edge.direction == "undecided",
            label=format_probability(edge.probability) if is_uncertain(edge.probability) else "",
            tooltip=_format_tooltip(edge),
        )
        for (parent, child), edge in _index_drawn_edges(result).items()
    ]
    indicators = result.network.indicators
    return arrows + list_arrows(indicators.distributions if indicators else ())


def list_graph_notes(result: LearnedFields) -> list[str]:
    """List the sentences that explain the SVG graph."""
    lines = _list_caption_lines(result, "On an edge: its probability, unless that is >99%.")
    if result.network.indicators:
        lines.append(
            "Orange: whether a column's cell is blank, which the model treats as evidence."
        )
    return lines


def plot_result(result: LearnedFields) -> "Figure":
    """Plot the best network in the project's style."""
    from mdlstudy.reporting.plots import style
    from mdlstudy.reporting.plots.network import plot_network

    edge_by_pair = _index_drawn_edges(result)
    caption_lines = _list_caption_lines(
        result, "On an edge: its probability, above that of its direction; none if both are >99%."
    )
    with style.use_style():
        return plot_network(
            [escape_control_characters(name) for name in result.network.names],
            list(edge_by_pair),
            edge_weights=[edge.bits_saved or 0 for edge in edge_by_pair.values()],
            dashed_edges={
                pair for pair, edge in edge_by_pair.items() if edge.direction == "undecided"
            },
            edge_labels={
                pair: _format_edge_label(edge)
                for pair, edge in edge_by_pair.items()
                if is_uncertain(edge.probability) or is_uncertain(edge.direction_probability)
            },
            caption="\n".join(caption_lines),
        )


def _index_drawn_edges(result: LearnedFields) -> dict[tuple[int, int], Edge]:
    """Key the edges of the best network by the indices of their parent and child."""
    index_by_name = result.network.schema.index_by_name
    return {
        (index_by_name[edge.parent], index_by_name[edge.child]): edge
        for edge in result.edges
        if edge.bits_saved is not None
    }


def _format_edge_label(edge: Edge) -> str:
    return "\n".join(map(format_probability, (edge.probability, edge.direction_probability)))


def _format_tooltip(edge: Edge) -> str:
    tooltip = f"Saves {edge.bits_saved:,.1f} bits"
    if edge.probability is not None:
        tooltip += f"; P(edge) {format_probability(edge.probability)}"
    if edge.direction_probability is not None:
        tooltip += f"; P(this way) {format_probability(edge.direction_probability)}"
    return tooltip


def _list_caption_lines(result: LearnedFields, label_explanation: str) -> list[str]:
    drawn_edges = _index_drawn_edges(result).values()
    lines = []
    if isinstance(result.network, Average):
        lines.append("The best single network.")
    if drawn_edges and result.probability_error is not None:
        lines.append(label_explanation)
    if len(drawn_edges) > 1:
        lines.append("Thicker edges save more bits.")
    if any(edge.direction == "undecided" for edge in drawn_edges):
        lines.append("Dashed: a network with the same independences has it reversed.")
    return lines
