"""Tell a period that ends a sentence from one in a number or an abbreviation."""

import re
from enum import StrEnum, auto

# `.`, `!` and `?` in every script that has its own.
SENTENCE_TERMINATORS = ".!?…‼⁇⁈⁉。｡．！？।॥؟۔։።፧។"
CLOSING_MARKS = "\"'’”»«“)]}*_」』）"  # may follow a terminator


class ChunkClass(StrEnum):
    """What the chunk after a period starts with."""

    SENTENCE_OPENER = auto()
    PROPER_NAME = auto()
    NUMBER = auto()
    LOWERCASE = auto()
    OTHER = auto()


_ANY_CLASS = frozenset(ChunkClass)
_NO_CLASS = frozenset[ChunkClass]()
_NAME = frozenset({ChunkClass.PROPER_NAME})
_NUMBER = frozenset({ChunkClass.NUMBER})
_NUMBER_OR_LOWERCASE = _NUMBER | {ChunkClass.LOWERCASE}
_NAME_NUMBER_OR_LOWERCASE = _NAME | _NUMBER_OR_LOWERCASE

_SENTENCE_OPENER_LIST = (
    "A After All Also Although An And As At Because But By Each For From He Her Here His How "
    "However I If In It Its Let Many Most My No Not Now On One Our She Since So Some Such That The "
    "Their Then There These They This Those Thus To Today We What When Where While Who Why With "
    "Yet You Your"
)
_SENTENCE_OPENERS = frozenset(_SENTENCE_OPENER_LIST.split())

# Abbreviations in lower case, and the chunk classes before which they do not end a sentence.
_ABBREVIATION_GROUPS = {
    "mr mrs messrs mme mlle dr prof e.g i.e cf viz vs z.b bzw": _ANY_CLASS,
    "etc inc corp co ltd bros jr sr esq dept approx": _NUMBER_OR_LOWERCASE,
    "ave blvd lbs oz ft al usw": _NUMBER_OR_LOWERCASE,
    "jan feb apr jun jul aug sep sept oct nov dec": _NUMBER_OR_LOWERCASE,
    "no nos nr art sec ch chap fig figs vol pp p eq ca mar": _NUMBER,
    "v": _NAME,
}
_CONTINUATIONS = {
    word: classes for words, classes in _ABBREVIATION_GROUPS.items() for word in words.split()
}
# In lower case, several of these are words or units.
_TITLE_LIST = "ms st mt hon rev gen col maj capt lt lieut sgt brig adm gov sen rep pres fr sra"
_TITLES = frozenset(_TITLE_LIST.split())

_LAST_WORD = re.compile(r"(?<![\w.])(?<!\w['’])[^\W\d_][\w.]*+\Z")
_INITIALISM = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")  # U.S, a.m, Ph.D
_FIRST_WORD = re.compile(r"[^\W_]+")
_INNER_PERIOD = re.compile(r"\.(?=[\w,;:])")
_FULLWIDTH_DECIMAL_POINT = re.compile(r"．(?<=\d．)(?=\d)")


def replace_inner_periods(text: str) -> str:
    """Replace each period as in `3.5`, `example.org` or `Inc.,` with a hyphen."""
    return _FULLWIDTH_DECIMAL_POINT.sub("-", _INNER_PERIOD.sub(_replace_inner_period, text))


def _replace_inner_period(match: re.Match[str]) -> str:
    index = match.start()
    before = match.string[max(index - 8, 0) : index]
    after = match.string[index + 1 : index + 3]
    if after[0].isupper():  # a space may have been left out, as in `the end.Then`
        joins_words = before[-2:].isalpha() and before[-2:].islower() and after[1:].islower()
        is_terminator = joins_words and ChunkClass.PROPER_NAME not in get_continuations(
            f"{before}."
        )
    else:
        is_terminator = after[0].isalpha() and not after[0].islower()  # in a script without case
    return match[0] if is_terminator else "-"


def get_continuations(chunk: str) -> frozenset[ChunkClass]:
    """Return the classes of next chunk that continue the sentence after `chunk`."""
    chunk = chunk.rstrip(CLOSING_MARKS)
    if chunk[-1:] != ".":
        return _NO_CLASS
    word = chunk[-24:-1]
    if not word.isalpha():  # most are, and need no search
        match = _LAST_WORD.search(word)
        word = match[0] if match else ""
    lowercase_word = word.lower()
    if len(word) == 1 and word.isupper():  # an initial
        return _NO_CLASS if word == "I" else _NAME
    if lowercase_word in _TITLES:
        return _NO_CLASS if word.islower() else _NAME_NUMBER_OR_LOWERCASE
    if "." in word and lowercase_word not in _CONTINUATIONS and _INITIALISM.fullmatch(word):
        return _NAME_NUMBER_OR_LOWERCASE
    return _CONTINUATIONS.get(lowercase_word, _NO_CLASS)


def classify_chunk(chunk: str) -> ChunkClass:
    """Classify the start of `chunk`, as evidence of whether it begins a sentence."""
    match = _FIRST_WORD.search(chunk)
    if not match:
        return ChunkClass.LOWERCASE if chunk == "&" else ChunkClass.OTHER
    word = match[0]
    if word[0].isdigit():
        return ChunkClass.NUMBER
    if word[0].islower():
        return ChunkClass.LOWERCASE
    if len(word) == 1:
        is_name = chunk[match.end() :].startswith(".")
    else:
        is_name = word.capitalize() not in _SENTENCE_OPENERS
    return ChunkClass.PROPER_NAME if is_name else ChunkClass.SENTENCE_OPENER


def ends_sentence(chunk: str, next_chunk: str) -> bool:
    """Test whether a whitespace-separated `chunk` holds a sentence terminator."""
    if classify_chunk(next_chunk) in get_continuations(chunk):
        return False
    return not set(replace_inner_periods(chunk)).isdisjoint(SENTENCE_TERMINATORS)
