"""The numerical parts of `effect`, against peers and literal formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.effects.doubly_robust import GroupMeans, estimate_group_means, fit_glm
from mdlstudy.learners.effects.estimation import pool_imputations
from mdlstudy.learners.effects.sample import EffectSample, create_effect_dataset
from mdlstudy.learners.effects.selection import combine_selections


def test_logistic_fit_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(200, 3))
    targets = 1.0 * (rng.random(200) < expit(design @ [2, -1, 0]))
    weights = rng.uniform(0.5, 2, 200)
    coefficients, _ = fit_glm(design, targets, weights, np.ones(3), is_logistic=True)
    peer = LogisticRegression(fit_intercept=False, tol=1e-10).fit(design, targets, weights)
    assert coefficients == pytest.approx(peer.coef_[0], abs=1e-5)


def test_variance_agrees_with_numerical_derivatives_and_deleted_residuals():
    rng = np.random.default_rng(0)
    x = rng.normal(size=60)
    treated = rng.random(60) < expit(x)
    frame = pd.DataFrame({"t": 1 * treated, "x": x, "y": x**2 + rng.normal(size=60)})
    dataset, _ = read_dataset(frame, {})
    outcomes = dataset.numeric_columns[2].values
    dataset = create_effect_dataset(dataset, 0, 2, [1], dataset.codes[0], outcomes)
    sample = EffectSample.from_dataset(dataset, rng)
    adjustment = combine_selections(sample, [], [2])

    def compute_difference(outcomes):
        means = estimate_group_means(sample._replace(outcomes=outcomes), adjustment)
        return means.treated_mean - means.control_mean

    derivatives = np.array([compute_difference(unit) for unit in np.eye(60)])  # it is linear
    columns = [sample.table.sample.evaluate(term) for term in adjustment.terms]
    design = np.column_stack([np.ones(60), sample.is_treated, *columns])
    deleted_residuals = []
    for row, is_kept in enumerate(~np.eye(60, dtype=bool)):
        coefficients = np.linalg.lstsq(design[is_kept], sample.outcomes[is_kept])[0]
        deleted_residuals.append(sample.outcomes[row] - design[row] @ coefficients)
    treatment_coefficient = np.linalg.lstsq(design, sample.outcomes)[0][1]
    offset = (treatment_coefficient - compute_difference(sample.outcomes)) / 60
    expected = ((derivatives * deleted_residuals + offset) ** 2).sum()
    assert estimate_group_means(sample, adjustment).variance == pytest.approx(expected, rel=1e-4)


def test_pooling_follows_rubins_rules():
    pooled = pool_imputations([GroupMeans(1, mean, 2, 1e12) for mean in (2, 3, 4)])
    assert pooled == pytest.approx((1, 3, 2 + 4 / 3, 2 * (1 + 2 / (4 / 3)) ** 2))
