"""Fits of given terms, and the kernels that choose terms, against dense literal formulas."""

from itertools import combinations

import numpy as np
import pytest

from mdlstudy.regression.design import Design
from mdlstudy.regression.features import Basis, BasisKind
from mdlstudy.regression.least_squares import Grouping, Solver
from mdlstudy.regression.likelihoods import LocationLikelihood, LogisticLikelihood
from mdlstudy.regression.screening import (
    MOMENT_COUNT,
    screen_nominal_feature,
    screen_ordered_feature,
)
from mdlstudy.regression.stepwise import NO_VARIABLE, Selection, SelectionProblem, select_terms

from support import regression_reference as reference
from support.regression_tables import create_table

ROW_COUNT = 150
GROUP_COUNT = 10
TERMS = (
    (Basis(0, BasisKind.LINEAR),),
    (Basis(1, BasisKind.RISING_HINGE, 3),),
    (Basis(0, BasisKind.STEP_ABOVE, 5), Basis(1, BasisKind.LINEAR)),
)


def create_design(rng):
    """Create features 0 and 1 from numbers, and feature 2 from many labels."""
    groups = [f"g{index % GROUP_COUNT}" for index in range(ROW_COUNT)]
    numbers = rng.uniform(size=(2, ROW_COUNT)).round(3)
    table = create_table({"a": numbers[0], "b": numbers[1], "c": groups})
    return Design(table.sample, [0, 1, 2], ())


def create_dense_design(design, estimate, intercept_precision):
    columns = [np.ones(ROW_COUNT), *(design.get_column(term).values for term in estimate.terms)]
    precisions = [intercept_precision] + [estimate.precision] * len(estimate.terms)
    if estimate.grouping:
        columns += list(np.eye(GROUP_COUNT)[design.features[2].segments].T)
        precisions += [estimate.grouping.precision] * GROUP_COUNT
    return np.transpose(columns), np.array(precisions)


def fit_terms(solver, terms, grouping=None):
    return solver.refit(solver.fit_intercept()._replace(terms=terms, grouping=grouping))


@pytest.mark.parametrize("grouping", [None, Grouping(2, 3.0)])
def test_gaussian_code_length_is_the_marginal_likelihood(grouping):
    rng = np.random.default_rng(1)
    design = create_design(rng)
    targets = design.features[0].values + design.features[2].segments / 5
    targets += rng.normal(size=ROW_COUNT)
    ones = np.ones(ROW_COUNT)
    solver = Solver(design, LocationLikelihood(ones, targets, ones, np.zeros(ROW_COUNT)))
    estimate = fit_terms(solver, TERMS, grouping)
    columns, precisions = create_dense_design(design, estimate, 1e-9)
    expected = reference.compute_gaussian_nats(columns, targets, precisions)
    assert sum(solver.compute_nats(estimate)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("grouping", [None, Grouping(2, 3.0)])
def test_logistic_fit_is_the_posterior_mode(grouping):
    rng = np.random.default_rng(2)
    design = create_design(rng)
    outcomes = design.features[0].values + rng.logistic(size=ROW_COUNT) > 0.5
    weights = rng.integers(1, 4, ROW_COUNT).astype(float)
    solver = Solver(design, LogisticLikelihood(weights, outcomes))
    estimate = fit_terms(solver, TERMS, grouping)
    columns, precisions = create_dense_design(design, estimate, 0.1)
    coefficients, expected_nats = reference.fit_logistic(columns, outcomes, weights, precisions)
    np.testing.assert_allclose(estimate.predictions, columns @ coefficients, atol=0.01)
    assert sum(solver.compute_nats(estimate)) == pytest.approx(expected_nats, abs=0.05)


def test_laplace_approximation_is_near_the_integral():
    rng = np.random.default_rng(3)
    design = create_design(rng)
    outcomes = design.features[0].values + rng.logistic(size=ROW_COUNT) > 0
    solver = Solver(design, LogisticLikelihood(np.ones(ROW_COUNT), outcomes))
    estimate = fit_terms(solver, TERMS[:1])
    columns, precisions = create_dense_design(design, estimate, 0.1)
    expected = reference.integrate_logistic(columns[:, 1], outcomes, precisions)
    assert sum(solver.compute_nats(estimate)) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_selection_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    term_count = 6
    design = rng.normal(size=(60, term_count))
    targets = design @ (rng.normal(size=term_count) * rng.integers(2, size=term_count))
    targets += rng.normal(size=60)
    term_costs = rng.uniform(0, 2, term_count)
    parent_costs = np.arange(term_count + 1) * 1.5
    variables = np.arange(term_count) // 2  # two terms share each parent

    def compute_nats(terms):
        nats = reference.compute_gaussian_nats(design[:, terms], targets, np.ones(len(terms)))
        return nats + term_costs[terms].sum() + parent_costs[len(set(variables[terms]))]

    subsets = [list(terms) for size in range(7) for terms in combinations(range(6), size)]
    columns = np.column_stack([design, targets])
    term_variables = np.full((term_count, 3), NO_VARIABLE)
    term_variables[:, 0] = variables
    flags = np.zeros((2, term_count), np.bool_)
    problem = SelectionProblem(
        columns.T @ columns,
        np.zeros(term_count),
        flags[0],
        term_costs,
        term_variables,
        parent_costs,
        sample_size=60.0,
        min_precision=1.0,
        max_precision=1.0,
    )
    selection = Selection(flags[1], np.zeros(3, int), np.empty((7, 7)), np.empty(6, int))
    select_terms(problem, selection, 1.0)
    assert np.flatnonzero(selection.is_selected).tolist() == min(subsets, key=compute_nats)


@pytest.mark.parametrize("seed", range(3))
def test_screening_gives_the_reductions_of_least_squares(seed):
    rng = np.random.default_rng(seed)
    design = create_design(rng)
    feature, _, nominal_feature = design.features
    multiplier, residuals = rng.normal(size=(2, ROW_COUNT))
    weights = rng.uniform(0.5, 2, ROW_COUNT)
    inputs = (np.array([weights * residuals * multiplier]), np.array([weights * multiplier**2]))

    def compute_squares(*bases):
        columns = [multiplier * values for values in (1, *bases)]
        return reference.compute_sum_of_squares(columns, residuals, weights)

    reductions = np.empty((1, 2))
    choices = np.zeros((1, 2), int)
    moments = np.empty((feature.segment_count, MOMENT_COUNT))
    screen_ordered_feature(
        *inputs, feature.values, feature.segments, feature.knots, moments, reductions, choices
    )
    linear_squares = compute_squares(feature.values)
    squares_by_basis = {
        (kind, position): compute_squares(
            feature.values, feature.evaluate(Basis(0, kind, position), slice(None))
        )
        for kind in (BasisKind.RISING_HINGE, BasisKind.STEP_ABOVE)
        for position in range(len(feature.knots))
    }
    best_basis = min(squares_by_basis, key=squares_by_basis.get)
    expected = [compute_squares() - linear_squares, linear_squares - squares_by_basis[best_basis]]
    np.testing.assert_allclose(reductions[0], expected)
    assert tuple(choices[0]) == best_basis

    reductions = np.empty((1, GROUP_COUNT))
    groups = nominal_feature.segments
    screen_nominal_feature(*inputs, groups, np.empty((GROUP_COUNT, 2)), reductions)
    expected = [compute_squares() - compute_squares(groups == state) for state in range(10)]
    np.testing.assert_allclose(reductions[0], expected)
