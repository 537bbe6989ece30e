"""Cuts that the user specifies, and the diagnostic that reports a variable's bins."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.data.bins import Bins
from mdlstudy.data.variables import NumericVariable, Variable
from mdlstudy.preprocessing.date_parsing import parse_dates
from mdlstudy.preprocessing.labels import format_value, normalize_label
from mdlstudy.preprocessing.notation import Notation
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.value_parsing import infer_values


def get_requested_cuts(options: TableOptions) -> dict[str, list[str]]:
    """Map each column that the option `cut` names to the text of its cuts."""
    specification = options.get("cut", ())
    entries: Iterable[tuple[str, object]]
    if isinstance(specification, Mapping):
        entries = specification.items()
    elif isinstance(specification, str):
        entries = [_split_entry(specification)]
    else:
        entries = [*map(_split_entry, specification)]
    cuts_by_column: dict[str, list[str]] = {}
    for key, cuts in entries:
        name = normalize_label(str(key))
        if name in cuts_by_column:
            raise InputError(t"{Option('cut')} names {name!r} twice: list all its cuts in one")
        cuts_by_column[name] = _format_cuts(cuts)
    return cuts_by_column


def parse_cuts(cut_texts: list[str], options: TableOptions) -> Bins:
    """Create the bins for `cut_texts`, which are all numbers or all dates, in any order."""
    settings = ParseSettings.from_options(options)._replace(decimal_mark="point")
    parsed = infer_values(cut_texts, settings)
    if parsed is None or np.isnan(parsed.values).any():
        listed_cuts = format_labels(cut_texts) or "an empty list"
        raise InputError(
            t"{Option('cut')} takes numbers, or dates such as 2024-03-31, not {listed_cuts}"
        )
    return Bins(tuple(np.unique(parsed.values).tolist()), is_date=parsed.kind == "date")


def parse_date_cuts(cut_texts: list[str], notation: Notation, options: TableOptions) -> Bins | None:
    """Read `cut_texts` as dates in their column's `notation`. Return None if one is no date."""
    settings = ParseSettings.from_options(options).apply_notation(notation)
    days = parse_dates(cut_texts, settings).values
    return None if np.isnan(days).any() else Bins(tuple(np.unique(days).tolist()), is_date=True)


def create_bins_diagnostic(
    variable: Variable, kind: Literal["manual_bins", "quantile_bins", "learned_bins"]
) -> Diagnostic:
    """Report the bins of the numeric `variable`, and those of its states that are not bins."""
    assert isinstance(variable, NumericVariable)
    noun = "quantile bins" if kind == "quantile_bins" else "bins"
    message = f"cut {variable.name!r} into the {noun} {', '.join(variable.bin_labels)}"
    if other_states := set(variable.states) - {*variable.bin_labels, ""}:
        message += f", with states of their own for {format_labels(sorted(other_states))}"
    return Diagnostic(
        kind,
        message,
        columns=(variable.name,),
        values=variable.bin_labels,
        parameters=("cut", "bins", "keep"),
    )


def _split_entry(entry: object) -> tuple[str, str]:
    """Split `age=12,18` into the column's name, which may itself contain `=`, and its cuts."""
    name, _, cuts = str(entry).rpartition("=")
    if not name:
        raise InputError(t"write {Option('cut')} as 'age=12,18', not {entry!r}")
    return name, cuts


def _format_cuts(cuts: object) -> list[str]:
    """Convert `cuts`, which is comma-separated text, an iterable or one value, to labels."""
    if isinstance(cuts, str):
        cuts = cuts.split(",")
    values = cuts if isinstance(cuts, Iterable) else [cuts]
    return [normalize_label(format_value(value)) for value in values]
