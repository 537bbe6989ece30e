"""Number and count the n-grams of a stream, one order after another, in linear time.

The context of an event is the n-gram, one order lower, that ends just before it. So an n-gram is a
pair of ids, whatever its order, and one counting sort by context finds the distinct pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import CountArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.text.stream import END, TokenStream, iterate_blocks


@dataclass(frozen=True)
class NgramCounts:
    """The n-grams of one order. `event_ngrams` is indexed by event, and the rest by n-gram id."""

    order: int
    event_ngrams: CountArray  # the id of the n-gram that ends with each event
    counts: CountArray
    contexts: CountArray  # 0 at the start of a sentence, else 1 + the id of a shorter n-gram
    first_events: CountArray  # the index of the first event that ends the n-gram
    padding_lengths: NDArray[np.uint8]  # how many of its symbols are start padding

    @property
    def context_count(self) -> int:
        """One more than the highest context id."""
        return int(self.contexts[-1]) + 1


def count_ngrams(
    stream: TokenStream, max_order: int, counted_events: int | None = None
) -> Iterator[NgramCounts]:
    """Yield orders 1 to `max_order`. An n-gram past `counted_events` gets an id but no count."""
    event_count = len(stream)
    if counted_events is None:
        counted_events = event_count
    continues_sentence = stream.events[:-1] != END
    event_contexts = np.zeros(event_count, np.uint32)
    sorted_events = np.empty(event_count, np.int64)
    padding_lengths = np.empty(0, np.uint8)
    for order in range(1, max_order + 1):
        context_padding = np.append(np.uint8(order - 1), padding_lengths)
        run_ends = _sort_by_context(stream, event_contexts, len(context_padding), sorted_events)
        event_ngrams = np.empty(event_count, np.uint32)
        counts = np.empty(event_count, np.uint32)
        contexts = np.empty(event_count, np.uint32)
        first_events = np.empty(event_count, np.uint32)
        latest_ngrams = np.full(stream.symbol_count, -1)
        scan_state = 0, 0, 0
        for block in iterate_blocks(event_count):
            scan_state = _assign_ngram_ids(
                sorted_events[block],
                block.start,
                scan_state,
                counted_events,
                run_ends,
                latest_ngrams,
                event_ngrams,
                counts,
                contexts,
                first_events,
            )
        ngram_count, _, _ = scan_state
        padding_lengths = context_padding[contexts[:ngram_count]]
        yield NgramCounts(
            order,
            event_ngrams,
            counts[:ngram_count],
            contexts[:ngram_count],
            first_events[:ngram_count],
            padding_lengths,
        )
        checkpoint(order / max_order)
        np.multiply(event_ngrams[:-1] + 1, continues_sentence, out=event_contexts[1:])


def count_keys(keys: CountArray, key_count: int) -> CountArray:
    """Count each key below `key_count`. `np.bincount` would first widen the keys."""
    counts = np.zeros(key_count, np.uint32)
    for block in iterate_blocks(len(keys)):
        _increment_counts(keys[block], counts)
    return counts


def _sort_by_context(
    stream: TokenStream, event_contexts: CountArray, context_count: int, sorted_events: IntArray
) -> CountArray:
    """Fill `sorted_events` by counting sort, and return the end offset of each context's run."""
    run_lengths = count_keys(event_contexts, context_count)
    cursors = np.cumsum(run_lengths, dtype=np.uint32)
    cursors -= run_lengths
    for block in iterate_blocks(len(stream)):
        _scatter_events(
            stream.events[block], event_contexts[block], block.start, cursors, sorted_events
        )
    return cursors


@kernel
def _increment_counts(keys: CountArray, counts: CountArray) -> None:
    for key in keys:
        counts[key] += 1


@kernel
def _scatter_events(
    events: CountArray,
    contexts: CountArray,
    offset: int,
    cursors: CountArray,
    sorted_events: IntArray,
) -> None:
    """Append each (symbol, event index) pair, packed in one word, to its context's run."""
    for index, context in enumerate(contexts):
        sorted_events[cursors[context]] = np.int64(events[index]) << 32 | offset + index
        cursors[context] += 1


@kernel
def _assign_ngram_ids(
    sorted_events: IntArray,
    offset: int,
    scan_state: tuple[int, int, int],
    counted_events: int,
    run_ends: CountArray,
    latest_ngrams: IntArray,
    event_ngrams: CountArray,
    counts: CountArray,
    contexts: CountArray,
    first_events: CountArray,
) -> tuple[int, int, int]:
    """Fill the arrays of `NgramCounts` for one block, and return the next block's `scan_state`.

    `latest_ngrams` has the newest n-gram that ends with each symbol.
    """
    ngram_count, first_id_of_run, context = scan_state
    start = 0
    while start < len(sorted_events):
        stop = run_ends[context] - offset
        for packed_event in sorted_events[start:stop]:
            symbol = np.uint32(packed_event >> 32)
            event_index = np.uint32(packed_event)
            if latest_ngrams[symbol] < first_id_of_run:
                latest_ngrams[symbol] = ngram_count
                counts[ngram_count] = 0
                contexts[ngram_count] = context
                first_events[ngram_count] = event_index
                ngram_count += 1
            event_ngrams[event_index] = latest_ngrams[symbol]
            counts[event_ngrams[event_index]] += event_index < counted_events
        if stop <= len(sorted_events):
            first_id_of_run = ngram_count
            context += 1
        start = stop
    return ngram_count, first_id_of_run, context
