"""Estimates of the memory and the time that the text study's jobs need."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mdlstudy.study.config.text import count_possible_ngrams

_STATE_OF_THE_UNION_MB = 12


def measure_corpus_mb(corpus_paths: Sequence[str]) -> float:
    """Return the size of the files in `corpus_paths`, or of the default corpus without any."""
    return sum(Path(path).stat().st_size for path in corpus_paths) / 1e6 or _STATE_OF_THE_UNION_MB


def estimate_markov_text_mb(markov_settings: Mapping[str, Any], token_count: int) -> float:
    """Estimate the size of a text that costs as much as a source's sample and all its n-grams."""
    max_order = markov_settings["max_order"]
    enumerated_event_count = count_possible_ngrams(token_count, max_order) * max_order
    return (markov_settings["events"] + enumerated_event_count) / 1e6


def estimate_text_memory_mb(text_mb: float) -> float:
    """Estimate the memory for a text: at most one event a byte, with about 80 bytes of counts."""
    return 500 + 80 * text_mb


def estimate_text_minutes(text_mb: float, pass_count: float) -> float:
    """Estimate the time for a text: two seconds to count and score a megabyte at every order."""
    return 2 + text_mb * pass_count / 30
