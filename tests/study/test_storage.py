"""The files that one step writes and another reads."""

import io

import numpy as np
import pytest

from mdlstudy.study.storage.results import read_result, read_verbatim_result
from mdlstudy.study.storage.samples import read_sample, write_sample


@pytest.mark.parametrize("arities", [(1, 1), (2, 2), (2, 3), (4096, 5)])
@pytest.mark.parametrize("sample_size", [1, 8, 13])
def test_consecutive_samples_survive_a_round_trip(arities, sample_size):
    rng = np.random.default_rng(0)
    upper_bounds = np.array(arities)[:, None]
    samples = rng.integers(upper_bounds, size=(3, len(arities), sample_size), dtype=np.uint16)
    file = io.BytesIO()
    for codes in samples:
        write_sample(file, arities, codes)
    file.seek(0)
    for codes in samples:
        np.testing.assert_array_equal(read_sample(file, arities, sample_size), codes)
    assert file.read() == b""


def test_equivalent_hypotheses_are_read_once_and_names_stay_text(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("truth,hypothesis\n007,mdl(data_weight=2.0)\n7,mdl(data_weight=2)\nNone,min\n")
    assert read_result(path).to_numpy().tolist() == [["007", "mdl(data_weight=2)"], ["None", "min"]]
    assert len(read_verbatim_result(path)) == 3
