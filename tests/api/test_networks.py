"""`kl` and `sample`, and arguments that are not a single network."""

import itertools
import math

import pytest

import mdlstudy
from mdlstudy import InputError, kl, learn, sample

from support.api_examples import HBJ_FRAME, create_single_variable_network
from support.examples import HBJ_NETWORK


def compute_pgmpy_probability(pgmpy_model, state_by_name):
    """Multiply the entries of the tables of `pgmpy_model` for one row."""
    return math.prod(
        cpd.get_value(**{name: state_by_name[name] for name in cpd.variables})
        for cpd in pgmpy_model.cpds
    )


def test_kl_matches_variables_and_states_by_name():
    truth = mdlstudy.read_network("survey")
    fitted = learn(sample("survey", rows=300), criterion="aic").network
    assert truth.names != fitted.names
    assert set(truth.states) != set(fitted.states)
    pgmpy_truth = mdlstudy.to_pgmpy(truth)
    pgmpy_fitted = mdlstudy.to_pgmpy(fitted)
    expected_bits = 0
    for states in itertools.product(*truth.states):
        state_by_name = dict(zip(truth.names, states, strict=True))
        true_probability = compute_pgmpy_probability(pgmpy_truth, state_by_name)
        fitted_probability = compute_pgmpy_probability(pgmpy_fitted, state_by_name)
        expected_bits += true_probability * math.log2(true_probability / fitted_probability)
    assert kl("survey", fitted) == pytest.approx(expected_bits)


@pytest.mark.parametrize(
    ("true_probabilities", "other_probabilities", "expected_bits"),
    [
        ({"a": 0.5, "b": 0.5}, {"a": 1.0}, math.inf),
        ({"a": 1.0, "b": 0.0}, {"a": 1.0}, 0),
        ({"a": 1.0}, {"b": 0.75, "a": 0.25}, 2),
    ],
)
def test_kl_accepts_a_subset_of_states(true_probabilities, other_probabilities, expected_bits):
    truth = create_single_variable_network(**true_probabilities)
    other = create_single_variable_network(**other_probabilities)
    assert kl(truth, other) == expected_bits


def test_kl_rejects_mismatched_states_and_variables():
    truth = create_single_variable_network(a=0.5, b=0.5)
    with pytest.raises(InputError, match="states of 'x' do not match"):
        kl(truth, create_single_variable_network(a=0.5, B=0.5))
    with pytest.raises(InputError, match="only one of the two networks has 'B'"):
        kl(HBJ_NETWORK, create_single_variable_network(a=1.0))


def test_samples_follow_the_network_and_the_seed():
    frame = sample(HBJ_NETWORK, rows=20_000, seed=3)
    assert (frame.B[frame.H == "1"] == "1").mean() == pytest.approx(3 / 4, abs=0.03)
    assert frame.equals(sample(HBJ_NETWORK, rows=20_000, seed=3))
    assert not frame.equals(sample(HBJ_NETWORK, rows=20_000, seed=4))


def test_a_result_or_an_average_in_place_of_a_network_is_rejected(tmp_path):
    with pytest.raises(TypeError, match=r"\.network.*not Learned"):
        mdlstudy.write_network(learn(HBJ_FRAME), tmp_path / "net.json")
    average = mdlstudy.Average([HBJ_NETWORK, HBJ_NETWORK], [1, 1])
    with pytest.raises(InputError, match="one network is needed"):
        mdlstudy.to_pgmpy(average)
    with pytest.raises(InputError, match="one network is needed"):
        kl(average, HBJ_NETWORK)
