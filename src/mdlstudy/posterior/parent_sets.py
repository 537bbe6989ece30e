"""The candidate parent sets of order MCMC, found by expanding the most probable ones.

To expand a family is to score its *neighbors*: the families with one parent added or removed.
That cannot lead to the families of a reversed edge, such as those in which a copy of a variable
takes over its parents. So they are added separately, and expanded once the chains have used them.
"""

from collections.abc import Sequence
from itertools import combinations
from math import log2
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray, WordArray
from mdlstudy._runtime.limits import count_families
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.bit_sets import join_words
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.posterior.order_weights import FamilyIndex, fill_family_probabilities

_MAX_ADDED_BITS = 11.0  # a neighbor whose new parent costs more is not kept
_MAX_ADDED_PARENTS = 48  # that are kept for one expanded family
_SWAP_PROBABILITY = 0.3  # the parents of a more probable family may be swapped for others
_TIE_RATIO = 0.7  # so may those of a family with this fraction of the highest probability
_PRIORITY_PROBABILITY = 0.2  # families this probable are expanded first, if there are enough
_REVERSED_DAGS_PER_ORDER = 4  # that are sampled for `add_reversals`
_MAX_BLOCK_CELLS = 1 << 21  # of the arrays for the neighbors of one block of families


class _FamilyRecords(NamedTuple):
    """Parallel arrays that describe scored families."""

    children: IntArray
    parent_words: WordArray
    bits: FloatArray
    keys: WordArray  # Zobrist hashes: the XOR of random words for the child and for each parent
    is_expanded: BoolArray
    is_established: BoolArray

    @classmethod
    def from_families(cls, families: Families, bits: FloatArray, keys: WordArray) -> _FamilyRecords:
        """Describe `families`, none of which is expanded or established."""
        is_expanded, is_established = np.zeros((2, len(families)), np.bool_)
        return cls(
            families.children, families.parent_words, bits, keys, is_expanded, is_established
        )

    @classmethod
    def concatenate(cls, parts: Sequence[_FamilyRecords]) -> _FamilyRecords:
        """Join `parts` in order."""
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def select_rows(self, rows: IntArray | BoolArray) -> _FamilyRecords:
        """Return a copy of the families with these indices or this mask."""
        return _FamilyRecords._make(array[rows] for array in self)


