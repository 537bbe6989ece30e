"""Which missingness indicators are learned, and their tables."""

from collections import Counter
from math import log2

import numpy as np
import pytest

from mdlstudy._runtime.arrays import MISSING
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph
from mdlstudy.learners.indicators.beta_binomial import CONCENTRATIONS
from mdlstudy.learners.indicators.rows import IndicatorRows
from mdlstudy.learners.indicators.search import learn_indicators
from mdlstudy.model.network import Network
from mdlstudy.preprocessing.schema import Schema


def create_dataset(codes, is_blank, weights=None):
    names = [f"v{variable}" for variable in range(len(codes))]
    schema = Schema.of(names, [list(map(str, range(row.max() + 1))) for row in codes])
    return Dataset(schema, np.where(is_blank, MISSING, codes), weights)


def draw_codes(rng, variable_count, row_count, arity=2):
    """Draw independent uniform codes, with a mask in which nothing is blank yet."""
    codes = rng.integers(arity, size=(variable_count, row_count))
    return codes, np.zeros(codes.shape, bool)


def learn(dataset, constraints=None):
    return learn_indicators(dataset, constraints or Constraints.from_limits(dataset.variable_count))


def create_network(dataset):
    """Create the uniform network, with the indicators of `dataset`."""
    tables = [np.full((1, arity), 1 / arity) for arity in dataset.arities]
    network = Network.from_tables(dataset.schema, [()] * len(tables), tables)
    return network.replace_indicators(learn(dataset))


def compute_sequential_bits(observations):
    """Code (context, is_blank) pairs one after another, under each prior."""
    rate = (sum(is_blank for _, is_blank in observations) + 0.5) / (len(observations) + 1)
    probabilities = []
    for concentration in CONCENTRATIONS:
        counts = Counter()
        probability = 1.0
        for context, is_blank in observations:
            pseudocount = concentration * (rate if is_blank else 1 - rate)
            total = counts[context, False] + counts[context, True] + concentration
            probability *= (counts[context, is_blank] + pseudocount) / total
            counts[context, is_blank] += 1
        probabilities.append(probability)
    return -log2(np.mean(probabilities))


def test_savings_match_a_sequential_code_of_the_observed_rows():
    rng = np.random.default_rng(0)
    codes, _ = draw_codes(rng, 3, 60, arity=3)
    is_blank = rng.random(codes.shape) < 0.1 + 0.2 * codes[2]
    weights = rng.integers(1, 4, size=60)
    rows = IndicatorRows(create_dataset(codes, is_blank, weights))
    savings = rows.compute_savings(child=3, parents=[1], is_candidate=np.arange(6) == 2)
    observed = np.repeat(np.arange(60), weights * ~is_blank[1:].any(axis=0))
    without_edge = [(codes[1, row], is_blank[0, row]) for row in observed]
    with_edge = [((codes[1, row], codes[2, row]), is_blank[0, row]) for row in observed]
    expected = compute_sequential_bits(without_edge) - compute_sequential_bits(with_edge)
    assert savings[2] == pytest.approx(expected)


@pytest.mark.parametrize("is_shared", [False, True])
def test_blanks_that_are_completely_at_random_get_no_indicator(is_shared):
    rng = np.random.default_rng(0)
    for _ in range(30):
        row_count = int(rng.choice([50, 300, 2000]))
        codes, is_blank = draw_codes(rng, 6, row_count, arity=int(rng.integers(2, 6)))
        is_blank[:4] = rng.random((1 if is_shared else 4, row_count)) < rng.uniform(0.02, 0.6)
        assert learn(create_dataset(codes, is_blank)) is None


def test_shared_blanks_count_once():
    rng = np.random.default_rng(0)
    codes, is_blank = draw_codes(rng, 7, 2000)
    is_blank[1:] = rng.random(2000) < np.where(codes[0], 0.5, 0.25)
    network = create_network(create_dataset(codes, is_blank))
    all_blank = dict.fromkeys(network.names[1:])
    blank_rates = [is_blank[1, codes[0] == state].mean() for state in (0, 1)]
    expected = blank_rates[1] / sum(blank_rates)
    assert network.query("v0", all_blank)["1"] == pytest.approx(expected, abs=0.02)
    for name in all_blank:
        assert network.query("v0", {name: None})["1"] == pytest.approx(expected, abs=0.02)


def test_skip_rule_with_two_conditions():
    codes, is_blank = draw_codes(np.random.default_rng(0), 5, 1000)
    is_blank[4] = codes[1] & codes[2]
    indicators = learn(create_dataset(codes, is_blank))
    (family,) = indicators.distributions
    assert (indicators.variables, family.parents) == ((4,), (1, 2))
    assert family.to_table()[:, 1] == pytest.approx([0, 0, 0, 1], abs=0.01)


def test_blanks_of_a_parent_do_not_dilute_a_skip_rule():
    rng = np.random.default_rng(0)
    codes, is_blank = draw_codes(rng, 2, 1000)
    is_blank[1] = codes[0] == 0
    is_blank[0] = rng.random(1000) < 0.3
    network = create_network(create_dataset(codes, is_blank))
    assert network.query("v0", {"v1": "1"})["1"] > 0.99


def test_parent_that_is_often_blank_in_the_same_rows_gives_the_true_rates():
    rng = np.random.default_rng(0)
    codes, is_blank = draw_codes(rng, 2, 20_000)
    is_blank[1] = rng.random(20_000) < np.where(codes[0], 0.6, 0.2)
    is_blank[0] = rng.random(20_000) < np.where(is_blank[1], 0.6, 0.1)
    network = create_network(create_dataset(codes, is_blank))
    assert network.query("v0", {"v1": None})["1"] == pytest.approx(0.75, abs=0.02)


def test_constraints_apply():
    codes, is_blank = draw_codes(np.random.default_rng(0), 2, 200)
    is_blank[1] = codes[0] == 0
    dataset = create_dataset(codes, is_blank)
    one_direction = Constraints(Dag.empty(2), Digraph.from_edges(2, [(0, 1)]))
    both_directions = Constraints(Dag.empty(2), Digraph.from_edges(2, [(0, 1), (1, 0)]))
    assert learn(dataset, one_direction).variables == (1,)
    assert learn(dataset, both_directions) is None
    assert learn(dataset, Constraints.from_limits(2, max_parents=0)) is None
