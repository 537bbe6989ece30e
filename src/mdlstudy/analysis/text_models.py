"""Summaries of the text study's pruned models, and of its codes under judges of other smoothing."""

import pandas as pd

_SAMPLE_KEYS = ["unit", "replicate", "step"]


def compare_with_best_order(model_scores: pd.DataFrame) -> pd.DataFrame:
    """Relate each Kneser-Ney model to the whole order that predicts best on the same sample.

    `size_ratio` divides their n-gram counts, and `excess` is the fraction of extra held-out bits.
    """
    models = model_scores[model_scores.smoothing == "kneser_ney"]
    models = models.drop(columns=["smoothing", "sequential_bits"])
    best_orders = _select_minima(models[models.model == "whole"], "held_out_bits", _SAMPLE_KEYS)
    paired = models.merge(best_orders, on=_SAMPLE_KEYS, suffixes=("", "_best"))
    return paired[models.columns].assign(
        best_order=paired.order_best,
        size_ratio=paired.ngram_count / paired.ngram_count_best,
        excess=paired.held_out_bits / paired.held_out_bits_best - 1,
    )


def compare_picks_by_smoothing(scores: pd.DataFrame, model_scores: pd.DataFrame) -> pd.DataFrame:
    """Count the sizes at which each code picks below, at or above each judge's best order.

    The codes are those of `scores`, and a sequential one for each smoothing that has its bits.
    """
    whole_orders = model_scores[model_scores.model == "whole"]
    sequential = whole_orders.dropna(subset="sequential_bits")
    sequential = sequential.assign(code=sequential.smoothing, total_bits=sequential.sequential_bits)
    columns = [*_SAMPLE_KEYS, "code", "order", "total_bits"]
    lengths = pd.concat([scores[columns], sequential[columns]], ignore_index=True)
    picks = _select_minima(lengths, "total_bits", [*_SAMPLE_KEYS, "code"])
    best_orders = _select_minima(whole_orders, "held_out_bits", [*_SAMPLE_KEYS, "smoothing"])
    paired = picks.merge(best_orders, on=_SAMPLE_KEYS, suffixes=("", "_best"))
    differences = paired.order - paired.order_best
    return (
        paired.assign(
            size_count=1, below=differences < 0, equal=differences == 0, above=differences > 0
        )
        .groupby(["unit", "code", "smoothing"], sort=False)[
            ["size_count", "below", "equal", "above"]
        ]
        .sum()
        .reset_index()
    )


def _select_minima(table: pd.DataFrame, column: str, keys: list[str]) -> pd.DataFrame:
    """Return the first row with the lowest `column` in each group, ignoring rounding errors."""
    minima = table.groupby(keys)[column].transform("min")
    return table[table[column] <= minima + 1e-12 * minima.abs()].drop_duplicates(keys)
