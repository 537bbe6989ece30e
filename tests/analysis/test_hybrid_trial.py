"""The losses, the network errors and the rule of the trial of `hybrid`."""

import math

import pandas as pd
import pytest

from mdlstudy.analysis.hybrid_trial import (
    compute_network_errors,
    compute_standings,
    compute_target_losses,
)

NAN = math.nan


def create_folds(bits_by_method, rmse_by_method, coverage=NAN):
    rows = [
        ("labels", 100, method, bits, NAN, NAN)
        for method, fold_bits in bits_by_method.items()
        for bits in fold_bits
    ]
    rows += [
        ("numbers", 200, method, 7.0, rmse, coverage)
        for method, fold_rmses in rmse_by_method.items()
        for rmse in fold_rmses
    ]
    columns = "truth sample_size hypothesis target_bits target_rmse target_coverage"
    return pd.DataFrame(rows, columns=columns.split())


@pytest.fixture
def losses():
    folds = create_folds(
        {"hybrid": [0.4, 0.6], "adaptive": [1, 1]}, {"hybrid": [1, 7], "adaptive": [20, 20]}, 0.95
    )
    peer_folds = create_folds(
        {"linear": [1, 1], "boosting": [2, 2]}, {"linear": [12, 12], "boosting": [10, 10]}
    )
    return compute_target_losses(folds, peer_folds.drop(columns="target_coverage"))


def create_errors(hybrid_kl, hybrid_shd):
    rows = [("a", 10, "hybrid", hybrid_kl, hybrid_shd)]
    rows += [("a", 10, "adaptive", kl, 9) for kl in (0.5, 1.5)]
    rows += [("b", 10, method, 3.0, 0) for method in ("hybrid", "adaptive")]
    columns = ["truth", "sample_size", "hypothesis", "kl_bits", "shd"]
    return compute_network_errors(pd.DataFrame(rows, columns=columns))


def test_a_loss_is_pooled_over_folds_and_divided_by_the_better_peers(losses):
    hybrid = losses[losses.hypothesis == "hybrid"].set_index("source")
    assert hybrid.task.to_dict() == {"labels": "classification", "numbers": "regression"}
    assert hybrid.loss.tolist() == pytest.approx([0.5, 5])
    assert hybrid.ratio.tolist() == pytest.approx([0.5, 0.5])


def test_standings_are_geometric_means(losses):
    standings = compute_standings(losses, create_errors(0.25, 9)).set_index("hypothesis")
    assert standings.estimate["adaptive"] == pytest.approx(math.sqrt(2))
    assert standings.max_ratio["adaptive"] == pytest.approx(2)
    assert standings.kl_ratio["hybrid"] == pytest.approx(0.5)
    assert standings.calibrated_count["hybrid"] == standings.interval_count["hybrid"] == 1


@pytest.mark.parametrize(
    ("kl", "shd", "expected"), [(1.06, 9.6, "hybrid"), (1.07, 9, "adaptive"), (1, 9.7, "adaptive")]
)
def test_the_winner_is_no_peer_and_is_within_the_limit_on_networks(losses, kl, shd, expected):
    standings = compute_standings(losses, create_errors(kl, shd))
    assert standings[standings.is_winner].hypothesis.tolist() == [expected]
