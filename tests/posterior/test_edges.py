"""The edge probabilities that `learn` reports."""

from functools import cache

import numpy as np
import pytest

import mdlstudy
from mdlstudy.graph.families import enumerate_families
from mdlstudy.posterior.edges import EdgeProbabilities

from support import reference
from support.examples import create_random_network
from support.search_problems import create_sample_scorer

VARIABLE_NAMES = "ABCDE"
CONSTRAINT_OPTIONS = {"required": ["A->B"], "forbidden": ["*->C"], "max_parents": 2}


def satisfies_constraint_options(dag):
    return 0 in dag[1] and not dag[2] and max(map(len, dag)) <= 2


@cache
def count_topological_orders(dag):
    """Count the ways to remove the sinks of `dag`, a tuple of parent tuples, one at a time."""

    def count_suffixes(variables):
        if not variables:
            return 1
        sinks = variables.difference(*(dag[child] for child in variables))
        return sum(count_suffixes(variables - {sink}) for sink in sinks)

    return count_suffixes(set(range(len(dag))))


def enumerate_edge_probabilities(scorer, dags):
    """Compute each edge's probability among `dags`, by [parent, child]."""
    families = enumerate_families(5)
    bits_by_family = dict(zip(families, scorer.score_families(families), strict=True))
    edge_weights = np.zeros((5, 5))
    total_weight = 0.0
    for dag in dags:
        score = sum(bits_by_family[family] for family in enumerate(dag))
        weight = count_topological_orders(dag) * 2**-score
        total_weight += weight
        for child, parents in enumerate(dag):
            edge_weights[list(parents), child] += weight
    return edge_weights / total_weight


@pytest.mark.parametrize("options", [{}, CONSTRAINT_OPTIONS])
def test_probabilities_match_enumeration_on_five_variables(options):
    truth = create_random_network((2, 3, 2, 2, 2), seed=4, edge_count=5)
    scorer = create_sample_scorer(truth, 40, "adaptive")
    dags = reference.enumerate_dags(5)
    if options:
        dags = filter(satisfies_constraint_options, dags)
    edge_probabilities = enumerate_edge_probabilities(scorer, dags)
    adjacency_probabilities = edge_probabilities + edge_probabilities.T

    learned = mdlstudy.learn(scorer.dataset, criterion="bic", average=True, **options)
    assert learned.probability_error == 0
    assert len(learned.edges) == (adjacency_probabilities > 0.01).sum() / 2
    for edge in learned.edges:
        pair = (VARIABLE_NAMES.index(edge.parent), VARIABLE_NAMES.index(edge.child))
        direction_probability = edge_probabilities[pair] / adjacency_probabilities[pair]
        assert edge.probability == pytest.approx(adjacency_probabilities[pair], abs=1e-9)
        assert edge.direction_probability == pytest.approx(direction_probability, abs=1e-9)


def test_shuffled_columns_give_no_highly_probable_edge():
    rng = np.random.default_rng(0)
    frame = mdlstudy.sample("child", rows=500).apply(lambda column: rng.permutation(column))
    learned = mdlstudy.learn(frame, criterion="aic")
    assert len(learned.edges) > 5
    assert max(edge.probability for edge in learned.edges) < 0.9
    without_probabilities = mdlstudy.learn(frame, criterion="aic", probabilities=False)
    assert without_probabilities.structure == learned.structure
    assert without_probabilities.edges[0].probability is None


def test_direction_probability_is_conditional_on_adjacency():
    matrix = np.zeros((3, 3))
    matrix[0, 1] = 0.375
    matrix[1, 0] = 0.125
    probabilities = EdgeProbabilities(matrix, standard_error=None)
    assert probabilities.get_adjacency_probability(1, 0) == 0.5
    assert probabilities.get_direction_probability(0, 1) == 0.75
    assert probabilities.get_direction_probability(0, 2) is None