class CandidateParentSets:
    """A growing set of families, which starts with those of `initial_dags` and the required edges.

    `index` holds them for the kernels, and `scored_count` measures the work of expanding so far.
    """

    def __init__(self, scorer: Scorer, constraints: Constraints, *initial_dags: Dag) -> None:
        variable_count = constraints.variable_count
        arities = scorer.dataset.arities
        self.scored_count = 0
        self._scorer = scorer
        self._variable_count = variable_count
        self._max_parents = constraints.parent_limit
        self._log_arities = np.log2(arities)
        self._log_max_cells = log2(constraints.compute_cell_limit(arities))
        optional_words = Families.from_graph(constraints.optional).parent_words
        self._is_optional = self._unpack_words(optional_words)
        required_words = Families.from_graph(constraints.required).parent_words
        self._is_required = self._unpack_words(required_words)
        singletons = ((variable, 1 << variable) for variable in range(variable_count))
        self._singleton_words = Families.from_bit_sets(singletons, variable_count).parent_words
        rng = np.random.default_rng(0)
        zobrist_words = rng.integers(1 << 64, size=(2, variable_count), dtype=np.uint64)
        self._parent_keys, self._child_keys = zobrist_words

        dags = (constraints.required, *initial_dags)
        distinct_families = {family for dag in dags for family in enumerate(dag.parent_masks)}
        families = Families.from_bit_sets(sorted(distinct_families), variable_count)
        keys = self._compute_keys(families.children, self._unpack_words(families.parent_words))
        bits = scorer.score_families(families)
        self._store_records(_FamilyRecords.from_families(families, bits, keys))

    @property
    def is_established(self) -> BoolArray:
        """The mask of the families of `index` that were present at the last `mark_established`."""
        return self._records.is_established

    def mark_established(self) -> None:
        """Mark the present families, to tell them from those that are added later."""
        self._records.is_established[:] = True

    def expand(
        self,
        orders: Sequence[IntArray],
        min_probability: float,
        max_scored_count: float,
        *,
        include_swaps: bool,
    ) -> None:
        """Expand families that have `min_probability` under one of `orders`, until none is left.

        Stop when `scored_count` reaches `max_scored_count`. With `include_swaps`, also expand each
        probable family with one parent removed, since another parent may substitute for that one.
        """
        word_count = self._singleton_words.shape[1]
        block_size = max(_MAX_BLOCK_CELLS // (self._variable_count * word_count), 1)
        while (max_count := (max_scored_count - self.scored_count) / self._variable_count) >= 1:
            probabilities_by_order = [self._compute_probabilities(order) for order in orders]
            probabilities = np.array(probabilities_by_order)
            priorities = probabilities.max(axis=0)
            if include_swaps:
                is_probable = priorities > _SWAP_PROBABILITY
                self._prioritize_subsets(priorities, is_probable, _SWAP_PROBABILITY)
                is_tied = self._find_tied_families(probabilities)
                self._prioritize_subsets(priorities, is_tied, min_probability)
            indices = self._select_for_expansion(priorities, min_probability, max_count)
            if not len(indices):
                return
            self._records.is_expanded[indices] = True
            neighbors = [
                self._score_neighbors(
                    self._records.select_rows(indices[start : start + block_size])
                )
                for start in range(0, len(indices), block_size)
            ]
            self._store_records(_FamilyRecords.concatenate([self._records, *neighbors]))

    def add_small_families(self, max_count: float) -> None:
        """Score all families up to the largest size that `max_count` allows, if it allows pairs.

        Keep those in which every parent saves bits. Expansion misses parents that only help
        together, or only in orders that the chains have no reason to visit.
        """
        max_size = 0
        while (
            max_size < min(self._max_parents, self._variable_count - 1)
            and count_families(self._variable_count, max_size + 1) <= max_count
        ):
            max_size += 1
        if max_size < 2:
            return
        families = self._list_allowed_families(max_size)
        has_parent = self._unpack_words(families.parent_words)
        keys = self._compute_keys(families.children, has_parent)
        bits = self._scorer.score_families(families)
        self.scored_count += len(families)

        rows, parents = np.nonzero(has_parent & self._is_optional[families.children])
        key_order = keys.argsort()
        subsets = key_order[keys[key_order].searchsorted(keys[rows] ^ self._parent_keys[parents])]
        is_kept = np.ones(len(bits), np.bool_)
        is_kept[rows[bits[subsets] <= bits[rows]]] = False
        kept = _FamilyRecords.from_families(families, bits, keys).select_rows(is_kept)
        self._store_records(_FamilyRecords.concatenate([self._records, kept]))

    def add_reversals(self, orders: Sequence[IntArray], rng: Generator) -> None:
        """Add the families that result from reversing an edge of a DAG sampled for `orders`."""
        child_families, parent_families = self._sample_edges(orders, rng)
        block_size = max(_MAX_BLOCK_CELLS // (4 * self._variable_count), 1)
        reversals = [
            self._score_reversals(
                self._records.select_rows(child_families[start : start + block_size]),
                self._records.select_rows(parent_families[start : start + block_size]),
            )
            for start in range(0, len(child_families), block_size)
        ]
        self._store_records(_FamilyRecords.concatenate([self._records, *reversals]))

    def sample_dags(
        self, orders: Sequence[IntArray], dags_per_order: int, rng: Generator
    ) -> list[Dag]:
        """Draw a stratified sample of `dags_per_order` DAGs for each of `orders`."""
        words = self._records.parent_words[self._sample_families(orders, dags_per_order, rng)]
        return [Dag(tuple(map(join_words, dag_words))) for dag_words in words]

    def _sample_families(
        self, orders: Sequence[IntArray], dags_per_order: int, rng: Generator
    ) -> IntArray:
        """Sample the DAGs of `sample_dags`, as family indices by [DAG, child]."""
        child_starts = self.index.child_starts
        sorted_strata = np.tile(np.arange(dags_per_order)[:, None], self._variable_count)
        samples = []
        for order in orders:
            cumulative = np.concatenate([[0], self._compute_probabilities(order).cumsum()])
            lows = cumulative[child_starts[:-1]]
            highs = cumulative[child_starts[1:]]
            strata = rng.permuted(sorted_strata, axis=0)
            uniforms = ((strata + rng.random(strata.shape)) / dags_per_order).clip(1e-9, 1 - 1e-9)
            samples.append(cumulative.searchsorted(lows + uniforms * (highs - lows)) - 1)
        return np.concatenate(samples)

    def _sample_edges(self, orders: Sequence[IntArray], rng: Generator) -> IntArray:
        """Sample DAGs, and return the families of each distinct edge's child and of its parent."""
        family_count = len(self.index.bits)
        pair_codes = []
        for families in self._sample_families(orders, _REVERSED_DAGS_PER_ORDER, rng):
            children, parents = np.nonzero(self._unpack_words(self._records.parent_words[families]))
            pair_codes.append(families[children] * family_count + families[parents])
        return np.array(np.divmod(np.unique(np.concatenate(pair_codes)), family_count))

    def _score_reversals(self, heads: _FamilyRecords, tails: _FamilyRecords) -> _FamilyRecords:
        """Score the new families that reverse each edge from a child of `tails` to that of `heads`.

        Both ends get the head's other parents, with and without the tail's parents (Shachter's arc
        reversal). The tail also gets the head.
        """
        head_words = heads.parent_words ^ self._singleton_words[tails.children]
        tail_words = head_words | self._singleton_words[heads.children]
        children = np.tile(np.concatenate([heads.children, tails.children]), 2)
        words = np.concatenate(
            [
                head_words,
                tail_words,
                head_words | tails.parent_words,
                tail_words | tails.parent_words,
            ]
        )
        has_parent = self._unpack_words(words)
        keys = self._compute_keys(children, has_parent)
        rows = np.flatnonzero(self._find_allowed_families(children, has_parent))
        rows = rows[self._find_new_keys(keys[rows])]
        families = Families(children[rows], words[rows], self._variable_count)
        bits = self._scorer.score_families(families)
        self.scored_count += len(families)
        return _FamilyRecords.from_families(families, bits, keys[rows])

    def _list_allowed_families(self, max_size: int) -> Families:
        """List the families of up to `max_size` parents that satisfy the constraints."""
        variables = range(self._variable_count)
        words_by_size = []
        for size in range(max_size + 1):
            members = np.array(list(combinations(variables, size)), np.int64)
            words_by_size.append(np.bitwise_or.reduce(self._singleton_words[members], axis=1))
        set_words = np.concatenate(words_by_size)
        children = np.repeat(variables, len(set_words))
        words = np.tile(set_words, (self._variable_count, 1))
        is_allowed = self._find_allowed_families(children, self._unpack_words(words))
        return Families(children[is_allowed], words[is_allowed], self._variable_count)

    def _find_allowed_families(self, children: IntArray, has_parent: BoolArray) -> BoolArray:
        """Mark the families that satisfy the constraints."""
        is_fixed = ~self._is_optional[children]
        has_violation = (is_fixed & (has_parent != self._is_required[children])).any(axis=1)
        is_within_limits = has_parent.sum(axis=1) <= self._max_parents
        log_cells = (has_parent * self._log_arities).sum(axis=1) + self._log_arities[children]
        return ~has_violation & is_within_limits & (log_cells <= self._log_max_cells + 1e-9)

    def _compute_keys(self, children: IntArray, has_parent: BoolArray) -> WordArray:
        """Compute the Zobrist hash of each family."""
        parent_set_keys = np.bitwise_xor.reduce(has_parent * self._parent_keys, axis=1)
        return parent_set_keys ^ self._child_keys[children]

    def _store_records(self, records: _FamilyRecords) -> None:
        """Index the distinct `records` that have finite bits, sorted by child and then by bits."""
        self._known_keys, indices = np.unique(records.keys, return_index=True)
        indices = indices[records.bits[indices] < np.inf]
        indices = indices[np.lexsort([records.bits[indices], records.children[indices]])]
        records = records.select_rows(indices)
        families = Families(records.children, records.parent_words, self._variable_count)
        self._records = records
        self.index = FamilyIndex.from_sorted_families(families, records.bits)

    def _unpack_words(self, words: WordArray) -> BoolArray:
        """Convert the bit sets in `words` to a mask by [row, variable]."""
        word_bytes = words.view(np.uint8)
        bits = np.unpackbits(word_bytes, axis=1, count=self._variable_count, bitorder="little")
        return bits.view(np.bool_)

    def _compute_probabilities(self, order: IntArray) -> FloatArray:
        """Compute the probability of each family, given `order`."""
        probabilities = np.empty(len(self.index.bits))
        fill_family_probabilities(self.index, order.argsort(), probabilities)
        return probabilities

    def _find_tied_families(self, probabilities: FloatArray) -> BoolArray:
        """Mark the families that are near their child's best, in some row of `probabilities`.

        Copies of the parents divide a family's probability among many that are equally good.
        """
        maxima = np.maximum.reduceat(probabilities, self.index.child_starts[:-1], axis=1)
        is_tied = probabilities > _TIE_RATIO * maxima[:, self.index.children]
        return np.asarray(is_tied.any(axis=0))

    def _prioritize_subsets(
        self, priorities: FloatArray, is_superset: BoolArray, min_priority: float
    ) -> None:
        """Raise to `min_priority` each family that is a marked one with a parent removed."""
        supersets = self._records.select_rows(is_superset)
        rows, parents = np.nonzero(self._unpack_words(supersets.parent_words))
        is_subset = np.isin(self._records.keys, supersets.keys[rows] ^ self._parent_keys[parents])
        priorities[is_subset] = priorities[is_subset].clip(min=min_priority)

    def _select_for_expansion(
        self, priorities: FloatArray, min_priority: float, max_count: float
    ) -> IntArray:
        """Select up to `max_count` unexpanded families, and return their sorted indices."""
        indices = np.flatnonzero((priorities >= min_priority) & ~self._records.is_expanded)
        # The neighbors of the most probable families may leave the others improbable.
        priority_indices = indices[priorities[indices] >= _PRIORITY_PROBABILITY]
        if len(priority_indices) > self._variable_count / 8:
            indices = priority_indices
        ranking = np.argsort(-priorities[indices], kind="stable")
        selected_count = int(min(max_count, len(indices)))
        return np.sort(indices[ranking[:selected_count]])

    def _score_neighbors(self, bases: _FamilyRecords) -> _FamilyRecords:
        """Score the new neighbors of `bases`. Keep every removal, and the cheapest additions."""
        has_parent = self._unpack_words(bases.parent_words)
        base_rows, toggled_parents = np.nonzero(self._find_allowed_toggles(bases, has_parent))
        keys = bases.keys[base_rows] ^ self._parent_keys[toggled_parents]
        new_indices = self._find_new_keys(keys)
        base_rows = base_rows[new_indices]
        toggled_parents = toggled_parents[new_indices]

        parent_words = bases.parent_words[base_rows] ^ self._singleton_words[toggled_parents]
        neighbors = Families(bases.children[base_rows], parent_words, self._variable_count)
        bits = self._scorer.score_families(neighbors)
        self.scored_count += max(len(neighbors), len(bases.children))

        added_bits = bits - bases.bits[base_rows]
        added_bits_by_base = np.full(has_parent.shape, np.inf)
        added_bits_by_base[base_rows, toggled_parents] = added_bits
        last_rank = min(_MAX_ADDED_PARENTS, self._variable_count - 1)
        thresholds = np.sort(added_bits_by_base, axis=1)[:, last_rank].clip(max=_MAX_ADDED_BITS)
        is_kept = has_parent[base_rows, toggled_parents] | (added_bits <= thresholds[base_rows])
        return _FamilyRecords.from_families(neighbors, bits, keys[new_indices]).select_rows(is_kept)

    def _find_allowed_toggles(self, bases: _FamilyRecords, has_parent: BoolArray) -> BoolArray:
        """Mark, by [base, variable], the parents that the constraints allow to add or remove."""
        log_configurations = (has_parent * self._log_arities).sum(axis=1)
        max_log_arities = self._log_max_cells + 1e-9 - log_configurations
        max_log_arities -= self._log_arities[bases.children]
        is_below_parent_limit = has_parent.sum(axis=1) < self._max_parents
        can_add = is_below_parent_limit[:, None] & (self._log_arities <= max_log_arities[:, None])
        return self._is_optional[bases.children] & (has_parent | can_add)

    def _find_new_keys(self, keys: WordArray) -> IntArray:
        """Find the index of the first occurrence of each of `keys` that is not stored."""
        distinct_keys, first_indices = np.unique(keys, return_index=True)
        insertion_points = self._known_keys.searchsorted(distinct_keys)
        nearest_keys = self._known_keys[insertion_points.clip(max=len(self._known_keys) - 1)]
        # Sorting groups the neighbors by their base again, which makes counting faster.
        return np.sort(first_indices[nearest_keys != distinct_keys])
