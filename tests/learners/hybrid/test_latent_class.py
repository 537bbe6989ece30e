"""Latent-class models against the networks that they become, and against known truths."""

from itertools import product

import numpy as np
import pytest

from mdlstudy.data.dataset import Dataset
from mdlstudy.learners.hybrid.completion import CompleteRows
from mdlstudy.learners.hybrid.latent_class import LatentClassSettings, fit_latent_classes
from mdlstudy.learners.hybrid.latent_networks import convert_to_networks
from mdlstudy.learners.hybrid_average.components import compute_log_probs
from mdlstudy.preprocessing.schema import Schema


def create_dataset(arities, codes, weights=None):
    names = [f"x{index:02}" for index in range(len(arities))]
    return Dataset(Schema.of(names, [list("abcd"[:arity]) for arity in arities]), codes, weights)


def fit_model(dataset, class_count):
    settings = LatentClassSettings(class_count, penalty=4.0, step_count=250)
    return fit_latent_classes(dataset, settings, np.random.default_rng(0))


def test_networks_are_normalized_and_equal_the_model():
    arities = [2, 4, 1, 3, 2]
    rng = np.random.default_rng(0)
    common_cause = rng.integers(3, size=300)
    codes = [(common_cause + (rng.random(300) < 0.2)) % arity for arity in arities]
    model = fit_model(create_dataset(arities, codes), class_count=3)
    all_rows = create_dataset(arities, np.transpose(list(product(*map(range, arities)))))
    average = convert_to_networks(model, all_rows.schema)
    log_probs = compute_log_probs(average, CompleteRows(all_rows, {}))
    assert np.exp(log_probs).sum() == pytest.approx(1)
    assert log_probs == pytest.approx(model.compute_log_probs(all_rows), abs=0.01)


def test_classes_recover_a_mixture_that_one_logistic_network_cannot():
    rng = np.random.default_rng(0)
    means = rng.choice([0.1, 0.9], size=(12, 6))
    codes = (rng.random((12, 4000)) < means[:, rng.integers(6, size=4000)]).astype(int)
    training = create_dataset([2] * 12, codes[:, :2000])
    test = create_dataset([2] * 12, codes[:, 2000:])
    likelihoods = np.where(test.codes[:, :, None], means[:, None], 1 - means[:, None])
    true_nats = -np.log(likelihoods.prod(axis=0).mean(axis=1)).mean()
    assert -fit_model(training, 1).compute_log_probs(test).mean() > true_nats + 0.15
    assert -fit_model(training, 12).compute_log_probs(test).mean() < true_nats + 0.08


def test_frequencies_are_followed():
    weights = np.array([5000, 1000, 500, 3500])
    dataset = create_dataset([2, 2], [[0, 0, 1, 1], [0, 1, 0, 1]], weights)
    probabilities = np.exp(fit_model(dataset, 2).compute_log_probs(dataset))
    assert probabilities == pytest.approx(weights / weights.sum(), abs=0.015)
