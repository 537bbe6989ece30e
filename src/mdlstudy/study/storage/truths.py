"""A batch of truths, as compressed JSON lines: a network's document, with its label as `truth`."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from mdlstudy.io.networks.network_document import from_document, to_document
from mdlstudy.model.network import Network
from mdlstudy.simulate.gaussian import GaussianNetwork
from mdlstudy.simulate.samples import TruthLabel
from mdlstudy.simulate.truths import TrueNetwork
from mdlstudy.study.storage.compression import open_gzip_writer


def write_truths(path: Path, truths: Iterable[tuple[TruthLabel, TrueNetwork]]) -> None:
    """Write a line to `path` for each of the labelled `truths`."""
    with open_gzip_writer(path) as stream:
        for label, network in truths:
            fields = to_document(network) if isinstance(network, Network) else network.to_document()
            document = {"truth": label} | fields
            stream.write(json.dumps(document).encode() + b"\n")


def read_truths(path: Path) -> Iterator[tuple[TruthLabel, TrueNetwork]]:
    """Read the labelled truths in `path`, one at a time."""
    with gzip.GzipFile(path) as stream:
        for document in map(json.loads, stream):
            if "gaussian_families" in document:
                yield document["truth"], GaussianNetwork.from_document(document)
            else:
                yield document["truth"], from_document(document)


def read_categorical_truths(path: Path) -> Iterator[tuple[TruthLabel, Network]]:
    """Read the labelled truths in `path` that have no numeric variable."""
    for label, network in read_truths(path):
        if isinstance(network, Network):
            yield label, network
