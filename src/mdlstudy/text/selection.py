"""Select the order, or the contexts, of an n-gram model for one text."""

import io
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from itertools import repeat
from numbers import Integral
from pathlib import Path
from typing import Any, cast

import numpy as np

from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.messages import Option
from mdlstudy._runtime.progress import ProgressCallback, checkpoint, report_progress, scale_progress
from mdlstudy._runtime.user_files import write_user_file
from mdlstudy.text.backoff_model import BackoffModel, fit_backoff_model
from mdlstudy.text.codes import (
    CodeLength,
    compute_code_lengths,
    compute_lengths_from_counts,
    select_order,
)
from mdlstudy.text.corpus import TextSource, read_corpus
from mdlstudy.text.kneser_ney import compute_test_bits, count_with_test, evaluate_counts
from mdlstudy.text.ngram_tree import NgramTree
from mdlstudy.text.ngrams import count_ngrams
from mdlstudy.text.options import (
    ARPA_SUFFIX,
    CODE_NAMES,
    MAX_ORDER,
    SENTENCE_MODES,
    TOKEN_UNITS,
    CodeName,
    SentenceDelimiter,
    SentenceMode,
    TokenUnit,
)
from mdlstudy.text.pruning import prune_contexts
from mdlstudy.text.stream import END, FIRST_TOKEN, UNKNOWN, TokenStream, Vocabulary, split_sentences
from mdlstudy.text.tokenizer import tokenize_with_spellings


@dataclass(frozen=True)
class PrunedLength(CodeLength):
    """The length of a text under its pruned context tree, whose longest n-grams have `order`."""

    held_out_bits: float | None = None


