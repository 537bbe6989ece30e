"""Compare pruned models with whole orders, and one smoothing with another, on one split."""

from collections.abc import Iterator, Sequence
from math import nan

from mdlstudy.text import smoothing
from mdlstudy.text.backoff_model import fit_backoff_model
from mdlstudy.text.kneser_ney import count_with_test, evaluate_counts
from mdlstudy.text.learning_curves import ScoreRow
from mdlstudy.text.ngram_tree import NgramTree
from mdlstudy.text.ngrams import NgramCounts
from mdlstudy.text.pruning import prune_contexts
from mdlstudy.text.pruning_baselines import select_by_count, select_by_entropy
from mdlstudy.text.stream import TokenStream, Vocabulary


def compare_models(training: TokenStream, test: TokenStream, max_order: int) -> list[ScoreRow]:
    """Return a row for each whole order under each smoothing, and one for each way to prune."""
    vocabulary = Vocabulary.from_stream(training)
    training = vocabulary.encode(training)
    test = vocabulary.encode(test)
    orders = list(count_with_test(training, test, max_order))
    tree = NgramTree.from_counts(orders, training)
    return [*_score_whole_orders(tree, orders, test), *_score_pruned_models(tree)]


def _score_whole_orders(
    tree: NgramTree, orders: Sequence[NgramCounts], test: TokenStream
) -> Iterator[ScoreRow]:
    held_out_bits = {
        "add_half": [smoothing.evaluate_add_half(ngrams, test) for ngrams in orders],
        "witten_bell": list(smoothing.evaluate_witten_bell(orders, test)),
        "kneser_ney": evaluate_counts(orders, test),
    }
    sequential_bits = {
        "add_half": [
            smoothing.compute_add_half_code_bits(ngrams, tree.symbol_count) for ngrams in orders
        ],
        "witten_bell": [nan] * len(orders),  # this is the code "prequential", which has its table
        "kneser_ney": smoothing.compute_kneser_ney_code_bits(tree),
    }
    ngram_count = tree.count_stored_ngrams(tree.select_whole_order(1))
    for index, level in enumerate(tree.levels):
        if index:
            ngram_count += int((level.counts > 0).sum())
        for name in held_out_bits:
            yield {
                "model": "whole",
                "smoothing": name,
                "order": index + 1,
                "ngram_count": ngram_count,
                "held_out_bits": held_out_bits[name][index],
                "sequential_bits": sequential_bits[name][index],
            }


def _score_pruned_models(tree: NgramTree) -> Iterator[ScoreRow]:
    """Score the MDL pruning, and the baselines at exactly its size."""
    pruned_set = prune_contexts(tree).ngram_set
    ngram_count = tree.count_stored_ngrams(pruned_set)
    ngram_sets = {
        "mdl": pruned_set,
        "cutoff": select_by_count(tree, ngram_count),
        "entropy": select_by_entropy(tree, ngram_count),
    }
    for name, ngram_set in ngram_sets.items():
        yield {
            "model": name,
            "smoothing": "kneser_ney",
            "order": sum(bool(mask.any()) for mask in ngram_set),
            "ngram_count": ngram_count,
            "held_out_bits": fit_backoff_model(tree, ngram_set).compute_test_bits(),
        }
