"""Score increasing prefixes of a text. Each function yields the rows of one result table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mdlstudy._runtime.errors import InputError
from mdlstudy.text.codes import compute_code_lengths
from mdlstudy.text.kneser_ney import compute_test_bits
from mdlstudy.text.markov import MarkovSource
from mdlstudy.text.stream import TokenStream, Vocabulary

ScoreRow = dict[str, Any]


def score_corpus_prefixes(
    training: TokenStream,
    test: TokenStream,
    *,
    max_vocabulary: int | None,
    max_order: int,
    min_events: int,
    size_count: int,
) -> Iterator[ScoreRow]:
    """Code each prefix of `training` with its own vocabulary, and evaluate it on `test`."""
    for step, prefix in enumerate(list_prefixes(training, min_events, size_count)):
        vocabulary = Vocabulary.from_stream(prefix, max_vocabulary)
        encoded_prefix = vocabulary.encode(prefix)
        test_bits = compute_test_bits(encoded_prefix, vocabulary.encode(test), max_order)
        yield from _create_rows(step, encoded_prefix, test_bits)


def score_markov_prefixes(
    source: MarkovSource, sample: TokenStream, *, max_order: int, min_events: int, size_count: int
) -> Iterator[ScoreRow]:
    """Code each prefix of `sample` with the alphabet of `source`, and compute its exact KL rate."""
    for step, prefix in enumerate(list_prefixes(sample, min_events, size_count)):
        yield from _create_rows(step, prefix, source.compute_kl_rates(prefix, max_order))


def list_prefixes(stream: TokenStream, min_events: int, size_count: int) -> list[TokenStream]:
    """Return `size_count` prefixes, spaced geometrically from `min_events` to the whole stream."""
    if len(stream) <= min_events:
        raise InputError(
            f"the text has only {len(stream):,} events to train on: "
            f"name a longer one, or lower text.smallest from {min_events:,}"
        )
    sizes = np.geomspace(min_events, len(stream), size_count)
    return [stream.get_prefix(round(size)) for size in sizes]


def _create_rows(step: int, stream: TokenStream, losses: list[float]) -> Iterator[ScoreRow]:
    """Yield a row for each code and order. `losses` has each order's bits per event."""
    for code, lengths in compute_code_lengths(stream, len(losses)).items():
        for length, loss in zip(lengths, losses, strict=True):
            yield {
                "step": step,
                "events": len(stream),
                "symbols": stream.symbol_count,
                "code": code,
                "order": length.order,
                "model_bits": length.model_bits,
                "data_bits": length.data_bits,
                "total_bits": length.total_bits,
                "judge_bits": loss,
            }
