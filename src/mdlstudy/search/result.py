"""The result of a structure search."""

from dataclasses import dataclass

from mdlstudy.graph.dag import Dag


@dataclass(frozen=True)
class SearchResult:
    """The best DAG that a search found, and what the search proved about its score."""

    dag: Dag
    is_optimal: bool = False
    lower_bound: float | None = None  # on the bits of any DAG, from a proof that was not completed
