"""The adaptive estimator does not shrink the effect of a required edge."""

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.estimators.builtin.adaptive import Adaptive
from mdlstudy.estimators.required_edges import bind_required_edges
from mdlstudy.graph.dag import Dag


def create_trial_frame():
    """Create a trial with a weak effect, in which both arms have the same mix of risks."""
    cells = [
        ("drug", "low", 100, 3),
        ("drug", "high", 50, 15),
        ("placebo", "low", 100, 8),
        ("placebo", "high", 50, 20),
    ]
    rows = [
        (arm, risk, "yes" if index < event_count else "no")
        for arm, risk, row_count, event_count in cells
        for index in range(row_count)
    ]
    return pd.DataFrame(rows, columns=["arm", "risk", "event"])


def query_event_rates(model):
    return [model.query("event", {"arm": arm})["yes"] for arm in ("drug", "placebo")]


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("ignore", [[], ["risk"]])
def test_each_arm_keeps_its_rate(average, ignore):
    learned = mdlstudy.learn(
        create_trial_frame(),
        required=["arm->event"],
        forbidden=["event->*"],
        average=average,
        ignore=ignore,
    )
    assert len(learned.parents["event"]) == 2 - len(ignore)
    assert query_event_rates(learned.network) == pytest.approx([18 / 150, 28 / 150], abs=0.002)


def test_each_arm_keeps_its_rate_with_missing_outcomes():
    frame = create_trial_frame()[["arm", "event"]]
    frame = pd.concat([frame, frame.assign(event=None)[::2]])
    network = mdlstudy.learn(frame, required=["arm->event"]).network
    assert query_event_rates(network) == pytest.approx([18 / 150, 28 / 150], abs=0.005)


@pytest.mark.parametrize("seed", range(10))
def test_margins_of_required_parents_are_within_one_observation(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.choice([0.3, 3, 30]), size=(3, 2, 4, 3)).astype(float)
    counts[0] = 0  # a state of a required parent that never occurs
    estimator = bind_required_edges(Adaptive(), Dag.from_edges(4, [(0, 3), (2, 3)]))
    table = estimator.fit_table(counts, 3, (0, 1, 2))
    assert table.min() > 0
    assert table.sum(axis=-1) == pytest.approx(1)
    residuals = counts - table * counts.sum(axis=-1, keepdims=True)
    assert np.abs(residuals.sum(axis=(1, 2))).max() < 1
    assert np.abs(residuals.sum(axis=(0, 1))).max() < 1


def test_other_families_are_fitted_as_before():
    counts = np.array([[9.0, 1.0], [7.0, 3.0]])
    estimator = bind_required_edges(Adaptive(), Dag.from_edges(3, [(0, 2)]))
    expected_table = Adaptive().fit_table(counts, 1, (0,))
    assert np.array_equal(estimator.fit_table(counts, 1, (0,)), expected_table)


def test_sparse_row_gives_the_prior_at_most_one_observation():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(300, size=(6000, 2)), columns=["a", "b"]).map("x{}".format)
    network = mdlstudy.learn(frame, required=["a->b"]).network
    assert network.distributions[1].table.concentration == pytest.approx(1)
