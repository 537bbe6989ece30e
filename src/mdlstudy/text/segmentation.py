"""Detect how a text delimits its sentences: by punctuation, by line breaks or by `<s>` tags."""

import re
from itertools import pairwise

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.text.abbreviations import CLOSING_MARKS, SENTENCE_TERMINATORS, ends_sentence
from mdlstudy.text.options import SentenceDelimiter, SentenceMode

type LineBreak = tuple[str, str]  # the lines before and after it

_SENTENCE_TAG = re.compile(r"</?[sS](?: \w+=[^<>\n]{0,200})?>")
_INSERTED_TERMINATOR = " ! "  # unlike a period, never part of an abbreviation
_TERMINATOR = re.compile(f"[{SENTENCE_TERMINATORS}]")
_TERMINATOR_SUFFIXES = tuple(SENTENCE_TERMINATORS)
_WINDOW_COUNT = 16  # sampled from a long text
_WINDOW_LENGTH = 2000
_MIN_WRAP_WIDTH = 30  # shorter lines are sentences, even without punctuation


def normalize_newlines(text: str) -> str:
    """Convert CRLF and CR line endings to LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def normalize_sentence_ends(text: str, mode: SentenceMode) -> tuple[str, SentenceDelimiter]:
    """Return `text` with punctuation at exactly its sentence ends, and its delimiter."""
    text = normalize_newlines(text)
    delimiter = _detect_delimiter(text) if mode == "auto" else mode
    if delimiter != "punctuation":
        for terminator in SENTENCE_TERMINATORS:
            text = text.replace(terminator, " ")
        text = text.replace("\n", _INSERTED_TERMINATOR if delimiter == "lines" else " ")
    if "<" in text:
        text = _SENTENCE_TAG.sub(_INSERTED_TERMINATOR, text)
    return text, delimiter


def _detect_delimiter(text: str) -> SentenceDelimiter:
    windows = _sample_line_windows(text)
    lines = [line for window in windows for line in window if line]
    tagged_count = sum(map(_has_sentence_tag, lines))
    text_ends = f"{text[:300].lstrip()} {text[-300:].rstrip()}"
    if 2 * tagged_count > len(lines) or _has_sentence_tag(text_ends):
        return "marks"
    line_breaks = [pair for window in windows for pair in pairwise(window) if all(pair)]
    paragraph_count = sum(
        bool(line) and not next_line
        for window in windows
        for line, next_line in pairwise(window[:-1])
    )
    has_paragraphs = 20 * paragraph_count > len(lines)
    if line_breaks and _has_one_sentence_per_line(lines, line_breaks, has_paragraphs):
        return "lines"
    return "punctuation"


def _sample_line_windows(text: str) -> list[list[str]]:
    """Return runs of whole, stripped lines from evenly spaced parts of `text`."""
    if len(text) <= _WINDOW_COUNT * _WINDOW_LENGTH:
        windows = [text.split("\n")]
    else:
        starts = range(0, len(text), len(text) // _WINDOW_COUNT)
        windows = [text[start : start + _WINDOW_LENGTH].split("\n")[1:-1] for start in starts]
    return [[line.strip() for line in window] for window in windows]


def _has_sentence_tag(line: str) -> bool:
    return bool(_SENTENCE_TAG.match(line)) or line.endswith(("</s>", "</S>"))


def _has_one_sentence_per_line(
    lines: list[str], line_breaks: list[LineBreak], has_paragraphs: bool
) -> bool:
    """Tell sentence lines from wrapped text. `line_breaks` omits those beside an empty line."""
    terminated_lines = set(filter(_is_terminated, lines))
    terminated_count = sum(line in terminated_lines for line in lines)
    open_breaks = [pair for pair in line_breaks if pair[0] not in terminated_lines]
    line_lengths = sorted(map(len, lines))
    width = line_lengths[len(line_lengths) * 19 // 20]
    is_rarely_terminated = 50 * terminated_count < len(lines)
    if is_rarely_terminated and 50 * (terminated_count + _count_inner_ends(lines)) < len(lines):
        return _are_unpunctuated_lines_sentences(open_breaks, width)
    if _compute_wrapped_fraction(open_breaks, 0.8 * width) >= 0.5:
        return False
    # A few open lines are headings. Lists and tables make many, and hide wrapped paragraphs.
    has_many_open_breaks = 10 * len(open_breaks) > len(line_breaks)
    if has_many_open_breaks and (has_paragraphs or _do_sentences_span_lines(open_breaks, lines)):
        return False
    # Splitting at lines misses the ends inside them, and at punctuation those of open lines. Some
    # inner ends are only abbreviations.
    return _count_inner_ends(lines) <= len(open_breaks) + len(lines) // 10


def _are_unpunctuated_lines_sentences(open_breaks: list[LineBreak], width: int) -> bool:
    """Decide by line lengths alone, or raise an InputError if they are ambiguous."""
    if width < _MIN_WRAP_WIDTH or _compute_wrapped_fraction(open_breaks, 0.85 * width) < 0.8:
        return True
    if len(open_breaks) < 10 or _compute_wrapped_fraction(open_breaks, width) >= 0.95:
        return False
    raise InputError(
        t"its lines are of much the same length and have no full stops, so they may be "
        t"sentences or wrapped text: pass {Option('sentences', 'lines')} or "
        t"{Option('sentences', 'punctuation')}"
    )


def _is_terminated(line: str) -> bool:
    return line.rstrip(CLOSING_MARKS + " ").endswith(_TERMINATOR_SUFFIXES)


def _count_inner_ends(lines: list[str]) -> int:
    """Count the sentences that end before their line does."""
    end_count = 0
    for line in lines:
        interior = line.rstrip(SENTENCE_TERMINATORS + CLOSING_MARKS + " ")
        if not _TERMINATOR.search(interior):
            continue
        for chunk, next_chunk in pairwise([*interior.split(), ""]):
            if _TERMINATOR.search(chunk) and ends_sentence(chunk, next_chunk):
                end_count += 1
    return end_count


def _compute_wrapped_fraction(line_breaks: list[LineBreak], width: float) -> float:
    """Return the fraction of `line_breaks` at which the next word would exceed `width`."""
    wrapped_count = sum(
        len(line) + 1 + max(next_line.find(" "), 1) > width for line, next_line in line_breaks
    )
    return wrapped_count / max(len(line_breaks), 1)


def _do_sentences_span_lines(open_breaks: list[LineBreak], lines: list[str]) -> bool:
    """Test for sentences that continue over breaks: verse, or a clause or a word to a line."""
    comma_count = sum(line[-1] in ",;:，、；" for line, _ in open_breaks)
    single_word_count = sum(" " not in line for line, _ in open_breaks)
    lowercase_count = sum(next_line[0].islower() for _, next_line in open_breaks)
    # A lowercase letter is informative only where sentences start with capitals.
    initials = [next_line[0] for line, next_line in pairwise([".", *lines]) if _is_terminated(line)]
    has_capitals = 2 * sum(map(str.isupper, initials)) > len(initials)
    return (
        6 * comma_count > len(open_breaks)
        or 2 * single_word_count > len(open_breaks)
        or (has_capitals and 4 * lowercase_count > len(open_breaks))
    )
