"""`evaluate`."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import mdlstudy


def test_weighted_rows_equal_repeated_rows():
    asia = mdlstudy.read_network("asia")
    frame = asia.sample(300)
    counts = frame.astype(str).value_counts().reset_index(name="n")
    counts = pd.concat([counts[-1:].assign(n=0), counts])
    result = mdlstudy.evaluate(asia, counts, weights="n", weight_type="frequency")
    assert result.rows == 300
    assert len(result.bits) == len(counts)
    assert result.bits_per_row == pytest.approx(mdlstudy.evaluate(asia, frame).bits_per_row)


def test_a_dataset_gives_the_bits_of_its_frame():
    asia = mdlstudy.read_network("asia")
    frame = asia.sample(300)
    expected_bits = mdlstudy.evaluate(asia, frame).bits_per_row
    assert mdlstudy.evaluate(asia, asia.schema.encode(frame)).bits_per_row == expected_bits


def test_absent_columns_take_no_memory():
    andes = mdlstudy.read_network("andes")
    frame = andes.sample(1000).iloc[np.zeros(100_000, int), :1]
    mdlstudy.evaluate(andes, frame[:1])  # loads the kernels
    tracemalloc.start()
    mdlstudy.evaluate(andes, frame)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < len(frame) * len(andes.names) / 3
