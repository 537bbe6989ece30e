"""The pruning of the context tree, and Kneser-Ney on a set of n-grams."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import ngram
from mdlstudy.text import sequential_gains
from mdlstudy.text.backoff_model import fit_backoff_model
from mdlstudy.text.kneser_ney import compute_test_bits, count_with_test
from mdlstudy.text.ngram_tree import NgramTree
from mdlstudy.text.pruning import prune_contexts

from support import pruning_reference as reference
from support.text_reference import create_stream, generate_events

SYMBOL_COUNT = 4


def create_tree(events, max_order, test_events=(0,), symbol_count=SYMBOL_COUNT):
    training = create_stream(events, symbol_count)
    orders = count_with_test(training, create_stream(test_events, symbol_count), max_order)
    return NgramTree.from_counts(list(orders), training)


def draw_repetitive_events(seed):
    """Draw from a few sentences over two tokens, so that some long contexts are worth keeping."""
    rng = np.random.default_rng(seed)
    sentences = [[*rng.integers(2, 4, rng.integers(2, 6)).tolist(), 0] for _ in range(2)]
    return [
        event for index in rng.integers(2, size=rng.integers(4, 16)) for event in sentences[index]
    ]


def check_against_enumeration(events, max_order):
    """Check the pruning, and return whether it keeps some long contexts but not all."""
    tree = create_tree(events, max_order)
    pruning = prune_contexts(tree)
    lengths = reference.enumerate_prunings(events, SYMBOL_COUNT, max_order)
    ngram_set = reference.decode_ngram_set(tree, pruning.ngram_set, events)
    assert (pruning.model_bits, pruning.data_bits) == pytest.approx(lengths[ngram_set])
    assert sum(lengths[ngram_set]) == pytest.approx(min(map(sum, lengths.values())))
    return len(pruning.ngram_set) > 2 and ngram_set != max(lengths, key=len)


@settings(deadline=None, max_examples=40)
@given(generate_events(SYMBOL_COUNT).map(lambda events: events[:18]), st.integers(1, 4))
def test_pruning_is_the_shortest_of_all_trees(events, max_order):
    check_against_enumeration(events, max_order)


def test_partial_trees_are_the_shortest_of_all_trees(monkeypatch):
    monkeypatch.setattr(sequential_gains, "_BLOCK_SIZE", 7)
    is_partial = [check_against_enumeration(draw_repetitive_events(seed), 4) for seed in range(20)]
    assert sum(is_partial) >= 10


def test_gain_survives_a_ratio_past_the_float_range():
    events = [2, 3] * 2000
    gains = sequential_gains.compute_context_gains(create_tree(events, 2))
    assert gains[1].sum() == pytest.approx(len(events), rel=0.01)  # one bit for each event


@settings(deadline=None, max_examples=40)
@given(
    generate_events(SYMBOL_COUNT), generate_events(SYMBOL_COUNT), st.integers(1, 4), st.randoms()
)
def test_any_ngram_set_matches_the_reference(events, test_events, max_order, random):
    tree = create_tree(events, max_order, test_events)
    masks = tree.select_whole_order(max_order)
    for mask in masks[1:]:
        mask &= [random.random() < 0.4 for _ in mask]
    masks = tree.add_required_ngrams(masks)
    ngram_set = reference.decode_ngram_set(tree, masks, events)
    expected = reference.predict_with_ngram_set(
        events, test_events, SYMBOL_COUNT, max_order, ngram_set
    )
    bits = fit_backoff_model(tree, masks).compute_test_bits()
    assert bits == pytest.approx(-np.log2(expected).mean())


def test_whole_order_is_the_judge():
    events = np.random.default_rng(0).zipf(1.5, 3000) % 30
    training, test = events[:2500], events[2500:]
    tree = create_tree(training, 5, test, symbol_count=30)
    models = [fit_backoff_model(tree, tree.select_whole_order(order)) for order in range(1, 6)]
    expected = compute_test_bits(create_stream(training, 30), create_stream(test, 30), 5)
    assert [model.compute_test_bits() for model in models] == pytest.approx(expected)


@pytest.mark.parametrize("symbol_count", [5, 2000])
def test_independent_events_keep_only_unigrams(symbol_count):
    events = np.random.default_rng(0).zipf(1.3, 20_000) % symbol_count
    assert len(prune_contexts(create_tree(events, 6, symbol_count=symbol_count)).ngram_set) == 1


def test_only_the_informative_long_contexts_are_kept():
    rng = np.random.default_rng(0)
    events = [2, 2]
    for symbol in rng.integers(2, 5, 5000).tolist():
        events.append(4 if events[-2:] == [2, 3] else symbol)
    tree = create_tree(events, 5, symbol_count=5)
    ngram_set = reference.decode_ngram_set(tree, prune_contexts(tree).ngram_set, events)
    # The symbol before matters only after a 3.
    assert {ngram[:-1] for ngram in ngram_set if len(ngram) > 2} == {(2, 3), (3, 3), (4, 3)}


def test_pruning_changes_no_other_result():
    text = "a b c d. b a c. a b d. " * 40
    plain_result = ngram(io.StringIO(text)).to_dict()
    pruned_result = ngram(io.StringIO(text), prune=True).to_dict()
    assert pruned_result["pruned"].keys() == plain_result["orders"][0].keys()
    assert pruned_result | {"pruned": None} == plain_result


def test_single_sentence_is_pruned_but_not_evaluated():
    pruned = ngram(io.StringIO("alone"), prune=True).pruned
    assert (pruned.order, pruned.ngram_count, pruned.held_out_bits) == (1, 4, None)
