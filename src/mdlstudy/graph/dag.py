"""Directed acyclic graphs over variable indices."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple, Self

from mdlstudy._runtime.errors import InputError
from mdlstudy.graph.bit_sets import get_set_bits
from mdlstudy.graph.digraph import Digraph


class TableSize(NamedTuple):
    """The size of one variable's conditional probability table."""

    cell_count: int
    child: int


class Dag(Digraph):
    """The structure of a network. Constructors trust their input; `check_acyclic` verifies it."""

    __slots__ = ()

    @classmethod
    def complete(cls, variable_count: int) -> Self:
        """Create the DAG with an edge from each variable to every later one."""
        return cls(tuple((1 << child) - 1 for child in range(variable_count)))

    def get_markov_blanket(self, variable: int) -> set[int]:
        """Return the parents, the children and the children's other parents of `variable`."""
        blanket = set(self.get_parents(variable))
        for child in self.get_children(variable):
            blanket.update(self.get_family(child))
        return blanket - {variable}

    def count_parameters(self, arities: Sequence[int]) -> int:
        """Count the free probabilities of full tables: q·(r − 1), summed over families."""
        return sum(
            prod([arities[parent] for parent in parents]) * (arities[child] - 1)
            for child, parents in enumerate(self.parents)
        )

    def find_largest_table(self, arities: Sequence[int]) -> TableSize:
        """Find the first variable whose table has the most cells."""
        cell_counts = list(arities)
        for parent, child in self.edges:
            cell_counts[child] *= arities[parent]
        max_cell_count = max(cell_counts)
        return TableSize(max_cell_count, cell_counts.index(max_cell_count))

    def check_acyclic(self, names: Sequence[str]) -> None:
        """Reject a graph with a cycle, which the error lists by `names`."""
        self.sort_topologically(names)

    def sort_topologically(self, names: Sequence[str] | None = None) -> list[int]:
        """Order the variables with parents before children. A cycle's error uses `names`."""
        order: list[int] = []
        ordered_mask = 0
        pending = list(range(self.variable_count))
        while pending:
            blocked = []
            for variable in pending:
                if self.parent_masks[variable] & ~ordered_mask:
                    blocked.append(variable)
                else:
                    order.append(variable)
                    ordered_mask |= 1 << variable
            if len(blocked) == len(pending):
                cycle = self._find_cycle(blocked[0], ~ordered_mask)
                labels = (names[variable] if names else str(variable) for variable in cycle)
                raise InputError(f"the edges form a cycle: {' -> '.join(labels)}")
            pending = blocked
        return order

    def _find_cycle(self, start: int, blocked_mask: int) -> list[int]:
        path = [start]
        while path[-1] not in path[:-1]:
            blocked_parents = get_set_bits(self.parent_masks[path[-1]] & blocked_mask)
            path.append(blocked_parents[0])
        return path[path.index(path[-1]) :][::-1]
