"""The wording of the result of `learn`, which the terminal, the figure and the report share."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from mdlstudy.api.edges import Edge
from mdlstudy.model.average import Average
from mdlstudy.model.network import Network
from mdlstudy.reporting.terminal import TableColumn

GIVEN_STRUCTURE_TITLE = "given"
REPORT_SUFFIXES = (".html", ".htm")

# Data never make an edge certain or impossible, so a probability outside these prints as a bound.
_MIN_PRINTED_PROBABILITY = 0.01
_MAX_PRINTED_PROBABILITY = 0.99


class LearnedFields(Protocol):
    """The fields of `Learned` that are shown. That class imports this package."""

    @property
    def learner(self) -> str: ...
    @property
    def criterion(self) -> str: ...
    @property
    def parents(self) -> Mapping[str, Sequence[str]]: ...
    @property
    def forms(self) -> Mapping[str, str]: ...
    @property
    def bits(self) -> float: ...
    @property
    def optimal(self) -> bool: ...
    @property
    def discretized(self) -> Sequence[str]: ...
    @property
    def parameters(self) -> int: ...
    @property
    def rows(self) -> int: ...
    @property
    def edges(self) -> Sequence[Edge]: ...
    @property
    def probability_error(self) -> float | None: ...
    @property
    def network(self) -> Network | Average: ...


def format_search_status(result: LearnedFields) -> str:
    """Say how the structure was chosen, and what is proven about it."""
    if result.learner == GIVEN_STRUCTURE_TITLE:
        return "the given structure"
    if result.learner != result.criterion and not isinstance(result.network, Average):
        return f"chosen by {result.learner}"
    if not result.optimal:
        return "the best found, not proven optimal"
    return "proven optimal given the cuts" if result.discretized else "proven optimal"


def list_edge_columns(result: LearnedFields) -> list[TableColumn]:
    """List the columns of the table of edges."""
    edges = result.edges
    # An average also lists pairs that its best network lacks. Those have no saving or direction.
    savings = ["" if edge.bits_saved is None else f"{edge.bits_saved:,.1f}" for edge in edges]
    directions = ["" if edge.bits_saved is None else edge.direction for edge in edges]
    columns = [
        TableColumn("parent", [edge.parent for edge in edges], "left"),
        TableColumn("child", [edge.child for edge in edges], "left"),
        TableColumn("bits saved", savings),
        TableColumn("direction", directions, "left"),
    ]
    if result.probability_error is not None:
        adjacency_cells = [format_probability(edge.probability) for edge in edges]
        direction_cells = [format_probability(edge.direction_probability) for edge in edges]
        columns.append(TableColumn("P(edge)", adjacency_cells))
        columns.append(TableColumn("P(this way)", direction_cells))
    return columns


def list_edge_notes(result: LearnedFields) -> list[str]:
    """List the sentences below the table of edges."""
    lines = []
    if result.probability_error is not None:
        is_approximate = _has_approximate_posterior(result)
        name = "an approximation of hybrid" if is_approximate else "adaptive"
        method = "summed without sampling" if is_approximate else "exact"
        if result.probability_error:
            standard_error = max(result.probability_error, _MIN_PRINTED_PROBABILITY)
            method = f"sampled, with standard errors up to {standard_error:.0%}"
        lines.append(f"Probabilities are the posterior under {name}: {method}.")
    if any(edge.direction == "undecided" and edge.bits_saved for edge in result.edges):
        lines.append(
            "Undecided: a network that states the same independences has the edge reversed."
        )
    return lines


def _has_approximate_posterior(result: LearnedFields) -> bool:
    """Test whether `LearningResult.create_posterior_scorer` gave the scorer of `hybrid`."""
    is_hybrid = result.criterion.startswith("hybrid") and result.learner.startswith(
        ("hybrid", "mixture", GIVEN_STRUCTURE_TITLE)
    )
    has_numbers = bool(result.network.number_formats)
    return "regression" in result.forms.values() or (is_hybrid and has_numbers)


def format_probability(probability: float | None) -> str:
    """Format the probability of an edge or of its direction."""
    if probability is None:
        return ""
    if probability > _MAX_PRINTED_PROBABILITY:
        return f">{_MAX_PRINTED_PROBABILITY:.0%}"
    if probability < _MIN_PRINTED_PROBABILITY:
        return f"<{_MIN_PRINTED_PROBABILITY:.0%}"
    return f"{probability:.0%}"


def is_uncertain(probability: float | None) -> bool:
    """Test whether `probability` was computed, and is printed as less than near certainty."""
    return probability is not None and probability <= _MAX_PRINTED_PROBABILITY
