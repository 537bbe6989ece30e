"""Exact KL divergence, against the full joint distribution."""

import numpy as np
import pytest

from mdlstudy.model.divergence import TrueDistribution

from support import reference
from support.examples import create_random_network


def test_kl_matches_the_full_joint_even_when_infinite():
    truth = create_random_network((2, 3, 2), seed=0, edge_count=3)
    models = [create_random_network((2, 3, 2), seed, edge_count=seed % 2) for seed in range(1, 40)]
    models.append(truth)
    divergences = [TrueDistribution(truth).compute_kl(model) for model in models]
    true_joint = reference.compute_network_joint(truth)
    model_joints = map(reference.compute_network_joint, models)
    expected = [reference.compute_kl(true_joint, joint) for joint in model_joints]
    assert divergences == pytest.approx(expected, abs=1e-9)
    assert 1 < np.isfinite(divergences).sum() < len(divergences)
