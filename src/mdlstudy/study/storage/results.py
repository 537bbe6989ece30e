"""The derived tables in results/, as DataFrames."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import pandas as pd

from mdlstudy._runtime.errors import InputError

_TEXT_COLUMNS = ("truth", "hypothesis", "study", "source", "against", "sizes")


def get_csv_options(extra_text_columns: Iterable[str] = ()) -> dict[str, Any]:
    """Return the keywords with which `pd.read_csv` reads a result table.

    Only an empty cell is missing, and names are text: a network may be called `None` or `007`.
    """
    return {
        "keep_default_na": False,
        "na_values": [""],
        "dtype": dict.fromkeys((*_TEXT_COLUMNS, *extra_text_columns), str),
    }


def read_verbatim_result(path: Path) -> pd.DataFrame:
    """Read a table, and keep each hypothesis as the config writes it."""
    return pd.read_csv(path, **get_csv_options())


def read_result(path: Path) -> pd.DataFrame:
    """Read a table, and canonicalize each hypothesis. Of equivalent ones, keep only the first."""
    table = read_verbatim_result(path)
    if "hypothesis" not in table:
        return table
    canonical_names: dict[str, str] = {}
    for name in table.hypothesis.unique():
        canonical_name = _canonicalize_hypothesis(name)
        if canonical_name not in canonical_names.values():
            canonical_names[name] = canonical_name
    hypotheses = table.hypothesis.map(canonical_names)
    return table.assign(hypothesis=hypotheses)[hypotheses.notna()]


def _canonicalize_hypothesis(name: str) -> str:
    if re.fullmatch(r"[a-z0-9_]+", name):  # this spares most figures the import of the learners
        return name
    from mdlstudy.learners.registry import canonicalize_specification

    try:
        return canonicalize_specification(name)
    except InputError:  # a baseline that only studies have
        return name


def read_stacked_result(paths: Sequence[Path]) -> pd.DataFrame:
    """Read the tables in `paths` with `read_result`, and concatenate their rows."""
    return pd.concat(map(read_result, paths), ignore_index=True)


def read_named_results(paths_by_name: Mapping[str, Sequence[Path]]) -> dict[str, pd.DataFrame]:
    """Read one stacked table for each name in `paths_by_name`."""
    return {name: read_stacked_result(paths) for name, paths in paths_by_name.items()}


def write_result(table: pd.DataFrame, destination: Path | IO[str], *, header: bool = True) -> None:
    """Write `table` with more digits than matter, and too few to show rounding error."""
    table.to_csv(destination, index=False, header=header, float_format="%.9g", lineterminator="\n")


def write_markup(table: pd.DataFrame, paths: Sequence[Path]) -> None:
    """Write a `table` of text to each of `paths`, as LaTeX or Markdown according to its suffix."""
    from mdlstudy.reporting.markup import to_latex, to_markdown

    for path in paths:
        markup = to_latex(table) if path.suffix == ".tex" else to_markdown(table)
        path.write_text(markup, "utf-8")
