"""Serialise and compress the counts of an n-gram model. docs/text.md gives the format.

The n-grams form a trie, in which each extends its context by one symbol. The model of one order
holds the levels of that trie up to its own, so each level is compressed only once for all orders.
"""

import zlib

import numpy as np

from mdlstudy._runtime.arrays import CountArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import poll_interrupt
from mdlstudy.text.ngrams import NgramCounts, count_keys
from mdlstudy.text.stream import TokenStream, iterate_blocks


class ModelCompressor:
    """Compresses the models of one text, in increasing order."""

    def __init__(self, stream: TokenStream) -> None:
        self._stream = stream
        self._compressed_levels = b""
        self._context_ranks = np.zeros(1, np.uint32)  # in serialisation order, by context id

    def compress_next_order(self, ngrams: NgramCounts) -> bytes:
        """Return the compressed model of `ngrams`. Call it with orders 1, 2, ... in turn."""
        context_ranks = self._context_ranks[ngrams.contexts]
        symbols = self._stream.events[ngrams.first_events]
        by_symbol, _ = _argsort_by_counting(symbols, self._stream.symbol_count)
        context_count = len(self._context_ranks)
        by_context, child_counts = _argsort_by_counting(context_ranks[by_symbol], context_count)
        sorted_ngrams = by_symbol[by_context]
        deltas = np.empty_like(sorted_ngrams)
        self._context_ranks = np.zeros(len(sorted_ngrams) + 1, np.uint32)
        _encode_level(sorted_ngrams, child_counts, symbols, deltas, self._context_ranks[1:])
        self._compressed_levels += _compress_integers(child_counts) + _compress_integers(deltas)
        compressed_counts = _compress_integers(ngrams.counts[sorted_ngrams] - 1)
        return bytes([ngrams.order]) + self._compressed_levels + compressed_counts


def _compress_integers(integers: CountArray) -> bytes:
    """Compress seven bits and a continuation flag of each integer, and recurse on those flagged."""
    has_more_bits = integers > 127
    low_bytes = integers.astype(np.uint8) | has_more_bits.view(np.uint8) << 7
    compressed = _deflate_bytes(low_bytes.tobytes())
    if has_more_bits.any():
        compressed += _compress_integers(integers.compress(has_more_bits) >> 7)
    return compressed


def _deflate_bytes(content: bytes) -> bytes:
    """Apply DEFLATE without a header. In arrays of deltas, only runs are worth searching for."""
    compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS, memLevel=9, strategy=zlib.Z_RLE)
    chunks = [compressor.compress(content[block]) for block in iterate_blocks(len(content))]
    return b"".join(chunks) + compressor.flush()


def _argsort_by_counting(keys: CountArray, key_count: int) -> tuple[CountArray, CountArray]:
    """Return a stable argsort of `keys`, in linear time, and the count of each key."""
    counts = count_keys(keys, key_count)
    cursors = np.cumsum(counts, dtype=np.uint32) - counts
    order = np.empty_like(keys)
    for block in iterate_blocks(len(keys)):
        _scatter_indices(keys[block], block.start, cursors, order)
    return order, counts


@kernel
def _scatter_indices(keys: CountArray, offset: int, cursors: CountArray, order: CountArray) -> None:
    for index, key in enumerate(keys):
        order[cursors[key]] = offset + index
        cursors[key] += 1


@kernel
def _encode_level(
    sorted_ngrams: CountArray,
    child_counts: CountArray,
    symbols: CountArray,
    deltas: CountArray,
    ranks: CountArray,
) -> None:
    """Write the number of symbols skipped before each n-gram, and its rank as a context.

    Rank 0 is the start of a sentence.
    """
    position = 0
    for child_count in child_counts:
        next_symbol = 0
        for ngram in sorted_ngrams[position : position + child_count]:
            poll_interrupt(position)
            deltas[position] = symbols[ngram] - next_symbol
            next_symbol = symbols[ngram] + 1
            position += 1
            ranks[ngram] = position
