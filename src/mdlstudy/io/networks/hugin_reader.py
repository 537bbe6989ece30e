"""A reader for Hugin's NET language: discrete chance nodes with their tables."""

import logging
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy._runtime.messages import format_labels
from mdlstudy.io.networks.builder import NetworkBuilder, create_unsupported_node_error
from mdlstudy.io.networks.probabilities import ROW_SUM_TOLERANCE
from mdlstudy.model.network import Network

_STRING = r'"(?:[^"\\]++|\\.?)*+(?:"|\Z)'  # `\Z`, so that an unclosed string is scanned only once
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|%[^\n]*+", re.DOTALL)
_UNQUOTED_LIST = r'\([^"{}=\n]*\)(?=\s*+;)'  # pyAgrum writes states such as [0;5[ without quotes
# An attribute, the start of a block, or a closing brace.
_STATEMENT = re.compile(
    rf'(?:(?P<key>[\w.]++)\s*+=\s*+(?P<value>{_UNQUOTED_LIST}|(?:{_STRING}|[^;"{{}}]++)*+);'
    r"|(?P<keyword>[a-z]++)(?P<header>[^{}\"]*+)\{|\})[\s;]*+",
    re.DOTALL,
)
_LIST_ELEMENT = re.compile(rf'{_STRING}|[^\s,"]+', re.DOTALL)
_UNSUPPORTED_NODE_KINDS = {"continuous", "decision", "utility", "function", "instance", "temporal"}


class _Block(NamedTuple):
    """A net, node or potential block: `keyword header { attributes }`."""

    keyword: str
    header: str
    attributes: dict[str, str]
    line_number: int


def parse_hugin(text: str) -> tuple[Network, list[Diagnostic]]:
    """Parse the `text` of a NET file. A diagnostic lists the tables that were normalized."""
    builder = NetworkBuilder()
    normalized_variables = []
    for block in sorted(_iterate_blocks(text), key=lambda block: block.keyword == "potential"):
        with prefix_errors(f"line {block.line_number}"):
            if block.keyword == "potential":
                child, parents = _parse_family(block.header)
                table = builder.parse_table(child, parents, _split_numbers(child, block.attributes))
                if _normalize_weights(table):
                    normalized_variables.append(child)
                builder.set_table(child, parents, table)
            elif block.keyword != "net":
                _add_variable(builder, block)
    builder.check_tables("potential")
    diagnostics = []
    if normalized_variables:
        diagnostics.append(_create_normalization_diagnostic(normalized_variables))
    return builder.build_network(), diagnostics


def _create_normalization_diagnostic(names: list[str]) -> Diagnostic:
    message = f"the rows of {format_labels(names)} are rescaled to sum to 1, as Hugin does"
    return Diagnostic("tables_normalized", message, columns=tuple(names), level=logging.INFO)


def _iterate_blocks(text: str) -> Iterator[_Block]:
    """Yield the blocks of `text`, which one `class` block may enclose."""
    if "%" in text:
        text = "".join(filter(None, _STRING_OR_COMMENT.split(text)))
    offset = len(text) - len(text.lstrip())
    block_offset = 0  # where the last block started, which is on the line `line_number`
    line_number = 1
    has_class = False
    is_class_open = False
    open_block: _Block | None = None
    while match := _STATEMENT.match(text, offset):
        key, value, keyword, header = match.groups()
        if key and open_block:
            if key in open_block.attributes and key in ("states", "data"):
                raise InputError(f"line {line_number}: this block gives its {key} twice")
            open_block.attributes[key] = value
        elif keyword and not open_block:
            line_number += text.count("\n", block_offset, offset)
            block_offset = offset
            if keyword != "class":
                open_block = _Block(keyword, header, {}, line_number)
            elif has_class:
                raise InputError(
                    f"line {line_number}: a second class starts: save one network to a file"
                )
            else:
                has_class = True
                is_class_open = True
        elif open_block and not keyword:
            yield open_block
            open_block = None
        elif is_class_open and not open_block:
            is_class_open = bool(key)  # an attribute of the class, or else its closing brace
        else:
            break
        offset = match.end()
    if offset < len(text) or open_block or is_class_open:
        line_number += text.count("\n", block_offset, offset)
        expected = (
            "`name = value;` or `}`" if open_block else "a whole net, node or potential block"
        )
        raise InputError(f"line {line_number}: expected {expected}")


def _add_variable(builder: NetworkBuilder, block: _Block) -> None:
    tokens = block.header.split()
    if block.keyword != "discrete":
        tokens.insert(0, block.keyword)
    match tokens:
        case ["node", name]:
            builder.add_variable(name, _parse_states(name, block.attributes))
        case [kind, "node", name] | [kind, name, *_] if kind in _UNSUPPORTED_NODE_KINDS:
            raise create_unsupported_node_error(name, kind)
        case _:
            raise InputError(f"expected a net, node or potential block, not {block.keyword[:40]!r}")


def _parse_states(name: str, attributes: dict[str, str]) -> list[str]:
    """Return a node's state labels. If they are all empty, derive them from its subtype."""
    labels = _parse_list(name, "states", attributes.get("states", "()"))
    if any(labels):
        return labels
    subtype = attributes.get("subtype", "").strip()
    if subtype == "boolean":
        return ["false", "true"]
    if subtype not in ("number", "interval"):
        return [str(index) for index in range(len(labels))]
    values = _parse_list(name, "state_values", attributes.get("state_values", ""))
    if subtype == "number":
        return values
    return [f"[{lower}, {upper})" for lower, upper in pairwise(values)]


def _parse_list(name: str, key: str, value: str) -> list[str]:
    """Parse the `value` of the attribute `key` of the node `name`, as a list of strings."""
    value = value.rstrip()
    if not (value.startswith("(") and value.endswith(")")):
        raise InputError(f"{name!r} needs its {key} as a list in parentheses")
    return [
        re.sub(r'\\(["\\])', r"\1", element[1:-1]) if element[0] == '"' else element
        for element in _LIST_ELEMENT.findall(value[1:-1])
    ]


def _parse_family(header: str) -> tuple[str, list[str]]:
    """Split the `header` of a potential, `(A | B C)`, into the child and its parents."""
    child_text, _, parent_text = header.strip().removeprefix("(").removesuffix(")").partition("|")
    if len(child_text.split()) != 1:
        raise InputError("a potential must be of one node, as in: potential (A | B C)")
    return child_text.strip(), parent_text.replace(",", " ").split()


def _split_numbers(child: str, attributes: dict[str, str]) -> list[str]:
    """Flatten the nested `data` list in the `attributes` of the potential of `child`."""
    if attributes.get("model_data", "").strip("(), \t\n"):
        # Hugin recomputes the table from the expression, so `data` may be out of date.
        raise InputError(
            f"the table of {child!r} is given by an expression, which is not supported: "
            "if its data are up to date, delete its model_data"
        )
    return attributes.get("data", "").replace("(", " ").replace(")", " ").replace(",", " ").split()


@np.errstate(all="ignore")
def _normalize_weights(table: FloatArray) -> bool:
    """Normalize `table` in place if a row is far from summing to 1, and return whether it was.

    Hugin accepts any weights, and fills a new table with ones.
    """
    row_sums = table.sum(axis=1, keepdims=True)
    is_unnormalized = np.abs(row_sums - 1).max() > ROW_SUM_TOLERANCE
    if is_unnormalized and row_sums.min() > 0 and row_sums.max() < np.inf:
        table /= row_sums
        return True
    return False
