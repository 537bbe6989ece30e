"""The bits that each context saves when a text is coded sequentially under Kneser-Ney smoothing.

An event's probability in a context depends on the earlier events in that context and its suffixes,
and not on which other contexts a model has. So the savings of a tree's contexts add up.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, CountArray, FloatArray, IntArray
from mdlstudy._runtime.jit import inlined_kernel, kernel
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.text.kneser_ney import estimate_discounts
from mdlstudy.text.ngram_tree import NgramLevel, NgramTree
from mdlstudy.text.stream import gather_values, iterate_blocks

# The columns of a context's statistics. They share a row, so that one cache miss loads all.
_TOTAL = 0  # c(h)
_DISCOUNTED_MASS = 1
_RATIO = 2  # the product of the likelihood ratios that are not yet in _GAIN
_GAIN = 3

_MAX_RATIO = 1e100  # ratios are multiplied up to this, which saves a logarithm for each event
_BLOCK_SIZE = 1 << 16  # events whose indices stay in the cache
_SKIPPED = 0  # the row index of every context that occurs less than twice


@dataclass(frozen=True)
class _RepeatedContexts:
    """The contexts of a level that occur twice or more, numbered from 1 as rows of statistics.

    No other context saves anything. Among contexts of several words these are few, so skipping the
    others saves most of the events, and keeps the rows in the cache.
    """

    level: NgramLevel
    context_ids: IntArray
    event_rows: CountArray

    @classmethod
    def from_level(cls, level: NgramLevel, event_count: int) -> _RepeatedContexts:
        totals = np.zeros(level.context_count, np.uint32)
        for block in iterate_blocks(len(level.counts)):
            _accumulate_totals(level.contexts[block], level.counts[block], totals)
        context_ids = np.flatnonzero(totals > 1)
        context_rows = np.full(level.context_count, _SKIPPED, np.uint32)
        context_rows[context_ids] = np.arange(1, len(context_ids) + 1)
        ngram_rows = gather_values(context_rows, level.contexts)
        return cls(level, context_ids, gather_values(ngram_rows, level.event_ngrams[:event_count]))

    def iterate_events(self) -> Iterator[tuple[CountArray, CountArray, CountArray]]:
        """Yield blocks of the indices of these contexts' events, with every n-gram and row."""
        indices = np.empty(_BLOCK_SIZE, np.uint32)
        for block in iterate_blocks(len(self.event_rows), _BLOCK_SIZE):
            index_count = _find_events(self.event_rows[block], block.start, indices)
            yield indices[:index_count], self.level.event_ngrams, self.event_rows


def compute_context_gains(tree: NgramTree) -> list[FloatArray]:
    """Return, for each level, the bits that each context saves over its longest proper suffix.

    The empty context is compared with the uniform distribution.
    """
    backoff_probabilities = np.full(tree.training_count, 1 / tree.symbol_count)
    probabilities = backoff_probabilities.copy()
    all_ngrams = tree.select_whole_order(len(tree.levels))
    gains = []
    for index, level in enumerate(tree.levels):
        contexts = _RepeatedContexts.from_level(level, tree.training_count)
        gains.append(_compute_level_gains(contexts, backoff_probabilities, probabilities))
        if index + 1 < len(tree.levels):
            discounts = estimate_discounts(tree.compute_adjusted_counts(all_ngrams, index))
            _extend_backoff(contexts, tree.levels[index + 1], discounts, backoff_probabilities)
        checkpoint(len(gains) / len(tree.levels))
    return gains


def _compute_level_gains(
    contexts: _RepeatedContexts, backoff_probabilities: FloatArray, probabilities: FloatArray
) -> FloatArray:
    """Update `probabilities` from the order below to that of `contexts`, and return the savings."""
    discounts = estimate_discounts(contexts.level.counts)
    running_counts = np.zeros(len(contexts.level.counts), np.uint32)
    statistics = np.zeros((len(contexts.context_ids) + 1, 4))
    statistics[:, _RATIO] = 1
    for events in contexts.iterate_events():
        _mix_raw_counts(
            *events, discounts, running_counts, statistics, backoff_probabilities, probabilities
        )
    gains = np.zeros(contexts.level.context_count)
    gains[contexts.context_ids] = statistics[1:, _GAIN] + np.log2(statistics[1:, _RATIO])
    return gains


