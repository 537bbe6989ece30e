"""The marginal distributions that a model's graph shows, and the axes of its numbers."""

import numpy as np
import pytest

import mdlstudy
from mdlstudy.data.variables import NumericVariable
from mdlstudy.model.distributions.number import NumberGrid
from mdlstudy.model.overview.marginals import Marginals
from mdlstudy.model.overview.numbers import NumberSample
from mdlstudy.model.values.formatting import NumberFormat


def create_sample(numbers, kind="number", unit="", resolution=1.0):
    grid = NumberGrid(resolution, float(min(numbers)), float(max(numbers)))
    number_format = NumberFormat(NumericVariable("x", kind=kind), unit, grid)
    return NumberSample(np.array(numbers, float), number_format)


def test_marginals_match_queries_exactly_or_within_the_sampling_error():
    asia = mdlstudy.read_network("asia")
    expected = np.array([[*asia.query(name).values()] for name in asia.names])
    exact = Marginals(asia, asia.families)
    sampled = Marginals(asia)
    assert exact.is_exact
    assert not sampled.is_exact
    assert np.array(exact.probabilities) == pytest.approx(expected, abs=1e-12)
    assert np.array(sampled.probabilities) == pytest.approx(expected, abs=0.01)


def test_a_chart_pools_the_rarest_states():
    table = np.array([[0.05, 0.3, 0.1, 0.5, 0.05]])
    network = mdlstudy.Network(("x",), (tuple("abcde"),), ((),), (table,))
    chart = Marginals(network, network.families).create_chart(0, max_bar_count=3)
    assert chart.labels == ["b", "d", "3 others"]
    assert chart.probabilities == pytest.approx([0.3, 0.5, 0.2])


def test_a_histogram_of_uniform_integers_is_flat():
    histogram = create_sample(np.arange(60).repeat(10)).create_histogram()
    assert histogram.heights.tolist() == [30] * 20
    assert (histogram.low_label, histogram.high_label) == ("0", "59")


@pytest.mark.parametrize(
    ("low", "high", "options", "expected_labels"),
    [
        (0.05, 0.41, {"resolution": 0.01}, ["0.1", "0.2", "0.3", "0.4"]),
        (9000, 159_000, {"unit": "$"}, ["$50,000", "$100,000", "$150,000"]),
        (7, 7, {"resolution": 2.0}, ["7", "7.5", "8", "8.5", "9"]),
        (0.3, 0.42, {"kind": "date", "resolution": 1 / 1440}, ["08:00:00", "09:00:00", "10:00:00"]),
        (
            0.1,
            2,
            {"kind": "date", "resolution": 1 / 24},
            ["01-01 10:00", "01-01 20:00", "01-02 06:00", "01-02 16:00"],
        ),
        (10, 110, {"kind": "date"}, ["1970-02", "1970-03", "1970-04"]),
        (-800, 900, {"kind": "date"}, ["1968", "1969", "1970", "1971", "1972"]),
    ],
)
def test_ticks_are_round_values_within_the_axis(low, high, options, expected_labels):
    axis = create_sample([low, high], **options).create_axis(low, high)
    assert [*axis.ticks.values()] == expected_labels
    assert all(axis.low <= tick <= axis.high for tick in axis.ticks)
