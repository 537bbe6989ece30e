"""Time the n-gram models, beside KenLM if `lmplz` and `query` are on the PATH.

KenLM is given tokenised, split text, while mdlstudy reads, tokenises and splits the raw file
itself. The trigram is timed as a call, and as a new process that must also load Python and numba.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from math import log2
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from measure import MDLSTUDY, Measurement, benchmark_call, benchmark_command

from mdlstudy.text.corpus import load_state_of_the_union, read_corpus
from mdlstudy.text.stream import END, split_sentences
from mdlstudy.text.tokenizer import tokenize

TEST_FRACTION = 0.1
SEED = 0
TOLERANCE = 0.01  # relative, between our held-out bits and KenLM's

TRIGRAM_SCRIPT = f"""
import numpy as np
from mdlstudy.text.corpus import read_corpus
from mdlstudy.text.selection import evaluate_models
from mdlstudy.text.stream import split_sentences
from mdlstudy.text.tokenizer import tokenize
stream = tokenize(read_corpus(paths).text, "word")
training, test = split_sentences(stream, {TEST_FRACTION}, np.random.default_rng({SEED}))
bits = evaluate_models(training, test, 3)[0][-1]
"""


def run_benchmarks():
    addresses = load_state_of_the_union()
    enciphered_copies = "\n\n".join(encipher_text(addresses, shift) for shift in range(10))
    texts = {
        "a tenth of the addresses": addresses[: len(addresses) // 10],
        "the State of the Union addresses": addresses,
        "the addresses ten times, words renamed": enciphered_copies,
        "Python's language reference": "\n\n".join(topics.values()),
    }
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "text.txt")
        for name, text in texts.items():
            path.write_text(text, "utf-8")
            label = f"{name}, {path.stat().st_size / 1e6:.1f} MB"
            yield from measure_trigram(path, label)
            yield from measure_pruning(path, label, "word", 3)
            if text is addresses or text is enciphered_copies:
                yield from measure_pruning(path, label, "word", 6)
                yield from measure_pruning(path, label, "char", 6)
            if text is addresses:
                yield measure_command(path, label, "word", 3, "compressed", "--code=compressed")
                output_flags = "--force", f"--out={path.with_suffix('.arpa')}"
                yield measure_command(path, label, "word", 3, "to ARPA", *output_flags)


def encipher_text(text, shift):
    """Apply a Caesar cipher. Unlike a plain copy, the result has new words and n-grams."""
    letters = b"abcdefghijklmnopqrstuvwxyz"
    table = bytes.maketrans(letters, letters[shift:] + letters[:shift])
    return text.encode().lower().translate(table).decode()


def measure_trigram(path, label):
    """Train and evaluate a word trigram. KenLM's held-out bits must agree."""
    call_seconds = benchmark_call(lambda: exec(TRIGRAM_SCRIPT, {"paths": [path]}), 3).seconds
    script = f"import sys\npaths = sys.argv[1:]{TRIGRAM_SCRIPT}print(bits)"
    run = benchmark_command([sys.executable, "-c", script, path], min_runs=2)
    bits = float(run.result)
    note = f"{bits:.6f} bits"
    peer_fields = {}
    if shutil.which("lmplz") and shutil.which("query"):
        write_split(path)
        peer_run = benchmark_call(partial(run_kenlm, path.parent), min_runs=2)
        if abs(bits / peer_run.result - 1) > TOLERANCE:
            raise RuntimeError(f"held-out bits differ: {bits} here, {peer_run.result} by KenLM")
        peer_fields = {"peer": "KenLM", "peer_seconds": peer_run.seconds}
        note += f" against {peer_run.result:.6f}"
    yield Measurement("word trigram", "Python", label, call_seconds, note=note, **peer_fields)
    yield Measurement("word trigram", "new process", label, run.seconds, run.peak_mb, **peer_fields)


def measure_pruning(path, label, unit, max_order):
    """Time the command without `--prune` and with it."""
    plain = measure_command(path, label, unit, max_order)
    pruned = measure_command(path, label, unit, max_order, "pruned", "--prune")
    yield plain
    yield replace(pruned, note=f"{pruned.seconds / plain.seconds:.1f} times as long")


def measure_command(path, label, unit, max_order, variant=None, *flags):
    """Time the held-out evaluation, the codes that are always computed, and what `flags` add."""
    command = [MDLSTUDY, "ngram", path, f"--unit={unit}", f"--max-order={max_order}", *flags]
    feature = f"ngram, {unit}s to order {max_order}"
    if variant:
        feature += f", {variant}"
    run = benchmark_command(command, min_runs=2)
    return Measurement(feature, "command line", label, run.seconds, run.peak_mb)


def write_split(path):
    """Write the training and test sentences beside `path`, with token ids for words."""
    stream = tokenize(read_corpus([path]).text, "word")
    token_texts = np.array([f"{token_id} " for token_id in range(stream.symbol_count)], object)
    token_texts[END] = "\n"
    training, test = split_sentences(stream, TEST_FRACTION, np.random.default_rng(SEED))
    path.with_name("training").write_text("".join(token_texts[training.events]))
    path.with_name("test").write_text("".join(token_texts[test.events]))


def run_kenlm(directory):
    """Train and evaluate KenLM, and return its held-out bits per event."""
    run_command = partial(subprocess.run, check=True, capture_output=True, text=True, cwd=directory)
    # Without -S it claims most of the machine's memory.
    run_command(["lmplz", "-o", "3", "-S", "400M", "--text", "training", "--arpa", "model"])
    with (directory / "test").open() as test_file:
        summary = run_command(["query", "-v", "summary", "model"], stdin=test_file).stdout
    return log2(float(re.findall(r"including OOVs:\s*(\S+)", summary)[0]))