@dataclass(frozen=True)
class OrderSelection:
    """The result of `ngram`: the lengths of a text under each code, and its held-out bits.

    Attributes
    ----------
    unit, code : str
        As they were given.
    symbols : int
        The number of different tokens, with the markers for a sentence's end and an unknown token.
    events, sentences : int
        The length of the text in tokens and end markers, and in sentences.
    orders : list of CodeLength
        From order 1 up, under `code`. Each has its `order`, `model_bits`, `data_bits` for the text
        given that model, their sum `total_bits`, and `ngram_count`, the entries of its ARPA file.
    lengths : dict
        The same list for every code that was computed.
    selected : int
        The order with the fewest bits under `code`.
    selected_by : dict
        The order that each code picks.
    held_out_bits : list of float or None
        The bits per event in held-out sentences, from order 1 up. None for a single sentence.
    predicts_best : int or None
        The order with the fewest of those.
    split_by : list of str
        What ended the sentences of each text: "lines", "marks" or "punctuation".
    pruned : PrunedLength or None
        With `prune`, the model whose contexts were chosen one by one. It has the fields of an entry
        of `orders`, and its own `held_out_bits`. Its code does not depend on `code`.
    """

    unit: TokenUnit
    code: CodeName
    symbols: int
    events: int
    sentences: int
    lengths: dict[CodeName, list[CodeLength]]
    held_out_bits: list[float] | None
    split_by: list[SentenceDelimiter]
    pruned: PrunedLength | None = None

    @property
    def orders(self) -> list[CodeLength]:
        """The lengths under `code`."""
        return self.lengths[self.code]

    @property
    def selected(self) -> int:
        """The order that `code` picks."""
        return select_order(self.orders)

    @property
    def selected_by(self) -> dict[CodeName, int]:
        """The order that each code picks."""
        return {code: select_order(lengths) for code, lengths in self.lengths.items()}

    @property
    def predicts_best(self) -> int | None:
        """The order with the fewest held-out bits."""
        return int(np.argmin(self.held_out_bits)) + 1 if self.held_out_bits else None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that the command prints as JSON."""
        field_names = "unit", "code", "symbols", "events", "sentences", "split_by", "selected"
        held_out_bits = self.held_out_bits or repeat(None)
        return {
            **{name: getattr(self, name) for name in field_names},
            "selected_by": self.selected_by,
            "predicts_best": self.predicts_best,
            "orders": [
                _convert_length(length, bits)
                for length, bits in zip(self.orders, held_out_bits, strict=False)
            ],
            "pruned": self.pruned and _convert_length(self.pruned, self.pruned.held_out_bits),
        }


def _convert_length(length: CodeLength, held_out_bits: float | None) -> dict[str, Any]:
    return {**asdict(length), "total_bits": length.total_bits, "held_out_bits": held_out_bits}


def ngram(
    text: TextSource | Iterable[TextSource],
    *,
    unit: TokenUnit = "word",
    max_order: int = 3,
    code: CodeName = "dense",
    vocabulary: int | None = None,
    held_out: float = 0.1,
    seed: int = 0,
    sentences: SentenceMode = "auto",
    prune: bool = False,
    test: TextSource | Iterable[TextSource] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = True,
    progress: ProgressCallback | None = None,
) -> OrderSelection:
    """Code a text with n-gram models of orders 1 to `max_order`, and pick the shortest.

    Parameters
    ----------
    text : path, open text file, or a list of them
        Plain text. A path may end in `.gz`.
    unit : {"word", "char"}
        What a token is.
    max_order : int
        The highest order to try, at most 6.
    code : {"dense", "sparse", "compressed", "parametric", "prequential"}
        The code that `orders` and `selected` refer to. Each is computed on the whole text,
        `"compressed"` only if it is named here.
    vocabulary : int, optional
        Keep only this many of the most frequent tokens.
    held_out : float
        The fraction of sentences that are held out, to test a Kneser–Ney model of each order.
    seed : int
        Picks those sentences.
    sentences : {"auto", "lines", "punctuation"}
        What ends a sentence. `"auto"` finds for each text whether it has `<s>` marks, has a
        sentence on each line, or is prose.
    prune : bool
        Also choose the contexts one by one, by description length, up to `max_order`.
    test : path, open text file, or a list of them, optional
        Test on this text, and hold out no sentences of `text`.
    out : path, optional
        An `.arpa` file for the Kneser–Ney model of the whole of `text`: the pruned model if
        `prune`, and otherwise that of order `max_order`.
    overwrite : bool
        Whether `out` may replace an existing file. If not, that is a FileExistsError.
    progress : callable, optional
        Is called with the fraction of the work that is done.

    Returns
    -------
    OrderSelection
        The lengths under each code, the order that each picks, and how each text was split.

    Raises
    ------
    InputError
        If a text or an option is bad.

    Examples
    --------
    >>> import io
    >>> result = mdlstudy.ngram(io.StringIO("Mr. Lee paid 3.5 pounds. He left."), max_order=2)
    >>> result.sentences, result.split_by, result.selected
    (2, ['punctuation'], 1)
    """
    if unit not in TOKEN_UNITS:
        raise create_unknown_name_error("unit", str(unit), TOKEN_UNITS)
    if code not in CODE_NAMES:
        raise create_unknown_name_error("code", str(code), CODE_NAMES)
    if sentences not in SENTENCE_MODES:
        raise create_unknown_name_error("sentence mode", str(sentences), SENTENCE_MODES)
    _check_integer(Option("max_order"), max_order, minimum=1, maximum=MAX_ORDER)
    _check_integer(Option("seed"), seed, minimum=0)
    if vocabulary is not None:
        _check_integer(Option("vocabulary"), vocabulary, minimum=1)
    if not 0 < held_out < 1:
        raise InputError(t"{Option('held_out')} must be above 0 and below 1; got {held_out}")

    if out is not None:
        _check_arpa_path(Path(out))

    with report_progress(progress):
        stream, tokens, delimiters = _read_tokens(text, unit, sentences)
        test_stream = None if test is None else _read_test_stream(test, unit, sentences, tokens)
        checkpoint(0.25)
        text_vocabulary = Vocabulary.from_stream(stream, vocabulary)
        encoded_stream = text_vocabulary.encode(stream)
        with scale_progress(0.25, 0.6):
            lengths, pruned, model = _code_text(
                encoded_stream, max_order, code, prune=prune, fit=out is not None
            )
            if out is not None and model is not None:
                from mdlstudy.text.arpa import write_arpa  # Arrow is slow to import

                with write_user_file(Path(out), overwrite=overwrite) as path:
                    write_arpa(path, model, encoded_stream, text_vocabulary.select_tokens(tokens))
            del model
        held_out_bits = None
        if test_stream is None and stream.sentence_count > 1:
            stream, test_stream = split_sentences(stream, held_out, np.random.default_rng(seed))
        if test_stream is not None:
            with scale_progress(0.6, 1.0):
                held_out_bits, pruned_bits = evaluate_models(
                    stream, test_stream, max_order, max_vocabulary=vocabulary, prune=prune
                )
            pruned = pruned and replace(pruned, held_out_bits=pruned_bits)
        checkpoint(1.0)
    return OrderSelection(
        unit=unit,
        code=code,
        symbols=encoded_stream.symbol_count,
        events=len(encoded_stream),
        sentences=encoded_stream.sentence_count,
        lengths=lengths,
        held_out_bits=held_out_bits,
        split_by=delimiters,
        pruned=pruned,
    )


def _read_tokens(
    text: TextSource | Iterable[TextSource], unit: TokenUnit, sentence_mode: SentenceMode
) -> tuple[TokenStream, list[str], list[SentenceDelimiter]]:
    """Read and tokenize in a scope of its own, so that the text is freed before counting starts."""
    is_single_source = isinstance(text, str | os.PathLike | io.IOBase)
    sources = cast(Iterable[TextSource], [text] if is_single_source else text)
    corpus = read_corpus(sources, sentence_mode)
    checkpoint(0.05)
    stream, tokens = tokenize_with_spellings(corpus.text, unit)
    return stream, tokens, corpus.delimiters


def _read_test_stream(
    test: TextSource | Iterable[TextSource],
    unit: TokenUnit,
    sentence_mode: SentenceMode,
    training_tokens: list[str],
) -> TokenStream:
    """Read `test` with the ids of `training_tokens`. Any other token is unknown."""
    stream, tokens, _ = _read_tokens(test, unit, sentence_mode)
    id_by_token = {token: token_id for token_id, token in enumerate(training_tokens, FIRST_TOKEN)}
    new_ids = [END, UNKNOWN, *(id_by_token.get(token, UNKNOWN) for token in tokens)]
    symbol_count = FIRST_TOKEN + len(training_tokens)
    return Vocabulary(np.array(new_ids, np.uint32), symbol_count).encode(stream)


def _code_text(
    stream: TokenStream, max_order: int, code: CodeName, *, prune: bool, fit: bool
) -> tuple[dict[CodeName, list[CodeLength]], PrunedLength | None, BackoffModel | None]:
    """Return the lengths of whole orders, that of the pruning if `prune`, and a model if `fit`."""
    include_compressed = code == "compressed"
    if not (prune or fit):  # then only one order is in memory at a time
        lengths = compute_code_lengths(stream, max_order, include_compressed=include_compressed)
        return lengths, None, None
    with scale_progress(0.0, 0.5):
        orders = list(count_ngrams(stream, max_order))
    lengths = compute_lengths_from_counts(stream, orders, include_compressed=include_compressed)
    tree = NgramTree.from_counts(orders, stream)
    del orders
    pruned = None
    if prune:
        with scale_progress(0.5, 1.0):
            pruning = prune_contexts(tree)
        ngram_set = pruning.ngram_set
        ngram_count = tree.count_stored_ngrams(ngram_set)
        pruned = PrunedLength(len(ngram_set), pruning.model_bits, pruning.data_bits, ngram_count)
    else:
        ngram_set = tree.select_whole_order(max_order)
    return lengths, pruned, fit_backoff_model(tree, ngram_set) if fit else None


def evaluate_models(
    training: TokenStream,
    test: TokenStream,
    max_order: int,
    *,
    max_vocabulary: int | None = None,
    prune: bool = False,
) -> tuple[list[float], float | None]:
    """Return the bits per event of `test` at each order, and if `prune` under the pruned model."""
    vocabulary = Vocabulary.from_stream(training, max_vocabulary)
    training = vocabulary.encode(training)
    test = vocabulary.encode(test)
    if not prune:
        return compute_test_bits(training, test, max_order), None
    with scale_progress(0.0, 0.5):
        orders = list(count_with_test(training, test, max_order))
    order_bits = evaluate_counts(orders, test)
    tree = NgramTree.from_counts(orders, training)
    del orders
    with scale_progress(0.5, 1.0):
        ngram_set = prune_contexts(tree).ngram_set
    return order_bits, fit_backoff_model(tree, ngram_set).compute_test_bits()


def _check_arpa_path(path: Path) -> None:
    if path.suffix.lower() != ARPA_SUFFIX:
        raise InputError(t"{Option('out')} must end in {ARPA_SUFFIX}; got {path}")


def _check_integer(option: Option, value: object, minimum: int, maximum: int | None = None) -> None:
    if isinstance(value, Integral) and minimum <= int(value) <= (maximum or int(value)):
        return
    valid_range = f"from {minimum} to {maximum}" if maximum else f"of at least {minimum}"
    raise InputError(t"{option} must be an integer {valid_range}; got {value!r}")
