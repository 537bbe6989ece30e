"""The tokenizer."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy.text.interning import intern_chunks
from mdlstudy.text.options import TOKEN_UNITS
from mdlstudy.text.stream import END, FIRST_TOKEN, UNKNOWN
from mdlstudy.text.tokenizer import tokenize

from support import text_reference as reference


def assert_tokenizes_to(text, sentences):
    assert tokenize(text, "word").events.tolist() == reference.encode_sentences(sentences)
    new_ids = {END: END, UNKNOWN: UNKNOWN}
    characters = [
        new_ids.setdefault(event, len(new_ids)) for event in tokenize(text, "char").events
    ]
    assert characters == reference.encode_sentences(map(" ".join, sentences))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One two\nthree. One?! TWO\n \t\nthree", "one two three|one|two|three"),
        ("a\r\nb\r\n\r\nc\r\rd", "a b|c|d"),
        ("We’re 'well-known'; we're were_", "we're well known we're were"),
        ("cafe\u0301 CAFÉ ca\u00adfé\u00a0cafe", "café café café cafe"),
        ("Привет, мир! МИР…", "привет мир|мир"),
        ("नमस्ते दुनिया। नमस्ते", "नमस्ते दुनिया|नमस्ते"),
        ("你好。世界！你好", "你好|世界|你好"),
        ("Mr. Lee paid 3.5 or .5. Dr. No left.", "mr lee paid 3 5 or 5|dr no left"),
        ("mr. lee (e.g. The Times) and St.\nPaul", "mr lee e g the times and st paul"),
        ("Mr.\u00a0Lee met Mr.Lee.Then left", "mr lee met mr lee|then left"),
        ("J. A. Lee has plan B. The end", "j a lee has plan b|the end"),
        ("The U.S. Army left the U.S. It won", "the u s army left the u s|it won"),
        ("Ink etc. is at Acme Inc., in No. 5 etc. Go", "ink etc is at acme inc in no 5 etc|go"),
        ("I said no. so did I. Lee won't. Ann", "i said no|so did i|lee won't|ann"),
        ("It took 5 ms. Ms. Lee of Main St. The end", "it took 5 ms|ms lee of main st|the end"),
        ("See example.org. Ask Mr.\n\nLee, Mr.", "see example org|ask mr|lee mr"),
        ("你好.世界３．５．你好", "你好|世界３ ５|你好"),
        ("a ❤\ufe0f b\u200ba", "a b a"),
    ],
)
def test_known_texts(text, expected):
    assert_tokenizes_to(text, [sentence.split() for sentence in expected.split("|")])


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.text("aAbé1я字\u0301'’.!?,-_ \t\n\r\u00a0\u2028😀", max_size=40))
def test_tokens_match_the_reference(text):
    text = text.replace(".", " . ")  # `test_known_texts` covers a period that touches a word
    assert_tokenizes_to(text, reference.split_into_sentences(text))


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.text(st.characters(exclude_categories=())), st.sampled_from(TOKEN_UNITS))
def test_any_text_gives_terminated_sentences_that_use_every_token(text, unit):
    stream = tokenize(text, unit)
    events = stream.events.tolist()
    assert set(events) - {END} == set(range(FIRST_TOKEN, stream.symbol_count))
    assert events[-1:] in ([], [END])
    assert (END, END) not in zip([END, *events], events, strict=False)


@pytest.mark.parametrize("unit", TOKEN_UNITS)
def test_hard_wrapping_does_not_change_the_tokens(unit):
    text = "It was the best of times, it was the worst of times. It was the age of wisdom."
    wrapped = "  \r\n".join(textwrap.wrap(text, 12))
    assert tokenize(wrapped, unit).events.tolist() == tokenize(text, unit).events.tolist()


def test_hash_table_of_chunks_grows():
    chunks = [str(number) for number in range(200_000)]
    chunk_ids, chunk_lines = intern_chunks(" ".join(chunks * 2))
    assert chunk_lines.split() == chunks
    assert chunk_ids.tolist() == list(range(len(chunks))) * 2
