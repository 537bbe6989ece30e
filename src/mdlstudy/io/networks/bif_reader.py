"""A reader for BIF, the format of the standard networks.

pgmpy's reader takes over a second to import and more to run, and it confuses names that differ only
in case. The tests compare this reader's results with pgmpy's.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy.io.networks.bif_annotations import apply_annotations
from mdlstudy.io.networks.builder import NetworkBuilder
from mdlstudy.io.networks.probabilities import create_shape_error
from mdlstudy.model.network import Network

_MAX_UNQUOTED_NAME_LENGTH = 1000
_WILDCARD = "*"
_QUOTED = r'"[^"\n]*+"'
_COMMENT_TEXT = r"[^*/]++|\*(?!/)|/(?!\*)"
# Comments nest in aGrUM and not in the specification, so they do here if both levels are closed.
_NESTED_COMMENT = rf"/\*(?:{_COMMENT_TEXT}|/\*(?:{_COMMENT_TEXT})*+\*/)*+\*/"
_COMMENT = rf"//[^\n]*+|{_NESTED_COMMENT}|/\*(?s:.*?)(?:\*/|\Z)"
_PROPERTY = rf"(?>\s++|{_COMMENT})*+property\s++(?![,}}])(?:{_QUOTED}|[^;])*+(?:;|\Z)"
_COMMENTS = re.compile(rf"({_QUOTED})|{_COMMENT}")
# One pass for both, since a property may contain `//` and a comment the word `property`.
_COMMENTS_AND_PROPERTIES = re.compile(rf"({_QUOTED})|{_COMMENT}|([{{;])(?:{_PROPERTY})++")
_BLOCK = re.compile(
    r"(?P<keyword>network|variable|probability)\b"
    rf'(?P<header>(?:{_QUOTED}|[^{{}}"]++)*+)'
    r"\{(?P<body>(?:[^{}]++|\{[^{}]*+\})*+)\}[\s;]*+"
)
# Any text may stand between blocks, and may itself use the keywords.
_BLOCK_START = re.compile(
    r"\b(?:probability\s*+\((?:[^{}()]++|\([^{}()]*+\))*+\)"
    r"|(?:network|variable)\b(?![ \t]*+\n\s*+(?:network|variable|probability)\b(?!\s*+\{))"
    rf"\s*+(?:{_QUOTED}|[^{{}}\n]{{0,{_MAX_UNQUOTED_NAME_LENGTH}}}+))\s*+\{{"
)
_TYPE_DECLARATION = re.compile(
    r"\s*type\s+discrete\s*\[\s*(?P<state_count>\d{1,9})\s*\]\s*\{(?P<states>[^{}]*)\}[\s;]*"
)


class _Block(NamedTuple):
    """A top-level block: `keyword header { body }`."""

    keyword: str
    header: str
    body: str
    line_number: int


def parse_bif(text: str) -> Network:
    """Parse the `text` of a BIF file."""
    builder = NetworkBuilder()
    # Variables come first, since a table may precede the states that it uses.
    for block in sorted(_iterate_blocks(text), key=lambda block: block.keyword != "variable"):
        try:
            if block.keyword == "variable":
                _add_variable(builder, block)
            elif block.keyword == "probability":
                _add_table(builder, block)
        except InputError:  # unlike a `with` for every block, this costs nothing without an error
            with prefix_errors(f"line {block.line_number}"):
                raise
    builder.check_tables("probability block")
    apply_annotations(builder.entries, text)
    return builder.build_network()


def _iterate_blocks(text: str) -> Iterator[_Block]:
    text = _strip_comments_and_properties(text)
    offset = 0
    line_number = 1
    while start := _BLOCK_START.search(text, offset):
        line_number += text.count("\n", offset, start.start())
        match = _BLOCK.match(text, start.start())
        if not match:
            raise InputError(
                f"line {line_number}: expected a whole network, variable or probability block"
            )
        keyword, header, body = match.groups()
        yield _Block(keyword, header.strip(), body, line_number)
        line_number += text.count("\n", match.start(), match.end())
        offset = match.end()


def _strip_comments_and_properties(text: str) -> str:
    """Remove comments and properties from `text`, but not their line breaks, which errors count."""

    def create_replacement(match: re.Match[str]) -> str:
        captured_text = match[match.lastindex] if match.lastindex else " "
        return captured_text + "\n" * match[0].count("\n")

    if "property" in text:
        return _COMMENTS_AND_PROPERTIES.sub(create_replacement, text)
    if "/" in text:
        return _COMMENTS.sub(create_replacement, text)
    return text


def _split_names(text: str, expected_count: int | None = None) -> list[str]:
    """Split `text` at commas, or else at spaces and bars, unless `expected_count` is 1."""
    if expected_count == 1:
        return [text.strip().strip('"')]
    if '"' in text:
        return [name.strip('"') for name in re.findall(rf'{_QUOTED}|[^\s,|"]+', text)]
    if "," in text:
        return [name for name in map(str.strip, text.split(",")) if name]
    names = text.split()
    return names if len(names) == expected_count else text.replace("|", " ").split()


def _add_variable(builder: NetworkBuilder, block: _Block) -> None:
    name = block.header.strip('"')
    declaration = _TYPE_DECLARATION.fullmatch(block.body)
    if not declaration:
        raise InputError(f"{name!r} needs its states, as in: type discrete [ 2 ] {{ yes, no }};")
    state_count = int(declaration["state_count"])
    states = _split_names(declaration["states"], state_count)
    if len(states) != state_count:
        raise InputError(f"{name!r} declares {state_count} states but lists {len(states)}")
    builder.add_variable(name, states)


def _add_table(builder: NetworkBuilder, block: _Block) -> None:
    family = []
    for side in block.header.removeprefix("(").removesuffix(")").split("|"):
        if side.strip() in builder.entries:  # one name, which may contain spaces
            family.append(side.strip())
        else:
            family += _split_names(side)
    child, *parents = family or [""]
    shape = builder.get_table_shape(child, parents)
    parent_states = [builder.get_states(parent) for parent in parents]
    builder.set_table(child, parents, _parse_table(block.body, child, parent_states, shape))


def _parse_table(
    body: str, child: str, parent_states: list[list[str]], shape: tuple[int, int]
) -> FloatArray:
    """Parse the `body` of a probability block: a `table`, labelled rows and a `default`.

    A later row overrides an earlier one, as in aGrUM.
    """
    row_count, _ = shape
    index_by_labels = {labels: index for index, labels in enumerate(product(*parent_states))}
    rows_by_index: dict[int, list[str]] = {}
    default_row = None
    repeated_label_text = None
    for statement in filter(None, map(str.strip, body.split(";"))):
        label_text, parenthesis, number_text = statement.rpartition(")")
        tokens = number_text.replace(",", " ").replace("|", " ").split()
        if parenthesis:
            # The usual separator is tried first, since a table can have many thousands of rows.
            index = index_by_labels.get(tuple(label_text[1:].split(", ")))
            if index is None:
                labels = _split_names(label_text[1:], len(parent_states))
                index = index_by_labels.get(tuple(labels))
            if index is None:
                combinations = _expand_wildcards(labels, parent_states)
                indices = [index_by_labels[combination] for combination in combinations]
                if not indices:
                    raise _create_row_error(child, label_text)
                rows_by_index |= dict.fromkeys(indices, tokens)
                continue
            if index in rows_by_index:
                repeated_label_text = label_text
            rows_by_index[index] = tokens
        elif tokens[:1] == ["default"]:
            default_row = tokens[1:]
        elif tokens[:1] == ["table"] and not rows_by_index:  # here the child changes slowest
            rows_by_index = {index: tokens[1 + index :: row_count] for index in range(row_count)}
        else:
            raise InputError(f"cannot read {statement[:40]!r} in the table of {child!r}")
    if repeated_label_text and default_row is None and len(rows_by_index) < row_count:
        raise _create_row_error(child, repeated_label_text)
    rows = [rows_by_index.get(index, default_row) for index in range(row_count)]
    with suppress(ValueError):
        table = np.array(rows, dtype=np.float64)
        if table.shape == shape:
            return table
    raise create_shape_error(child, shape)


def _expand_wildcards(labels: list[str], parent_states: list[list[str]]) -> list[tuple[str, ...]]:
    """List the combinations of states that `labels` match. Omitted last labels are wildcards."""
    if not 0 < len(labels) <= len(parent_states):
        return []
    matched_states = list(parent_states)
    for index, label in enumerate(labels):
        if label in parent_states[index]:
            matched_states[index] = [label]
        elif label != _WILDCARD:
            return []
    return [*product(*matched_states)]


def _create_row_error(child: str, label_text: str) -> InputError:
    return InputError(f"the table of {child!r} has an unknown or repeated row {label_text})")
