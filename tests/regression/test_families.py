"""What a regression finds in simulated columns, and the bits that it gives them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdlstudy.data.bins import Bins
from mdlstudy.data.rows import Rows
from mdlstudy.regression.numbers import find_grid

from support import regression_reference as reference
from support.regression_tables import create_table, regress_last_variable

ROW_COUNT = 1000

# Each gives the child from two standard normal parents and standard normal noise.
CHILDREN = {
    "linear": lambda a, b, noise: a - b + noise,
    "hinge": lambda a, b, noise: 4 * np.maximum(a - 0.5, 0) + b + noise,
    "product": lambda a, b, noise: 2 * a * b + noise,
    "skew": lambda a, b, noise: 100 * np.exp((a + b + noise) / 2),
    "spread": lambda a, b, noise: a + noise * np.exp(b / 2),
    "spike": lambda a, b, noise: np.maximum(5 * a + 2 * b + noise, 0),
    "tails": lambda a, b, noise: a + b + noise * np.where(np.arange(len(a)) % 20, 1, 30),
}


def create_columns(form, seed=0):
    a, b, unrelated, noise = np.random.default_rng(seed).normal(size=(4, ROW_COUNT))
    child = CHILDREN[form](a, b, noise)
    return {"a": a.round(2), "b": b.round(2), "c": unrelated.round(2), "y": child.round(1)}


@pytest.mark.parametrize("form", CHILDREN)
def test_numeric_regression_finds_the_parents_and_matches_the_reference(form):
    table = create_table(create_columns(form))
    regression, bits = regress_last_variable(table)
    assert regression.parents == (0, 1)
    log_probs = regression.compute_log_probs(table.rows)
    expected = [reference.compute_number_probability(regression, table.rows, i) for i in range(30)]
    np.testing.assert_allclose(np.exp(log_probs[:30]), expected, rtol=1e-4)
    model_bits = bits + log_probs.sum() / np.log(2)
    assert 2 * regression.parameter_count < model_bits < 30 * regression.parameter_count


@pytest.mark.parametrize("form", CHILDREN)
def test_probabilities_of_the_grid_sum_to_one(form):
    regression, _ = regress_last_variable(create_table(create_columns(form)))
    grid = regression.number.grid
    values = np.arange(grid.lower, grid.upper + grid.resolution / 2, grid.resolution)
    parents = np.array([[-2.0], [0.3], [50.0]])
    rows = Rows({3: regression.find_states(values)}, {0: parents, 1: parents, 3: values})
    np.testing.assert_allclose(np.exp(regression.compute_log_probs(rows)).sum(axis=1), 1, 1e-5)


def test_each_departure_from_normal_noise_is_found():
    fits = {form: regress_last_variable(create_table(create_columns(form)))[0] for form in CHILDREN}
    plain = fits["linear"].number
    assert (plain.transform.power, len(plain.noise.weights), plain.log_scale.terms) == (1, 1, ())
    assert [len(term.factors) for term in plain.location.terms] == [1, 1]
    assert fits["skew"].number.transform.power == 0
    assert fits["spread"].number.log_scale.variables == {1}
    assert fits["spike"].spike == 0
    deviations = fits["tails"].number.noise.deviations
    assert max(deviations) > 10 * min(deviations)
    assert any(len(term.factors) == 2 for term in fits["product"].number.location.terms)


def test_classes_follow_the_reference():
    rng = np.random.default_rng(4)
    numbers = rng.normal(size=ROW_COUNT).round(2)
    utilities = np.outer(numbers, [0, 1, -1, 2]) + rng.gumbel(size=(ROW_COUNT, 4))
    table = create_table({"a": numbers, "y": np.array(list("pqrs"))[utilities.argmax(axis=1)]})
    regression, _ = regress_last_variable(table)
    assert regression.parents == (0,)
    expected = [
        reference.compute_class_probability(regression.logistic, state, table.rows, row)
        for row, state in enumerate(table.rows.codes[1])
    ]
    np.testing.assert_allclose(np.exp(regression.compute_log_probs(table.rows)), expected)


def test_many_states_get_random_intercepts():
    rng = np.random.default_rng(5)
    groups = rng.integers(50, size=ROW_COUNT)
    effects = rng.normal(size=50)
    child = (effects[groups] + rng.normal(size=ROW_COUNT)).round(2)
    table = create_table({"a": [f"g{group:02}" for group in groups], "y": child})
    number = regress_last_variable(table).regression.number
    locations = number.location.evaluate(Rows({0: np.arange(50)}, {}))
    assert np.std(number.transform.invert(locations) - effects) < 0.3


def test_frequency_weights_equal_repeated_rows():
    columns = {name: values[:200] for name, values in create_columns("hinge").items()}
    counts = np.random.default_rng(6).integers(1, 4, 200)
    weighted = create_table({**columns, "w": counts}, weights="w", weight_type="frequency")
    repeated = create_table({name: values.repeat(counts) for name, values in columns.items()})
    expected_bits = regress_last_variable(repeated).bits
    assert regress_last_variable(weighted).bits == pytest.approx(expected_bits, abs=1e-3)


def test_required_parent_keeps_its_least_squares_slope():
    columns = create_columns("linear")
    number = regress_last_variable(create_table(columns), required=[2]).regression.number
    rows = Rows({}, {0: np.zeros(2), 1: np.zeros(2), 2: np.array([0.0, 1.0])})
    slope = np.diff(number.transform.invert(number.location.evaluate(rows)))
    design = np.column_stack([columns["a"], columns["b"], columns["c"], np.ones(ROW_COUNT)])
    assert slope == pytest.approx(np.linalg.lstsq(design, columns["y"])[0][2], abs=1e-3)


@given(
    steps=st.sets(st.integers(2, 5000), min_size=1, max_size=30),
    step_size=st.sampled_from([1, 2, 5, 25]),
    digits=st.integers(-3, 6),
    offset=st.integers(-10_000, 10_000),
)
def test_grid_has_the_recorded_resolution(steps, step_size, digits, offset):
    values = np.array([float(f"{offset + step * step_size}e{-digits}") for step in {0, 1, *steps}])
    grid = find_grid(np.sort(values), Bins(()))
    assert grid.resolution == pytest.approx(step_size * 10.0**-digits)
    np.testing.assert_allclose(grid.round(values), values, rtol=0, atol=grid.resolution * 1e-6)
    assert grid.lower <= values.min() < values.max() <= grid.upper
    assert offset < 0 or grid.lower > -grid.resolution * 1e-3
