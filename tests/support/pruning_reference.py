"""Context-tree pruning, back-off models and ARPA files, implemented literally with dictionaries."""

from collections import Counter
from itertools import product
from math import log2

from support.text_reference import PAD, estimate_discounts, iterate_ngrams


def list_suffixes(ngram):
    """Return the suffixes of a padded `ngram` from the shortest, with one start marker at most."""
    return [
        ngram[-length:] for length in range(1, len(ngram) + 1) if ngram[-length:].count(PAD) < 2
    ]


def count_all_ngrams(events, max_order):
    return Counter(
        suffix for ngram in iterate_ngrams(events, max_order) for suffix in list_suffixes(ngram)
    )


def adjust_counts(counts, ngram_set):
    """Count an n-gram once for each extension in `ngram_set`, and for each of its other events."""
    adjusted_counts = Counter(counts)
    for ngram in ngram_set:
        if len(ngram) > 1:
            adjusted_counts[ngram[1:]] += 1 - counts[ngram]
    return adjusted_counts


def estimate_order_discounts(counts, order):
    return estimate_discounts({ngram: n for ngram, n in counts.items() if len(ngram) == order})


def interpolate(ngram, counts, discounts, backoff_probability, ngram_set=None):
    row = {other: count for other, count in counts.items() if other[:-1] == ngram[:-1]}
    total = sum(row.values())
    if not total:
        return backoff_probability
    weights = {
        other: count - discounts[min(count, 3)]
        for other, count in row.items()
        if ngram_set is None or other in ngram_set
    }
    return (weights.get(ngram, 0) + (total - sum(weights.values())) * backoff_probability) / total


def predict_with_ngram_set(training, test, symbol_count, max_order, ngram_set):
    """Return the probability of each event of `test` under Kneser-Ney on `ngram_set`."""
    counts = adjust_counts(count_all_ngrams(training, max_order), ngram_set)
    probabilities = []
    for ngram in iterate_ngrams(test, max_order):
        probability = 1 / symbol_count
        for suffix in list_suffixes(ngram):
            discounts = estimate_order_discounts(counts, len(suffix))
            probability = interpolate(suffix, counts, discounts, probability, ngram_set)
        probabilities.append(probability)
    return probabilities


def list_sequential_predictions(events, symbol_count, max_order):
    """For each event, map its contexts that occurred before to its probability in each."""
    final_counts = count_all_ngrams(events, max_order)
    final_continuations = adjust_counts(final_counts, final_counts)
    predictions = []
    for index, ngram in enumerate(iterate_ngrams(events, max_order)):
        counts = count_all_ngrams(events[:index], max_order)
        continuations = adjust_counts(counts, counts)
        backoff_probability = 1 / symbol_count
        prediction = {(): backoff_probability}
        for suffix in list_suffixes(ngram):
            if any(other[:-1] == suffix[:-1] for other in counts):
                discounts = estimate_order_discounts(final_counts, len(suffix))
                prediction[suffix[:-1]] = interpolate(
                    suffix, counts, discounts, backoff_probability
                )
            discounts = estimate_order_discounts(final_continuations, len(suffix))
            backoff_probability = interpolate(suffix, continuations, discounts, backoff_probability)
        predictions.append(prediction)
    return predictions


def enumerate_prunings(events, symbol_count, max_order):
    """Map the n-grams of every admissible context tree to its model bits and data bits."""
    counts = count_all_ngrams(events, max_order)
    totals = Counter(ngram[:-1] for ngram in counts.elements())
    flagged_contexts = [context for context in totals if len(context) > 1 and totals[context] > 1]
    bigram_tree = {context for context in totals if len(context) <= 1}

    def list_extensions(parents):
        """List the sets of descendants that can be kept along with `parents`."""
        children = [context for context in flagged_contexts if context[1:] in parents]
        choices = [
            [set(), *({child} | extension for extension in list_extensions({child}))]
            for child in children
        ]
        return [set().union(*choice) for choice in product(*choices)]

    predictions = list_sequential_predictions(events, symbol_count, max_order)
    ngram_bits = log2(len(events) / len(set(iterate_ngrams(events, max_order)))) / 2
    discount_bits = (2 * max_order - 1) * 4 * log2(len(events) + 1)
    lengths = {}
    for tree in [{()}, *(bigram_tree | extension for extension in list_extensions(bigram_tree))]:
        ngram_set = frozenset(ngram for ngram in counts if ngram[:-1] in tree)
        flag_bits = 1 + sum(context[1:] in tree for context in flagged_contexts)
        data_bits = -sum(
            log2(prediction[max(tree & prediction.keys(), key=len)]) for prediction in predictions
        )
        lengths[ngram_set] = discount_bits + flag_bits + ngram_bits * len(ngram_set), data_bits
    return lengths


def decode_ngram_set(tree, masks, events):
    """Convert masks over the n-gram ids of `tree` to a set of tuples."""
    return frozenset(
        ngram
        for order, (level, mask) in enumerate(zip(tree.levels, masks, strict=False), 1)
        for ngram, ngram_id in zip(iterate_ngrams(events, order), level.event_ngrams, strict=False)
        if mask[ngram_id]
    )


def read_arpa(path):
    """Map each n-gram of a file to its log10 probability and back-off weight. Check the layout."""
    header, *sections, footer = path.read_text("utf-8").split("\n\n")
    assert footer == "\\end\\\n"
    entries = {}
    expected_header = ["\\data\\"]
    for order, section in enumerate(sections, 1):
        title, *lines = section.split("\n")
        assert title == f"\\{order}-grams:"
        expected_header.append(f"ngram {order}={len(lines)}")
        for line in lines:
            probability, phrase, *backoff = line.split("\t")
            ngram = tuple(phrase.split(" "))
            assert len(ngram) == order
            assert ngram not in entries
            assert order == 1 or {ngram[:-1], ngram[1:]} <= entries.keys()
            entries[ngram] = float(probability), float(backoff[0]) if backoff else 0.0
    assert header.split("\n") == expected_header
    return entries


def compute_arpa_log10(entries, ngram):
    if ngram in entries:
        return entries[ngram][0]
    _, backoff = entries.get(ngram[:-1], (None, 0.0))
    return backoff + compute_arpa_log10(entries, ngram[1:])


def compute_arpa_bits(entries, sentences):
    """Return the bits per event of `sentences`, which are lists of tokens."""
    logarithms = []
    for tokens in sentences:
        symbols = ("<s>", *(token if (token,) in entries else "<unk>" for token in tokens), "</s>")
        logarithms += [
            compute_arpa_log10(entries, symbols[:stop]) for stop in range(2, len(symbols) + 1)
        ]
    return -sum(logarithms) / len(logarithms) * log2(10)
