"""Lists of families, each a child with a parent set, in the layout that kernels take."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mdlstudy._runtime.arrays import IntArray, WordArray
from mdlstudy.graph.bit_sets import count_words, get_set_bits, join_words, to_bit_set
from mdlstudy.graph.digraph import Digraph


@dataclass(frozen=True, eq=False)
class Families:
    """Family f is `children[f]` with the bit set `parent_words[f]`."""

    children: IntArray
    parent_words: WordArray  # shape (family_count, word_count), least significant word first
    variable_count: int

    @classmethod
    def from_parent_sets(
        cls, families: Iterable[tuple[int, Iterable[int]]], variable_count: int
    ) -> Families:
        """Create the list from (child, parents) pairs."""
        pairs = ((child, to_bit_set(parents)) for child, parents in families)
        return cls.from_bit_sets(pairs, variable_count)

    @classmethod
    def from_bit_sets(cls, families: Iterable[tuple[int, int]], variable_count: int) -> Families:
        """Create the list from (child, bit set of parents) pairs."""
        children, parent_masks = zip(*families, strict=True)
        byte_count = 8 * count_words(variable_count)
        buffer = bytearray().join([mask.to_bytes(byte_count, "little") for mask in parent_masks])
        parent_words = np.frombuffer(buffer, dtype="<u8").reshape(len(children), -1)
        return cls(np.array(children), parent_words, variable_count)

    @staticmethod
    @lru_cache(maxsize=64)  # a DAG is usually scored and then evaluated
    def from_graph(graph: Digraph) -> Families:
        """List each variable's family in `graph`."""
        return Families.from_bit_sets(enumerate(graph.parent_masks), graph.variable_count)

    @classmethod
    def from_masks(cls, children: IntArray, masks: IntArray, variable_count: int) -> Families:
        """Create the list from one integer for each parent set, for fewer than 64 variables."""
        return cls(children, masks.view(np.uint64).reshape(-1, 1), variable_count)

    @cached_property
    def parent_masks(self) -> IntArray:
        """Each parent set as one integer, for fewer than 64 variables."""
        return self.parent_words.view(np.int64).reshape(len(self))

    def __len__(self) -> int:
        return len(self.children)

    def __iter__(self) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Yield each child with its parents, in ascending order."""
        for child, words in zip(self.children.tolist(), self.parent_words, strict=True):
            yield child, get_set_bits(join_words(words))


@lru_cache(maxsize=4)
def enumerate_families(variable_count: int, max_parents: int | None = None) -> Families:
    """List all n·2^(n−1) families, or those with at most `max_parents` parents."""
    masks = np.arange(1 << variable_count)
    if max_parents is not None:
        masks = masks[np.bitwise_count(masks) <= max_parents]
    masks_by_child = [masks[masks >> child & 1 == 0] for child in range(variable_count)]
    children = np.repeat(np.arange(variable_count), len(masks_by_child[0]))
    return Families.from_masks(children, np.concatenate(masks_by_child), variable_count)
