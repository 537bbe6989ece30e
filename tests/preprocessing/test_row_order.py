"""The canonical order of rows, against Python's sort of tuples."""

import numpy as np
import pandas as pd
import pytest

from mdlstudy.data.binning import apply_bins, compute_initial_bins
from mdlstudy.preprocessing import row_order
from mdlstudy.preprocessing.frames import convert_frame
from mdlstudy.preprocessing.training import encode_training_table


@pytest.mark.parametrize("break_ties_by_value", [False, True])
@pytest.mark.parametrize("categorical_count", [1, 70])  # 70 need several packed keys
@pytest.mark.parametrize("options", [{}, {"bins": 3}])
def test_rows_are_sorted_by_initial_bins_with_missing_last(
    monkeypatch, options, categorical_count, break_ties_by_value
):
    monkeypatch.setattr(row_order, "_BLOCK_CELLS", 1000)
    rng = np.random.default_rng(0)
    patterns = rng.choice(np.array(["p", "q", None]), size=(4, categorical_count))
    frame = pd.DataFrame(patterns[rng.integers(4, size=600)]).add_prefix("c")
    frame["a"] = [*rng.normal(size=580), *[None, "refused"] * 10]
    frame["z"] = rng.normal(size=600)
    dataset, _ = encode_training_table(convert_frame(frame), options)
    rows = apply_bins(dataset, compute_initial_bins(dataset)).codes.T.tolist()
    if break_ties_by_value:
        for column in dataset.numeric_columns.values():
            for row, value in zip(rows, np.nan_to_num(column.values), strict=True):
                row.append(value)
    original_codes = dataset.codes.copy()

    order = row_order.compute_row_order(dataset, break_ties_by_value=break_ties_by_value)

    assert [rows[index] for index in order] == sorted(rows)
    np.testing.assert_array_equal(dataset.codes, original_codes)
