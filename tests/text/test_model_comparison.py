"""Count cut-offs, entropy pruning and the other kinds of smoothing, against their definitions."""

from collections import Counter
from math import log, log2

import numpy as np
import pandas as pd
import pytest

from mdlstudy.text.kneser_ney import count_with_test
from mdlstudy.text.model_comparison import compare_models
from mdlstudy.text.ngram_tree import NgramTree
from mdlstudy.text.pruning_baselines import (
    compute_removal_losses,
    select_by_count,
    select_by_entropy,
)
from mdlstudy.text.stream import END

from support import pruning_reference as reference
from support.text_reference import create_stream, iterate_ngrams

SYMBOL_COUNT = 5
MAX_ORDER = 4
EVENTS = np.random.default_rng(0).choice([0, 2, 3, 4], 130, p=[0.15, 0.5, 0.25, 0.1]).tolist()
TRAINING = [*EVENTS[:100], END]
TEST = [*EVENTS[100:], 1]
COUNTS = reference.count_all_ngrams(TRAINING, MAX_ORDER)


@pytest.fixture(scope="module")
def tree():
    training = create_stream(TRAINING, SYMBOL_COUNT)
    orders = count_with_test(training, create_stream(TEST, SYMBOL_COUNT), MAX_ORDER)
    return NgramTree.from_counts(list(orders), training)


@pytest.fixture(scope="module")
def scores():
    streams = (create_stream(events, SYMBOL_COUNT) for events in (TRAINING, TEST))
    return pd.DataFrame(compare_models(*streams, MAX_ORDER)).set_index(
        ["model", "smoothing", "order"]
    )


@pytest.mark.parametrize("select_ngrams", [select_by_count, select_by_entropy])
def test_baseline_has_exactly_the_requested_size(tree, select_ngrams):
    for ngram_count in range(SYMBOL_COUNT + 1, len(COUNTS) + 3):
        assert tree.count_stored_ngrams(select_ngrams(tree, ngram_count)) == ngram_count


@pytest.mark.parametrize("cutoff", [1, 2, 5])
def test_cutoff_keeps_the_ngrams_above_it(tree, cutoff):
    expected = {ngram for ngram, count in COUNTS.items() if count > cutoff or len(ngram) == 1}
    masks = select_by_count(tree, len(expected) + 2)  # with <s> and <unk>
    assert reference.decode_ngram_set(tree, masks, TRAINING) == expected


def test_removal_loss_is_the_relative_entropy(tree):
    counts = reference.adjust_counts(COUNTS, COUNTS)

    def predict_symbols(context):
        lower = predict_symbols(context[1:]) if context else [1 / SYMBOL_COUNT] * SYMBOL_COUNT
        discounts = reference.estimate_order_discounts(counts, len(context) + 1)
        return [
            reference.interpolate((*context, symbol), counts, discounts, probability)
            for symbol, probability in enumerate(lower)
        ]

    losses = compute_removal_losses(tree)[2]
    totals = Counter(ngram[:-1] for ngram in COUNTS.elements())
    for ngram, ngram_id in zip(
        iterate_ngrams(TRAINING, 3), tree.levels[2].event_ngrams, strict=False
    ):
        if ngram not in COUNTS:
            continue
        context = ngram[:-1]
        old = predict_symbols(context)
        lower = predict_symbols(context[1:])
        backed_off = [
            x for x in range(SYMBOL_COUNT) if x == ngram[-1] or (*context, x) not in COUNTS
        ]
        weight = sum(old[x] for x in backed_off) / sum(lower[x] for x in backed_off)
        divergence = sum(old[x] * log(old[x] / (weight * lower[x])) for x in backed_off)
        assert losses[ngram_id] == pytest.approx(totals[context] * divergence)


def compute_add_half_bits(training, ngram, order):
    counts = Counter(iterate_ngrams(training, order))
    total = sum(count for other, count in counts.items() if other[:-1] == ngram[:-1])
    return -log2((counts[ngram] + 0.5) / (total + SYMBOL_COUNT / 2))


@pytest.mark.parametrize("order", range(1, MAX_ORDER + 1))
def test_add_half_matches_its_definition(scores, order):
    row = scores.loc["whole", "add_half", order]
    test_bits = [
        compute_add_half_bits(TRAINING, ngram, order) for ngram in iterate_ngrams(TEST, order)
    ]
    sequential_bits = sum(
        compute_add_half_bits(TRAINING[:index], ngram, order)
        for index, ngram in enumerate(iterate_ngrams(TRAINING, order))
    )
    assert row.held_out_bits == pytest.approx(np.mean(test_bits))
    assert row.sequential_bits == pytest.approx(sequential_bits)


@pytest.mark.parametrize("order", range(1, MAX_ORDER + 1))
def test_witten_bell_matches_its_definition(scores, order):
    counts = Counter(
        ngram for length in range(1, order + 1) for ngram in iterate_ngrams(TRAINING, length)
    )
    test_bits = []
    for ngram in iterate_ngrams(TEST, order):
        probability = 1 / SYMBOL_COUNT
        for suffix in (ngram[-length:] for length in range(1, order + 1)):
            if row := [count for other, count in counts.items() if other[:-1] == suffix[:-1]]:
                probability = (counts[suffix] + len(row) * probability) / (sum(row) + len(row))
        test_bits.append(-log2(probability))
    assert scores.held_out_bits["whole", "witten_bell", order] == pytest.approx(np.mean(test_bits))


def test_sequential_kneser_ney_matches_its_definition(scores):
    predictions = reference.list_sequential_predictions(TRAINING, SYMBOL_COUNT, MAX_ORDER)
    for order in range(1, MAX_ORDER + 1):
        expected = -sum(
            log2(
                prediction[
                    max((context for context in prediction if len(context) < order), key=len)
                ]
            )
            for prediction in predictions
        )
        assert scores.sequential_bits["whole", "kneser_ney", order] == pytest.approx(expected)
