"""Reading the formats whose cells have types: Parquet and workbooks."""

import numpy as np
import pandas as pd
import pytest

from mdlstudy import InputError
from mdlstudy.io.tables.workbook_reader import parse_workbook

from support.reading import create_workbook, decode_rows, read_data
from support.table_files import convert_to_parquet


def test_parquet_is_read_like_its_frame(read_content):
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=30),
            "size": [np.nan, *np.arange(29) / 4],
            "whole": pd.array([None, 1, 2] * 10, "Int64"),
            "text": ["x", None, "NA"] * 10,
        }
    )
    indexed_content = convert_to_parquet(frame.set_index("day"))
    assert decode_rows(read_content(indexed_content)) == decode_rows(read_data(frame, {}))
    nested_content = convert_to_parquet(frame.assign(tags=[[1]] * 30))
    with pytest.raises(InputError, match=r"'tags'.*`ignore`"):
        read_content(nested_content)
    assert read_content(nested_content, ignore=["tags"]).names == tuple(sorted(frame))
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read_content(nested_content[:-20])


def test_int96_timestamps_keep_years_beyond_nanoseconds(read_content):
    days = np.array([f"{year}-12-31" for year in (1500, 2020, 2021, 2022, 9999)], "datetime64[us]")
    content = pd.DataFrame({"day": days}).to_parquet(
        use_deprecated_int96_timestamps=True, store_schema=False
    )
    result = read_content(content, cut={"day": ["1600-01-01", "2300-01-01"]})
    assert np.bincount(result.dataset.codes[0]).tolist() == [1, 3, 1]


def test_workbook_column_with_a_typed_fraction_is_a_float_column():
    rows = [["typed", "text", "integer"], [1.234, "1.234", 1], [2, "2.5", 2]]
    assert parse_workbook(create_workbook(data=rows), {}).float_columns == {"typed"}
