"""The names that Graphviz draws for a DOT file."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from mdlstudy import Network, Schema
from mdlstudy.io.networks.dot_format import format_dot, parse_dot

NAMES = ["% smokers", "%5", "&#37;5", 'a "%b"', "a\\", "\\N", "<b>", "node", "a:b", "é中", "a\x01"]


def create_chain(names):
    schema = Schema.of(names, [["only"]] * len(names))
    parents = [(), *((index,) for index in range(len(names) - 1))]
    return Network.from_tables(schema, parents, [np.ones((1, 1))] * len(names))


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_every_name():
    svg = subprocess.check_output(["dot", "-Tsvg"], input=format_dot(create_chain(NAMES)).encode())
    labels = [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert sorted(labels) == sorted(name.replace("\x01", "␁") for name in NAMES)


def test_leading_percent_sign_is_escaped_and_is_also_read_unescaped():
    text = format_dot(create_chain(NAMES))
    assert '"&#37; smokers" -> "&#37;5"' in text
    assert parse_dot(text).names == tuple(NAMES)
    graph, separator, comments = text.partition("//|")
    assert parse_dot(graph.replace('"&#37;', '"%') + separator + comments).names == tuple(NAMES)
