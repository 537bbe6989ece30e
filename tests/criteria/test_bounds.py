"""The bounds by which exact search prunes."""

import numpy as np
import pytest

from mdlstudy.criteria.builtin.loglik import LogLik
from mdlstudy.graph.families import enumerate_families
from mdlstudy.learners.registry import parse_criterion

from support.examples import (
    CRITERION_SPECIFICATIONS,
    create_random_network,
    sample_dataset,
)

ARITIES = (2, 3, 1, 4, 2)
CONSTANT_VARIABLE = ARITIES.index(1)
CRITERIA = [parse_criterion(specification) for specification in CRITERION_SPECIFICATIONS]

pytestmark = [
    pytest.mark.parametrize(
        "criterion", [criterion for criterion in CRITERIA if criterion.has_bound], ids=str
    ),
    pytest.mark.parametrize("row_count", [1, 40, 9000]),
]


@pytest.fixture
def dataset(row_count):
    return sample_dataset(create_random_network(ARITIES, seed=4), row_count)


def test_every_score_is_within_its_bounds(criterion, dataset):
    families = enumerate_families(len(ARITIES))
    scores = criterion.bind(dataset).score_families(families)
    bits_by_family = dict(zip(families, scores, strict=True))
    likelihood_weight = criterion.get_likelihood_weight(dataset.size)
    likelihoods = likelihood_weight * LogLik().bind(dataset).score_families(families)
    for (child, parents), bits, likelihood_bits in zip(families, scores, likelihoods, strict=True):
        bound = criterion.compute_bound(dataset, child)
        counts = dataset.counts(child, parents)
        parameter_count = counts[..., 1:].size
        penalty = bound.parent_set_bits.take(len(parents), mode="clip")
        penalty += bound.bits_per_parameter * parameter_count
        cell_bits = bound.cell_bits.take(counts, mode="clip").sum()
        assert bits >= penalty + max(likelihood_bits, cell_bits) - 1e-8
        if bound.max_excess_per_parameter < np.inf:
            max_excess = bound.max_excess_per_parameter * parameter_count
            assert bits <= penalty + max_excess + likelihood_bits + 1e-8
            varying_parents = tuple(parent for parent in parents if parent != CONSTANT_VARIABLE)
            assert bits >= bits_by_family[child, varying_parents] - 1e-8


def test_bounds_are_monotonic_and_cell_bits_are_concave(criterion, dataset):
    for child in range(len(ARITIES)):
        bound = criterion.compute_bound(dataset, child)
        increments = np.diff(bound.cell_bits)
        assert bound.cell_bits[0] == 0
        assert (increments >= 0).all()
        assert (np.diff(increments) < 1e-9).all()
        assert (np.diff(bound.parent_set_bits) >= 0).all()
