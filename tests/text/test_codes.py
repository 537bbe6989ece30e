"""The codes whose lengths are formulas. test_serialization.py has the code "compressed"."""

from itertools import product
from math import log2
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings

from mdlstudy.text.codes import _compute_sparse_bits, compute_code_lengths, select_order
from mdlstudy.text.controls import create_controls
from mdlstudy.text.corpus import load_state_of_the_union
from mdlstudy.text.ngrams import count_ngrams
from mdlstudy.text.options import CODE_NAMES, MAX_ORDER, TOKEN_UNITS
from mdlstudy.text.tokenizer import tokenize

from support import text_reference as reference


def test_lengths_match_a_worked_example():
    # Events: a b $ a a $. V = 4 with the unknown marker, so w = 3.
    lengths = compute_code_lengths(tokenize("A b. A a!", "word"), 2)
    # Only `a` has a choice of follower.
    likelihood_bits = [3 * log2(2) + log2(6) + 2 * log2(3), 3 * log2(3)]
    # Unigram counts 3, 1, 2. Bigrams: ^a twice, and ab, b$, aa, a$ once.
    sparse_bits = [3 + 3 * 3 + (3 + 1 + 3), 5 + 5 * 9 + (3 + 1 + 1 + 1 + 1)]
    unigram_probabilities = [1 / 4, 1 / 8, 1 / 8, 7 / 24, 11 / 28, 7 / 32]
    bigram_probabilities = [1 / 4, 1 / 8, 1 / 8, (1 + 7 / 24) / 2, 11 / 28 / 2, 2 * 7 / 32 / 4]
    prequential_bits = -np.log2([unigram_probabilities, bigram_probabilities]).sum(axis=1)
    expected = {
        "dense": ([4 * 3, 16 * 9], likelihood_bits),
        "sparse": (sparse_bits, likelihood_bits),
        "parametric": ([1.5 * log2(6), 6 * log2(6)], likelihood_bits),
        "prequential": ([0, 0], prequential_bits),
    }
    for code, (model_bits, data_bits) in expected.items():
        assert [length.model_bits for length in lengths[code]] == pytest.approx(model_bits)
        assert [length.data_bits for length in lengths[code]] == pytest.approx(data_bits)


@pytest.mark.parametrize("symbol_count", [3, 7, 8])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(events=reference.generate_events(8))
def test_lengths_match_the_reference(symbol_count, events):
    events = [event % symbol_count for event in events]
    stream = reference.create_stream(events, symbol_count)
    for code, lengths in compute_code_lengths(stream, MAX_ORDER, include_compressed=False).items():
        for order, length in enumerate(lengths, 1):
            model_bits = reference.compute_model_bits(code, events, symbol_count, order)
            if code == "prequential":
                data_bits = reference.compute_witten_bell_bits(events, symbol_count, order)
            else:
                data_bits = reference.compute_maximum_likelihood_bits(events, order)
            assert length.model_bits == pytest.approx(model_bits, abs=1e-9)
            assert length.data_bits == pytest.approx(data_bits, abs=1e-9)


def compute_prequential_bits(events, symbol_count, max_order):
    lengths = compute_code_lengths(reference.create_stream(events, symbol_count), max_order)
    return np.array([length.total_bits for length in lengths["prequential"]])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(reference.generate_events(4))
def test_prequential_probabilities_of_the_next_event_sum_to_one(events):
    prefix_bits = compute_prequential_bits(events, 4, MAX_ORDER)
    probabilities = [
        2 ** (prefix_bits - compute_prequential_bits([*events, symbol], 4, MAX_ORDER))
        for symbol in range(4)
    ]
    assert sum(probabilities) == pytest.approx(np.ones(MAX_ORDER))


def test_prequential_code_is_complete():
    bits = [compute_prequential_bits(events, 3, 3)[-1] for events in product(range(3), repeat=5)]
    assert np.exp2(np.negative(bits)).sum() == pytest.approx(1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(reference.generate_events(4))
def test_maximum_likelihood_rows_sum_to_one(events):
    for ngrams in count_ngrams(reference.create_stream(events, 4), MAX_ORDER):
        contexts = [ngram[:-1] for ngram in reference.iterate_ngrams(events, ngrams.order)]
        context_totals = [contexts.count(contexts[index]) for index in ngrams.first_events]
        row_sums = np.bincount(ngrams.contexts, ngrams.counts / context_totals)
        assert row_sums[ngrams.contexts] == pytest.approx(1)


@pytest.mark.parametrize("unit", TOKEN_UNITS)
def test_every_code_selects_unigrams_on_both_controls(unit):
    stream = tokenize(load_state_of_the_union()[:400_000], unit)
    assert select_order(compute_code_lengths(stream, 2)["prequential"]) == 2  # there is dependence
    controls = create_controls(stream, np.random.default_rng(0))
    assert sorted(controls["shuffled"].events) == sorted(stream.events)
    for control in ("shuffled", "iid"):
        lengths = compute_code_lengths(controls[control], MAX_ORDER)
        assert [select_order(lengths[code]) for code in CODE_NAMES] == [1] * len(CODE_NAMES)


def test_tie_selects_the_lower_order():
    lengths = compute_code_lengths(reference.create_stream([2], 3), 3)
    assert select_order(lengths["prequential"]) == 1


def test_sparse_model_may_exceed_32_bit_integers():
    ngram_count = 7_000_000
    stream = reference.create_stream([2], symbol_count=2**31)
    ngrams = SimpleNamespace(order=6, counts=np.ones(ngram_count, np.uint32))
    expected = reference.compute_gamma_bits(ngram_count) + ngram_count * (11 * 32 + 1)
    assert _compute_sparse_bits(stream, ngrams) == expected > 2**31
