"""Split a text into sentences of words or characters.

The rules are plain Python, applied once to each distinct whitespace-separated chunk. A long text
has some thirty times more chunks than distinct ones.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from mdlstudy._runtime.arrays import CountArray
from mdlstudy.text.abbreviations import (
    SENTENCE_TERMINATORS,
    classify_chunk,
    get_continuations,
    replace_inner_periods,
)
from mdlstudy.text.interning import intern_chunks
from mdlstudy.text.options import TokenUnit
from mdlstudy.text.segmentation import normalize_newlines
from mdlstudy.text.stream import (
    END,
    FIRST_TOKEN,
    UNKNOWN,
    TokenStream,
    concatenate_segments,
    find_segment_offsets,
)

_TERMINATORS = SENTENCE_TERMINATORS + "\u2029"  # and the paragraph separator
_FIXED_WIDTH_SPACES = "\u00a0\u2009\u202f"  # typesetters put these after an abbreviation
_APOSTROPHES = "'’"
_ZERO_WIDTH_SPACE = "\u200b"
_EMPTY_LINE = re.compile(r"\n\s*\n")
# In normalised text, all that is not a space, a period or an apostrophe belongs to a word.
_TOKEN = re.compile(r"\w[^\s.']*(?:'\w[^\s.']*)*|[.\n]")
_SEPARATOR = UNKNOWN  # an id that no token has, to end the expansion of a chunk or a word


def tokenize(text: str, unit: TokenUnit) -> TokenStream:
    """Convert `text` to events, for a caller that does not need the tokens' spellings."""
    stream, _ = tokenize_with_spellings(text, unit)
    return stream


def tokenize_with_spellings(text: str, unit: TokenUnit) -> tuple[TokenStream, list[str]]:
    """Convert `text` to events, and list the tokens by id, which is in order of first appearance.

    A word is a lower-cased run of letters, digits and combining marks, with any apostrophes inside
    it. The characters of a sentence are those of its words, with one space between words. A
    sentence ends at its punctuation or at an empty line, and one without words is dropped.
    """
    text = normalize_newlines(text)
    for space in _FIXED_WIDTH_SPACES:
        text = text.replace(space, " ")
    chunk_ids, chunk_lines = intern_chunks(_EMPTY_LINE.sub(" . ", text) + " .")
    chunk_lines += _relabel_abbreviations(chunk_ids, chunk_lines)
    normalized_lines = _normalize_characters(replace_inner_periods(chunk_lines))
    events, words = _expand_ids(chunk_ids, _TOKEN.findall(normalized_lines))
    is_word = events != END
    follows_word = np.append(False, is_word[:-1])
    events = events[is_word | follows_word]
    if unit == "word":
        return TokenStream(events, FIRST_TOKEN + len(words)), words
    return _split_into_characters(events, words)


def _relabel_abbreviations(chunk_ids: CountArray, chunk_lines: str) -> str:
    """Give new ids, in place, to chunks whose period ends no sentence. Return their new lines."""
    chunks = chunk_lines.split("\n")[:-1]
    continuations = {
        chunk_id: classes
        for chunk_id, chunk in enumerate(chunks)
        if "." in chunk and (classes := get_continuations(chunk))
    }
    is_abbreviation = np.zeros(len(chunks), np.bool_)
    is_abbreviation[list(continuations)] = True
    indices = np.flatnonzero(is_abbreviation.take(chunk_ids))  # never the last, a lone period
    packed_pairs = chunk_ids[indices].astype(np.int64) << 32 | chunk_ids[indices + 1]
    distinct_pairs, inverse = np.unique(packed_pairs, return_inverse=True)
    new_ids = {chunk_id: new_id for new_id, chunk_id in enumerate(continuations, len(chunks))}
    pair_ids = []
    for packed_pair in distinct_pairs.tolist():
        chunk_id, next_id = divmod(packed_pair, 1 << 32)
        continues_sentence = classify_chunk(chunks[next_id]) in continuations[chunk_id]
        pair_ids.append(new_ids[chunk_id] if continues_sentence else chunk_id)
    chunk_ids[indices] = np.array(pair_ids, np.uint32)[inverse]
    return "".join("".join(chunks[chunk_id].rsplit(".", 1)) + "\n" for chunk_id in continuations)


def _normalize_characters(text: str) -> str:
    """Lower-case `text`, with one kind of terminator and of apostrophe, and no other symbols."""
    # `str.translate` takes ten times as long once a text has one character outside ASCII.
    encoded = text.encode()
    non_ascii_characters = set(encoded.translate(None, _ASCII).decode())
    text = encoded.translate(_ASCII_REPLACEMENTS).decode()
    replacements = {
        character: replacement
        for character in non_ascii_characters
        if (replacement := _get_replacement(character)) != character
    }
    if replacements:
        pattern = f"[{''.join(sorted(replacements))}]"
        text = re.sub(pattern, lambda match: replacements[match[0]], text)
    return unicodedata.normalize("NFC", text.lower())


def _get_replacement(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LMN" or character == "\n":
        return character
    if character in _TERMINATORS:
        return "."
    if character in _APOSTROPHES:
        return "'"
    # Soft hyphens, joiners and direction marks are invisible, and occur inside words.
    return "" if category == "Cf" and character != _ZERO_WIDTH_SPACE else " "


_ASCII = bytes(range(128))
_ASCII_REPLACEMENTS = bytes.maketrans(
    _ASCII, "".join(map(_get_replacement, _ASCII.decode())).encode()
)


def _split_into_characters(events: CountArray, words: list[str]) -> tuple[TokenStream, list[str]]:
    """Convert a stream of word ids to a stream of character ids."""
    # Each word has two expansions: before another word it takes a space.
    needs_space = (events != END) & np.append(events[1:] != END, False)
    space = " " if needs_space.any() else ""
    marker_expansions = ".\n\n\n\n"  # of the two markers' four, only the unspaced end occurs
    expansions = marker_expansions + "".join(f"{word}\n{word}{space}\n" for word in words)
    events, characters = _expand_ids(2 * events + needs_space, expansions)
    return TokenStream(events, FIRST_TOKEN + len(characters)), characters


def _expand_ids(ids: CountArray, expansions: Iterable[str]) -> tuple[CountArray, list[str]]:
    """Replace each of `ids` by the ids of its tokens. Also return the distinct tokens.

    `expansions` has the tokens of id 0, a newline, the tokens of id 1, and so on.
    """
    id_by_token = defaultdict(count(FIRST_TOKEN).__next__, {".": END, "\n": _SEPARATOR})
    token_ids = np.fromiter(map(id_by_token.__getitem__, expansions), np.uint32)
    offsets = find_segment_offsets(token_ids, _SEPARATOR)
    offsets -= np.arange(len(offsets))  # as they are once the separators are removed
    events = concatenate_segments(token_ids[token_ids != _SEPARATOR], offsets, ids)
    return events, list(id_by_token)[FIRST_TOKEN:]
