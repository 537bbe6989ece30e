"""Samples of a truth, each from its own random number generator."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import PurePath

from mdlstudy._runtime.arrays import CodeArray
from mdlstudy._runtime.rng import RngPurpose, create_rng
from mdlstudy.io.networks.standard import STANDARD_NETWORKS
from mdlstudy.model.network import Network
from mdlstudy.simulate.gaussian import GAUSSIAN_NETWORKS

TruthLabel = int | str
"""A random truth's index, or a network's name or path as the config gives it."""

_MAX_BATCH_ROWS = 100_000

# The first element of a named truth's key. A random truth has its variable count there.
_STANDARD_NETWORK_TAG = 0
_NETWORK_FILE_TAG = 1


def compute_truth_key(label: TruthLabel, variable_count: int) -> tuple[int, int]:
    """Compute the part of a generator's key that identifies the truth with this `label`.

    A file is identified by its whole path, so that no two files share a generator.
    """
    if isinstance(label, int):
        return variable_count, label
    if label in STANDARD_NETWORKS or label in GAUSSIAN_NETWORKS:
        return _STANDARD_NETWORK_TAG, _hash_text(label, byte_count=4)
    return _NETWORK_FILE_TAG, _hash_text(PurePath(label).as_posix(), byte_count=16)


def _hash_text(text: str, byte_count: int) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:byte_count])


def sample_replicates(
    label: TruthLabel, truth: Network, sample_size: int, replicates: Sequence[int], seed: int
) -> Iterator[CodeArray]:
    """Yield the codes of each of `replicates`. Small samples are drawn in batches, for speed."""
    truth_key = compute_truth_key(label, len(truth.names))
    batch_size = max(1, _MAX_BATCH_ROWS // sample_size)
    for batch in batched(replicates, batch_size, strict=False):
        rngs = [
            create_rng(seed, RngPurpose.SAMPLE, *truth_key, sample_size, replicate)
            for replicate in batch
        ]
        yield from truth.sample_replicates(sample_size, rngs)
