"""Held-out bits under interpolated modified Kneser-Ney (Chen and Goodman, 1998)."""

from collections.abc import Iterable, Iterator

import numpy as np

from mdlstudy._runtime.arrays import CountArray, FloatArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.text.ngrams import NgramCounts, count_ngrams
from mdlstudy.text.stream import END, TokenStream, iterate_blocks

# For counts of 0, 1, 2 and more, when the text is too small or too regular to estimate them.
_DEFAULT_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])

# The columns of a context's statistics. They share a row, so that one cache miss loads both.
_TOTAL = 0  # c(h)
_DISCOUNTED_MASS = 1


def compute_test_bits(training: TokenStream, test: TokenStream, max_order: int) -> list[float]:
    """Return the bits per event of `test` at orders 1 to `max_order`, in a shared vocabulary."""
    return evaluate_counts(count_with_test(training, test, max_order), test)


def count_with_test(
    training: TokenStream, test: TokenStream, max_order: int
) -> Iterator[NgramCounts]:
    """Count `training`. An end marker and `test` follow it, so that their n-grams get ids too."""
    events = np.concatenate([training.events, [np.uint32(END)], test.events])
    stream = TokenStream(events, training.symbol_count)
    return count_ngrams(stream, max_order, counted_events=len(training))


def evaluate_counts(orders: Iterable[NgramCounts], test: TokenStream) -> list[float]:
    """Return the bits per event of `test` at each of `orders`, which `count_with_test` gives."""
    predictions = predict_events(orders, test)
    return [float(-np.log2(probabilities).mean()) for probabilities in predictions]


def predict_events(orders: Iterable[NgramCounts], test: TokenStream) -> Iterator[FloatArray]:
    """Yield the probability of each event of `test`, under the model of each order in turn."""
    backoff_probabilities = np.full(len(test), 1 / test.symbol_count)
    lower_ngrams = None
    for ngrams in orders:
        if lower_ngrams is not None:
            backoff_probabilities = _interpolate_order(
                lower_ngrams, _count_continuations(lower_ngrams, ngrams), backoff_probabilities
            )
        yield _interpolate_order(ngrams, ngrams.counts, backoff_probabilities)
        lower_ngrams = ngrams


def _count_continuations(ngrams: NgramCounts, higher_ngrams: NgramCounts) -> CountArray:
    """Count the distinct symbols before each n-gram. One that starts a sentence keeps its count."""
    continuation_counts = np.zeros_like(ngrams.counts)
    for block in iterate_blocks(len(higher_ngrams.counts)):
        _count_suffixes(
            higher_ngrams.first_events[block],
            higher_ngrams.counts[block],
            ngrams.event_ngrams,
            continuation_counts,
        )
    return np.where(ngrams.padding_lengths > 0, ngrams.counts, continuation_counts)


def _interpolate_order(
    ngrams: NgramCounts, counts: CountArray, backoff_probabilities: FloatArray
) -> FloatArray:
    """Discount `counts`, and give that mass to the test events' `backoff_probabilities`."""
    counts = counts * (ngrams.padding_lengths <= 1)  # further padding adds no information
    discounts = estimate_discounts(counts)
    context_statistics = np.zeros((ngrams.context_count, 2))
    for block in iterate_blocks(len(counts)):
        _accumulate_contexts(ngrams.contexts[block], counts[block], discounts, context_statistics)
    probabilities = backoff_probabilities.copy()
    test_ngrams = ngrams.event_ngrams[-len(probabilities) :]
    for block in iterate_blocks(len(test_ngrams)):
        _mix_with_backoff(
            test_ngrams[block],
            ngrams.contexts,
            counts,
            discounts,
            context_statistics,
            probabilities[block],
        )
    return probabilities


def estimate_discounts(counts: CountArray) -> FloatArray:
    """Return D(j) = j − (j+1)·Y·n(j+1)/n(j), where Y = n(1)/(n(1) + 2n(2)).

    n(j) is the number of n-grams with count j.
    """
    n = np.array([np.count_nonzero(counts == count) for count in (1, 2, 3, 4)])
    if not n[:3].all():
        return _DEFAULT_DISCOUNTS
    j = np.arange(1, 4)
    discounts = j - (j + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.append(0.0, discounts) if (discounts > 0).all() else _DEFAULT_DISCOUNTS


@kernel
def _count_suffixes(
    first_events: CountArray,
    counts: CountArray,
    event_suffixes: CountArray,
    suffix_counts: CountArray,
) -> None:
    for ngram, event_index in enumerate(first_events):
        suffix_counts[event_suffixes[event_index]] += counts[ngram] > 0


@kernel
def _accumulate_contexts(
    contexts: CountArray, counts: CountArray, discounts: FloatArray, context_statistics: FloatArray
) -> None:
    for ngram, count in enumerate(counts):
        context_statistics[contexts[ngram], _TOTAL] += count
        context_statistics[contexts[ngram], _DISCOUNTED_MASS] += discounts[min(count, 3)]


@kernel
def _mix_with_backoff(
    test_ngrams: CountArray,
    contexts: CountArray,
    counts: CountArray,
    discounts: FloatArray,
    context_statistics: FloatArray,
    probabilities: FloatArray,
) -> None:
    """Set P(x|h) = (c(h,x) − D + discounted mass(h)·P(x|shorter h)) / c(h)."""
    for event_index, ngram in enumerate(test_ngrams):
        total = context_statistics[contexts[ngram], _TOTAL]
        if total:
            discounted_count = counts[ngram] - discounts[min(counts[ngram], 3)]
            backoff_mass = context_statistics[contexts[ngram], _DISCOUNTED_MASS]
            weight = discounted_count + backoff_mass * probabilities[event_index]
            probabilities[event_index] = weight / total
