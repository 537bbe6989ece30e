"""A Dataset rejects codes and weights that a kernel would misread."""

import pytest

from mdlstudy import InputError

from support.examples import create_dataset


@pytest.mark.parametrize(
    ("codes", "weights"),
    [
        ([[0, 2]], None),
        ([[0, -1]], None),
        ([[0.5]], None),
        ([[0], [0]], None),
        ([[0]], [0]),
        ([[0]], [1, 1]),
    ],
)
def test_invalid_codes_or_weights_are_rejected(codes, weights):
    with pytest.raises(InputError):
        create_dataset(codes, (2,), weights)
