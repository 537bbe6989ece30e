"""The code "compressed" is a true two-part code: a decoder recovers the model, then the text."""

import io
from collections import Counter, namedtuple
from fractions import Fraction
from math import ceil, log2

import pytest
from hypothesis import given, settings

from mdlstudy import ngram
from mdlstudy.text.codes import compute_code_lengths
from mdlstudy.text.corpus import load_state_of_the_union
from mdlstudy.text.ngrams import count_ngrams
from mdlstudy.text.options import MAX_ORDER, TOKEN_UNITS
from mdlstudy.text.serialization import ModelCompressor
from mdlstudy.text.stream import END
from mdlstudy.text.tokenizer import tokenize

from support import text_reference as reference

Interval = namedtuple("Interval", "start width")


def compress_models(stream, max_order):
    """Pair each order's compressed model with the code length that is reported for it."""
    models = map(ModelCompressor(stream).compress_next_order, count_ngrams(stream, max_order))
    return zip(models, compute_code_lengths(stream, max_order)["compressed"], strict=True)


def assert_round_trip(stream, max_order):
    for model, length in compress_models(stream, max_order):
        counts, remainder = reference.decode_model(model + b"trailing bytes")
        entries = list(reference.iterate_ngrams(stream.events.tolist(), length.order))
        assert counts == Counter(entries)
        assert remainder == b"trailing bytes"
        context_totals = Counter(entry[:-1] for entry in entries)
        data_bits = -sum(log2(counts[entry] / context_totals[entry[:-1]]) for entry in entries)
        assert length.model_bits == 8 * len(model)
        assert length.data_bits == pytest.approx(data_bits, abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(reference.generate_events(5))
def test_round_trip_of_arbitrary_events(events):
    assert_round_trip(reference.create_stream(events, 5), MAX_ORDER)


@pytest.mark.parametrize("unit", TOKEN_UNITS)
def test_round_trip_of_real_text(unit):
    assert_round_trip(tokenize(load_state_of_the_union()[:30_000], unit), 4)


@pytest.mark.parametrize("block_size", [1, 7, 64])
def test_result_does_not_depend_on_the_block_size(block_size, monkeypatch):
    text = load_state_of_the_union()[:3000]
    expected = ngram(io.StringIO(text), max_order=4, code="compressed")
    monkeypatch.setattr("mdlstudy.text.stream.BLOCK_SIZE", block_size)
    assert ngram(io.StringIO(text), max_order=4, code="compressed") == expected


@pytest.mark.parametrize("integer", [127, 128, 129, 130, 128**2, 128**2 + 1, 128**2 + 2])
def test_round_trip_of_multibyte_deltas_and_counts(integer, monkeypatch):
    monkeypatch.setattr("mdlstudy.text.stream.BLOCK_SIZE", 100)
    events = [*[integer] * integer, END, *range(200)]
    assert_round_trip(reference.create_stream(events, integer + 200), 2)


def partition_unit_interval(counts, history):
    """Map each symbol that can follow `history` to its interval in an arithmetic code."""
    order = len(next(iter(counts)))
    context = list(reference.iterate_ngrams([*history, END], order))[-1][:-1]
    row = {entry[-1]: count for entry, count in counts.items() if entry[:-1] == context}
    intervals = {}
    start = Fraction(0)
    for symbol, count in row.items():
        intervals[symbol] = Interval(start, Fraction(count, sum(row.values())))
        start += intervals[symbol].width
    return intervals


@settings(derandomize=True, deadline=None, max_examples=30)
@given(reference.generate_events(4))
def test_arithmetic_code_is_within_two_bits_of_the_total(events):
    for model, length in compress_models(reference.create_stream(events, 4), 3):
        counts, _ = reference.decode_model(model)
        lower_bound = Fraction(0)
        width = Fraction(1)
        for index, event in enumerate(events):
            interval = partition_unit_interval(counts, events[:index])[event]
            lower_bound += width * interval.start
            width *= interval.width
        bit_count = ceil(length.total_bits - 8 * len(model)) + 1
        code_point = Fraction(ceil(lower_bound * 2**bit_count), 2**bit_count)
        decoded = []
        for _ in range(sum(counts.values())):
            intervals = partition_unit_interval(counts, decoded)
            symbol = [key for key in intervals if intervals[key].start <= code_point][-1]
            code_point = (code_point - intervals[symbol].start) / intervals[symbol].width
            decoded.append(symbol)
        assert decoded == events
