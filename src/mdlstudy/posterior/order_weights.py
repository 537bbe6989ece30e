"""The weights of variable orders, from an index of scored families (Friedman and Koller, 2003).

Given an order, the parent sets of the variables are independent. So its weight is the product, over
the variables, of the summed weights of the families that are *consistent* with it: those whose
parents all precede the child. Logarithms are to base 2.
"""

import math
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray, WordArray
from mdlstudy._runtime.jit import inlined_kernel, kernel
from mdlstudy.graph.bit_sets import unpack_bits
from mdlstudy.graph.families import Families

NEGLIGIBLE_BITS = 24.0  # above the best consistent family
NO_VARIABLE = -1


class FamilyIndex(NamedTuple):
    """Families sorted by child and then by bits, with compressed sparse lookups."""

    children: IntArray
    bits: FloatArray
    child_starts: IntArray  # the first family of each child, and then the family count
    parents: IntArray  # of all families, concatenated
    parent_starts: IntArray  # by family, into `parents`
    containing_families: IntArray  # the inverse of `parents`: the families, grouped by parent
    containing_starts: IntArray  # by parent, into `containing_families`

    @classmethod
    def from_sorted_families(cls, families: Families, bits: FloatArray) -> FamilyIndex:
        """Index `families`, which must be sorted by child and then by `bits`."""
        parent_counts = np.bitwise_count(families.parent_words).sum(axis=1, dtype=np.int64)
        parent_starts = np.concatenate([[0], parent_counts.cumsum()])
        parents = np.empty(parent_starts[-1], np.int64)
        _unpack_parent_sets(families.parent_words, parent_starts, parents)
        parent_order = parents.astype(np.uint16).argsort(kind="stable")  # a radix sort
        entry_families = np.arange(len(bits)).repeat(parent_counts)
        variable_bounds = np.arange(families.variable_count + 1)
        return cls(
            children=families.children,
            bits=bits,
            child_starts=families.children.searchsorted(variable_bounds),
            parents=parents,
            parent_starts=parent_starts,
            containing_families=entry_families[parent_order],
            containing_starts=parents[parent_order].searchsorted(variable_bounds),
        )


@kernel
def _unpack_parent_sets(
    parent_words: WordArray, parent_starts: IntArray, parents: IntArray
) -> None:
    for family in range(len(parent_words)):
        unpack_bits(parent_words[family], parents[parent_starts[family] :])


@inlined_kernel
def find_last_parent_position(
    index: FamilyIndex, family: int, positions: IntArray, ignored_parent: int
) -> int:
    """Find the last position of a parent of `family` other than `ignored_parent`, or −1."""
    last_position = -1
    for entry in range(index.parent_starts[family], index.parent_starts[family + 1]):
        parent = index.parents[np.uint64(entry)]
        position = positions[np.uint64(parent)] if parent != ignored_parent else -1
        last_position = max(last_position, position)
    return last_position


@inlined_kernel
def is_consistent(index: FamilyIndex, family: int, child: int, positions: IntArray) -> bool:
    """Test whether every parent of `family` precedes its `child` in `positions`."""
    return find_last_parent_position(index, family, positions, NO_VARIABLE) < positions[child]


@kernel
def compute_child_log_weight(index: FamilyIndex, child: int, positions: IntArray) -> float:
    """Compute the log sum of the weights of the families of `child` that are consistent."""
    min_bits = np.inf
    relative_weight = 0.0
    for family in range(index.child_starts[child], index.child_starts[child + 1]):
        if index.bits[family] > min_bits + NEGLIGIBLE_BITS:
            break
        if is_consistent(index, family, child, positions):
            min_bits = min(min_bits, index.bits[family])
            relative_weight += np.exp2(min_bits - index.bits[family])
    return math.log2(relative_weight) - min_bits if relative_weight else -np.inf


@kernel
def fill_family_probabilities(
    index: FamilyIndex, positions: IntArray, probabilities: FloatArray
) -> None:
    """Write each family's probability, given the order with these `positions`."""
    for child in range(len(positions)):
        log_weight = compute_child_log_weight(index, child, positions)
        for family in range(index.child_starts[child], index.child_starts[child + 1]):
            probabilities[family] = 0.0
            log_probability = -index.bits[family] - log_weight
            if log_probability > -NEGLIGIBLE_BITS and is_consistent(
                index, family, child, positions
            ):
                probabilities[family] = np.exp2(log_probability)


@kernel
def add_edge_probabilities(
    index: FamilyIndex, family_probabilities: FloatArray, edge_probabilities: FloatArray
) -> None:
    """Add each family's probability to `edge_probabilities[parent, child]` for all its parents."""
    for family in range(len(family_probabilities)):
        for parent in index.parents[index.parent_starts[family] : index.parent_starts[family + 1]]:
            edge_probabilities[parent, index.children[family]] += family_probabilities[family]
