"""Learned averages of networks: their constraints, their use, and their predictions."""

import numpy as np
import pytest

import mdlstudy
from mdlstudy import InputError
from mdlstudy.graph.constraints import Constraints
from mdlstudy.io.networks.json_format import format_json
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.learners.registry import parse_learner

from support.examples import create_dataset

CONSTRAINT_OPTIONS = {"required": ["Age->Sick"], "forbidden": ["*->Age"], "max_parents": 2}


@pytest.fixture(scope="module")
def frame():
    """A table with a numeric column, and a missing value in every column."""
    complete_frame = mdlstudy.sample("child", rows=150, seed=3).assign(x=np.linspace(0, 1, 150))
    return complete_frame.mask(np.eye(*complete_frame.shape, dtype=bool))


@pytest.fixture(scope="module")
def learned(frame):
    return mdlstudy.learn(frame, criterion="adaptive", average=True, **CONSTRAINT_OPTIONS)


def test_every_network_satisfies_the_constraints(learned):
    average = learned.network
    age = average.names.index("Age")
    sick = average.names.index("Sick")
    assert len(average.networks) > 50
    for network in average.networks:
        assert age in network.parents[sick]
        assert not network.parents[age]
        assert max(map(len, network.parents)) <= 2


def test_average_equals_the_mixture_learned_on_one_thread(frame, learned):
    serial = mdlstudy.learn(
        frame, criterion="mixture(of=adaptive)", threads=1, **CONSTRAINT_OPTIONS
    )
    assert serial.edges == learned.edges
    assert format_json(serial.network) == format_json(learned.network)


def test_average_is_saved_sampled_queried_and_evaluated(frame, learned, tmp_path):
    average = learned.network
    path = tmp_path / "average.json"
    mdlstudy.write_network(average, path)
    assert mdlstudy.evaluate(path, frame).bits == pytest.approx(-average.log_prob(frame))

    complete_rows = frame[30:]
    log_probabilities = [network.log_prob(complete_rows) for network in average.networks]
    expected_probabilities = average.weights @ np.exp2(log_probabilities)
    assert 2 ** average.log_prob(complete_rows) == pytest.approx(expected_probabilities)

    sample = mdlstudy.sample(path, rows=20_000)
    sick_probability = mdlstudy.query(path, "Sick").probabilities["yes"]
    assert (sample.Sick == "yes").mean() == pytest.approx(sick_probability, abs=0.015)

    with pytest.raises(InputError, match=r"only as \.json"):
        mdlstudy.write_network(average, tmp_path / "average.bif")
    with pytest.raises(InputError, match="one network is needed"):
        mdlstudy.score(frame, path)


def test_random_orders_improve_predictions_where_no_sparse_network_fits():
    # The rows come from ten latent classes, which only a dense network could describe.
    rng = np.random.default_rng(0)
    uniforms = rng.random((8000, 16))
    class_probabilities = rng.random((10, 16))
    codes = (uniforms < class_probabilities[rng.integers(10, size=8000)]).T.astype(int)
    training = create_dataset(codes[:, :4000], (2,) * 16)
    held_out = create_dataset(codes[:, 4000:], (2,) * 16)
    constraints = Constraints.from_limits(16, 3)
    network = fit_model(parse_learner("adaptive"), training, constraints, rng).model
    average = fit_model(parse_learner("mixture(of=adaptive)"), training, constraints, rng).model
    assert average.log_prob(held_out).mean() > network.log_prob(held_out).mean() + 0.05
