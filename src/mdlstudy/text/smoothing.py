"""Whole orders under other smoothing than the judge's, to tell a code's effect from smoothing's."""

from collections.abc import Iterator, Sequence
from math import log, log2

import numpy as np
from scipy.special import gammaln

from mdlstudy.text.ngram_tree import NgramTree
from mdlstudy.text.ngrams import NgramCounts
from mdlstudy.text.sequential_gains import compute_context_gains
from mdlstudy.text.stream import TokenStream


def compute_add_half_code_bits(ngrams: NgramCounts, symbol_count: int) -> float:
    """Return the length of the sequential code in which P(x|h) = (c(h,x) + ½) / (c(h) + V/2)."""
    totals = np.bincount(ngrams.contexts, ngrams.counts)
    context_nats = (gammaln(totals + symbol_count / 2) - gammaln(symbol_count / 2)).sum()
    ngram_nats = (gammaln(ngrams.counts + 0.5) - gammaln(0.5)).sum()
    return float(context_nats - ngram_nats) / log(2)


def compute_kneser_ney_code_bits(tree: NgramTree) -> list[float]:
    """Return the data bits of the pruning's sequential code, at each whole order."""
    savings = np.cumsum([gains.sum() for gains in compute_context_gains(tree)])
    return [tree.training_count * log2(tree.symbol_count) - float(bits) for bits in savings]


def evaluate_add_half(ngrams: NgramCounts, test: TokenStream) -> float:
    """Return the bits per event of `test` under add-½ smoothing, which has no back-off."""
    test_ngrams = ngrams.event_ngrams[-len(test) :]
    totals = np.bincount(ngrams.contexts, ngrams.counts)[ngrams.contexts[test_ngrams]]
    probabilities = (ngrams.counts[test_ngrams] + 0.5) / (totals + test.symbol_count / 2)
    return float(-np.log2(probabilities).mean())


def evaluate_witten_bell(orders: Sequence[NgramCounts], test: TokenStream) -> Iterator[float]:
    """Yield the bits per event of `test` under interpolated Witten-Bell, at each of `orders`."""
    probabilities = np.full(len(test), 1 / test.symbol_count)
    for ngrams in orders:
        test_ngrams = ngrams.event_ngrams[-len(test) :]
        test_contexts = ngrams.contexts[test_ngrams]
        totals = np.bincount(ngrams.contexts, ngrams.counts)[test_contexts]
        # With 1 for an unseen context, the formula gives the lower order's probability.
        follower_counts = np.bincount(ngrams.contexts, ngrams.counts > 0).clip(1)[test_contexts]
        weights = ngrams.counts[test_ngrams] + follower_counts * probabilities
        probabilities = weights / (totals + follower_counts)
        yield float(-np.log2(probabilities).mean())
