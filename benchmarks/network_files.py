"""Time the network readers beside pyAgrum's, on two networks and on ten copies of one.

Every file is written by pyAgrum, which must be installed. It has no reader for XDSL.
"""

import tempfile
from functools import partial
from pathlib import Path

from measure import HAS_PYAGRUM, Measurement, benchmark_call

import mdlstudy

SUFFIXES = {"BIF": "bif", "Hugin": "net", "XMLBIF": "bifxml", "XDSL": "xdsl"}


def run_benchmarks():
    if not HAS_PYAGRUM:
        return
    networks = {name: mdlstudy.read_network(name) for name in ("munin", "andes")}
    networks["ten copies of andes"] = replicate_network(networks["andes"], 10)
    with tempfile.TemporaryDirectory() as directory:
        for name, network in networks.items():
            yield from measure_readers(name, network, Path(directory))


def measure_readers(name, network, directory):
    import pyagrum

    source_path = directory / "source.bif"
    mdlstudy.write_network(network, source_path)
    bayes_net = pyagrum.loadBN(str(source_path))
    for file_format, suffix in SUFFIXES.items():
        path = directory / f"network.{suffix}"
        pyagrum.saveBN(bayes_net, str(path))
        run = benchmark_call(partial(mdlstudy.read_network, path), min_runs=2)
        if set(run.result.names) != set(network.names):
            raise RuntimeError(f"{name} does not round-trip through {file_format}")
        peer_seconds = None
        if file_format != "XDSL":
            peer_seconds = benchmark_call(partial(pyagrum.loadBN, str(path)), min_runs=2).seconds
        yield Measurement(
            f"read {file_format}",
            "Python",
            f"{name}, {len(network.names):,} variables, {path.stat().st_size / 1e6:.1f} MB",
            run.seconds,
            peer="pyAgrum",
            peer_seconds=peer_seconds,
        )


def replicate_network(network, copy_count):
    """Return `copy_count` disconnected copies of `network`, as one network."""
    variable_count = len(network.names)
    names = tuple(f"{name}_copy{index}" for index in range(copy_count) for name in network.names)
    parents = tuple(
        tuple(index * variable_count + parent for parent in child_parents)
        for index in range(copy_count)
        for child_parents in network.parents
    )
    return mdlstudy.Network(
        names, network.states * copy_count, parents, network.tables * copy_count
    )
