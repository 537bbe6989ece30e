"""The usual ways to shrink an n-gram model, each to an exact size: cut-offs and entropy pruning."""

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.text.backoff_model import fit_backoff_model
from mdlstudy.text.ngram_tree import NgramSet, NgramTree

_MIN_MASS = 1e-12  # keeps a rounded difference of probabilities positive


def select_by_count(tree: NgramTree, ngram_count: int) -> NgramSet:
    """Keep the most frequent n-grams. Among those at the cut-off, lower orders come first."""
    scores = [level.counts.astype(np.float64) for level in tree.levels]
    return _select_highest(tree, scores, ngram_count)


def select_by_entropy(tree: NgramTree, ngram_count: int) -> NgramSet:
    """Keep the n-grams whose removal would change the full model most, by Stolcke's criterion."""
    return _select_highest(tree, compute_removal_losses(tree), ngram_count)


def compute_removal_losses(tree: NgramTree) -> list[FloatArray]:
    """Return the relative entropy, in nats, that removing each n-gram alone adds to its context.

    It is weighted by the context's count, since Kneser-Ney's lower orders misjudge its probability.
    """
    model = fit_backoff_model(tree, tree.select_whole_order(len(tree.levels)))
    losses = [np.zeros(len(tree.levels[0].counts))]
    for index, level in enumerate(tree.levels[1:], 1):
        is_seen = level.counts > 0
        probabilities = model.probabilities[index] * is_seen
        lower_probabilities = model.probabilities[index - 1][level.suffixes] * is_seen
        unseen_mass, lower_unseen_mass = (
            np.maximum(1 - np.bincount(level.contexts, values), _MIN_MASS)[level.contexts]
            for values in (probabilities, lower_probabilities)
        )
        old_weights = model.backoff_weights[index][level.contexts]
        new_weights = (unseen_mass + probabilities) / (lower_unseen_mass + lower_probabilities)
        with np.errstate(invalid="ignore"):  # 0/0 for an n-gram that is not in the model
            ngram_terms = probabilities * np.log(
                probabilities / (new_weights * lower_probabilities)
            )
        backoff_terms = unseen_mass * np.log(old_weights / new_weights)
        context_totals = np.bincount(level.contexts, level.counts)[level.contexts]
        losses.append(context_totals * (ngram_terms + backoff_terms))
    return losses


def _select_highest(tree: NgramTree, scores: list[FloatArray], ngram_count: int) -> NgramSet:
    """Return all unigrams, and those with the highest `scores` that make `ngram_count` entries."""
    scores = [
        np.where(level.counts > 0, level_scores, -np.inf)
        for level, level_scores in zip(tree.levels, scores, strict=True)
    ]
    # An n-gram requires its prefix and its suffix, so they score at least as high.
    for index in reversed(range(2, len(scores))):
        level = tree.levels[index]
        has_prefix = level.contexts > 0
        np.maximum.at(scores[index - 1], level.suffixes, scores[index])
        np.maximum.at(scores[index - 1], level.contexts[has_prefix] - 1, scores[index][has_prefix])
    ngram_set = tree.select_whole_order(1)
    remaining_count = ngram_count - tree.count_stored_ngrams(ngram_set)
    if remaining_count == 0:
        return ngram_set
    higher_scores = np.concatenate(scores[1:])
    threshold = np.partition(higher_scores, -remaining_count)[-remaining_count]
    mask = higher_scores > threshold
    tie_count = remaining_count - np.count_nonzero(mask)
    mask[np.flatnonzero(higher_scores == threshold)[:tie_count]] = True
    return ngram_set + np.split(mask, np.cumsum([*map(len, scores[1:-1])], dtype=np.int64))
