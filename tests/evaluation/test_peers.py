"""The linear model and the gradient boosting that networks are measured against."""

import numpy as np
import pandas as pd
import pytest

from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.peers import compute_peer_loss
from mdlstudy.io.tables.datasets import read_dataset

from support.learning import mask_at_random


def create_case(frame):
    dataset, _ = read_dataset(frame, {})
    is_held_out = np.random.default_rng(0).random(dataset.row_count) < 0.5
    return EvaluationCase(
        dataset.select_rows(~is_held_out),
        held_out=dataset.select_rows(is_held_out),
        target=dataset.schema.index_by_name["y"],
    )


def test_the_linear_model_reaches_the_noise_of_a_linear_truth():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=600), "group": rng.choice(["a", "b"], 600)})
    targets = 2 * frame.x + 3 * (frame.group == "a") + rng.normal(0, 0.5, 600)
    case = create_case(frame.assign(y=targets.mask(rng.random(600) < 0.1)))
    assert compute_peer_loss("linear", case) == (None, pytest.approx(0.5, rel=0.15))


def test_only_boosting_learns_an_interaction_among_missing_values():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"x": rng.normal(size=600), "group": rng.choice(["a", "b"], 600)})
    labels = np.where((frame.x > 0) == (frame.group == "a"), "yes", "no")
    case = create_case(mask_at_random(frame, 0.03).assign(y=labels))
    assert compute_peer_loss("linear", case).bits == pytest.approx(1, abs=0.05)
    assert compute_peer_loss("boosting", case).bits < 0.4