def _extend_backoff(
    contexts: _RepeatedContexts,
    higher: NgramLevel,
    discounts: FloatArray,
    probabilities: FloatArray,
) -> None:
    """Mix the running continuation counts of `contexts` into each event's back-off probability."""
    is_continuation = np.zeros(len(higher.event_ngrams), np.bool_)
    for block in iterate_blocks(len(higher.first_events), _BLOCK_SIZE):
        is_continuation.put(higher.first_events[block], True)
    running_counts = np.zeros(len(contexts.level.counts), np.uint32)
    statistics = np.zeros((len(contexts.context_ids) + 1, 2))
    for events in contexts.iterate_events():
        _mix_continuation_counts(
            *events, is_continuation, discounts, running_counts, statistics, probabilities
        )


@kernel
def _accumulate_totals(contexts: CountArray, counts: CountArray, totals: CountArray) -> None:
    for ngram, count in enumerate(counts):
        totals[contexts[ngram]] += count


@kernel
def _find_events(event_rows: CountArray, offset: int, indices: CountArray) -> int:
    """List the events that are not skipped, without a branch, and return their number."""
    index_count = 0
    for index, row in enumerate(event_rows):
        indices[index_count] = offset + index
        index_count += row != _SKIPPED
    return index_count


@kernel
def _mix_continuation_counts(
    event_indices: CountArray,
    event_ngrams: CountArray,
    event_rows: CountArray,
    is_continuation: BoolArray,
    discounts: FloatArray,
    running_counts: CountArray,
    statistics: FloatArray,
    probabilities: FloatArray,
) -> None:
    for event in event_indices:
        row = statistics[event_rows[event]]
        count = running_counts[event_ngrams[event]]
        probabilities[event] = _interpolate(count, row, discounts, probabilities[event])
        running_counts[event_ngrams[event]] = _add_count(
            count, is_continuation[event], row, discounts
        )


@kernel
def _mix_raw_counts(
    event_indices: CountArray,
    event_ngrams: CountArray,
    event_rows: CountArray,
    discounts: FloatArray,
    running_counts: CountArray,
    statistics: FloatArray,
    backoff_probabilities: FloatArray,
    probabilities: FloatArray,
) -> None:
    for event in event_indices:
        row = statistics[event_rows[event]]
        count = running_counts[event_ngrams[event]]
        if row[_TOTAL]:  # a new context defers to its suffix, and so saves nothing
            probability = _interpolate(count, row, discounts, backoff_probabilities[event])
            row[_RATIO] *= probability / probabilities[event]
            probabilities[event] = probability
            if not 1 / _MAX_RATIO < row[_RATIO] < _MAX_RATIO:
                row[_GAIN] += np.log2(row[_RATIO])
                row[_RATIO] = 1
        running_counts[event_ngrams[event]] = _add_count(count, True, row, discounts)


@inlined_kernel
def _interpolate(
    count: int, row: FloatArray, discounts: FloatArray, backoff_probability: float
) -> float:
    """Return P(x|h) for an n-gram with `count`, or `backoff_probability` if h has no counts."""
    is_new = row[_TOTAL] == 0
    weight = (
        count - discounts[min(count, 3)] + (row[_DISCOUNTED_MASS] + is_new) * backoff_probability
    )
    return float(weight / (row[_TOTAL] + is_new))


@inlined_kernel
def _add_count(count: int, increment: bool, row: FloatArray, discounts: FloatArray) -> int:
    """Return an n-gram's `count` plus `increment`, and update the `row` of its context."""
    row[_TOTAL] += increment
    row[_DISCOUNTED_MASS] += discounts[min(count + increment, 3)] - discounts[min(count, 3)]
    return count + increment
