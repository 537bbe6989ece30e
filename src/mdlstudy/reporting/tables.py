"""A study's summaries as tables of formatted text, ready for Markdown or LaTeX."""

from collections.abc import Sequence
from math import floor, isfinite, isnan, log10

import pandas as pd

from mdlstudy.analysis.intervals import get_interval_columns
from mdlstudy.analysis.means import get_error_column
from mdlstudy.analysis.metrics import (
    ACCURACY_COLUMNS,
    LABEL_BY_METRIC,
    SIZE_METRICS,
    get_unit_suffix,
)

METHOD_HEADING = "Method"  # the last column of labels; those after it hold numbers
_KEY_HEADINGS = {"source": "Source", "group": "Group", "sample_size": "N"}
_MAX_DECIMALS = 6


def format_summary_table(summary: pd.DataFrame, swept_keys: Sequence[str]) -> pd.DataFrame:
    """Format each error, and its paired difference from the criterion with the lowest mean."""
    error_column = get_error_column(summary)
    errors = summary[error_column]
    unit_suffix = get_unit_suffix(error_column)
    decimals = 1 if error_column in ("shd", *SIZE_METRICS) else 3
    if unit_suffix:
        decimals = max(_count_decimals(errors[errors > 0].min(), significant_digits=2), 3)
    is_estimated = (summary.kl_se > 0) & (error_column == "kl_bits")
    approximation_signs = is_estimated.map({True: "≈", False: ""})
    error_cells = approximation_signs + _format_intervals(summary, error_column, decimals)
    gap_heading = "Minus the best" if error_column in ACCURACY_COLUMNS else "Above the best"
    other_columns = {
        "Edges": _format_numbers(summary.edges, decimals=1),
        "SHD": _format_numbers(summary.shd, decimals=1),
        **_format_fractions(summary),
    }
    other_columns.pop(LABEL_BY_METRIC[error_column], None)
    value_columns = {
        LABEL_BY_METRIC[error_column]: error_cells,
        gap_heading: _format_intervals(summary, f"gap{unit_suffix}", decimals),
        **other_columns,
    }
    return _assemble_table(summary, [*swept_keys, "source", "sample_size"], value_columns)


def format_standings_table(standings: pd.DataFrame, swept_keys: Sequence[str]) -> pd.DataFrame:
    """Format each criterion's mean rank and its error ratio to the best."""
    value_columns = {
        "Mean rank": _format_intervals(standings, "rank", decimals=1),
        "Error / best": _format_intervals(standings, "ratio", decimals=3),
        **_format_fractions(standings),
    }
    return _assemble_table(standings, [*swept_keys, "group"], value_columns)


def format_times_table(times: pd.DataFrame, swept_keys: Sequence[str]) -> pd.DataFrame:
    """Format the median run times, to at least two significant digits."""
    cells = times.median_seconds.map(
        lambda seconds: f"{seconds:.{_count_decimals(seconds, significant_digits=2)}f}"
    )
    return _assemble_table(times, [*swept_keys, "source", "sample_size"], {"Seconds": cells})


def _assemble_table(
    table: pd.DataFrame, keys: list[str], value_columns: dict[str, pd.Series]
) -> pd.DataFrame:
    """Put the `keys` that vary, shown only where they change, first. Drop empty columns."""
    varying_keys = [key for key in keys if table[key].nunique() > 1]
    starts_section = (table[varying_keys] != table[varying_keys].shift()).any(axis=1)
    columns = {
        _KEY_HEADINGS.get(key, key): table[key].astype(str).where(starts_section, "")
        for key in varying_keys
    }
    columns |= {METHOD_HEADING: table.hypothesis} | value_columns
    return pd.DataFrame({name: cells for name, cells in columns.items() if (cells != "").any()})


def _format_fractions(table: pd.DataFrame) -> dict[str, pd.Series]:
    columns = {
        LABEL_BY_METRIC[column]: _format_numbers(table[column], decimals=2)
        for column in ACCURACY_COLUMNS
    }
    failures = table.failed.map(lambda fraction: f"{100 * fraction:.3g}%" if fraction else "")
    return columns | {"Failed": failures}


def _format_numbers(values: pd.Series, decimals: int) -> pd.Series:
    return values.map(lambda value: "" if isnan(value) else f"{value:,.{decimals}f}").astype(str)


def _format_intervals(table: pd.DataFrame, column: str, decimals: int) -> pd.Series:
    intervals = table[get_interval_columns(column)].to_numpy()
    cells = [_format_interval(mean, low, high, decimals) for mean, low, high in intervals]
    return pd.Series(cells, index=table.index, dtype=str)


def _format_interval(mean: float, low: float, high: float, decimals: int) -> str:
    if isnan(mean):
        return ""
    text = format_fixed(mean, decimals)
    if isfinite(low) and isfinite(high):
        text += f" ({format_fixed(low, decimals)} to {format_fixed(high, decimals)})"
    return text


def format_fixed(value: float, decimals: int = 2) -> str:
    """Format `value` with thousands separators and a typographic minus sign, and never as -0."""
    return f"{value:z,.{decimals}f}".replace("-", "−")


def _count_decimals(value: float, *, significant_digits: int) -> int:
    """Count the decimals that show `significant_digits` of `value`, up to `_MAX_DECIMALS`."""
    if not value or not isfinite(value):
        return 0
    exponent = floor(log10(abs(value)))
    return min(max(significant_digits - 1 - exponent, 0), _MAX_DECIMALS)
