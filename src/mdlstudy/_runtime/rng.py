"""Random number generators, keyed by the seed and by their purpose.

No key holds a study's name, a batch or a job, so studies with the same truths see the same data.
"""

from enum import IntEnum

import numpy as np

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option


class RngPurpose(IntEnum):
    """The first element of a generator's key in a network study."""

    TRUTH = 0
    SAMPLE = 1
    CANDIDATES = 2
    SEARCH = 3
    EVALUATION = 4
    COLUMN_ORDER = 5
    HIDDEN_VARIABLES = 6
    CORRUPTION = 7


def create_rng(seed: int, *key: int) -> np.random.Generator:
    """Create a generator that is independent of the generator of any other `seed` or `key`."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(t"{Option('seed')} must be a non-negative integer; got {seed}")
    seed_sequence = np.random.SeedSequence(seed, spawn_key=tuple(map(int, key)))
    return np.random.Generator(np.random.PCG64(seed_sequence))
