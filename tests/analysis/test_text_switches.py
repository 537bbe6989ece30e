"""Switch points, verdicts and extrapolations of the text study, on synthetic curves."""

from math import inf

import numpy as np
import pandas as pd
import pytest

from mdlstudy.analysis import text as analysis

from support.text_curves import (
    FLAT,
    SIZES,
    create_power_law,
    create_scores,
    validate_corpus_extrapolations,
)

# The margins of bigrams over unigrams at two sizes.
SWITCHES = (-1, 1)
UNIGRAMS = (-1, -1)
BIGRAMS = (1, 1)


def create_scores_from_margins(*replicates):
    """Build scores from each replicate's margins under the code and under the judge."""
    return pd.DataFrame(
        {"unit": "word", "code": "dense", "replicate": replicate, "step": step, "order": order}
        | {"events": 10**step, "total_bits": -order * code_margin}
        | {"judge_bits": -order * judge_margin}
        for replicate, margins in enumerate(replicates)
        for step, (code_margin, judge_margin) in enumerate(zip(*margins, strict=True))
        for order in (1, 2)
    )


@pytest.mark.parametrize(
    ("margins", "expected"),
    [([-3, -1, 3], 250), ([1, -1, 1], 300), ([1, 1, 1], 0), ([-1, 1, -1], inf), ([0, 0, 0], inf)],
)
def test_switch_is_the_last_crossing(margins, expected):
    assert analysis.find_switch(pd.Series([100, 200, 400]), pd.Series(margins)) == expected


@pytest.mark.parametrize(
    ("replicates", "verdict"),
    [
        ([(SWITCHES, SWITCHES), (SWITCHES, BIGRAMS)], "holds"),
        ([((1, -1), BIGRAMS), (BIGRAMS, SWITCHES)], "fails"),
        ([(UNIGRAMS, SWITCHES), (UNIGRAMS, UNIGRAMS)], "not within this corpus"),
        ([(UNIGRAMS, SWITCHES), (BIGRAMS, SWITCHES)], "unclear"),
        ([(SWITCHES, SWITCHES), (UNIGRAMS, SWITCHES)], "unclear"),
        ([(BIGRAMS, BIGRAMS)], "unclear"),
    ],
)
def test_verdict_follows_the_margins(replicates, verdict):
    verdicts = analysis.compute_verdicts(create_scores_from_margins(*replicates))
    assert verdicts.verdict.tolist() == [verdict]


def test_regret_is_the_loss_to_the_best_order():
    scores = create_scores_from_margins((UNIGRAMS, (-1, 0.25)))
    picks = analysis.compute_selected_orders(scores).set_index("chooser")
    assert picks.order.tolist() == [1, 1, 1, 2]
    assert picks.regret_bits["dense"].tolist() == [0, 0.25]


def test_cost_of_a_one_part_code_is_the_gain_that_it_misses():
    scores = create_scores(dense=[FLAT], prequential=[create_power_law(1e4)])
    is_one_part = scores.code == "prequential"
    scores.loc[is_one_part, "data_bits"] = scores.total_bits[is_one_part]
    scores.loc[is_one_part, "model_bits"] = 0
    ratios = analysis.compute_cost_ratios(scores).cost_ratio.tolist()
    assert ratios == pytest.approx([*FLAT, *create_power_law(1e4)])


def test_bound_is_the_last_size_times_its_cost_ratio():
    dense_ratios = [create_power_law(switch) for switch in (4e8, 1e8, 9e8)]
    scores = create_scores(dense=dense_ratios, sparse=[create_power_law(1e4)] * 3)
    (row,) = analysis.compute_extrapolations(scores).itertuples()
    assert row.code == "dense"
    assert (row.cost_ratio, row.bound) == pytest.approx((20, 2e7))


def test_code_that_switches_in_any_replicate_is_not_extrapolated():
    scores = create_scores(dense=[create_power_law(1e8), create_power_law(1e4)])
    assert analysis.compute_extrapolations(scores).empty


@pytest.mark.parametrize(
    ("early_ratios", "bound_held"), [(create_power_law(4e5), 1), (create_power_law(5e7), 0)]
)
def test_validation_uses_only_the_sizes_below_a_tenth_of_the_switch(early_ratios, bound_held):
    scores = create_scores(dense=[np.where(SIZES < 5e4, early_ratios, create_power_law(5e5))])
    row = validate_corpus_extrapolations(scores).set_index(["lead", "texts"]).loc[10, "all"]
    assert row.curves == 1
    assert row.bound_held == bound_held


def test_validation_needs_a_known_switch_and_a_full_window():
    scores = create_scores(dense=[create_power_law(switch) for switch in (5e3, 1e8, 1)])
    assert validate_corpus_extrapolations(scores).empty
