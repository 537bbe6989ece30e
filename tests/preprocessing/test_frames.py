"""Conversion of DataFrames."""

from decimal import Decimal

import numpy as np
import pandas as pd

from mdlstudy.preprocessing.frames import convert_frame

from support.reading import decode_rows, read_data


def test_typed_cells_become_the_labels_of_the_equivalent_file():
    frame = pd.DataFrame(
        {
            0: [1.0, 2.5, np.nan],
            "kind": pd.Categorical(["b", None, "a"], ["unused", "b", "a"]),
            "mixed": [1, True, None],
            "whole": pd.array([None, 3, 3], dtype="Int64"),
        }
    )
    assert decode_rows(read_data(frame, {})) == [
        ["", "a", "", "3"],
        ["1", "b", "1", ""],
        ["2.5", "", "True", "3"],
    ]


def test_float_columns_are_those_with_a_typed_fraction():
    frame = pd.DataFrame(
        {
            "float": [1.234, 2.0],
            "nullable": pd.array([1.234, None], dtype="Float64"),
            "decimal": [Decimal("1.234"), None],
            "category": pd.Categorical([1.234, 2.0]),
            "mixed": [1.234, "refused"],
            "integer": [1, 2],
            "text": ["1.234", None],
            "text and integer": ["1.234", 2],
        }
    )
    expected_columns = {"float", "nullable", "decimal", "category", "mixed"}
    assert convert_frame(frame).float_columns == expected_columns
