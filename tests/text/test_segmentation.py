"""Detection of a text's sentence delimiter."""

import io
import random
import textwrap
from collections import namedtuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import InputError, ngram
from mdlstudy.text.segmentation import normalize_sentence_ends
from mdlstudy.text.stream import END
from mdlstudy.text.tokenizer import tokenize

WORDS = ["the", "a", "bird", "river", "sees", "under", "old", "yellowish", "Mr. Lee", "3.5"]

Segmentation = namedtuple("Segmentation", "events delimiter")


def generate_bare_sentences(count):
    rng = random.Random(count)
    return [" ".join(rng.choices(WORDS, k=rng.randint(3, 25))) for _ in range(count)]


def generate_punctuated_sentences(count):
    return [f"{text[0].upper()}{text[1:]}." for text in generate_bare_sentences(count)]


def segment_text(text, mode="auto"):
    normalized_text, delimiter = normalize_sentence_ends(text, mode)
    return Segmentation(tokenize(normalized_text, "word").events.tolist(), delimiter)


@pytest.mark.parametrize("count", [20, 2000])
@pytest.mark.parametrize(
    ("template", "delimiter"),
    [
        ("{}\n", "lines"),
        (" {} \r\n", "lines"),
        ("{} .\n", "lines"),
        ("<s> {} </s>\n", "marks"),
        ('<S id="1">{}.</S>', "marks"),
        ("<s> {} ", "marks"),
        ("{} </s>\n", "marks"),
        ("{}\n\n", "punctuation"),
    ],
)
def test_every_layout_gives_the_same_sentences(template, delimiter, count):
    expected = segment_text(" ".join(generate_punctuated_sentences(count))).events
    assert expected.count(END) == count
    text = "".join(map(template.format, generate_bare_sentences(count)))
    assert segment_text(text) == (expected, delimiter)


@pytest.mark.parametrize("count", [3, 20, 2000])
@pytest.mark.parametrize("width", [10, 20, 40, 72, 120])
@pytest.mark.parametrize("convert_case", [str, str.lower, str.upper])
def test_wrapped_prose_is_not_split_at_lines(width, count, convert_case):
    text = convert_case(" ".join(generate_punctuated_sentences(count)))
    assert segment_text(textwrap.fill(text, width)) == segment_text(text)


def test_single_line_paragraphs_and_verse_are_split_at_punctuation():
    sentences = generate_punctuated_sentences(60)
    paragraphs = "\n".join(" ".join(sentences[start : start + 3]) for start in range(0, 60, 3))
    verse = "\n".join(sentence.replace(" bird ", " bird,\nAnd ") for sentence in sentences)
    for text in paragraphs, verse:
        events, delimiter = segment_text(text)
        assert (events.count(END), delimiter) == (60, "punctuation")


def test_table_does_not_hide_wrapped_paragraphs():
    table = "\n".join(f"| {cell} | {cell} |" for cell in generate_bare_sentences(10))
    paragraphs = [textwrap.fill(sentence, 50) for sentence in generate_punctuated_sentences(8)]
    text = "\n\n".join(f"{paragraph}\n\n{table}" for paragraph in paragraphs)
    assert segment_text(text).delimiter == "punctuation"


def test_explicit_mode_overrides_detection():
    text = "one. two\nthree\nfour! five six"
    assert segment_text(text, "lines").events == [2, 3, END, 4, END, 5, 6, 7, END]
    assert segment_text(text, "punctuation").events == [2, END, 3, 4, 5, END, 6, 7, END]


def test_only_tags_end_a_tagged_sentence():
    text = "<s> one. two\n\nthree </s> <s> one </s>"
    assert segment_text(text) == ([2, 3, 4, END, 2, END], "marks")


def test_stray_tag_does_not_make_a_tagged_text():
    assert segment_text("It was <s>bad</s> good. We left. They stayed.").delimiter == "punctuation"


def test_equal_lines_without_punctuation_are_wrapped_or_ambiguous():
    wrapped_text = textwrap.fill(" ".join(generate_bare_sentences(100)), 72)
    assert segment_text(wrapped_text).delimiter == "punctuation"
    rng = random.Random(0)
    ambiguous_text = "\n".join(" ".join(rng.choices(WORDS[:7], k=30)) for _ in range(100))
    with pytest.raises(InputError, match="pass sentences='lines' or sentences='punctuation'"):
        ngram(io.StringIO(ambiguous_text))
    assert ngram(io.StringIO(ambiguous_text), sentences="lines").sentences == 100


def get_word_ids(text, mode):
    return [event for event in segment_text(text, mode).events if event != END]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*'aB1. \n\r!,"…', "<s>", "</s>", "Mr.", "U.S.", "\n\n"])))
def test_no_mode_loses_or_adds_a_word(fragments):
    text = "".join(fragments)
    for mode in "auto", "lines":
        assert get_word_ids(text, mode) == get_word_ids(text, "punctuation")
