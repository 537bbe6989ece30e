"""The families that a local search has visited, with the costs of their neighbors.

A neighbor of a family has one parent added or removed: that parent is *toggled*. Each visited
family has a numbered slot, so a DAG is one slot for each variable, and the costs of a family's
neighbors are contiguous in memory. Progress is reported as the number of families scored, which
the search rescales.

A cache belongs to one thread, except for `cost_table`, which the caches derived from it share.
That table only saves time: no result depends on its content.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray, WordArray
from mdlstudy._runtime.jit import as_int64, get_kernel_address, inlined_kernel, kernel
from mdlstudy._runtime.jit.intrinsics import call_address, popcount
from mdlstudy._runtime.progress import checkpoint, transform_progress
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.criteria.workspace import ScoreWorkspace, score_family
from mdlstudy.graph.bit_sets import count_words, join_words, unpack_bits
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.search.tie_break import compute_scorer_penalty_unit, get_edge_penalties

NO_SLOT = 0  # stands for any family that is not allowed, or that does not fit in the cache
NOT_CANDIDATE = -1  # in `FamilyCache.candidate_parents` and `FamilyCache.candidate_columns`
NOT_COMPUTED = -1  # in `FamilyCache.insertion_slots`

# Indices into `FamilyCache.counters`.
USED_SLOT_COUNT = 0
SCORED_COUNT = 1

# Columns of `FamilyCache.cost_table`. The checksum is the family's key XOR the word that holds its
# cost, so an entry that two threads write at once matches no key.
_CHECKSUM = 0
_COST_WORD = 1

_MAX_COST_TABLE_BITS = 21  # log2 of its entries: 32 MB
_MAX_NEIGHBOR_COUNT = 1 << 24  # over all slots: 200 MB, whose pages are touched only as they fill


class FamilyCache(NamedTuple):
    """The visited families, their neighbors' costs, and what is needed to score further ones."""

    # By slot.
    children: IntArray
    parent_words: WordArray
    costs: FloatArray
    keys: WordArray
    # By [slot, column].
    neighbor_costs: FloatArray  # with that column's parent toggled; NaN until it is computed
    insertion_slots: NDArray[np.int32]  # memoizes `order_moves._find_best_insertion`
    # Hash tables, by a family's key.
    slot_table: IntArray  # with linear probing
    cost_table: WordArray  # direct-mapped: a newer entry overwrites an older one
    zobrist_words: WordArray  # for each parent, then for each child; a key is the XOR of these
    # Each variable is its own column, except in the result of `create_restricted_cache`.
    candidate_parents: NDArray[np.int16]  # by [child, column], padded with NOT_CANDIDATE
    candidate_columns: NDArray[np.int16]  # by [child, parent]
    # The constraints.
    optional_words: WordArray  # by child: the parents that may be toggled
    max_parents: int
    max_cells: float
    # The tie rule.
    tie_penalties: FloatArray  # by [child, parent]
    tie_tolerance: float  # DAGs whose costs differ by less are equivalent: half of a penalty
    min_gain: float  # a smaller gain is rounding error, and two such moves could cycle forever

    score_family_address: int
    word_buffer: WordArray  # holds one parent set
    counters: IntArray


