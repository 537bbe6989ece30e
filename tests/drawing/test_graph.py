"""The SVG graph, and its text."""

import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy.drawing import svg
from mdlstudy.drawing.distributions import DistributionChart, format_percentage
from mdlstudy.drawing.graph import MAX_DRAWN_EDGES, Arrow, Node, draw_graph


def create_nodes(count):
    return [Node(f"x{index}", DistributionChart(None, ["a"], [1.0])) for index in range(count)]


@pytest.mark.parametrize("node_count", [1, 8, 40, 200])
def test_the_nodes_of_all_components_are_apart_and_inside_the_image(node_count):
    rng = np.random.default_rng(node_count)
    pairs = combinations(range(node_count), 2)
    arrows = [Arrow(*pair) for pair in pairs if rng.random() < 1 / node_count]
    graph = ElementTree.fromstring(draw_graph(create_nodes(node_count), arrows))
    nodes = graph.findall("*[@class='node']")
    lows = np.array([re.findall(r"[-\d.]+", node.get("transform")) for node in nodes], float)
    highs = lows + np.array(
        [(node[1].get("width"), node[1].get("height")) for node in nodes], float
    )
    assert (lows > 0).all()
    assert (highs < np.array([graph.get("width"), graph.get("height")], float)).all()
    overlaps = ((lows[:, None] < highs) & (lows < highs[:, None])).all(axis=2)
    assert np.array_equal(overlaps, np.eye(node_count))


def test_a_dense_graph_keeps_its_heaviest_edges_and_says_so():
    arrows = [Arrow(parent, child, parent) for parent in range(25) for child in range(25, 50)]
    graph = ElementTree.fromstring(draw_graph(create_nodes(50), arrows))
    parents = [edge.get("data-parent") for edge in graph.findall("*[@class='edge']")]
    assert len(parents) == MAX_DRAWN_EDGES
    assert "0" not in parents
    assert graph[-1].text == "Only 600 of 625 edges are drawn."


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text(st.characters(exclude_categories=()), max_size=60))
def test_any_text_gives_valid_xml_and_fits_its_width(text):
    image = draw_graph([Node(text, DistributionChart(None, [text], [1.0]))], [])
    node = ElementTree.fromstring(image.encode()).find("*[@class='node']")
    assert (node[0].text or "") == svg.reveal_controls(text)
    assert svg.estimate_width(svg.truncate_text(text, 80)) <= 80.01


def test_percentages_are_not_rounded_to_certainty():
    texts = [*map(format_percentage, [0, 0.004, 0.5, 0.996, 1])]
    assert texts == ["0%", "<1%", "50%", ">99%", "100%"]
