"""Search constraints from the keywords of `learn` and `compare`, checked for contradictions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.messages import Option, format_count
from mdlstudy.api.tiers import WILDCARD, Tiers, list_backward_edges, resolve_tiers
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph, IndexEdge
from mdlstudy.learners.discretization.views import compute_min_arities
from mdlstudy.preprocessing.labels import normalize_label

type NamedEdge = tuple[str, str] | str  # (parent, child) or "parent->child"
type NamedEdges = Iterable[NamedEdge]

_ARROW = "->"


def build_constraints(
    dataset: Dataset,
    *,
    required: NamedEdges,
    forbidden: NamedEdges,
    max_parents: int | None,
    max_cells: int | None,
    tiers: Tiers = (),
) -> Constraints:
    """Build constraints over the variables of `dataset`, and reject any that no DAG satisfies."""
    names = dataset.schema.names
    min_arities = compute_min_arities(dataset)
    _check_limits(max_parents, max_cells)
    if max_cells is None:
        cell_limit = {"soft_max_cells": limits.compute_default_max_cells(dataset.size, min_arities)}
    else:
        cell_limit = {"max_cells": int(max_cells), "soft_max_cells": int(max_cells)}
    index_by_name = dataset.schema.index_by_name
    required_dag = Dag.from_edges(len(names), _resolve_edges(required, index_by_name))
    backward_edges = list_backward_edges(resolve_tiers(tiers, index_by_name))
    for parent, child in backward_edges:
        if required_dag.has_edge(parent, child):
            raise InputError(
                t"{names[parent]} -> {names[child]} is required, but {Option('tiers')} puts "
                t"{names[child]!r} in an earlier tier"
            )
    forbidden_edges = [*_resolve_edges(forbidden, index_by_name), *backward_edges]
    forbidden_graph = Digraph.from_edges(len(names), forbidden_edges)
    _check_required_edges(required_dag, forbidden_graph, max_parents, names)
    constraints = Constraints(required_dag, forbidden_graph, max_parents, **cell_limit)
    constraints.check_max_cells(names, min_arities)
    return constraints


def _check_limits(max_parents: object, max_cells: object) -> None:
    if max_parents is not None and not (
        isinstance(max_parents, Integral) and int(max_parents) >= 0
    ):
        raise InputError(
            t"{Option('max_parents')} must be a non-negative integer; got {max_parents!r}"
        )
    if max_cells is None:
        return
    maximum = limits.MAX_SPARSE_TABLE_CELLS
    if not (isinstance(max_cells, Integral) and 1 <= int(max_cells) <= maximum):
        raise InputError(
            t"{Option('max_cells')} must be an integer from 1 to {maximum:,}; got {max_cells!r}"
        )


def _check_required_edges(
    required: Dag, forbidden: Digraph, max_parents: int | None, names: Sequence[str]
) -> None:
    """Reject `required` edges that are `forbidden`, form a cycle or exceed `max_parents`."""
    for parent, child in required.edges:
        if forbidden.has_edge(parent, child):
            raise InputError(f"{names[parent]} -> {names[child]} is both required and forbidden")
    try:
        required.check_acyclic(names)
    except InputError as error:
        raise InputError(t"in {Option('required')}, {error.message}") from None
    for child, parents in enumerate(required.parents):
        if max_parents is not None and len(parents) > max_parents:
            raise InputError(
                t"{Option('max_parents')} is {max_parents}, but the required edges give "
                t"{names[child]!r} {format_count(len(parents), 'parent')}"
            )


def _resolve_edges(edges: NamedEdges, index_by_name: Mapping[str, int]) -> Iterator[IndexEdge]:
    """Yield the index pairs that `edges` stand for. `edges` may also be None, or one string."""
    if isinstance(edges, str):
        edges = [edges]
    for edge in edges or ():
        parent_name, child_name = _parse_edge(edge, index_by_name)
        has_wildcard = WILDCARD in (parent_name, child_name)
        for child in _resolve_name(child_name, index_by_name):
            for parent in _resolve_name(parent_name, index_by_name):
                # An explicit self-loop stays, so that a required one is reported as a cycle.
                if parent != child or not has_wildcard:
                    yield parent, child


def _resolve_name(name: str, index_by_name: Mapping[str, int]) -> Iterable[int]:
    """Return the index of the variable `name`, or every index for the wildcard."""
    return [index_by_name[name]] if name in index_by_name else index_by_name.values()


def _parse_edge(edge: NamedEdge, index_by_name: Mapping[str, int]) -> tuple[str, str]:
    """Return the first split of `edge` in which both names are variables or the wildcard."""
    unknown_names = []
    for split in _list_edge_splits(edge):
        invalid_names = [name for name in split if name not in index_by_name and name != WILDCARD]
        if not invalid_names:
            return split
        unknown_names += invalid_names
    raise create_unknown_name_error("variable", unknown_names[0], index_by_name)


def _list_edge_splits(edge: NamedEdge) -> list[tuple[str, str]]:
    """List every way to split `edge` into a parent and a child: a name may contain an arrow."""
    parts = edge.split(_ARROW) if isinstance(edge, str) else [*map(str, edge)]
    if len(parts) < 2 or (len(parts) > 2 and not isinstance(edge, str)):
        raise InputError(f"cannot parse the edge {edge!r}: write it as 'A->B', in quotes")
    return [
        (normalize_label(_ARROW.join(parts[:index])), normalize_label(_ARROW.join(parts[index:])))
        for index in range(1, len(parts))
    ]
