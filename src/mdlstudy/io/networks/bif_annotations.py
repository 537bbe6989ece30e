"""Annotations: comments that store what BIF cannot, so that a written file reads back unchanged.

Each is one line of JSON about one variable, which it identifies by its name in the file.
"""

import json
import re
from contextlib import suppress
from typing import Any, Literal

from mdlstudy.io.networks.schema_fields import ENCODING_KEYS, JsonObject, parse_bins, parse_notation

AnnotationKind = Literal[
    "names",  # the original name, and the original name of each renamed state
    "bins",  # the fields with `ENCODING_KEYS`
    "filler",  # the state of probability 0 that was added to a variable with one state
]

_PREFIX = "// mdlstudy "
# An annotation that an edit of the file has made invalid is treated as an ordinary comment.
_INVALID_ANNOTATION_ERRORS = (ValueError, KeyError, TypeError, RecursionError)


def format_annotation(kind: AnnotationKind, bif_name: str, *values: Any) -> str:
    """Format the comment line that stores `values` for the variable `bif_name`."""
    return f"{_PREFIX}{kind}: {json.dumps([bif_name, *values])}"


def apply_annotations(entries: dict[str, JsonObject], text: str) -> None:
    """Update `entries`, which are keyed by their names in the file, from the comments in `text`."""
    if _PREFIX not in text:
        return
    _remove_filler_states(entries, _find_filler_variables(entries, text))
    _restore_names(entries, text)
    _restore_encodings(entries, text)


def _find_annotations(kind: AnnotationKind, text: str) -> list[str]:
    return re.findall(f"{_PREFIX}{kind}: (.*)", text)


def _find_filler_variables(entries: dict[str, JsonObject], text: str) -> set[str]:
    """Find the variables whose annotated filler state still has probability 0."""
    filler_variables = set()
    for annotation in _find_annotations("filler", text):
        with suppress(*_INVALID_ANNOTATION_ERRORS):
            bif_name, filler_state = json.loads(annotation)
            entry = entries[bif_name]
            if entry["states"][1:] == [filler_state] and not entry["table"][:, 1].any():
                filler_variables.add(bif_name)
    return filler_variables


def _remove_filler_states(entries: dict[str, JsonObject], filler_variables: set[str]) -> None:
    for bif_name, entry in entries.items():
        family = [*entry["parents"], bif_name]
        if filler_variables.isdisjoint(family):
            continue
        # A variable with one state gets no axis, since NumPy limits the number of axes.
        axis_variables = [member for member in family if len(entries[member]["states"]) > 1]
        shape = [len(entries[member]["states"]) for member in axis_variables]
        slices = [slice(1 if member in filler_variables else None) for member in axis_variables]
        state_count = 1 if bif_name in filler_variables else len(entry["states"])
        entry["table"] = entry["table"].reshape(shape)[*slices].reshape(-1, state_count)
    for bif_name in filler_variables:
        del entries[bif_name]["states"][1]


def _restore_names(entries: dict[str, JsonObject], text: str) -> None:
    for annotation in _find_annotations("names", text):
        with suppress(*_INVALID_ANNOTATION_ERRORS):
            bif_name, original_name, renamed_states = json.loads(annotation)
            original_states = dict(renamed_states)
            entry = entries[bif_name]
            entry["name"] = original_name
            entry["states"] = [original_states.get(state, state) for state in entry["states"]]
    for entry in entries.values():
        entry["parents"] = [entries[parent]["name"] for parent in entry["parents"]]


def _restore_encodings(entries: dict[str, JsonObject], text: str) -> None:
    for annotation in _find_annotations("bins", text):
        with suppress(*_INVALID_ANNOTATION_ERRORS):
            bif_name, fields = json.loads(annotation)
            encoding = {key: fields[key] for key in ENCODING_KEYS if key in fields}
            annotated_entry = entries[bif_name] | encoding
            # These raise an InputError, which is a ValueError, if a field is invalid.
            parse_bins(annotated_entry)
            parse_notation(annotated_entry)
            entries[bif_name] = annotated_entry
