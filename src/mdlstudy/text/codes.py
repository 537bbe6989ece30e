"""The length of a text under each code, for models of each order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log2

import numpy as np

from mdlstudy._runtime.arrays import CountArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.text.ngrams import NgramCounts, count_ngrams
from mdlstudy.text.options import CODE_NAMES, CodeName
from mdlstudy.text.serialization import ModelCompressor
from mdlstudy.text.stream import TokenStream, iterate_blocks

# The columns of a context's statistics. They share a row, so that one cache miss loads both.
_TOTAL = 0  # c(h)
_DISTINCT_FOLLOWERS = 1  # T(h)


@dataclass(frozen=True)
class CodeLength:
    """The bits that one code spends on a model of one order, and on the text given that model."""

    order: int
    model_bits: float
    data_bits: float
    ngram_count: int  # the entries of the model's ARPA file

    @property
    def total_bits(self) -> float:
        """The sum of both parts."""
        return self.model_bits + self.data_bits


def compute_code_lengths(
    stream: TokenStream, max_order: int, *, include_compressed: bool = True
) -> dict[CodeName, list[CodeLength]]:
    """Compute each code's lengths of a non-empty `stream` at orders 1 to `max_order`.

    Leaving out the code "compressed" saves sorting the n-grams.
    """
    orders = count_ngrams(stream, max_order)
    return compute_lengths_from_counts(stream, orders, include_compressed=include_compressed)


def compute_lengths_from_counts(
    stream: TokenStream, orders: Iterable[NgramCounts], *, include_compressed: bool
) -> dict[CodeName, list[CodeLength]]:
    """Compute each code's lengths of `stream` at `orders`, which `count_ngrams` gives."""
    lengths: dict[CodeName, list[CodeLength]] = {
        code: [] for code in CODE_NAMES if include_compressed or code != "compressed"
    }
    compressor = ModelCompressor(stream)
    event_probabilities = np.full(len(stream), 1 / stream.symbol_count)
    ngram_count = stream.symbol_count + 1  # the unigrams, with `<s>`
    for ngrams in orders:
        order = ngrams.order
        if order > 1:
            ngram_count += int(np.count_nonzero(ngrams.padding_lengths <= 1))
        model_bits: dict[CodeName, float] = {
            "dense": _compute_dense_bits(stream, order),
            "sparse": _compute_sparse_bits(stream, ngrams),
            "parametric": _compute_parametric_bits(stream, order),
        }
        if include_compressed:
            model_bits["compressed"] = 8.0 * len(compressor.compress_next_order(ngrams))
        data_bits = _compute_maximum_likelihood_bits(ngrams)
        for code, bits in model_bits.items():
            lengths[code].append(CodeLength(order, bits, data_bits, ngram_count))
        prequential_bits = _compute_prequential_bits(ngrams, event_probabilities)
        lengths["prequential"].append(CodeLength(order, 0.0, prequential_bits, ngram_count))
    return lengths


def select_order(lengths: Sequence[CodeLength]) -> int:
    """Return the order with the fewest total bits. A tie goes to the lower order."""
    return min(lengths, key=lambda length: length.total_bits).order


def _compute_entry_bits(stream: TokenStream, order: int) -> int:
    """Return the bits of an n-gram's symbols and separators, at ⌈log(V + 1)⌉ bits each."""
    return (2 * order - 1) * stream.symbol_count.bit_length()


def _compute_dense_bits(stream: TokenStream, order: int) -> float:
    """Apply the slides' code, which lists all V^k possible n-grams and sends no counts."""
    return float(stream.symbol_count**order * _compute_entry_bits(stream, order))


def _compute_sparse_bits(stream: TokenStream, ngrams: NgramCounts) -> float:
    """Send the number of observed n-grams, and then each of them with its count."""
    ngram_count = len(ngrams.counts)
    counts, frequencies = _compute_count_frequencies(ngrams.counts)
    entry_bits = ngram_count * _compute_entry_bits(stream, ngrams.order)
    count_bits = (frequencies * _compute_gamma_bits(counts)).sum()
    return float(_compute_gamma_bits(ngram_count) + entry_bits + count_bits)


def _compute_parametric_bits(stream: TokenStream, order: int) -> float:
    """Charge half of log(events) for each free parameter."""
    parameter_count = stream.symbol_count ** (order - 1) * (stream.symbol_count - 1)
    return parameter_count * log2(len(stream)) / 2


def _compute_gamma_bits(number: int | IntArray) -> IntArray:
    """Return the length of Elias's gamma code, 2⌊log n⌋ + 1."""
    _, exponent = np.frexp(number)
    return 2 * exponent.astype(np.int64) - 1  # int32 would overflow in a sum of bits


def _compute_maximum_likelihood_bits(ngrams: NgramCounts) -> float:
    """Compute −Σ c(h,x) log(c(h,x)/c(h)), as Σ c(h) log c(h) − Σ c(h,x) log c(h,x)."""
    context_totals = np.bincount(ngrams.contexts, ngrams.counts).astype(np.uint32)
    return _sum_c_log_c(context_totals) - _sum_c_log_c(ngrams.counts)


def _sum_c_log_c(counts: CountArray) -> float:
    distinct_counts, frequencies = _compute_count_frequencies(counts)
    return float((frequencies * distinct_counts * np.log2(distinct_counts)).sum())


def _compute_count_frequencies(counts: CountArray) -> tuple[IntArray, IntArray]:
    """Return the distinct positive counts, which are few, and how often each occurs."""
    frequencies = np.bincount(counts)
    distinct_counts = np.flatnonzero(frequencies[1:]) + 1
    return distinct_counts, frequencies[distinct_counts]


def _compute_prequential_bits(ngrams: NgramCounts, probabilities: FloatArray) -> float:
    """Update each event's probability from the order below to this one, and sum the bits."""
    running_counts = np.zeros(len(ngrams.counts), np.uint32)
    context_statistics = np.zeros((ngrams.context_count, 2), np.uint32)
    for block in iterate_blocks(len(probabilities)):
        _apply_witten_bell(
            ngrams.event_ngrams[block],
            ngrams.contexts,
            running_counts,
            context_statistics,
            probabilities[block],
        )
    return float(-np.log2(probabilities).sum())


@kernel
def _apply_witten_bell(
    event_ngrams: CountArray,
    contexts: CountArray,
    running_counts: CountArray,
    context_statistics: CountArray,
    probabilities: FloatArray,
) -> None:
    """Set P(x|h) = (c(h,x) + T(h)·P(x|shorter h)) / (c(h) + T(h)), from earlier events only."""
    for event_index, ngram in enumerate(event_ngrams):
        statistics = context_statistics[contexts[ngram]]
        total = statistics[_TOTAL]
        follower_count = statistics[_DISTINCT_FOLLOWERS]
        if total:
            weight = running_counts[ngram] + follower_count * probabilities[event_index]
            probabilities[event_index] = weight / (total + follower_count)
        statistics[_TOTAL] += 1
        statistics[_DISTINCT_FOLLOWERS] += running_counts[ngram] == 0
        running_counts[ngram] += 1
