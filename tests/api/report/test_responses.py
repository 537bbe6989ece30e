"""The response plots of regressions, against the functions that generated the data."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mdlstudy
from mdlstudy.api.report import responses
from mdlstudy.api.report.graphs import create_marginals

ROW_COUNT = 3000


@pytest.fixture(scope="module")
def marginals():
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 10, ROW_COUNT).round(2)
    is_treated = rng.random(ROW_COUNT) < 0.25
    is_positive = rng.random(ROW_COUNT) < expit(dose - 5)
    rows = {
        "dose": dose,
        "arm": np.where(is_treated, "treated", "control"),
        "level": (3 * dose + 8 * is_treated + rng.normal(0, 1, ROW_COUNT)).round(2),
        "event": np.where(is_positive, "yes", "no"),
        "cost": np.where(is_treated | (rng.random(ROW_COUNT) < 0.2), dose + 100, 0),
        "income": np.where(is_positive, "refused", rng.normal(50, 5, ROW_COUNT).round(1)),
    }
    structure = "[dose][arm][level|dose:arm][event|dose][cost|dose:arm][income|dose]"
    result = mdlstudy.learn(
        pd.DataFrame(rows), criterion="hybrid", structure=structure, probabilities=False
    )
    return create_marginals(result)


def get_arguments(marginals, child, parent):
    index_by_name = marginals.model.schema.index_by_name
    (values,) = responses.list_parent_values(index_by_name[parent], marginals)
    return marginals.model.families[index_by_name[child]], values, marginals


def test_a_number_responds_to_a_number_with_the_other_parent_averaged(marginals):
    family, values, _ = get_arguments(marginals, "level", "dose")
    response = responses.compute_number_response(family, values, marginals)
    assert response.values[0] == pytest.approx(3 * values.numbers + 8 * 0.25, abs=0.5)
    assert response.band[0] == pytest.approx(3 * values.numbers - 1.11, abs=0.5)
    assert response.band[1] == pytest.approx(3 * values.numbers + 8.25, abs=0.5)


def test_the_mean_counts_the_spike(marginals):
    response = responses.compute_number_response(*get_arguments(marginals, "cost", "arm"))
    assert response.values[0] == pytest.approx([0.2 * 105, 105], abs=3)


def test_a_state_responds_to_a_number(marginals):
    family, values, _ = get_arguments(marginals, "event", "dose")
    response = responses.compute_state_response(family, values, marginals, np.array([1]))
    assert response.values[0] == pytest.approx(expit(values.numbers - 5), abs=0.05)


def test_a_label_among_numbers_has_a_plot_of_its_own(marginals):
    family, _, _ = get_arguments(marginals, "income", "dose")
    number_plot, label_plot = responses.describe_regression(family, marginals).plots
    assert "<title>dose</title>" in number_plot
    assert "<title>P(refused) by dose</title>" in label_plot
