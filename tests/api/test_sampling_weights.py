"""Simulated surveys, through every function that takes a table."""

import numpy as np
import pandas as pd
import pytest

import mdlstudy

SAMPLING = {"weights": "w", "weight_type": "sampling"}


def create_survey(seed, row_count=1000, missing_rate=0.0):
    """Draw respondents in whom only `b` and `x` depend on `a`. Rural ones are undersampled."""
    rng = np.random.default_rng(seed)
    a = rng.random(row_count) < 0.5
    is_rural = rng.random(row_count) < 0.25
    frame = pd.DataFrame(
        {
            "a": np.where(a, "yes", "no"),
            "b": np.where(a ^ (rng.random(row_count) < 0.25), "yes", "no"),
            "noise": rng.choice([*"pqr"], row_count),
            "region": np.where(is_rural, "rural", "urban"),
            "x": (rng.normal(size=row_count) + 2 * a).round(2),
        }
    )
    frame = frame.mask(rng.random(frame.shape) < missing_rate)
    return frame.assign(w=np.where(is_rural, 3, 1) * rng.integers(500, 1500, row_count))


def get_skeleton(learned):
    return {"-".join(sorted((edge.parent, edge.child))) for edge in learned.edges}


@pytest.mark.parametrize("missing_rate", [0, 0.1])
def test_real_edges_are_found_and_few_others(missing_rate):
    skeletons = [
        get_skeleton(
            mdlstudy.learn(
                create_survey(seed, missing_rate=missing_rate), probabilities=False, **SAMPLING
            )
        )
        for seed in range(5)
    ]
    assert all(skeleton >= {"a-b", "a-x"} for skeleton in skeletons)
    assert sum(len(skeleton) - 2 for skeleton in skeletons) <= 2  # of 40 independent pairs


@pytest.mark.parametrize("missing_rate", [0, 0.1])
def test_fitted_probabilities_are_the_weighted_proportions(missing_rate):
    frame = create_survey(0, missing_rate=missing_rate)
    weight_sums = frame.groupby("region").w.sum()
    network = mdlstudy.learn(frame, probabilities=False, **SAMPLING).network
    assert network.query("region") == pytest.approx(
        dict(weight_sums / weight_sums.sum()), abs=0.005
    )


@pytest.mark.parametrize("missing_rate", [0, 0.1])
def test_neither_row_order_nor_scale_changes_a_result(missing_rate):
    frame = create_survey(1, 300, missing_rate)
    other_frame = frame.assign(w=frame.w / 777).sample(frac=1, random_state=0)
    assert mdlstudy.learn(other_frame, **SAMPLING) == mdlstudy.learn(frame, **SAMPLING)
    expected = mdlstudy.compare(frame, criteria="bic", folds=3, **SAMPLING)
    assert mdlstudy.compare(other_frame, criteria="bic", folds=3, **SAMPLING) == expected


def test_equal_weights_are_no_weights():
    frame = create_survey(2, 200).drop(columns="w")
    assert mdlstudy.learn(frame.assign(w=2.5), weights="w") == mdlstudy.learn(frame)


def test_evaluate_weights_the_mean_and_counts_respondents():
    frame = pd.DataFrame({"asia": ["yes", "no", "no"], "w": [0.5, 1.5, 0]})
    result = mdlstudy.evaluate("asia", frame, weights="w")
    assert result.bits_per_row == pytest.approx(-np.log2([0.01, 0.99]) @ [0.25, 0.75])
    assert (result.rows, result.gaps) == (2, 14)


def test_a_users_learner_gets_an_unweighted_sample_of_the_population():
    frames = []

    def record_frame(frame):
        frames.append(frame)
        return []

    survey = create_survey(3, 4000).drop(columns="x")
    mdlstudy.learn(survey, learner=record_frame, **SAMPLING)
    assert len(frames[-1]) < 4000
    assert (frames[-1].region == "rural").mean() == pytest.approx(0.5, abs=0.05)
