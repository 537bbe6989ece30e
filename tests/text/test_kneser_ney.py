"""Kneser-Ney predictions, the split that they are evaluated on, and the exact KL rate."""

import numpy as np
import pytest
from hypothesis import given, settings

from mdlstudy.text.corpus import load_state_of_the_union
from mdlstudy.text.kneser_ney import compute_test_bits, count_with_test, predict_events
from mdlstudy.text.markov import MarkovSource
from mdlstudy.text.options import MAX_ORDER
from mdlstudy.text.stream import END, UNKNOWN, Vocabulary, split_sentences
from mdlstudy.text.tokenizer import tokenize

from support import text_reference as reference


def predict_all_orders(training, test, symbol_count, max_order):
    training_stream = reference.create_stream(training, symbol_count)
    test_stream = reference.create_stream(test, symbol_count)
    orders = count_with_test(training_stream, test_stream, max_order)
    return list(predict_events(orders, test_stream))


def assert_matches_reference(training, test, symbol_count, max_order):
    predictions = predict_all_orders(training, test, symbol_count, max_order)
    for order, probabilities in enumerate(predictions, 1):
        expected = reference.predict_kneser_ney(training, test, symbol_count, order)
        assert probabilities == pytest.approx(expected)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(reference.generate_events(5), reference.generate_events(5))
def test_probabilities_match_the_reference(training, test):
    assert_matches_reference(training, test, 5, MAX_ORDER)


def test_probabilities_match_the_reference_with_estimated_discounts():
    stream = tokenize(load_state_of_the_union()[:15_000], "word")
    events = stream.events.tolist()
    assert_matches_reference(events[:-60], events[-60:], stream.symbol_count, 4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(reference.generate_events(5), reference.generate_events(5, min_size=0))
def test_probabilities_of_the_next_event_sum_to_one(training, history):
    test = [event for symbol in range(5) for event in (*history, symbol, END)]
    for probabilities in predict_all_orders(training, test, 5, MAX_ORDER):
        next_probabilities = probabilities[len(history) :: len(history) + 2]
        assert next_probabilities.sum() == pytest.approx(1)
        assert next_probabilities.min() > 0


def sort_sentences(events):
    return sorted(bytes(events.tolist()).split(bytes([END])))


@pytest.mark.parametrize(("test_fraction", "test_count"), [(0.3, 3), (0.001, 1), (0.999, 9)])
def test_split_keeps_every_sentence_intact(test_fraction, test_count):
    stream = tokenize(" ".join(f"{f'w{n} ' * (n + 1)}." for n in range(10)), "word")
    training, test = split_sentences(stream, test_fraction, np.random.default_rng(0))
    assert test.sentence_count == test_count
    assert sort_sentences(np.append(training.events, test.events)) == sort_sentences(stream.events)


def test_vocabulary_keeps_the_most_frequent_tokens_of_its_stream():
    stream = reference.create_stream([2, 3, 3, 4, END, 5, END], 6)
    prefix_vocabulary = Vocabulary.from_stream(stream.get_prefix(5))
    assert prefix_vocabulary.encode(stream).events.tolist() == [3, 2, 2, 4, 0, UNKNOWN, 0]
    truncated = Vocabulary.from_stream(stream, max_size=2).encode(stream)
    assert truncated.events.tolist() == [3, 2, 2, UNKNOWN, 0, UNKNOWN, 0]
    assert truncated.symbol_count == 4


def test_bigram_gain_matches_a_worked_example():
    # Sentences of one token: a fair coin without context, and certain with it.
    source = MarkovSource(np.array([[0.0, 0, 1], [0, 0, 1], [1, 0, 0]]))
    assert (source.entropy_rate, source.bigram_gain) == pytest.approx((0, 1))
    assert source.sample(4, np.random.default_rng(0)).events.tolist() == [2, END, 2, END]


def test_source_without_dependence_has_no_bigram_gain():
    source = MarkovSource.create_random(6, 0, np.random.default_rng(0))
    assert source.bigram_gain == pytest.approx(0, abs=1e-12)


def test_exact_kl_rate_is_the_limit_of_held_out_bits():
    rng = np.random.default_rng(0)
    source = MarkovSource.create_random(4, 1, rng)
    training = source.sample(200, rng)
    test = source.sample(1_000_000, rng)
    true_bits = -np.log2(source.transitions[test.events[:-1], test.events[1:]]).mean()
    assert true_bits == pytest.approx(source.entropy_rate, abs=0.005)
    estimated_rates = np.array(compute_test_bits(training, test, 4)) - true_bits
    assert source.compute_kl_rates(training, 4) == pytest.approx(estimated_rates, abs=0.004)
