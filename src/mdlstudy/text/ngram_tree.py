"""The n-grams of all orders, each linked to its prefix and its suffix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, CountArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.text.ngrams import NgramCounts
from mdlstudy.text.stream import TokenStream, gather_values, iterate_blocks

# A set of n-grams: for each order from 1, a mask over its ids. It holds every unigram, and the
# suffix of each member.
NgramSet = list[BoolArray]


@dataclass(frozen=True)
class NgramLevel:
    """The n-grams of one order, with the ids of `NgramCounts`."""

    event_ngrams: CountArray  # indexed by event; the other arrays by n-gram id
    counts: CountArray  # 0 if it is not in the training events, or repeats the start padding
    contexts: CountArray  # 0 at the start of a sentence, else 1 + the id of the prefix
    suffixes: CountArray  # the id of the n-gram without its first symbol; 0 for a unigram
    first_events: CountArray
    context_count: int


@dataclass(frozen=True)
class NgramTree:
    """The levels of a stream that has `training_count` training events, and then any others."""

    levels: list[NgramLevel]
    training_count: int
    symbol_count: int
    longest_ngram_count: int  # of distinct training n-grams at the last level, with any padding

    @classmethod
    def from_counts(cls, orders: Sequence[NgramCounts], training: TokenStream) -> NgramTree:
        """Link `orders`, which were counted on `training` and perhaps on a test stream."""
        levels: list[NgramLevel] = []
        for ngrams in orders:
            suffixes = np.zeros(len(ngrams.counts), np.uint32)
            context_count = 1
            if levels:
                context_count += len(levels[-1].counts)
                suffixes = gather_values(levels[-1].event_ngrams, ngrams.first_events)
            counts = ngrams.counts * (ngrams.padding_lengths <= 1)
            levels.append(
                NgramLevel(
                    ngrams.event_ngrams,
                    counts,
                    ngrams.contexts,
                    suffixes,
                    ngrams.first_events,
                    context_count,
                )
            )
        longest_ngram_count = int(np.count_nonzero(orders[-1].counts))
        return cls(levels, len(training), training.symbol_count, longest_ngram_count)

    def select_whole_order(self, order: int) -> NgramSet:
        """Return all training n-grams of up to `order` symbols."""
        return [level.counts > 0 for level in self.levels[:order]]

    def add_required_ngrams(self, ngram_set: NgramSet) -> NgramSet:
        """Close `ngram_set` under prefixes and suffixes: a prefix stores a back-off weight."""
        closure = [mask.copy() for mask in ngram_set]
        for index in reversed(range(1, len(closure))):
            level = self.levels[index]
            contexts = level.contexts[closure[index]]
            closure[index - 1][contexts[contexts > 0] - 1] = True
            closure[index - 1][level.suffixes[closure[index]]] = True
        return closure

    def count_stored_ngrams(self, ngram_set: NgramSet) -> int:
        """Count the entries of the ARPA file of `ngram_set`. `<s>` is one more unigram."""
        higher_masks = self.add_required_ngrams(ngram_set)[1:]
        return self.symbol_count + 1 + sum(int(np.count_nonzero(mask)) for mask in higher_masks)

    def compute_adjusted_counts(self, ngram_set: NgramSet, index: int) -> CountArray:
        """Count each n-gram of level `index`, but only once for each extension in `ngram_set`.

        Those are Kneser-Ney's continuation counts if the set has every extension by an older
        symbol, and the raw counts if it has none.
        """
        counts = self.levels[index].counts.copy()
        if index + 1 < len(ngram_set):
            higher = self.levels[index + 1]
            repeated_ids = np.flatnonzero(ngram_set[index + 1] & (higher.counts > 1))
            for block in iterate_blocks(len(repeated_ids)):
                _subtract_repeats(repeated_ids[block], higher.counts, higher.suffixes, counts)
        return counts


@kernel
def _subtract_repeats(
    ngram_ids: IntArray, counts: CountArray, suffixes: CountArray, suffix_counts: CountArray
) -> None:
    for ngram in ngram_ids:
        suffix_counts[suffixes[ngram]] -= counts[ngram] - 1
