"""Averages under `hybrid`, as `learn` gives them."""

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.data.dataset import Dataset
from mdlstudy.learners.hybrid.completion import CompleteRows
from mdlstudy.learners.hybrid_average.mixture import fit_mixing_weights, split_rows
from mdlstudy.learners.registry import canonicalize_specification
from mdlstudy.preprocessing.schema import Schema

SMALL_MIXTURE = "mixture(draws=10, of=hybrid)"


def create_mixed_frame(row_count, seed=0):
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=row_count)
    a, b, c, d = factor + rng.normal(size=(4, row_count))
    return pd.DataFrame({"a": a.round(2), "b": b.round(2), "c": c.round(2), "d": d > 0})


def create_binary_frame(row_count, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(row_count, 1)) + rng.normal(size=(row_count, 8)) > 0)


def learn_model(frame, criterion=SMALL_MIXTURE, **options):
    return mdlstudy.learn(frame, criterion=criterion, probabilities=False, **options).network


def test_specification_is_canonical():
    assert canonicalize_specification("Mixture(of=HYBRID, draws=10)") == SMALL_MIXTURE


def test_average_reports_the_single_network():
    frame = create_mixed_frame(100)
    single = mdlstudy.learn(frame, criterion="hybrid")
    learned = mdlstudy.learn(frame, criterion="hybrid", average=True)
    assert isinstance(learned.network, mdlstudy.Average)
    assert learned.learner == "mixture(of=hybrid)"
    assert (learned.structure, learned.bits) == (single.structure, single.bits)


def test_average_predicts_better_than_one_network_whatever_the_threads():
    training = create_binary_frame(300)
    test = create_binary_frame(3000, seed=1)
    models = [learn_model(training, "hybrid"), *(learn_model(training, threads=n) for n in (1, 3))]
    single_bits, *bits = (mdlstudy.evaluate(model, test).bits_per_row for model in models)
    assert bits[0] == bits[1] < single_bits - 0.05


@pytest.mark.parametrize("create_frame", [create_mixed_frame, create_binary_frame])
def test_constraints_hold_with_missing_values_and_weights(create_frame):
    rng = np.random.default_rng(1)
    frame = create_frame(150).iloc[:, :4].set_axis(list("abcd"), axis=1)
    frame = frame.mask(rng.random(frame.shape) < 0.1).assign(weight=rng.uniform(0.5, 2, 150))
    average = learn_model(
        frame, required=["b->a"], forbidden=["*->c"], max_parents=2, weights="weight"
    )
    for network in average.networks:
        assert network.dag.has_edge(1, 0)
        assert not network.parents[2]
        assert network.dag.max_parent_count <= 2
    assert np.isfinite(mdlstudy.evaluate(average, frame[list("abcd")]).bits_per_row)


@pytest.mark.parametrize("create_frame", [create_mixed_frame, create_binary_frame])
@pytest.mark.parametrize("row_count", [3, 21])
def test_few_rows_give_finite_bits(create_frame, row_count):
    frame = create_frame(row_count)
    assert np.isfinite(mdlstudy.evaluate(learn_model(frame), frame).bits_per_row)


def test_split_divides_each_frequency():
    dataset = Dataset(Schema.of(["a"], [["x", "y"]]), [[0, 1]], weights=[3000, 1000])
    training, validation = split_rows(CompleteRows(dataset, {}), np.random.default_rng(0))
    assert (training.dataset.weights + validation.dataset.weights).tolist() == [3000, 1000]
    assert validation.dataset.weights.tolist() == pytest.approx([600, 200], rel=0.2)


def test_mixing_weights_match_the_frequencies():
    log_probs = np.log([[0.9, 0.1], [0.1, 0.9]])
    weights = fit_mixing_weights(log_probs, np.array([70_000.0, 30_000.0]))
    assert weights == pytest.approx([0.75, 0.25], abs=1e-3)
