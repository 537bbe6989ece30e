"""Graphviz's DOT. The graph is followed by the network's JSON in comments, so it reads back."""

import re

from mdlstudy._runtime.errors import InputError
from mdlstudy.io.networks.json_format import format_json, parse_json
from mdlstudy.model.network import Network

_MAX_COMMENT_LENGTH = 1000  # Graphviz's scanner has a fixed buffer
_JSON_COMMENT = re.compile(r"^//\| (.*)", re.MULTILINE)
# Graphviz interprets backslash escapes and HTML entities in a label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n", "\r": "\\r"})
# Graphviz takes a name that starts with `%` for an anonymous node's, and copies control characters
# into SVG, which cannot hold them. The latter are drawn as Unicode's control pictures.
_UNSAFE_CHARACTER = re.compile(r'(?<= ")%|[\x00-\x08\x0b\x0c\x0e-\x1f]')
_FIRST_CONTROL_PICTURE = 0x2400


def format_dot(network: Network) -> str:
    """Return the DOT text of `network`. Its comments hold every distribution as JSON does."""
    json_text = format_json(network)
    json_chunks = re.findall(f".{{1,{_MAX_COMMENT_LENGTH}}}", json_text)
    graph = _escape_unsafe_characters(_format_graph(network))
    return graph + "".join(f"//| {chunk}\n" for chunk in json_chunks)


def parse_dot(text: str) -> Network:
    """Parse a `text` that `format_dot` wrote. Its graph must still match its comments."""
    if json_text := "".join(_JSON_COMMENT.findall(text)):
        model = parse_json(json_text)
        if isinstance(model, Network):
            # Files from earlier releases have the unsafe characters themselves.
            actual, expected = map(
                _escape_unsafe_characters, (_JSON_COMMENT.sub("", text), _format_graph(model))
            )
            if actual.split() == expected.split():
                return model
    raise InputError("a DOT file holds probabilities only if mdlstudy wrote it and it is unedited")


def _format_graph(network: Network) -> str:
    node_ids = [f'"{name.translate(_ESCAPES)}"' for name in network.names]
    lines = [
        "digraph {",
        *(f"  {node_id};" for node_id in node_ids),
        *(f"  {node_ids[parent]} -> {node_ids[child]};" for parent, child in network.dag.edges),
        "}",
    ]
    return "\n".join(lines) + "\n"


def _escape_unsafe_characters(graph: str) -> str:
    def format_entity(match: re.Match[str]) -> str:
        offset = 0 if match[0] == "%" else _FIRST_CONTROL_PICTURE
        return f"&#{offset + ord(match[0])};"

    return _UNSAFE_CHARACTER.sub(format_entity, graph)
