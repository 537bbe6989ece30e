"""The selection of the few candidate parents that each variable may try in a large search."""

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, WordArray
from mdlstudy._runtime.progress import scale_progress, suppress_progress
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.graph.families import Families
from mdlstudy.search.local.family_cache import (
    FamilyCache,
    insert_dag,
    insert_families,
    score_neighbors_in_parallel,
)

_MAX_UNSCREENED_VARIABLES = 32  # among so few, screening would save little
_HUB_DEGREE = 40  # a variable adjacent to more, or shortlisted by more, does not try them all
_DENSE_EDGES_PER_VARIABLE = 2.5
_MAX_PROBE_COUNT = 10  # of the weak parents of one variable, for which a second parent is sought
_EXPLAINING_DISTANCE = 2  # a path of so few edges explains a dependence between two variables


def select_candidate_parents(shortlist: BoolArray, dag: Dag) -> BoolArray:
    """Select the candidates, as a mask by [child, parent].

    They are the pairs in `shortlist`, in either direction, and each variable's Markov blanket in
    `dag`, which reversing one of its edges needs. In a dense `dag`, they include all variables
    within two edges.
    """
    variable_count = dag.variable_count
    if variable_count <= _MAX_UNSCREENED_VARIABLES:
        return ~np.eye(variable_count, dtype=np.bool_)
    is_reversible = shortlist.sum(axis=0) <= _HUB_DEGREE
    is_candidate = shortlist | (shortlist & is_reversible).T
    is_dense = dag.edge_count > _DENSE_EDGES_PER_VARIABLE * variable_count
    hubs = []
    for variable, neighbors in enumerate(build_adjacency_lists(dag)):
        clique = [variable, *dag.get_parents(variable)]
        if len(neighbors) > _HUB_DEGREE:
            hubs.append(variable)
        elif is_dense:
            clique = [variable, *neighbors]
        is_candidate[np.ix_(clique, clique)] = True
    for hub in hubs:
        is_candidate[hub] = shortlist[hub]
        is_candidate[hub, dag.get_parents(hub)] = True
    np.fill_diagonal(is_candidate, False)
    return is_candidate


def shortlist_interactions(
    scorer: Scorer, cache: FamilyCache, required: Dag, dag: Dag, shortlist: BoolArray
) -> None:
    """Add to `shortlist` pairs of parents that gain more together than apart, as in an XOR.

    Hill climbing misses such pairs. They are sought where two variables are dependent, given the
    `required` parents, although they are far apart in `dag`.
    """
    required_slots = insert_dag(cache, scorer.workspace, required)
    with suppress_progress():
        score_neighbors_in_parallel(scorer, cache, required_slots)
    marginal_changes = cache.neighbor_costs[required_slots] - cache.costs[required_slots, None]
    unprobed_changes = np.where(_find_nearby_pairs(dag), np.inf, marginal_changes)
    probe_count = min(dag.variable_count // 24, _MAX_PROBE_COUNT)
    for probe_index in range(probe_count):
        probed_parents = _pop_strongest_parents(unprobed_changes)
        parent_words = _add_parents(required, probed_parents)
        slots = insert_families(cache, scorer.workspace, parent_words)
        with scale_progress(probe_index / probe_count, (probe_index + 1) / probe_count):
            score_neighbors_in_parallel(scorer, cache, slots[list(probed_parents)])
        for child, parent in probed_parents.items():
            conditional_changes = cache.neighbor_costs[slots[child]] - cache.costs[slots[child]]
            second_parent = _find_interacting_parent(marginal_changes[child], conditional_changes)
            if second_parent is not None:
                clique = [child, parent, second_parent]
                shortlist[np.ix_(clique, clique)] = True


def _pop_strongest_parents(cost_changes: FloatArray) -> dict[int, int]:
    """Map each child to the parent that lowers its cost most, if any does.

    Each pair that is returned gets an infinite entry in `cost_changes`, in both directions.
    """
    parent_by_child = {}
    for child, parent in enumerate(cost_changes.argmin(axis=1).tolist()):
        if cost_changes[child, parent] < 0:
            cost_changes[child, parent] = np.inf
            cost_changes[parent, child] = np.inf
            parent_by_child[child] = parent
    return parent_by_child


def _add_parents(dag: Dag, parent_by_child: dict[int, int]) -> WordArray:
    """Return the parent words of `dag` with further edges, which may form cycles."""
    added_edges = [(parent, child) for child, parent in parent_by_child.items()]
    graph = Digraph.from_edges(dag.variable_count, dag.edges + added_edges)
    return Families.from_graph(graph).parent_words


def _find_interacting_parent(
    marginal_changes: FloatArray, conditional_changes: FloatArray
) -> int | None:
    """Find the parent whose gain is increased most by the presence of a probed parent.

    The arguments are the cost changes from adding each parent, without and with the probed one.
    """
    is_allowed = np.isfinite(conditional_changes) & np.isfinite(marginal_changes)
    parents = np.flatnonzero(is_allowed & (conditional_changes < 0))
    if not len(parents):
        return None
    parent = int(parents[(conditional_changes[parents] - marginal_changes[parents]).argmin()])
    return parent if conditional_changes[parent] < marginal_changes[parent] else None


def build_adjacency_lists(dag: Dag) -> list[list[int]]:
    """List each variable's parents, followed by its children."""
    adjacency_lists = [list(parents) for parents in dag.parents]
    for parent, child in dag.edges:
        adjacency_lists[parent].append(child)
    return adjacency_lists


def _find_nearby_pairs(dag: Dag) -> BoolArray:
    """Mark the pairs of variables within `_EXPLAINING_DISTANCE` edges, in any directions."""
    adjacency_lists = build_adjacency_lists(dag)
    is_nearby = np.eye(dag.variable_count, dtype=np.bool_)
    for _ in range(_EXPLAINING_DISTANCE):
        rows = [
            is_nearby[[variable, *neighbors]].any(axis=0)
            for variable, neighbors in enumerate(adjacency_lists)
        ]
        is_nearby = np.array(rows)
    return is_nearby
