"""Block moves against an enumeration of the orders that they can reach."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from mdlstudy.graph.families import Families, enumerate_families
from mdlstudy.posterior.block_gibbs import (
    BlockWorkspace,
    compute_affinities,
    resample_block,
    sample_blocks,
)
from mdlstudy.posterior.order_weights import FamilyIndex

VARIABLE_COUNT = 7
BLOCK = np.array([5, 0, 3, 6, 2])
FIXED_ORDER = (4, 1)


def compute_order_probabilities(families, bits, inverse_temperature):
    """Compute the probability of each order that keeps `FIXED_ORDER`."""
    scored_families = list(zip(families, bits, strict=True))
    weights = {}
    for order in permutations(range(VARIABLE_COUNT)):
        if order.index(FIXED_ORDER[0]) < order.index(FIXED_ORDER[1]):
            child_weights = np.zeros(VARIABLE_COUNT)
            for (child, parents), family_bits in scored_families:
                if set(parents) <= set(order[: order.index(child)]):
                    child_weights[child] += 2**-family_bits
            weights[order] = child_weights.prod() ** inverse_temperature
    total_weight = sum(weights.values())
    return {order: weight / total_weight for order, weight in weights.items()}, total_weight


@pytest.mark.parametrize(("inverse_temperature", "bits_range"), [(1.0, 12), (1.0, 60), (0.3, 30)])
def test_block_move_draws_from_the_conditional_distribution(inverse_temperature, bits_range):
    rng = np.random.default_rng(0)
    # The edge 0 → 1 is required.
    families = [
        (child, parents)
        for child, parents in enumerate_families(VARIABLE_COUNT, 2)
        if (child != 1 or 0 in parents) and (len(parents) < 2 or rng.random() < 0.3)
    ]
    families.sort(key=lambda family: (family[0], rng.random()))
    bits = rng.uniform(0, bits_range, len(families))
    bits = bits[np.lexsort([bits, [child for child, _ in families]])]

    expected, total_weight = compute_order_probabilities(families, bits, inverse_temperature)

    sorted_families = Families.from_parent_sets(families, VARIABLE_COUNT)
    index = FamilyIndex.from_sorted_families(sorted_families, bits)
    workspace = BlockWorkspace.create(VARIABLE_COUNT)
    order = np.array([*BLOCK, *FIXED_ORDER])
    order_counts = Counter()
    for uniforms in rng.random((3000, VARIABLE_COUNT)):
        resample_block(index, workspace, order, BLOCK, inverse_temperature, uniforms)
        order_counts[tuple(order.tolist())] += 1

    assert workspace.prefix_log_weights[-1, -1] == pytest.approx(np.log2(total_weight), abs=1e-4)
    assert all(expected[order] > 0 for order in order_counts)
    deviations = np.zeros((VARIABLE_COUNT, VARIABLE_COUNT))  # by [position, variable]
    for order, probability in expected.items():
        deviations[range(VARIABLE_COUNT), order] += order_counts[order] / 3000 - probability
    assert np.abs(deviations).max() < 0.04


def test_blocks_have_distinct_variables_and_favor_disputed_edges():
    chain_probabilities = np.zeros((2, 30, 30))
    chain_probabilities[0, 3, 8] = chain_probabilities[1, 8, 20] = 1
    chain_probabilities[:, 10, 11] = 1
    blocks = sample_blocks(compute_affinities(chain_probabilities), 200, np.random.default_rng(0))
    assert all(len(set(block)) == len(block) for block in blocks)
    assert np.mean([{3, 8, 20} <= set(block) for block in blocks]) > 0.9
