"""Posteriors and the probability of evidence on the standard networks, against pyAgrum."""

import numpy as np
import pytest

import mdlstudy

pyagrum = pytest.importorskip("pyagrum", minversion="3")  # 2.3.0 has another evidenceProbability

NETWORKS = ["asia", "sachs", "child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts"]


def to_pyagrum(network):
    """Convert in memory, since pyAgrum reads a file's numbers in single precision."""
    bayes_net = pyagrum.BayesNet()
    for variable, arity in enumerate(network.arities):
        bayes_net.add(f"v{variable}", arity)
    for child, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        for parent in reversed(parents):  # the one that is added first changes fastest
            bayes_net.addArc(parent, child)
        bayes_net.cpt(child).fillWith(table.ravel().tolist())
    return bayes_net


@pytest.mark.parametrize("name", [*NETWORKS, "andes", "pigs"])
def test_incomplete_rows_match_pyagrum(name):
    network = mdlstudy.read_network(name)
    bayes_net = to_pyagrum(network)
    rng = np.random.default_rng(0)
    frame = network.sample(6)
    frame = frame.mask(rng.random(frame.shape) < np.linspace(0.1, 0.85, 6)[:, None])
    target = int(rng.integers(len(network.names)))
    target_name = network.names[target]
    frame[target_name] = frame[target_name].mask(frame.index >= 0)
    posteriors = mdlstudy.predict(network, frame, target_name).iloc[:, 1:].to_numpy()
    bits = mdlstudy.evaluate(network, frame).bits
    rows = np.transpose([frame[column].cat.codes for column in frame]).tolist()
    for row_index, codes in enumerate(rows):
        engine = pyagrum.ShaferShenoyInference(bayes_net)
        engine.addTarget(target)
        engine.setEvidence({variable: code for variable, code in enumerate(codes) if code >= 0})
        assert posteriors[row_index] == pytest.approx(engine.posterior(target).tolist(), abs=1e-12)
        assert bits[row_index] == pytest.approx(-np.log2(engine.evidenceProbability()), abs=1e-9)
