"""Interpolated modified Kneser-Ney on any set of n-grams, in back-off form.

On a whole order it is the model of `kneser_ney`. An n-gram outside the set passes its count to its
suffix, and its probability mass to its context's back-off weight.
"""

from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, CountArray, FloatArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import poll_interrupt
from mdlstudy.text.kneser_ney import estimate_discounts
from mdlstudy.text.ngram_tree import NgramSet, NgramTree


@dataclass(frozen=True)
class BackoffModel:
    """A model of `ngram_set`. Each list has an array for each of its orders."""

    tree: NgramTree
    ngram_set: NgramSet
    probabilities: list[FloatArray]  # by n-gram id, also of those outside the set
    backoff_weights: list[FloatArray]  # by context id

    def compute_test_bits(self) -> float:
        """Return the bits per event of the test stream that `count_with_test` appended."""
        top_level = self.tree.levels[len(self.ngram_set) - 1]
        test_ngrams = top_level.event_ngrams[self.tree.training_count + 1 :]
        return float(-np.log2(self.probabilities[-1][test_ngrams]).mean())


def fit_backoff_model(tree: NgramTree, ngram_set: NgramSet) -> BackoffModel:
    """Estimate the probabilities of `ngram_set` from the training counts of `tree`."""
    probabilities = [np.array([1 / tree.symbol_count])]
    backoff_weights = []
    for index, mask in enumerate(ngram_set):
        level = tree.levels[index]
        counts = tree.compute_adjusted_counts(ngram_set, index)
        level_probabilities = np.empty(len(counts))
        level_weights = np.ones(level.context_count)
        _interpolate_level(
            level.contexts,
            level.suffixes,
            counts,
            mask,
            estimate_discounts(counts),
            probabilities[-1],
            level_probabilities,
            level_weights,
        )
        probabilities.append(level_probabilities)
        backoff_weights.append(level_weights)
    return BackoffModel(tree, ngram_set, probabilities[1:], backoff_weights)


@kernel
def _interpolate_level(
    contexts: CountArray,
    suffixes: CountArray,
    counts: CountArray,
    mask: BoolArray,
    discounts: FloatArray,
    lower_probabilities: FloatArray,
    probabilities: FloatArray,
    backoff_weights: FloatArray,
) -> None:
    """Fill `probabilities` and `backoff_weights`. The n-grams of a context have adjacent ids."""
    start = 0
    total = 0.0
    backoff_mass = 0.0
    for ngram, count in enumerate(counts):
        poll_interrupt(ngram)
        probabilities[ngram] = (count - discounts[min(count, 3)]) * mask[ngram]
        total += count
        backoff_mass += count - probabilities[ngram]
        if ngram + 1 < len(counts) and contexts[ngram + 1] == contexts[ngram]:
            continue
        if total:
            backoff_weights[contexts[ngram]] = backoff_mass / total
            for sibling in range(start, ngram + 1):
                probabilities[sibling] /= total
        start = ngram + 1
        total = 0.0
        backoff_mass = 0.0
    # In a loop without branches, the cache misses overlap.
    for ngram, suffix in enumerate(suffixes):
        poll_interrupt(ngram)
        probabilities[ngram] += backoff_weights[contexts[ngram]] * lower_probabilities[suffix]
