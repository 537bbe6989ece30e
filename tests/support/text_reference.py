"""The text study's definitions, implemented literally with dictionaries of tuples."""

import unicodedata
import zlib
from collections import Counter
from math import ceil, floor, log2

import numpy as np
from hypothesis import strategies as st

from mdlstudy.text.stream import END, TokenStream

PAD = "pad"


def create_stream(events, symbol_count):
    return TokenStream(np.array(events, np.uint32), symbol_count)


def generate_events(symbol_count, min_size=1):
    """Generate arbitrary events, with empty sentences and an unterminated last one."""
    return st.lists(st.integers(0, symbol_count - 1), min_size=min_size, max_size=40)


def iterate_ngrams(events, order):
    """Yield each event as a tuple of its padded context and itself."""
    history = start_padding = (PAD,) * (order - 1)
    for event in events:
        yield (*history, event)
        history = start_padding if event == END else (*history, event)[1:]


def compute_maximum_likelihood_bits(events, order):
    ngrams = list(iterate_ngrams(events, order))
    counts = Counter(ngrams)
    context_totals = Counter(ngram[:-1] for ngram in ngrams)
    return -sum(log2(counts[ngram] / context_totals[ngram[:-1]]) for ngram in ngrams)


def decode_model(message):
    """Return the n-gram counts at the start of `message`, and the remaining bytes."""
    order = message[0]
    remainder = message[1:]

    def decode_integers():
        nonlocal remainder
        decompressor = zlib.decompressobj(-zlib.MAX_WBITS)
        low_bytes = decompressor.decompress(remainder)
        remainder = decompressor.unused_data
        assert decompressor.eof
        high_parts = iter(decode_integers() if max(low_bytes) > 127 else [])
        return [byte if byte < 128 else byte - 128 + 128 * next(high_parts) for byte in low_bytes]

    ngrams = []
    for level in range(order):
        contexts = [(PAD,) * level, *ngrams]
        child_counts = decode_integers()
        deltas = iter(decode_integers())
        ngrams = []
        for context, child_count in zip(contexts, child_counts, strict=True):
            symbol = -1
            for _ in range(child_count):
                symbol += next(deltas) + 1
                ngrams.append((*context, symbol))
    counts = {ngram: count + 1 for ngram, count in zip(ngrams, decode_integers(), strict=True)}
    return counts, remainder


def compute_model_bits(code, events, symbol_count, order):
    entry_bits = (2 * order - 1) * ceil(log2(symbol_count + 1))
    counts = Counter(iterate_ngrams(events, order))
    sparse_entries = sum(entry_bits + compute_gamma_bits(count) for count in counts.values())
    return {
        "dense": symbol_count**order * entry_bits,
        "sparse": compute_gamma_bits(len(counts)) + sparse_entries,
        "parametric": symbol_count ** (order - 1) * (symbol_count - 1) * log2(len(events)) / 2,
        "prequential": 0,
    }[code]


def compute_gamma_bits(number):
    return 2 * floor(log2(number)) + 1


def compute_witten_bell_bits(events, symbol_count, order):
    followers_by_context = {}
    bits = 0
    for ngram in iterate_ngrams(events, order):
        probability = 1 / symbol_count
        for start in reversed(range(order)):
            followers = followers_by_context.setdefault(ngram[start:-1], Counter())
            if followers:
                weight = followers[ngram[-1]] + len(followers) * probability
                probability = weight / (followers.total() + len(followers))
            followers[ngram[-1]] += 1
        bits -= log2(probability)
    return bits


def predict_kneser_ney(training, test, symbol_count, order):
    """Return the probability of each event of `test`. A sentence has a single start marker."""

    def strip_padding(ngram):
        return ngram[max(ngram.count(PAD) - 1, 0) :]

    counts_by_length = {length: Counter() for length in range(1, order + 1)}
    for ngram in map(strip_padding, iterate_ngrams(training, order)):
        counts_by_length[len(ngram)][ngram] += 1
    for length in range(order, 1, -1):
        for ngram in counts_by_length[length]:
            counts_by_length[length - 1][ngram[1:]] += 1
    discounts_by_length = {
        length: estimate_discounts(counts) for length, counts in counts_by_length.items()
    }

    def compute_probability(ngram):
        if not ngram:
            return 1 / symbol_count
        counts = counts_by_length[len(ngram)]
        discounts = discounts_by_length[len(ngram)]
        row = [counts[(*ngram[:-1], symbol)] for symbol in range(symbol_count)]
        backoff_probability = compute_probability(ngram[1:])
        if not sum(row):
            return backoff_probability
        backoff_mass = sum(discounts[min(count, 3)] for count in row)
        discounted_count = counts[ngram] - discounts[min(counts[ngram], 3)]
        return (discounted_count + backoff_mass * backoff_probability) / sum(row)

    return [compute_probability(strip_padding(ngram)) for ngram in iterate_ngrams(test, order)]


def estimate_discounts(counts):
    n = Counter(counts.values())
    if n[1] and n[2] and n[3]:
        estimates = [j - (j + 1) * n[1] / (n[1] + 2 * n[2]) * n[j + 1] / n[j] for j in (1, 2, 3)]
        if min(estimates) > 0:
            return [0, *estimates]
    return [0, 0.5, 1, 1.5]


def split_into_sentences(text):
    """Return lists of words, scanning by character, with ASCII terminators and no abbreviations."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    text = " ".join(line if line.strip() else "." for line in lines) + "."
    sentences = [[]]
    word = ""
    for character, next_character in zip(text, text[1:] + " ", strict=True):
        if character.isalnum() or (word and unicodedata.category(character)[0] == "M"):
            word += character
        elif character in "'’" and word and next_character.isalnum():
            word += "'"
        else:
            if word:
                sentences[-1].append(unicodedata.normalize("NFC", word.lower()))
            word = ""
            if character in ".!?":
                sentences.append([])
    return [words for words in sentences if words]


def encode_sentences(sentences):
    """Return the events of `sentences`, with token ids from 2 in order of first appearance."""
    id_by_token = {None: END, "<unknown>": 1}
    return [
        id_by_token.setdefault(token, len(id_by_token))
        for tokens in sentences
        for token in [*tokens, None]
    ]
