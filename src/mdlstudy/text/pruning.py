"""Choose a model's contexts by description length: the optimal pruning of the context tree.

A context's parent is its longest proper suffix. Each event is coded in its longest kept context.
The contexts of one symbol are kept or pruned together, because most are too rare for a sequential
code to show what they save.
"""

from dataclasses import dataclass
from math import log2

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, CountArray, FloatArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import poll_interrupt
from mdlstudy.text.ngram_tree import NgramSet, NgramTree
from mdlstudy.text.sequential_gains import compute_context_gains

_FLAG_BITS = 1  # says whether a context is kept
_DISCOUNT_STATISTIC_COUNT = 4  # n(1) to n(4), from which one table of discounts follows


@dataclass(frozen=True)
class Pruning:
    """The n-grams of the kept contexts, and the length of the training events under them."""

    ngram_set: NgramSet
    model_bits: float
    data_bits: float


def prune_contexts(tree: NgramTree) -> Pruning:
    """Find the contexts with the fewest total bits, in linear time. A tie goes to pruning."""
    gains = compute_context_gains(tree)
    ngram_bits = _compute_ngram_bits(tree)
    context_masks, savings = _choose_contexts(tree, gains, ngram_bits)

    ngram_set = tree.select_whole_order(1)
    uniform_bits = tree.training_count * log2(tree.symbol_count)
    unigram_data_bits = uniform_bits - float(gains[0][0])
    data_bits = unigram_data_bits
    for level, level_gains, context_mask in zip(
        tree.levels[1:], gains[1:], context_masks, strict=True
    ):
        ngram_ids = np.flatnonzero(context_mask.take(level.contexts) & (level.counts > 0))
        ngram_ids = ngram_ids[ngram_set[-1][level.suffixes[ngram_ids]]]  # if its parent is kept
        if not len(ngram_ids):
            break
        ngram_set.append(np.zeros(len(level.counts), np.bool_))
        ngram_set[-1][ngram_ids] = True
        is_kept = np.zeros_like(context_mask)
        is_kept[level.contexts[ngram_ids]] = True
        data_bits -= float(level_gains[is_kept].sum())

    table_count = 2 * len(tree.levels) - 1
    discount_bits = table_count * _DISCOUNT_STATISTIC_COUNT * log2(tree.training_count + 1)
    unigram_model_bits = _FLAG_BITS + ngram_bits * int(np.count_nonzero(ngram_set[0]))
    total_bits = discount_bits + unigram_model_bits + unigram_data_bits - savings
    return Pruning(ngram_set, total_bits - data_bits, data_bits)


def _compute_ngram_bits(tree: NgramTree) -> float:
    """Return the charge for one n-gram: ½ log of the mean count of the longest n-grams."""
    return log2(tree.training_count / tree.longest_ngram_count) / 2


def _choose_contexts(
    tree: NgramTree, gains: list[FloatArray], ngram_bits: float
) -> tuple[list[BoolArray], float]:
    """Return, from order 2 up, a mask of the contexts to keep if their parents are kept.

    Also return the total bits that they save over unigrams.
    """
    if len(tree.levels) == 1:
        return [], 0.0
    context_masks = []
    subtree_savings = gains[-1].copy()
    for index in reversed(range(2, len(tree.levels))):
        level = tree.levels[index]
        context_mask = np.zeros(level.context_count, np.bool_)
        parent_savings = gains[index - 1].copy()
        _prune_level(
            level.contexts,
            level.suffixes,
            level.counts,
            tree.levels[index - 1].contexts,
            ngram_bits,
            subtree_savings,
            context_mask,
            parent_savings,
        )
        context_masks.append(context_mask)
        subtree_savings = parent_savings
    bigrams = tree.levels[1]
    bigram_bits = ngram_bits * int(np.count_nonzero(bigrams.counts))
    savings = max(float(subtree_savings.sum()) - bigram_bits, 0.0)
    context_masks.append(np.full(bigrams.context_count, savings > 0))
    return context_masks[::-1], savings


@kernel
def _prune_level(
    contexts: CountArray,
    suffixes: CountArray,
    counts: CountArray,
    lower_contexts: CountArray,
    ngram_bits: float,
    subtree_savings: FloatArray,
    context_mask: BoolArray,
    parent_savings: FloatArray,
) -> None:
    """Mark the contexts whose subtrees save more than their n-grams cost, and credit the parents.

    A flag is sent when its context occurs for the second time, so a context seen once has none.
    """
    total = 0
    follower_count = 0
    for ngram, count in enumerate(counts):
        poll_interrupt(ngram)
        context = contexts[ngram]
        total += count
        follower_count += count > 0
        if ngram + 1 < len(counts) and contexts[ngram + 1] == context:
            continue
        if total > 1:
            savings = subtree_savings[context] - ngram_bits * follower_count
            context_mask[context] = savings > 0
            parent_savings[lower_contexts[suffixes[ngram]]] += max(savings, 0.0) - _FLAG_BITS
        total = 0
        follower_count = 0
