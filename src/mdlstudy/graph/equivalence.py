"""Markov equivalence: DAGs that state the same conditional independences."""

from functools import lru_cache
from typing import NamedTuple

from mdlstudy.graph.bit_sets import get_set_bits
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph


class Pdag(NamedTuple):
    """A partially directed acyclic graph, as bit sets over the unordered pairs of variables."""

    adjacent_pairs: int
    ascending_pairs: int  # directed from the lower index to the higher
    descending_pairs: int

    @classmethod
    def from_graphs(cls, skeleton: Dag, arrows: Dag) -> Pdag:
        """Create the graph with the adjacencies of `skeleton`, of which `arrows` are directed."""
        adjacent_pairs = ascending_pairs = descending_pairs = 0
        masks = zip(skeleton.parent_masks, arrows.parent_masks, strict=True)
        for child, (parent_mask, arrow_mask) in enumerate(masks):
            ascending, descending = _encode_pairs(child, arrow_mask)
            adjacent_pairs |= sum(_encode_pairs(child, parent_mask))
            ascending_pairs |= ascending
            descending_pairs |= descending
        return cls(adjacent_pairs, ascending_pairs, descending_pairs)

    @property
    def adjacency_count(self) -> int:
        """The number of edges, directed or not."""
        return self.adjacent_pairs.bit_count()

    @property
    def arrow_count(self) -> int:
        """The number of directed edges."""
        return (self.ascending_pairs | self.descending_pairs).bit_count()

    def intersect(self, other: Pdag) -> Pdag:
        """Return the adjacencies and the arrows that both graphs have."""
        return Pdag(
            self.adjacent_pairs & other.adjacent_pairs,
            self.ascending_pairs & other.ascending_pairs,
            self.descending_pairs & other.descending_pairs,
        )

    def compute_shd(self, other: Pdag) -> int:
        """Count the pairs that the graphs join or direct differently: the Hamming distance."""
        differing_pairs = self.adjacent_pairs ^ other.adjacent_pairs
        differing_pairs |= self.ascending_pairs ^ other.ascending_pairs
        differing_pairs |= self.descending_pairs ^ other.descending_pairs
        return differing_pairs.bit_count()


@lru_cache(maxsize=1 << 14)
def _encode_pairs(child: int, parent_mask: int) -> tuple[int, int]:
    """Return the pair bit sets of the edges into `child` from lower and from higher indices."""
    from_lower = (parent_mask & ((1 << child) - 1)) << (child * (child - 1) // 2)
    higher_parents = (parent for parent in get_set_bits(parent_mask) if parent > child)
    from_higher = sum(1 << (parent * (parent - 1) // 2 + child) for parent in higher_parents)
    return from_lower, from_higher


def find_compelled_edges(dag: Dag) -> Dag:
    """Find the edges that have the same direction in every equivalent DAG (Chickering, 1995)."""
    order = dag.sort_topologically()
    rank = {variable: index for index, variable in enumerate(order)}
    compelled_masks = [0] * dag.variable_count
    for child in order:
        parent_mask = dag.parent_masks[child]
        if not parent_mask:
            continue
        last_parent = max(get_set_bits(parent_mask), key=rank.__getitem__)
        would_create_collider = compelled_masks[last_parent] & ~parent_mask
        is_collider = parent_mask & ~dag.parent_masks[last_parent] & ~(1 << last_parent)
        if would_create_collider or is_collider:
            compelled_masks[child] = parent_mask
        else:
            compelled_masks[child] = compelled_masks[last_parent]
    return Dag(tuple(compelled_masks))


@lru_cache(maxsize=256)
def compute_cpdag(dag: Dag) -> Pdag:
    """Return the completed partially directed graph of the equivalence class of `dag`."""
    return Pdag.from_graphs(dag, find_compelled_edges(dag))


def get_directed_edges(graph: Digraph) -> Dag:
    """Return the edges of `graph` whose reverse it lacks. The caller checks them for a cycle."""
    edges = ((parent, child) for parent, child in graph.edges if not graph.has_edge(child, parent))
    return Dag.from_edges(graph.variable_count, edges)


class DagExtension(NamedTuple):
    """A DAG with the adjacencies and arrows of a partially directed graph."""

    dag: Dag
    is_consistent: bool  # orienting the undirected edges created no new collider


def extend_to_dag(graph: Digraph) -> DagExtension:
    """Orient the undirected edges of `graph`, whose directed edges must be acyclic.

    The extension is consistent wherever a consistent one exists (Dor and Tarsi, 1992).
    """
    arrows = get_directed_edges(graph)
    incoming_masks = graph.parent_masks  # arrows and undirected edges
    if arrows.parent_masks == incoming_masks:
        return DagExtension(arrows, is_consistent=True)
    variable_count = graph.variable_count
    reversed_arrows = ((child, parent) for parent, child in arrows.edges)
    child_masks = Digraph.from_edges(variable_count, reversed_arrows).parent_masks
    remaining_mask = (1 << variable_count) - 1
    parent_masks = [0] * variable_count
    is_consistent = True

    def count_new_colliders(sink: int) -> int:
        neighbor_mask = incoming_masks[sink] & remaining_mask
        collider_count = 0
        for neighbor in get_set_bits(neighbor_mask & ~arrows.parent_masks[sink]):
            adjacent_mask = incoming_masks[neighbor] | child_masks[neighbor] | 1 << neighbor
            collider_count += (neighbor_mask & ~adjacent_mask).bit_count()
        return collider_count

    while remaining_mask:
        sinks = [
            variable
            for variable in reversed(range(variable_count))
            if remaining_mask >> variable & 1 and not child_masks[variable] & remaining_mask
        ]
        sink = next((variable for variable in sinks if not count_new_colliders(variable)), None)
        if sink is None:
            sink = min(sinks, key=count_new_colliders)
            is_consistent = False
        remaining_mask ^= 1 << sink
        parent_masks[sink] = incoming_masks[sink] & remaining_mask
    return DagExtension(Dag(tuple(parent_masks)), is_consistent)
