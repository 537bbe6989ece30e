"""The edges that `learn` reports: their savings, directions and posterior probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.messages import Option
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import IndexEdge
from mdlstudy.graph.equivalence import find_compelled_edges
from mdlstudy.learners.result import LearningResult
from mdlstudy.posterior.edges import EdgeProbabilities

Direction = Literal["decided", "undecided", "constrained", "required"]

_MIN_LISTED_PROBABILITY = 0.01  # an average lists each pair that is more probable than this
_MAX_CONVERGED_ERROR = 0.1  # the largest estimated error of a pair's probability that gets no note


@dataclass(frozen=True)
class Edge:
    """An edge of a learned network, or a pair of variables that an average may join.

    Attributes
    ----------
    parent, child : str
        The names of the two variables.
    bits_saved : float or None
        How much the score would rise without this edge alone. None if the best network lacks it.
    direction : str
        "decided" if it points this way in every structure that states the same independences, and
        "undecided" if not. "constrained" if it would be undecided but its reverse is forbidden.
        "required" if it is a required edge, in which case `bits_saved` may be negative.
    probability : float or None
        The probability of an edge in either direction. None if probabilities were not requested.
    direction_probability : float or None
        The probability of this direction, given an edge. None if an edge is all but impossible.
    """

    parent: str
    child: str
    bits_saved: float | None
    direction: Direction
    probability: float | None = None
    direction_probability: float | None = None


def describe_edges(
    result: LearningResult,
    savings: Mapping[IndexEdge, float],
    constraints: Constraints,
    posterior: EdgeProbabilities | None,
) -> tuple[Edge, ...]:
    """Describe the edges of `result`, in descending order of their `savings`.

    For an average with a `posterior`, describe every probable pair, the most probable first.
    """
    assert result.dag is not None
    names = result.dataset.schema.names
    compelled_edges = find_compelled_edges(result.dag)
    pairs = sorted(savings, key=lambda pair: -savings[pair])
    if result.is_average and posterior:
        pairs = _select_probable_pairs(pairs, posterior)
    return tuple(
        Edge(
            parent=names[parent],
            child=names[child],
            bits_saved=savings.get((parent, child)),
            direction=_classify_direction(parent, child, compelled_edges, constraints),
            probability=posterior.get_adjacency_probability(parent, child) if posterior else None,
            direction_probability=(
                posterior.get_direction_probability(parent, child) if posterior else None
            ),
        )
        for parent, child in pairs
    )


def _select_probable_pairs(
    dag_edges: list[IndexEdge], posterior: EdgeProbabilities
) -> list[IndexEdge]:
    """List the probable pairs, directed as in `dag_edges` or else in the more probable way."""
    matrix = posterior.matrix
    adjacent_pairs = set(map(frozenset, dag_edges))
    pairs = [
        edge
        for edge in dag_edges
        if posterior.get_adjacency_probability(*edge) > _MIN_LISTED_PROBABILITY
    ]
    for first, second in np.argwhere(np.triu(matrix + matrix.T) > _MIN_LISTED_PROBABILITY).tolist():
        if {first, second} not in adjacent_pairs:
            is_forward = matrix[first, second] >= matrix[second, first]
            pairs.append((first, second) if is_forward else (second, first))
    # Rounded, so that nearly certain edges keep the order of `dag_edges`.
    return sorted(pairs, key=lambda pair: -round(posterior.get_adjacency_probability(*pair), 6))


def _classify_direction(
    parent: int, child: int, compelled_edges: Dag, constraints: Constraints
) -> Direction:
    if constraints.required.has_edge(parent, child):
        return "required"
    if compelled_edges.has_edge(parent, child):
        return "decided"
    if constraints.forbidden.has_edge(child, parent):
        return "constrained"
    return "undecided"


def diagnose_convergence(posterior: EdgeProbabilities | None) -> tuple[Diagnostic, ...]:
    """Return a diagnostic if the chains that sampled `posterior` have not converged."""
    standard_error = posterior.standard_error if posterior else None
    if standard_error is None or standard_error <= _MAX_CONVERGED_ERROR:
        return ()
    message = (
        t"the chains that sampled the edges' probabilities have not converged, with errors of "
        t"about {standard_error:.0%}; a higher {Option('effort')} samples for longer"
    )
    return (Diagnostic("chains_not_converged", message, values=(standard_error,)),)
