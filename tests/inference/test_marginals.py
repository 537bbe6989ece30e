"""Marginals by variable elimination, against the full joint distribution."""

from itertools import permutations

import numpy as np
import pytest

from support import reference
from support.examples import create_random_network


@pytest.mark.parametrize("seed", range(5))
def test_marginals_match_the_full_joint(seed):
    network = create_random_network((2, 3, 1, 4, 2, 3), seed)
    joint = np.reshape([*reference.compute_network_joint(network).values()], network.arities)
    for variables in [*permutations(range(6), 2), (5, 0, 3)]:
        marginal = network.marginal_calculator.compute_marginal(variables)
        assert marginal == pytest.approx(np.einsum(joint, range(6), variables), abs=1e-14)
