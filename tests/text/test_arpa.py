"""ARPA files, read by a literal reader and by KenLM."""

import io
import re
import shutil
import subprocess
from math import log2

import numpy as np
import pytest

from mdlstudy import InputError, ngram
from mdlstudy.text import arpa

from support.pruning_reference import compute_arpa_bits, compute_arpa_log10, read_arpa

WORDS = ["the", "café", "мир", "we're", "3", "s", "unk", "你好", *(f"w{n}" for n in range(30))]
OPTION_SETS = [
    {"max_order": 1},
    {"max_order": 2},
    {"max_order": 6},
    {"max_order": 6, "prune": True},
    {"max_order": 4, "prune": True, "vocabulary": 6},
    {"max_order": 6, "prune": True, "unit": "char"},
]


def draw_sentences(seed, sentence_count):
    """Draw sentences from one stock of phrases."""
    rng = np.random.default_rng(0)
    phrases = [rng.choice(WORDS, rng.integers(1, 6)).tolist() for _ in range(40)]
    rng = np.random.default_rng(seed)
    return [
        [word for index in rng.zipf(1.4, rng.integers(1, 4)) % 40 for word in phrases[index]]
        for _ in range(sentence_count)
    ]


def write_model(path, options):
    """Write a model to `path`. Return its entry of the result, and the test text as tokens."""
    test_sentences = [*draw_sentences(2, 30), ["the", "novel", "café"]]
    training_text, test_text = (
        io.StringIO("\n".join(map(" ".join, sentences)))
        for sentences in (draw_sentences(1, 300), test_sentences)
    )
    result = ngram(training_text, test=test_text, out=path, sentences="lines", **options).to_dict()
    if options.get("unit") == "char":
        test_sentences = [
            [character.replace(" ", "<space>") for character in " ".join(words)]
            for words in test_sentences
        ]
    return result["pruned"] or result["orders"][-1], test_sentences


@pytest.mark.parametrize("options", OPTION_SETS, ids=str)
def test_file_has_the_reported_size_and_bits(tmp_path, options, monkeypatch):
    monkeypatch.setattr(arpa, "_BLOCK_LINE_COUNT", 100)
    expected, test_sentences = write_model(tmp_path / "model.arpa", options)
    entries = read_arpa(tmp_path / "model.arpa")
    assert len(entries) == expected["ngram_count"]
    assert max(map(len, entries)) == expected["order"]
    assert compute_arpa_bits(entries, test_sentences) == pytest.approx(expected["held_out_bits"])
    symbols = [entry for entry in entries if len(entry) == 1]
    for context in [("<s>",), *list(entries)[::17]]:
        total = sum(10 ** compute_arpa_log10(entries, context + symbol) for symbol in symbols)
        assert total == pytest.approx(1, abs=1e-5)


@pytest.mark.skipif(not shutil.which("query"), reason="KenLM's program `query` is not on the PATH")
@pytest.mark.parametrize("options", OPTION_SETS, ids=str)
def test_kenlm_gives_the_same_held_out_bits(tmp_path, options):
    expected, test_sentences = write_model(tmp_path / "model.arpa", options)
    summary = subprocess.run(
        ["query", "-v", "summary", tmp_path / "model.arpa"],
        input="".join(" ".join(tokens) + "\n" for tokens in test_sentences),
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout
    perplexity = float(re.findall(r"including OOVs:\s*(\S+)", summary)[0])
    assert log2(perplexity) == pytest.approx(expected["held_out_bits"], rel=1e-5)


def test_model_is_of_the_whole_text(tmp_path):
    result = ngram(io.StringIO("A b. C d. E f."), out=tmp_path / "model.arpa")
    entries = read_arpa(tmp_path / "model.arpa")
    assert len(entries) == result.orders[-1].ngram_count
    assert {("<s>", "a", "b"), ("c", "d", "</s>"), ("<s>", "e", "f")} <= entries.keys()


def test_order_may_exceed_every_sentence(tmp_path):
    result = ngram(io.StringIO("A."), max_order=6, out=tmp_path / "model.arpa")
    assert len(read_arpa(tmp_path / "model.arpa")) == result.orders[-1].ngram_count == 7


def test_output_path_is_checked(tmp_path):
    with pytest.raises(InputError, match=r"`out` must end in \.arpa"):
        ngram(io.StringIO("A b."), out=tmp_path / "text.txt")
    path = tmp_path / "model.arpa"
    path.write_text("earlier")
    with pytest.raises(FileExistsError):
        ngram(io.StringIO("A b."), out=path, overwrite=False)
    assert path.read_text() == "earlier"
