"""`mdlstudy.ngram`: its inputs, its options and its progress."""

import gzip
import io
import os

import pytest

from mdlstudy import InputError, LimitError, ngram
from mdlstudy.text.corpus import MAX_TEXT_BYTES

TEXT = "Où est le café? Le café est là.\n\nМир 你好"


@pytest.fixture
def text_path(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text(TEXT, "utf-8")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_encoding_and_crlf_do_not_change_the_result(text_path, encoding):
    text_path.write_text(TEXT, encoding, newline="\r\n")
    assert ngram(str(text_path), unit="char") == ngram(io.StringIO(TEXT), unit="char")


def test_gzip_is_read_and_limited_by_its_decompressed_size(text_path, monkeypatch):
    gzip_path = text_path.with_suffix(".txt.gz")
    content = gzip.compress(TEXT.encode() * 100)
    gzip_path.write_bytes(content)
    assert ngram(gzip_path) == ngram(io.StringIO(TEXT * 100))
    monkeypatch.setattr("mdlstudy.text.corpus.MAX_TEXT_BYTES", 150 * len(TEXT.encode()))
    with pytest.raises(LimitError):
        ngram([gzip_path, gzip_path])
    gzip_path.write_bytes(content[:-20])
    with pytest.raises(InputError, match="gzip file is corrupt"):
        ngram(gzip_path)


def test_progress_increases_to_one(text_path):
    fractions = []
    ngram(text_path, progress=fractions.append)
    assert len(fractions) > 6
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_sentence_ends_with_its_file(text_path):
    assert ngram([text_path, text_path]).sentences == 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"... ?! --", "has no words"),
        (b"\x89PNG\r\n\x1a\n\xff\xfe\x80", "binary"),
        (b"ELF\0\0\0text", "binary"),
        ("Où est le café?".encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_error_names_the_invalid_file(text_path, content, message):
    text_path.write_bytes(content)
    with pytest.raises(InputError, match=f"text.txt.*{message}"):
        ngram(text_path)


def test_directories_missing_files_and_too_much_text_are_rejected(text_path):
    cases = [(text_path.parent, "directory"), (f"{text_path}x", "no such"), ([], "no text")]
    for source, message in cases:
        with pytest.raises(InputError, match=message):
            ngram(source)
    os.truncate(text_path, MAX_TEXT_BYTES + 1)
    with pytest.raises(LimitError, match="250 MB"):
        ngram(text_path)


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("unit", "words", "did you mean 'word'"),
        ("code", "Dense", "did you mean 'dense'"),
        ("sentences", "line", "did you mean 'lines'"),
        ("max_order", 7, "from 1 to 6"),
        ("max_order", 2.5, "must be an integer"),
        ("vocabulary", 0, "at least 1"),
        ("seed", -1, "at least 0"),
        ("held_out", float("nan"), "below 1"),
    ],
)
def test_invalid_option_is_rejected(text_path, option, value, message):
    with pytest.raises(InputError, match=message):
        ngram(text_path, **{option: value})