def create_family_cache(
    scorer: Scorer, constraints: Constraints, *, slots_per_variable: int = 16
) -> FamilyCache:
    """Create an empty cache. The default `slots_per_variable` is enough for hill climbing."""
    variable_count = scorer.dataset.variable_count
    limits.check_local_search_size(variable_count)
    family_count = limits.count_families(variable_count, min(constraints.parent_limit, 20))
    max_capacity = max(_MAX_NEIGHBOR_COUNT // variable_count, 12 * variable_count)
    needed_capacity = min(family_count, slots_per_variable * variable_count) + 2 * variable_count
    capacity = min(max_capacity, needed_capacity) + 1  # one more for NO_SLOT
    cost_count = min(4 * family_count, (4 + slots_per_variable // 32) * variable_count**2)
    cost_table_size = 1 << min(_MAX_COST_TABLE_BITS, cost_count.bit_length())

    optional_words = Families.from_graph(constraints.optional).parent_words
    tie_penalties = compute_scorer_penalty_unit(scorer) * get_edge_penalties(variable_count)
    typical_penalty = float(tie_penalties[0, 0])
    identity_columns = np.tile(np.arange(variable_count, dtype=np.int16), (variable_count, 1))
    rng = np.random.default_rng(0)
    return FamilyCache(
        **_allocate_private_arrays(capacity, variable_count, column_count=variable_count),
        cost_table=_allocate_cost_table(cost_table_size),
        zobrist_words=rng.integers(1 << 64, size=2 * variable_count, dtype=np.uint64),
        candidate_parents=identity_columns,
        candidate_columns=identity_columns,
        optional_words=optional_words,
        max_parents=constraints.parent_limit,
        max_cells=float(constraints.compute_cell_limit(scorer.dataset.arities)),
        tie_penalties=tie_penalties,
        tie_tolerance=typical_penalty / 2,
        min_gain=typical_penalty * 1e-4,
        score_family_address=get_kernel_address(
            score_family, scorer.workspace, 0, optional_words[0], 0.0
        ),
    )


def create_restricted_cache(cache: FamilyCache, is_candidate: BoolArray) -> FamilyCache:
    """Create an empty cache that shares the cost table of `cache`, and tries fewer parents.

    A parent is tried only if `is_candidate[child, parent]`.
    """
    variable_count = len(is_candidate)
    column_count = max(int(is_candidate.sum(axis=1).max()), 1)
    children, parents = np.nonzero(is_candidate)
    columns = np.arange(len(children)) - np.searchsorted(children, children)
    candidate_parents = np.full((variable_count, column_count), NOT_CANDIDATE, dtype=np.int16)
    candidate_parents[children, columns] = parents
    candidate_columns = np.full(is_candidate.shape, NOT_CANDIDATE, dtype=np.int16)
    candidate_columns[children, parents] = columns
    max_capacity = min(_MAX_NEIGHBOR_COUNT // 4 // column_count, 1000 * variable_count)
    capacity = max(max_capacity, 12 * variable_count)
    return cache._replace(
        **_allocate_private_arrays(capacity, variable_count, column_count),
        candidate_parents=candidate_parents,
        candidate_columns=candidate_columns,
    )


def _allocate_private_arrays(
    capacity: int, variable_count: int, column_count: int
) -> dict[str, Any]:
    """Allocate the fields of a `FamilyCache` that no other cache shares."""
    word_count = count_words(variable_count)
    return {
        "children": np.zeros(capacity, dtype=np.int64),
        "parent_words": np.zeros((capacity, word_count), dtype=np.uint64),
        "costs": np.empty(capacity),
        "keys": np.zeros(capacity, dtype=np.uint64),
        "neighbor_costs": np.empty((capacity, column_count)),
        "insertion_slots": np.empty((capacity, column_count), dtype=np.int32),
        "slot_table": np.zeros(2 << capacity.bit_length(), dtype=np.int64),
        "word_buffer": np.empty(word_count, dtype=np.uint64),
        "counters": np.zeros(2, dtype=np.int64),
    }


def _allocate_cost_table(entry_count: int) -> WordArray:
    return np.zeros((entry_count, 2), dtype=np.uint64)


def insert_families(
    cache: FamilyCache, workspace: ScoreWorkspace, parent_words: WordArray
) -> IntArray:
    """Insert each variable's family, from `parent_words[child]`, and return their slots.

    The cache is cleared first if it is new or has few free slots.
    """
    variable_count = len(parent_words)
    used_slot_count = cache.counters[USED_SLOT_COUNT]
    if used_slot_count == 0 or used_slot_count > len(cache.costs) - 3 * variable_count:
        clear_cache(cache)
    slots = np.empty(variable_count, dtype=np.int64)
    _insert_families(cache, workspace, parent_words, slots)
    return slots


def insert_dag(cache: FamilyCache, workspace: ScoreWorkspace, dag: Dag) -> IntArray:
    """Insert the families of `dag`, which may clear the cache, and return their slots."""
    return insert_families(cache, workspace, Families.from_graph(dag).parent_words)


def extract_dag(cache: FamilyCache, slots: IntArray) -> Dag:
    """Return the DAG whose families are in `slots`."""
    return Dag(tuple(map(join_words, cache.parent_words[slots])))


def clear_cache(cache: FamilyCache) -> None:
    """Free every slot but `NO_SLOT`. The cost table is kept."""
    if cache.counters[USED_SLOT_COUNT]:  # otherwise its pages are still untouched zeros
        cache.slot_table[:] = NO_SLOT
    cache.counters[USED_SLOT_COUNT] = 1
    cache.costs[NO_SLOT] = np.inf
    cache.neighbor_costs[NO_SLOT] = np.inf
    cache.insertion_slots[NO_SLOT] = NO_SLOT


def score_neighbors_in_parallel(scorer: Scorer, cache: FamilyCache, slots: IntArray) -> None:
    """Fill `neighbor_costs` for `slots`, on all threads. `cache` must not be a restricted one."""
    variable_count = len(cache.candidate_columns)
    # A child's own column is filled only when its whole row is.
    is_unscored = np.isnan(cache.neighbor_costs[slots, cache.children[slots]])
    unscored_slots = slots[is_unscored]
    neighbor_count = len(unscored_slots) * variable_count
    if not neighbor_count:
        return

    def score_batch(thread_scorer: Scorer, batch: slice) -> None:
        thread_cache = cache._replace(
            word_buffer=cache.word_buffer.copy(), counters=np.zeros_like(cache.counters)
        )
        if variable_count**2 > len(cache.cost_table) // 16:  # these costs would evict all others
            thread_cache = thread_cache._replace(cost_table=_allocate_cost_table(1))
        with transform_progress(lambda scored_count: scored_count / (batch.stop - batch.start)):
            _score_neighbors(
                thread_cache, thread_scorer.workspace, unscored_slots, batch.start, batch.stop
            )

    initial_scored_count = int(cache.counters[SCORED_COUNT])
    with transform_progress(lambda fraction: initial_scored_count + fraction * neighbor_count):
        scorer.parallel_map(score_batch, scorer.split_into_batches(neighbor_count))
    cache.counters[SCORED_COUNT] += neighbor_count


@kernel
def is_nearly_full(cache: FamilyCache) -> bool:
    """Test whether `cache` must be cleared. One with a slot for every family never must."""
    variable_count = len(cache.optional_words)
    return cache.counters[USED_SLOT_COUNT] > len(cache.costs) - 2 * variable_count


@kernel
def has_bit(bit_matrix: WordArray, row: int, variable: int) -> bool:
    """Test whether the bit set `bit_matrix[row]` contains `variable`."""
    return (bit_matrix[row, variable >> 6] >> np.uint64(variable & 63)) & np.uint64(1) != 0


@inlined_kernel
def get_neighbor_cost(
    cache: FamilyCache, workspace: ScoreWorkspace, slot: int, parent: int
) -> float:
    """Return the cost of the family in `slot` with `parent` toggled, or infinity if not allowed."""
    child = cache.children[slot]
    column = cache.candidate_columns[child, parent]
    if column == NOT_CANDIDATE:
        return np.inf
    if np.isnan(cache.neighbor_costs[slot, column]):
        cost = np.inf
        if has_bit(cache.optional_words, child, parent):
            parent_count = _buffer_toggled_parents(cache, slot, parent)
            if parent_count <= cache.max_parents:
                key = cache.keys[slot] ^ cache.zobrist_words[parent]
                cost = _score_buffered_family(cache, workspace, child, key)
        cache.neighbor_costs[slot, column] = cost
    return cache.neighbor_costs[slot, column]


@inlined_kernel
def toggle_parent(cache: FamilyCache, workspace: ScoreWorkspace, slot: int, parent: int) -> int:
    """Return the slot of the family in `slot` with `parent` toggled, or `NO_SLOT`."""
    cost = get_neighbor_cost(cache, workspace, slot, parent)
    if cost == np.inf:
        return NO_SLOT
    _buffer_toggled_parents(cache, slot, parent)
    key = cache.keys[slot] ^ cache.zobrist_words[parent]
    return _insert_buffered_family(cache, cache.children[slot], key, cost)


@kernel
def _score_neighbors(
    cache: FamilyCache, workspace: ScoreWorkspace, slots: IntArray, start: int, stop: int
) -> None:
    """Score the neighbors from `start` to `stop`, numbered by slot and then by toggled parent."""
    variable_count = len(cache.candidate_columns)
    for index in range(start, stop):
        get_neighbor_cost(cache, workspace, slots[index // variable_count], index % variable_count)


@inlined_kernel
def _buffer_toggled_parents(cache: FamilyCache, slot: int, parent: int) -> int:
    """Write the parents in `slot`, with `parent` toggled, to `word_buffer`. Return their count."""
    parent_count = 0
    for word_index in range(len(cache.word_buffer)):
        toggled_bit = np.uint64(word_index == parent >> 6) << np.uint64(parent & 63)
        cache.word_buffer[word_index] = cache.parent_words[slot, word_index] ^ toggled_bit
        parent_count += popcount(cache.word_buffer[word_index])
    return parent_count


@inlined_kernel
def _score_buffered_family(
    cache: FamilyCache, workspace: ScoreWorkspace, child: int, key: np.uint64
) -> float:
    """Return the cost of `child` with the parents in `word_buffer`, whose hash is `key`."""
    bucket = key & np.uint64(len(cache.cost_table) - 1)
    checksum = cache.cost_table[bucket, _CHECKSUM]
    cost_word = cache.cost_table[bucket, _COST_WORD]
    if checksum ^ cost_word == key:
        return np.uint64(cost_word).view(np.float64)

    arguments = (workspace, as_int64(child), cache.word_buffer, cache.max_cells)
    cost = call_address(cache.score_family_address, arguments)
    parent_buffer = workspace.counter.family
    parent_count = unpack_bits(cache.word_buffer, parent_buffer)
    for parent in parent_buffer[:parent_count]:
        cost += cache.tie_penalties[child, parent]

    cost_word = np.float64(cost).view(np.uint64)
    cache.cost_table[bucket, _CHECKSUM] = key ^ cost_word
    cache.cost_table[bucket, _COST_WORD] = cost_word
    cache.counters[SCORED_COUNT] += 1
    if cache.counters[SCORED_COUNT] % workspace.checkpoint_interval == 0:
        checkpoint(float(cache.counters[SCORED_COUNT]))
    return cost


@inlined_kernel
def _insert_buffered_family(cache: FamilyCache, child: int, key: np.uint64, cost: float) -> int:
    """Return the slot of `child` with the parents in `word_buffer`, and assign one if needed."""
    bucket_mask = np.uint64(len(cache.slot_table) - 1)
    bucket = key & bucket_mask
    while cache.slot_table[bucket] != NO_SLOT and cache.keys[cache.slot_table[bucket]] != key:
        bucket = (bucket + np.uint64(1)) & bucket_mask
    slot = cache.counters[USED_SLOT_COUNT]
    if cache.slot_table[bucket] == NO_SLOT and slot < len(cache.costs):
        cache.slot_table[bucket] = slot
        cache.counters[USED_SLOT_COUNT] = slot + 1
        cache.children[slot] = child
        cache.keys[slot] = key
        cache.costs[slot] = cost
        for word_index in range(len(cache.word_buffer)):
            cache.parent_words[slot, word_index] = cache.word_buffer[word_index]
        cache.neighbor_costs[slot, :] = np.nan
        cache.insertion_slots[slot, :] = NOT_COMPUTED
    return cache.slot_table[bucket]


@kernel
def _insert_families(
    cache: FamilyCache, workspace: ScoreWorkspace, parent_words: WordArray, slots: IntArray
) -> None:
    variable_count = len(slots)
    parent_buffer = workspace.counter.family
    for child in range(variable_count):
        key = cache.zobrist_words[variable_count + child]
        parent_count = unpack_bits(parent_words[child], parent_buffer)
        for parent in parent_buffer[:parent_count]:
            key ^= cache.zobrist_words[parent]
        for word_index in range(len(cache.word_buffer)):
            cache.word_buffer[word_index] = parent_words[child, word_index]
        cost = _score_buffered_family(cache, workspace, child, key)
        slots[child] = _insert_buffered_family(cache, child, key, cost)
