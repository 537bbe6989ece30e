"""Immutable directed graphs over variable indices."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from mdlstudy.graph.bit_sets import get_set_bits, to_bit_set

type IndexEdge = tuple[int, int]  # (parent, child)


@dataclass(frozen=True, order=True, slots=True)
class Digraph:
    """A directed graph that may have cycles. An edge in both directions is an undirected edge."""

    # Bit p of entry c is the edge p → c. Only `graph/` and the callers of kernels read these.
    parent_masks: tuple[int, ...]

    @classmethod
    def empty(cls, variable_count: int) -> Self:
        """Create the graph without edges."""
        return cls((0,) * variable_count)

    @classmethod
    def from_parents(cls, parent_sets: Iterable[Iterable[int]]) -> Self:
        """Create the graph in which variable v has the parents `parent_sets[v]`."""
        return cls(tuple(map(to_bit_set, parent_sets)))

    @classmethod
    def from_edges(cls, variable_count: int, edges: Iterable[IndexEdge]) -> Self:
        """Create the graph with these (parent, child) `edges`."""
        parent_masks = [0] * variable_count
        for parent, child in edges:
            parent_masks[child] |= 1 << int(parent)
        return cls(tuple(parent_masks))

    @property
    def variable_count(self) -> int:
        """The number of nodes."""
        return len(self.parent_masks)

    @property
    def parents(self) -> tuple[tuple[int, ...], ...]:
        """Each variable's parents, in ascending order. For one variable, use `get_parents`."""
        return tuple(map(get_set_bits, self.parent_masks))

    @property
    def edges(self) -> list[IndexEdge]:
        """Every (parent, child) pair, ordered by child and then by parent."""
        return [(parent, child) for child, parents in enumerate(self.parents) for parent in parents]

    @property
    def edge_count(self) -> int:
        """The number of edges."""
        return sum(map(int.bit_count, self.parent_masks))

    @property
    def max_parent_count(self) -> int:
        """The largest in-degree."""
        return max(map(int.bit_count, self.parent_masks))

    def has_edge(self, parent: int, child: int) -> bool:
        """Test for the edge `parent` → `child`."""
        return bool(self.parent_masks[child] >> parent & 1)

    def has_path(self, source: int, target: int) -> bool:
        """Test for a directed path of one or more edges from `source` to `target`."""
        return bool(self._close_over_parents(self.parent_masks[target]) >> source & 1)

    def get_parents(self, child: int) -> tuple[int, ...]:
        """Return the parents of `child`, in ascending order."""
        return get_set_bits(self.parent_masks[child])

    def get_family(self, child: int) -> tuple[int, ...]:
        """Return the parents of `child`, followed by `child`."""
        return (*self.get_parents(child), child)

    def get_children(self, parent: int) -> tuple[int, ...]:
        """Return the children of `parent`, in ascending order."""
        return tuple([child for child, mask in enumerate(self.parent_masks) if mask >> parent & 1])

    def get_neighbors(self, variable: int) -> set[int]:
        """Return the parents and children of `variable`."""
        return {*self.get_parents(variable), *self.get_children(variable)}

    def get_ancestral_set(self, variables: Iterable[int]) -> tuple[int, ...]:
        """Return `variables` and all their ancestors, in ascending order."""
        return get_set_bits(self._close_over_parents(to_bit_set(variables)))

    def _close_over_parents(self, mask: int) -> int:
        visited = 0
        while frontier := mask & ~visited:
            visited = mask
            for variable in get_set_bits(frontier):
                mask |= self.parent_masks[variable]
        return visited

    def add_edge(self, parent: int, child: int) -> Self:
        """Return a copy with the edge `parent` → `child`."""
        return self._replace_mask(child, self.parent_masks[child] | 1 << parent)

    def remove_edge(self, parent: int, child: int) -> Self:
        """Return a copy without the edge `parent` → `child`."""
        return self._replace_mask(child, self.parent_masks[child] & ~(1 << parent))

    def replace_parents(self, child: int, parents: Iterable[int]) -> Self:
        """Return a copy in which `child` has exactly `parents`."""
        return self._replace_mask(child, to_bit_set(parents))

    def _replace_mask(self, child: int, mask: int) -> Self:
        return type(self)((*self.parent_masks[:child], mask, *self.parent_masks[child + 1 :]))

    def isolate_variables(self, variables: Collection[int]) -> Self:
        """Return a copy without any edge to or from `variables`."""
        removed = to_bit_set(variables)
        parent_masks = (
            0 if child in variables else mask & ~removed
            for child, mask in enumerate(self.parent_masks)
        )
        return type(self)(tuple(parent_masks))
