"""`read_dataset`: independence of the input order, diagnostics and ready-made datasets."""

import logging

import numpy as np
import pandas as pd
import pytest

from mdlstudy import Dataset, InputError, Schema
from mdlstudy.io.tables.datasets import read_dataset


def test_dataset_is_independent_of_row_and_column_order():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "label": rng.choice(["p", "q", "?"], 600),
            "number": rng.normal(size=600),
            "weight": rng.integers(1, 5, 600),
        }
    )
    shuffled_frame = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    expected, _ = read_dataset(
        frame, {"weights": "weight", "weight_type": "frequency"}, break_ties_by_value=True
    )
    actual, _ = read_dataset(
        shuffled_frame, {"weights": "weight", "weight_type": "frequency"}, break_ties_by_value=True
    )
    assert actual.schema == expected.schema
    np.testing.assert_array_equal(actual.codes, expected.codes)
    np.testing.assert_array_equal(actual.weights, expected.weights)
    values = actual.numeric_columns[1].values
    np.testing.assert_array_equal(values, expected.numeric_columns[1].values)
    assert actual.weights.tolist() == frame.set_index("number").weight[values].tolist()


def test_diagnostics_are_logged_and_returned(caplog):
    with caplog.at_level(logging.INFO, "mdlstudy"):
        _, diagnostics = read_dataset(pd.DataFrame({"a": ["x", "y", None, "x"]}), {})
    assert [*map(str, diagnostics)] == [
        "read the table (DataFrame): 4 rows of 1 variable",
        "estimated 1 missing value in 'a' (see `missing`)",
    ]
    assert [record.msg for record in caplog.records] == [*diagnostics]
    assert [record.levelno for record in caplog.records] == [logging.INFO, logging.WARNING]


def test_dataset_is_returned_unchanged():
    dataset = Dataset(Schema.of(["a"], [["no", "yes"]]), [[1, 0, 1]])
    assert read_dataset(dataset, {"bins": None}) == (dataset, ())
    assert dataset.codes.tolist() == [[1, 0, 1]]
    with pytest.raises(InputError, match="encoded already"):
        read_dataset(dataset, {"bins": 2})
    with pytest.raises(InputError, match="encoded already"):
        read_dataset(dataset, {}, schema=Schema.of(["b"], [["no", "yes"]]))
