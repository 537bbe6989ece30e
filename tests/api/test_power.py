"""`power`: the law and the simulation agree, and the required rows give 80%."""

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy._runtime import limits
from mdlstudy.analysis.required_sizes import find_required_sizes

STATES = (("0", "1"),) * 3
CHAIN = mdlstudy.Network(
    ("A", "B", "C"),
    STATES,
    ((), (0,), (1,)),
    (
        np.array([[0.5, 0.5]]),
        np.array([[0.8, 0.2], [0.2, 0.8]]),
        np.array([[0.6, 0.4], [0.4, 0.6]]),
    ),
)


def get_probabilities(result):
    return {edge.child: edge.detection_probability for edge in result.edges}


def test_the_law_agrees_with_a_simulation_of_the_same_criterion():
    predicted = mdlstudy.power(CHAIN, rows=200)
    simulated = mdlstudy.power(CHAIN, rows=200, simulate=True, replicates=200)
    assert (predicted.method, simulated.method) == ("law", "simulation")
    assert predicted.expected_kl_bits == pytest.approx(simulated.expected_kl_bits, rel=0.15)
    assert get_probabilities(predicted) == pytest.approx(get_probabilities(simulated), abs=0.1)
    for expected, actual in zip(simulated.edges, predicted.edges, strict=True):
        assert actual.required_rows == pytest.approx(expected.required_rows, rel=0.25)


def test_a_network_past_the_limits_of_the_law_is_simulated(monkeypatch):
    monkeypatch.setattr(limits, "can_build_lattice", lambda arities: False)
    assert mdlstudy.power(CHAIN, rows=10, replicates=2).method == "simulation"


def test_an_edge_is_detected_at_its_required_rows_and_not_at_two_thirds_of_them():
    for edge in mdlstudy.power(CHAIN, rows=100).edges:
        enough = mdlstudy.power(CHAIN, rows=edge.required_rows)
        too_few = mdlstudy.power(CHAIN, rows=edge.required_rows * 2 // 3)
        assert get_probabilities(too_few)[edge.child] < 0.8 <= get_probabilities(enough)[edge.child]


def test_an_edge_without_an_effect_has_no_required_rows():
    tables = (*CHAIN.tables[:2], np.array([[0.6, 0.4], [0.6, 0.4]]))
    result = mdlstudy.power(mdlstudy.Network(CHAIN.names, STATES, CHAIN.parents, tables), rows=500)
    assert (result.edges[-1].child, result.edges[-1].required_rows) == ("C", None)
    assert result.edges[-1].detection_probability < 0.02


@pytest.mark.parametrize("criterion", ["bic", "mdl(fit=kt)", "chow_liu", "mixture(draws=3)"])
def test_other_criteria_are_simulated_reproducibly(criterion):
    result = mdlstudy.power(CHAIN, rows=20, criterion=criterion, replicates=3)
    assert (result.method, result.max_rows) == ("simulation", 80)
    assert result.standard_error > 0
    assert result == mdlstudy.power(CHAIN, rows=20, criterion=criterion, replicates=3)


def test_required_sizes_follow_the_last_crossing():
    probabilities = {10: [0.9, 0.9, 0.1], 20: [0.9, 0.5, 0.3], 40: [1.0, 0.8, 0.7]}
    curves = {size: np.array(values) for size, values in probabilities.items()}
    assert find_required_sizes(curves) == [10, 40, None]


@pytest.mark.parametrize("edge_count", [0, 2])
def test_the_command_prints_and_plots_the_result(run_cli, working_directory, edge_count):
    unjoined = mdlstudy.Network(CHAIN.names, STATES, ((),) * 3, CHAIN.tables[:1] * 3)
    network = CHAIN if edge_count else unjoined
    mdlstudy.write_network(network, "model.json")
    expected = mdlstudy.power(network, rows=200)
    document = run_cli("power", "model.json", "--rows=200", "--json").json
    assert document["expected_kl_bits"] == pytest.approx(expected.expected_kl_bits)
    assert document["edges"] == [vars(edge) for edge in expected.edges]
    output = run_cli("power", "model.json", "--rows=200", "--plot=power.png")
    assert output.stdout.count(" -> ") == edge_count
    assert "knows nothing of the edges that it missed" in output.stderr
    assert (working_directory / "power.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "keywords", [{"rows": 0}, {"rows": 2.5}, {"rows": 10**9}, {"rows": 9, "replicates": 1}]
)
def test_invalid_counts_are_rejected(keywords):
    with pytest.raises(mdlstudy.InputError, match=f"{list(keywords)[-1]}.* must be an integer"):
        mdlstudy.power(CHAIN, **keywords)


def test_a_model_with_regressions_is_simulated_under_hybrid_on_exact_values():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=300).round(2)
    effects = (causes + 0.5 * rng.normal(size=300)).round(2).astype(object)
    effects[:15] = "refused"
    # Small samples of this column are constant.
    amounts = np.where(rng.random(300) < 0.9, 0, rng.exponential(50, 300)).round(1)
    frame = pd.DataFrame({"cause": causes, "effect": effects, "amount": amounts})
    model = mdlstudy.learn(frame, criterion="hybrid", probabilities=False).network
    result = mdlstudy.power(model, rows=32)
    assert (result.criterion, result.method) == ("hybrid", "simulation")
    assert "5 samples of each size" in result.notes[0]
    assert {result.edges[0].parent, result.edges[0].child} == {"cause", "effect"}
    assert result.edges[0].detection_probability >= 0.8
    assert 0 < result.kl_bits_by_rows[128] < result.expected_kl_bits < np.inf
    assert mdlstudy.power(model, rows=32, criterion="mdl").method == "law"
