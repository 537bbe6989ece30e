"""Detection of the labels that mark a missing value, such as `?` and `NA`."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_labels
from mdlstudy.data.variables import ANY_NUMBER
from mdlstudy.preprocessing.labels import format_value, normalize_label
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.preprocessing.table import Column, Table
from mdlstudy.preprocessing.value_parsing import is_mostly_numeric

type _MarkersByColumn = dict[str, set[str]]

_SPREADSHEET_ERRORS = {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
_UNAMBIGUOUS_MARKERS = frozenset({"?", "*", "NaN", "nan", *_SPREADSHEET_ERRORS})
# These may also be labels: North America, or the answer "not applicable".
AMBIGUOUS_MARKERS = frozenset({"NA", "N/A", "n/a", "#N/A", "."})
DEFAULT_MARKERS = _UNAMBIGUOUS_MARKERS | AMBIGUOUS_MARKERS

_REGION_CODE = re.compile("[A-Z]{2}|EMEA|APAC|LATAM")


class DeclaredLabels(NamedTuple):
    """What a model declares about the labels of one column."""

    states: Sequence[str]  # never missing
    missing_markers: Sequence[str]  # those that the user named for the training table


def get_requested_markers(options: TableOptions) -> set[str]:
    """Return the normalized markers of the option `na`, which may be one value or several."""
    markers = options.get("na", ())
    if isinstance(markers, str) or not isinstance(markers, Iterable):
        markers = [markers]
    return {normalize_label(format_value(marker)) for marker in markers}


def clear_missing_markers(
    table: Table,
    columns: Mapping[str, Column],
    options: TableOptions,
    diagnostics: list[Diagnostic],
    declarations: Mapping[str, DeclaredLabels] | None = None,
) -> dict[str, Column]:
    """Return these `columns` of `table` with an empty cell for each missing value.

    With a model's `declarations` for the columns, every marker that is not a state is missing.
    Each decision is appended to `diagnostics`.
    """
    requested_markers = get_requested_markers(options)
    missing_labels: _MarkersByColumn = {}
    for name, column in columns.items():
        stored_markers = declarations[name].missing_markers if declarations else ()
        if requested_markers or stored_markers:
            missing_labels[name] = _match_markers(column, requested_markers.union(stored_markers))
    if "" not in requested_markers:
        kept_names = table.resolve_names(options.get("keep", ()))
        undecided_markers = _classify_default_markers(
            table, columns, missing_labels, kept_names, has_model=bool(declarations)
        )
        if undecided_markers:
            if not requested_markers and not table.has_native_missing:
                _check_repeated_ambiguity(undecided_markers, kept_names)
            diagnostics.append(
                _create_diagnostic("markers_kept", "kept", undecided_markers, "a label")
            )
    for name, column in columns.items():
        # Among numbers, the name of the only bin of another model says nothing about the value.
        if ANY_NUMBER in column.labels and (declarations or _has_numbers(column)):
            missing_labels.setdefault(name, set()).add(ANY_NUMBER)
    if declarations:
        for name, labels in missing_labels.items():
            labels.difference_update(map(normalize_label, declarations[name].states))
    missing_labels = {name: labels for name, labels in missing_labels.items() if labels}
    cleared_columns = dict(columns)
    if missing_labels:
        diagnostics.append(_create_diagnostic("markers_cleared", "read", missing_labels, "missing"))
        for name, labels in missing_labels.items():
            cleared_columns[name] = columns[name].clear_labels(labels)
    return cleared_columns


def _match_markers(column: Column, markers: Set[str]) -> set[str]:
    """Return the labels of `column` that are among `markers`. The marker -99 matches -99.0 too."""
    marker_values = set(map(_parse_float, markers)) - {None}
    return {
        label
        for label in filter(None, column.labels)
        if label in markers or (marker_values and _parse_float(label) in marker_values)
    }


def _parse_float(label: str) -> float | None:
    with suppress(ValueError):
        return float(label.replace(",", "."))
    return None


def _classify_default_markers(
    table: Table,
    columns: Mapping[str, Column],
    missing_labels: _MarkersByColumn,
    kept_names: Sequence[str],
    *,
    has_model: bool,
) -> _MarkersByColumn:
    """Add to `missing_labels` the default markers that are missing. Return the undecided ones."""
    undecided_markers = {}
    for name, column in columns.items():
        if DEFAULT_MARKERS.isdisjoint(column.labels):
            continue
        markers = set(DEFAULT_MARKERS.intersection(column.labels))
        markers.difference_update(missing_labels.get(name, ()))
        if markers and name not in kept_names:
            missing_markers, markers = _classify_column_markers(
                table, name, column, markers, has_model=has_model
            )
            missing_labels.setdefault(name, set()).update(missing_markers)
        if markers:
            undecided_markers[name] = markers

    # A file that writes a marker for missing numbers writes it for missing text too.
    markers_in_use = set[str]().union(*missing_labels.values())
    for name, markers in undecided_markers.items():
        if name in kept_names:
            continue
        missing_markers = markers & markers_in_use
        if "NA" in missing_markers and _has_region_codes(columns[name]):
            missing_markers.remove("NA")
        missing_labels[name] |= missing_markers
        markers -= missing_markers
    return {name: markers for name, markers in undecided_markers.items() if markers}


def _classify_column_markers(
    table: Table, name: str, column: Column, markers: set[str], *, has_model: bool
) -> tuple[set[str], set[str]]:
    """Return the `markers` that `column` alone shows to be missing, and the undecided ones.

    A marker that is in neither set is shown to be a label.
    """
    other_labels = _get_ordinary_labels(column)
    is_numeric = not markers.isdisjoint(AMBIGUOUS_MARKERS) and is_mostly_numeric(other_labels)
    if not has_model and (name in table.nominal_columns or not is_numeric):
        markers = markers.difference(table.literal_labels.get(name, ()))
    if "**" in other_labels:  # a rating in stars
        markers = markers - {"*"}
    if has_model or table.quotes_text or is_numeric:
        return markers, set()
    return markers - AMBIGUOUS_MARKERS, markers & AMBIGUOUS_MARKERS


def _get_ordinary_labels(column: Column) -> list[str]:
    return [label for label in column.labels if label and label not in DEFAULT_MARKERS]


def _has_numbers(column: Column) -> bool:
    return is_mostly_numeric(
        [label for label in _get_ordinary_labels(column) if label != ANY_NUMBER]
    )


def _has_region_codes(column: Column) -> bool:
    labels = _get_ordinary_labels(column)
    return bool(labels) and all(map(_REGION_CODE.fullmatch, labels))


def _check_repeated_ambiguity(
    undecided_markers: _MarkersByColumn, kept_names: Sequence[str]
) -> None:
    """Reject a marker that is undecided in several columns, since it is unlikely to be a label."""
    for marker in sorted(AMBIGUOUS_MARKERS):
        names = sorted(
            name
            for name, markers in undecided_markers.items()
            if marker in markers and name not in kept_names
        )
        if len(names) > 1:
            raise InputError(
                t"{marker!r} in {format_labels(names)} may be a label or a missing value: pass "
                t"{Option('na', [marker])} if it is missing, or {Option('na', [''])} if it is a "
                t"label"
            )


def _create_diagnostic(
    kind: str, verb: str, markers_by_column: _MarkersByColumn, meaning: str
) -> Diagnostic:
    markers = tuple(sorted(set[str]().union(*markers_by_column.values())))
    names = tuple(sorted(markers_by_column))
    message = f"{verb} {format_labels(markers)} as {meaning} in {format_labels(names)}"
    return Diagnostic(kind, message, columns=names, values=markers, parameters=("na",))
