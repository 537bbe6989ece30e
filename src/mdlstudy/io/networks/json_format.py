"""The text of the project's own file format, which is JSON."""

import json
from functools import partial

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.networks import average_document, network_document
from mdlstudy.io.networks.format_versions import LATEST_VERSION, MIN_AVERAGE_VERSION, parse_version
from mdlstudy.io.networks.indicator_fields import extract_indicators, serialize_links
from mdlstudy.io.networks.schema_fields import JsonObject
from mdlstudy.io.networks.tree_fields import TreeNode
from mdlstudy.model.average import Average
from mdlstudy.model.network import Network

_INDENT = "  "

_format_value = partial(json.dumps, ensure_ascii=False)


def parse_json(text: str) -> Network | Average:
    """Parse the `text` of a JSON file, which holds a network or an average."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply to be a network") from None
    except ValueError:
        raise InputError("the JSON holds a number with too many digits") from None
    is_average = parse_version(document) >= MIN_AVERAGE_VERSION and "networks" in document
    links = document.get("indicators", [])
    if is_average:
        return extract_indicators(average_document.from_document(document), links)
    return extract_indicators(network_document.from_document(document), links)


def format_json(model: Network | Average) -> str:
    """Format `model` with a line for each variable, each tree node and each network."""
    if isinstance(model, Average):
        document = average_document.to_document(model.joint_model)
    else:
        document = network_document.to_document(model.joint_model)
    if model.indicators:
        document |= {"format": LATEST_VERSION, "indicators": serialize_links(model)}
    members = [f'"format": {document.pop("format")}']
    for key, entries in document.items():
        if isinstance(entries, dict):
            members.append(f'"{key}": {_format_value(entries)}')
            continue
        lines = [_format_entry(entry, depth=1) for entry in entries]
        members.append(f'"{key}": [{_join_lines(lines, depth=1)}]')
    return f"{{{', '.join(members)}}}\n"


def _join_lines(lines: list[str], depth: int) -> str:
    """Join `lines` with commas, starting each on a new line that is indented to `depth`."""
    return ",".join(f"\n{_INDENT * depth}{line}" for line in lines)


def _format_entry(entry: JsonObject, depth: int) -> str:
    """Format the `entry` of a variable, family or network: on one line, unless it has a tree."""
    if "tree" in entry:
        return _format_object(entry, "tree", _format_tree_node(entry["tree"], depth))
    if "states" in entry and any("tree" in family for family in entry.get("families", ())):
        lines = [_format_entry(family, depth + 1) for family in entry["families"]]
        return _format_object(entry, "families", f"[{_join_lines(lines, depth + 1)}]")
    return _format_value(entry)


def _format_tree_node(node: TreeNode, depth: int) -> str:
    if isinstance(node, list):
        return _format_value(node)
    lines = [
        f"{_format_value(state)}: {_format_tree_node(branch, depth + 1)}"
        for state, branch in node["branches"].items()
    ]
    return _format_object(node, "branches", f"{{{_join_lines(lines, depth + 1)}}}")


def _format_object(fields: JsonObject, formatted_key: str, formatted_value: str) -> str:
    """Format `fields`, with the text `formatted_value` as the value of `formatted_key`."""
    members = [
        f'"{key}": {formatted_value if key == formatted_key else _format_value(value)}'
        for key, value in fields.items()
    ]
    return f"{{{', '.join(members)}}}"
