"""A writer for the subset of BIF that other programs read, in which names are identifiers."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy.io.networks.bif_annotations import format_annotation
from mdlstudy.io.networks.schema_fields import serialize_encoding
from mdlstudy.model.network import Network
from mdlstudy.preprocessing.schema import Schema

_KEYWORD = re.compile("network|variable|probability|property|type|discrete|default|table")
_WORD_BY_SYMBOL = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "+": "plus", "%": "pct"}


class _BifVariable(NamedTuple):
    """A variable as the file declares it."""

    name: str
    states: list[str]  # including `filler_state`
    original_states: dict[str, str]  # by their names in the file; only those that are renamed
    filler_state: str | None  # added to a variable with one state, which pyAgrum would reject


def format_bif(network: Network) -> tuple[str, list[str]]:
    """Return the BIF text of `network`, and a note for each name or state that had to change.

    Annotations store the original names, bins and notations. A tree is written as its table.
    """
    bif_variables = _create_bif_variables(network.schema)
    lines = ["network unknown {", "}"]
    notes = []
    for variable, bif_variable in enumerate(bif_variables):
        lines += _format_annotations(network.schema, variable, bif_variable)
        lines += _format_variable_block(bif_variable)
        notes += _describe_changes(network.names[variable], bif_variable)
    for child in range(len(bif_variables)):
        lines += _format_probability_block(network, child, bif_variables)
    return "\n".join(lines) + "\n", notes


def _create_bif_variables(schema: Schema) -> list[_BifVariable]:
    bif_names = _create_unique_identifiers(schema.names, is_variable=True)
    bif_variables = []
    for bif_name, states in zip(bif_names, schema.states, strict=True):
        bif_states = _create_unique_identifiers(states, is_variable=False)
        original_states = {
            bif_state: state
            for bif_state, state in zip(bif_states, states, strict=True)
            if bif_state != state
        }
        filler_state = None
        if len(states) == 1:
            _, filler_state = _create_unique_identifiers([*bif_states, "never"], is_variable=False)
            bif_states.append(filler_state)
        bif_variables.append(_BifVariable(bif_name, bif_states, original_states, filler_state))
    return bif_variables


def _describe_changes(name: str, bif_variable: _BifVariable) -> list[str]:
    notes = []
    if bif_variable.name != name:
        notes.append(f"the variable {name!r} is written as {bif_variable.name}")
    if bif_variable.original_states:
        renamings = ", ".join(
            f"{state!r} as {bif_state}" for bif_state, state in bif_variable.original_states.items()
        )
        notes.append(f"states of {name!r} are written: {renamings}")
    if bif_variable.filler_state:
        notes.append(
            f"{name!r} has one state, so {bif_variable.filler_state} is added with probability 0"
        )
    return notes


def _format_annotations(schema: Schema, variable: int, bif_variable: _BifVariable) -> list[str]:
    name = schema.names[variable]
    bif_name = bif_variable.name
    lines = []
    if bif_variable.original_states or bif_name != name:
        lines.append(format_annotation("names", bif_name, name, bif_variable.original_states))
    if encoding := serialize_encoding(schema, variable):
        lines.append(format_annotation("bins", bif_name, encoding))
    if bif_variable.filler_state:
        lines.append(format_annotation("filler", bif_name, bif_variable.filler_state))
    return lines


def _format_variable_block(bif_variable: _BifVariable) -> list[str]:
    states = bif_variable.states
    return [
        f"variable {bif_variable.name} {{",
        f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};",
        "}",
    ]


def _format_probability_block(
    network: Network, child: int, bif_variables: list[_BifVariable]
) -> list[str]:
    bif_parents = [bif_variables[parent] for parent in network.parents[child]]
    header = bif_variables[child].name
    if bif_parents:
        header += " | " + ", ".join(parent.name for parent in bif_parents)
    lines = [f"probability ( {header} ) {{"]
    table = _pad_table_for_fillers(network, child, bif_variables)
    configurations = product(*(parent.states for parent in bif_parents))
    for labels, probabilities in zip(configurations, table.tolist(), strict=True):
        row_prefix = f"({', '.join(labels)})" if bif_parents else "table"
        lines.append(f"  {row_prefix} {', '.join(map(repr, probabilities))};")
    return [*lines, "}"]


def _pad_table_for_fillers(
    network: Network, child: int, bif_variables: list[_BifVariable]
) -> FloatArray:
    """Return the table of `child`, with rows and a column for the filler states of its family."""
    family = (*network.parents[child], child)
    padded_shape = [len(bif_variables[member].states) for member in family]
    if prod(padded_shape) > limits.MAX_TABLE_CELLS:
        raise LimitError(
            f"in BIF the table of {network.names[child]!r} would be past the limit of "
            f"{limits.MAX_TABLE_CELLS:,} cells: write .json"
        )
    table = network.tables[child]
    if not any(bif_variables[member].filler_state for member in family):
        return table
    column_count = padded_shape[-1]
    table = np.pad(table, [(0, 0), (0, column_count - network.arities[child])])
    table = table.reshape([*(network.arities[parent] for parent in family[:-1]), column_count])
    # A parent's filler state repeats the rows of its one original state.
    return np.broadcast_to(table, padded_shape).reshape(-1, column_count)


def _create_unique_identifiers(names: Sequence[str], *, is_variable: bool) -> list[str]:
    """Create a distinct identifier for each of `names`. Those that need no change have priority."""
    fold_case = str.lower if is_variable else str  # pgmpy ignores the case of variable names
    identifiers = [_create_identifier(name, is_variable=is_variable) for name in names]
    used_identifiers: set[str] = set()
    last_suffix_by_stem: dict[str, int] = {}
    for index in sorted(range(len(names)), key=lambda index: identifiers[index] != names[index]):
        stem = identifiers[index]
        while fold_case(identifiers[index]) in used_identifiers:
            last_suffix_by_stem[stem] = last_suffix_by_stem.get(stem, 1) + 1
            prefix = "x" if stem.isdigit() else ""
            identifiers[index] = f"{prefix}{stem}_{last_suffix_by_stem[stem]}"
        used_identifiers.add(fold_case(identifiers[index]))
    return identifiers


def _create_identifier(name: str, *, is_variable: bool) -> str:
    """Convert `name` to an ASCII identifier. The name of a state may also be an integer."""
    if not is_variable and re.fullmatch("0|[1-9][0-9]{0,8}", name):
        return name
    text = unicodedata.normalize("NFKD", name or "empty").encode("ascii", "ignore").decode()
    for symbol, word in _WORD_BY_SYMBOL.items():
        text = text.replace(symbol, f" {word} ")
    text = re.sub(r"(?<!\w)-(?=\d)", " minus ", text)
    identifier = "_".join(re.findall(r"\w+", text))
    if is_variable:  # pgmpy would parse `table1` as the start of a table
        identifier = re.sub(r"(table|default)(?=[\deE])", r"\1_", identifier)
    if identifier[:1].isalpha() and not _KEYWORD.fullmatch(identifier):
        return identifier
    return f"x{identifier}"
