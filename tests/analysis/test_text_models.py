"""The summaries of pruned models and of smoothing, on scores with known answers."""

from math import nan

import pandas as pd
import pytest

from mdlstudy.analysis.text_models import compare_picks_by_smoothing, compare_with_best_order

SAMPLE = {"unit": "word", "replicate": 0, "step": 1}
MODEL_SCORES = pd.DataFrame(
    [
        ("whole", "kneser_ney", 1, 10, 8.0, 90.0),
        ("whole", "kneser_ney", 2, 40, 5.0, 80.0),
        ("whole", "kneser_ney", 3, 90, 5.0 - 1e-15, 85.0),
        ("whole", "witten_bell", 1, 10, 4.0, nan),
        ("whole", "witten_bell", 2, 40, 6.0, nan),
        ("mdl", "kneser_ney", 3, 20, 5.1, nan),
    ],
    columns=["model", "smoothing", "order", "ngram_count", "held_out_bits", "sequential_bits"],
).assign(**SAMPLE)


def test_best_order_is_the_lowest_of_a_tie_under_kneser_ney():
    row = compare_with_best_order(MODEL_SCORES).set_index("model").loc["mdl"]
    assert (row.best_order, row.size_ratio, row.excess) == pytest.approx((2, 0.5, 0.02))


def test_each_code_is_compared_with_each_judge():
    scores = pd.DataFrame({"code": "dense", "order": [1, 2], "total_bits": [1, 2], **SAMPLE})
    other_split = scores.assign(replicate=1, total_bits=[2, 1])
    table = compare_picks_by_smoothing(pd.concat([scores, other_split]), MODEL_SCORES)
    assert table.drop(columns="unit").to_numpy().tolist() == [
        ["dense", "kneser_ney", 1, 1, 0, 0],
        ["dense", "witten_bell", 1, 0, 1, 0],
        ["kneser_ney", "kneser_ney", 1, 0, 1, 0],
        ["kneser_ney", "witten_bell", 1, 0, 0, 1],
    ]
