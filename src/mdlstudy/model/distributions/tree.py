"""A decision tree over the parents, with a distribution in each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IntArray
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.inference.compact_tables import StoredTable, TreeTable, find_leaves
from mdlstudy.model.distributions.categorical import CategoricalDistribution

LEAF = -1

# A lookup is faster than a traversal, so a tree within either bound is used as a table.
_MAX_SMALL_CONFIGURATIONS = 256
_MAX_CONFIGURATIONS_PER_LEAF = 16


@dataclass(frozen=True)
class DecisionTree:
    """A tree in which each inner node has a branch for every state of one parent."""

    parent_arities: tuple[int, ...]
    splits: tuple[int, ...]  # in preorder: the position of each node's parent, or `LEAF`

    @property
    def leaf_count(self) -> int:
        """The number of leaves."""
        return self.splits.count(LEAF)

    @cached_property
    def is_wide(self) -> bool:
        """Whether a table would take far more memory than the tree."""
        max_count = max(_MAX_SMALL_CONFIGURATIONS, _MAX_CONFIGURATIONS_PER_LEAF * self.leaf_count)
        return prod(self.parent_arities) > max_count

    @cached_property
    def nodes(self) -> IntArray:
        """The tree in the layout of `TreeTable`."""
        nodes = [0]
        pending_offsets = [0]  # a stack: where the reference to each node belongs
        leaf_index = 0
        for position in self.splits:
            if position == LEAF:
                nodes[pending_offsets.pop()] = ~leaf_index
                leaf_index += 1
            else:
                offset = len(nodes)
                arity = self.parent_arities[position]
                nodes[pending_offsets.pop()] = offset
                nodes += [position] + [0] * arity
                pending_offsets += range(offset + arity, offset, -1)
        return np.array(nodes)

    @cached_property
    def leaf_indices(self) -> IntArray:
        """The leaf of each parent configuration. Leaves are numbered in preorder."""
        indices = np.empty((*self.parent_arities, 1), dtype=np.int64)
        pending_regions = [indices]  # a stack of views: the configurations that reach each node
        leaf_index = 0
        for position in self.splits:
            region = pending_regions.pop()
            if position == LEAF:
                region[...] = leaf_index
                leaf_index += 1
            else:
                pending_regions += np.split(region, region.shape[position], axis=position)[::-1]
        return indices.ravel()


@dataclass(frozen=True, eq=False)
class TreeDistribution(CategoricalDistribution):
    """A distribution with one context for each leaf of `tree`, in preorder."""

    tree: DecisionTree
    probabilities: FloatArray

    def find_contexts(self, codes: CodeArray, arities: Sequence[int]) -> IntArray:
        if self.tree.is_wide:
            return find_leaves(self.tree.nodes, codes[list(self.parents)])
        return self.tree.leaf_indices.take(compute_configurations(codes, arities, self.parents))

    def count_expanded_cells(self) -> int:
        return prod(self.tree.parent_arities) * self.probabilities.shape[1]

    def to_stored_table(self) -> StoredTable:
        if self.tree.is_wide:
            return TreeTable(self.tree.nodes, self.probabilities)
        return self.to_table()

    def to_table(self) -> FloatArray:
        return self.probabilities[self.tree.leaf_indices]
