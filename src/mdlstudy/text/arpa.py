"""Write a back-off model in the ARPA text format."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy.text.backoff_model import BackoffModel
from mdlstudy.text.stream import END, TokenStream, iterate_blocks

_START_PROBABILITY = 1e-99  # `<s>` is never predicted, and is listed for its back-off weight
_BLOCK_LINE_COUNT = 1 << 16


def write_arpa(
    path: Path, model: BackoffModel, training: TokenStream, tokens: Sequence[str]
) -> None:
    """Write `model`, which was fitted to `training`. `tokens` are its symbols but the markers."""
    spellings = ["</s>", "<unk>", *("<space>" if token == " " else token for token in tokens)]
    symbol_names = pa.array([*spellings, "<s>"], pa.large_string())
    ngram_ids = [np.flatnonzero(mask) for mask in model.tree.add_required_ngrams(model.ngram_set)]
    if len(ngram_ids) == 1:
        ngram_ids.append(np.empty(0, np.int64))  # KenLM requires a section of bigrams
    entry_counts = [len(symbol_names), *map(len, ngram_ids[1:])]
    with path.open("wb") as file:
        file.write(b"\\data\\\n")
        for order, entry_count in enumerate(entry_counts, 1):
            file.write(f"ngram {order}={entry_count}\n".encode())
        file.write(b"\n\\1-grams:\n")
        file.write(_format_unigrams(model, training, ngram_ids[0], symbol_names))
        for index in range(1, len(ngram_ids)):
            file.write(f"\n\\{index + 1}-grams:\n".encode())
            for block in iterate_blocks(len(ngram_ids[index]), _BLOCK_LINE_COUNT):
                block_ids = ngram_ids[index][block]
                file.write(_format_ngrams(model, training, index, block_ids, symbol_names))
        file.write(b"\n\\end\\\n")


def _format_unigrams(
    model: BackoffModel, training: TokenStream, ngram_ids: IntArray, symbol_names: pa.Array
) -> pa.Buffer:
    """Format a line for every symbol, seen or not, and a last one for `<s>`."""
    symbols = training.events[model.tree.levels[0].first_events[ngram_ids]]
    unseen_probability = model.backoff_weights[0][0] / training.symbol_count
    probabilities = np.full(len(symbol_names), unseen_probability)
    probabilities[symbols] = model.probabilities[0][ngram_ids]
    probabilities[-1] = _START_PROBABILITY
    backoff_weights = np.ones(len(symbol_names))
    if len(model.ngram_set) > 1:
        backoff_weights[symbols] = model.backoff_weights[1][ngram_ids + 1]
        backoff_weights[-1] = model.backoff_weights[1][0]
    return _join_lines([_format_log10(probabilities), symbol_names, _format_log10(backoff_weights)])


def _format_ngrams(
    model: BackoffModel,
    training: TokenStream,
    index: int,
    ngram_ids: IntArray,
    symbol_names: pa.Array,
) -> pa.Buffer:
    """Format a line for each of `ngram_ids` of level `index`."""
    level = model.tree.levels[index]
    last_events = level.first_events[ngram_ids].astype(np.int64)
    symbol_columns = [training.events[last_events - lag] for lag in range(index, -1, -1)]
    # Only the first symbol can be padding, and the stream has an end marker or nothing there.
    is_start = (symbol_columns[0] == END) | (last_events < index)
    symbol_columns[0][is_start] = len(symbol_names) - 1
    fields = [
        _format_log10(model.probabilities[index][ngram_ids]),
        _join_strings([symbol_names.take(column) for column in symbol_columns], " "),
    ]
    if index + 1 < len(model.ngram_set):
        fields.append(_format_log10(model.backoff_weights[index + 1][ngram_ids + 1]))
    return _join_lines(fields)


def _format_log10(values: FloatArray) -> pa.Array:
    """Format logarithms in single precision, which is what readers of the format keep."""
    return pa.array(np.log10(values).astype(np.float32)).cast(pa.large_string())


def _join_strings(columns: Sequence[pa.Array | pa.Scalar], separator: str) -> pa.Array:
    return compute.binary_join_element_wise(*columns, pa.scalar(separator, pa.large_string()))


def _join_lines(fields: Sequence[pa.Array]) -> pa.Buffer:
    """Return the UTF-8 text that has a line of tab-separated `fields` for each row."""
    lines = _join_strings([_join_strings(fields, "\t"), pa.scalar("", pa.large_string())], "\n")
    _, _, characters = lines.buffers()
    return characters[: compute.sum(compute.binary_length(lines)).as_py()]
