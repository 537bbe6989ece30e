"""The key `text`: the settings of the language-model study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mdlstudy._runtime.errors import InputError, LimitError, prefix_errors
from mdlstudy.text.corpus import check_text_files

_MAX_ENUMERATED_NGRAMS = 2_000_000  # for the exact KL rate
_SPECIAL_SYMBOL_COUNT = 2  # the end-of-sentence and unknown-token markers


def get_corpus_paths(settings: Mapping[str, Any]) -> list[str]:
    """Return the user's text files, or none if the corpus is the State of the Union addresses."""
    return [] if settings["corpus"] == "sotu" else settings["corpus"]


def check_text_settings(settings: Mapping[str, Any]) -> None:
    """Reject `settings` that are invalid in a way that the JSON schema cannot express."""
    with prefix_errors("text.corpus"):
        check_text_files(map(Path, get_corpus_paths(settings)))
    markov = settings["markov"]
    if markov["events"] <= settings["smallest"]:
        raise InputError("text.markov.events must be greater than text.smallest")
    ngram_count = count_possible_ngrams(max(markov["tokens"]), markov["max_order"])
    if ngram_count > _MAX_ENUMERATED_NGRAMS:
        raise LimitError(
            f"text.markov: the exact KL rate would list {ngram_count:,} n-grams, past the limit of "
            f"{_MAX_ENUMERATED_NGRAMS:,}: lower tokens or max_order"
        )


def count_possible_ngrams(token_count: int, order: int) -> int:
    """Count the n-grams of one `order` over `token_count` tokens and the special symbols."""
    return (token_count + _SPECIAL_SYMBOL_COUNT) ** order
