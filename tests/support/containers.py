"""One table in every container: as text that people write, and as the types that programs store."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl

from support.reading import create_workbook

CONTAINERS = [
    "CSV",
    "CSV with decimal commas",
    "workbook",
    "Parquet",
    "Parquet with float32",
    "pandas",
    "pandas with nullable float32",
    "polars",
    "polars with float32",
]


def write_container(frame, container, path, percent_names=()):
    """Return `frame` as a source in `container`. Text shows `percent_names` with a % sign."""
    if container.startswith("CSV"):
        has_decimal_comma = container.endswith("commas")
        cells = pd.DataFrame(
            {name: _format_column(frame[name], name in percent_names) for name in frame}
        )
        if has_decimal_comma:
            cells = cells.replace(r"\.", ",", regex=True).replace({"True": "1", "False": "0"})
        cells.to_csv(path, index=False, sep=";" if has_decimal_comma else ",")
        return path
    if container == "workbook":
        rows = frame.astype(object).fillna("").to_numpy().tolist()
        path.write_bytes(create_workbook(data=[list(frame), *rows]))
        return path
    if container.endswith("float32"):
        float_type = "Float32" if "nullable" in container else np.float32
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(float), float_type))
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(bool), np.int8))
    if container.startswith("Parquet"):
        frame.to_parquet(path)
        return path
    return pl.from_pandas(frame) if container.startswith("polars") else frame


def _format_column(column, is_percent):
    if is_percent:
        return column.map(lambda value: f"{Decimal(str(value)).scaleb(2):f}%", na_action="ignore")
    return column.map(str, na_action="ignore")
