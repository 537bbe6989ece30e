"""Decision trees in network files."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import Average, InputError, LimitError, read_network, write_network
from mdlstudy._runtime.limits import MAX_TABLE_PARENTS
from mdlstudy.io.networks.json_format import format_json, parse_json
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import LEAF, DecisionTree

from support.network_files import TREE_JSON_TEXT, generate_schemas, generate_tree_networks


def assert_same_distributions(actual_network, expected_network):
    assert actual_network.schema == expected_network.schema
    for actual, expected in zip(
        actual_network.distributions, expected_network.distributions, strict=True
    ):
        assert type(actual) is type(expected)
        assert actual.parents == expected.parents
        assert getattr(actual, "tree", None) == getattr(expected, "tree", None)
        assert np.array_equal(actual.probabilities, expected.probabilities)


def format_chain_tree(parent_count, parent_states):
    """Format a network whose last variable splits on every other one, along the first branches."""
    names = [f"parent{index}" for index in range(parent_count)]
    uniform_table = [[1 / len(parent_states)] * len(parent_states)]
    entries = [
        {"name": name, "states": parent_states, "parents": [], "table": uniform_table}
        for name in names
    ]
    node = [0.25, 0.75]
    for name in names:
        branches = dict.fromkeys(parent_states, (1, 0)) | {parent_states[0]: node}
        node = {"split": name, "branches": branches}
    entries.append({"name": "child", "states": ["no", "yes"], "parents": names, "tree": node})
    return json.dumps({"format": 3, "variables": entries})


def test_tree_is_read_in_preorder_and_expands_to_its_table():
    network = parse_json(TREE_JSON_TEXT)
    assert network.distributions[2].tree == DecisionTree((3, 2), (1, 0, LEAF, LEAF, LEAF, LEAF))
    assert network.tables[2][:, 1].tolist() == [0.0, 0.9, 0.5, 0.9, 0.8, 0.9]
    assert network.query("wet", {"rain": "no", "hose": "high"})["yes"] == pytest.approx(0.8)


def test_tree_is_written_with_one_line_for_each_node():
    assert format_json(parse_json(TREE_JSON_TEXT)) == TREE_JSON_TEXT


def test_branches_may_be_in_any_order():
    sorted_text = json.dumps(json.loads(TREE_JSON_TEXT), sort_keys=True)
    assert format_json(parse_json(sorted_text)) == TREE_JSON_TEXT


def test_rounded_leaf_is_rescaled():
    network = parse_json(TREE_JSON_TEXT.replace("[0.5, 0.5]", "[0.4999, 0.4999]"))
    assert network.distributions[2].probabilities[1].tolist() == [0.5, 0.5]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(generate_schemas(4).flatmap(generate_tree_networks))
def test_network_of_trees_round_trips_through_json(network):
    assert_same_distributions(parse_json(format_json(network)), network)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(generate_schemas(3), st.data())
def test_average_of_trees_round_trips_and_keeps_shared_distributions(schema, data):
    first = data.draw(generate_tree_networks(schema))
    second = data.draw(generate_tree_networks(schema))
    average = Average([first, second, first], [1, 2, 1])
    text = format_json(average)
    loaded = parse_json(text)
    assert json.loads(text)["format"] == 3
    assert loaded.weights.tolist() == [0.25, 0.5, 0.25]
    assert loaded.shared_distributions.indices.tolist() == [[0, 1, 2], [3, 4, 5], [0, 1, 2]]
    for actual, expected in zip(loaded.networks, average.networks, strict=True):
        assert_same_distributions(actual, expected)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(generate_schemas(4).flatmap(generate_tree_networks))
def test_dot_keeps_trees(tmp_path_factory, network):
    path = tmp_path_factory.getbasetemp() / "trees.dot"
    write_network(network, path)
    assert_same_distributions(read_network(path), network)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(generate_schemas(4).flatmap(generate_tree_networks))
def test_bif_has_trees_as_tables(tmp_path_factory, network):
    path = tmp_path_factory.getbasetemp() / "trees.bif"
    write_network(network, path)
    loaded = read_network(path)
    assert loaded.parents == network.parents
    for distribution, expected_table in zip(loaded.distributions, network.tables, strict=True):
        assert isinstance(distribution, TableDistribution)
        assert np.array_equal(distribution.probabilities, expected_table)


ROOT = "the root of the tree of 'wet'"
INNER_NODE = "the node at 'rain' = 'no' in the tree of 'wet'"
LEAF_NODE = "the node at 'rain' = 'no', 'hose' = 'low' in the tree of 'wet'"


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ('"split": "rain"', '"split": "sun"', f"{ROOT} splits on 'sun', which is not in"),
        ('"split": "rain"', '"split": "wet"', f"{ROOT} splits on 'wet', which is not in"),
        ('["hose", "rain"]', '["rain"]', f"{INNER_NODE} splits on 'hose', which is not in"),
        ('"split": "hose"', '"split": "rain"', f"{INNER_NODE} splits on 'rain' a second time"),
        ('"split": "rain"', '"split": 1', f"{ROOT} must be a list of probabilities, or"),
        ('"hose", "branches"', '"hose", "children"', f"{INNER_NODE} must be a list of prob"),
        ('"low": [0.5, 0.5],', "", f"{INNER_NODE} needs a branch for each .*; got 'off', 'high'$"),
        ('"low": [', '"mid": [1, 0], "low": [', f"{INNER_NODE} needs a branch for each state"),
        ('"low": [', '"Low": [', f"{INNER_NODE} needs a branch for each state"),
        ("[0.5, 0.5]", "0.5", f"{LEAF_NODE} must be a list of probabilities, or"),
        ("[0.5, 0.5]", "[1]", f"{LEAF_NODE} must list 2 numbers"),
        ("[0.5, 0.5]", '["0.5", 0.5]', f"{LEAF_NODE} must list 2 numbers"),
        ("[0.5, 0.5]", "[true, false]", f"{LEAF_NODE} must list 2 numbers"),
        ("[0.5, 0.5]", "[0.5, 0.6]", f"{LEAF_NODE} sums to 1.1, not 1"),
        ("[0.5, 0.5]", "[1.5, -0.5]", f"{LEAF_NODE} holds a number that is not a probability"),
        ("[0.5, 0.5]", "[NaN, 0.5]", f"{LEAF_NODE} holds a number that is not a probability"),
        ('"tree"', '"table": [], "tree"', "'wet' has both"),
        ('["hose", "rain"]', '["hose", "rain", "wet"]', "cycle: wet -> wet"),
    ],
)
def test_invalid_tree_error_names_the_node(original, replacement, message):
    with pytest.raises(InputError, match=message):
        parse_json(TREE_JSON_TEXT.replace(original, replacement))


def test_tree_may_expand_up_to_the_table_limit():
    assert parse_json(format_chain_tree(23, ["a", "b"])).distributions[-1].tree.leaf_count == 24
    with pytest.raises(LimitError, match="expands to a table that is past the limit of 16,777,216"):
        parse_json(format_chain_tree(24, ["a", "b"]))


def test_tree_depth_is_limited():
    deepest_network = parse_json(format_chain_tree(MAX_TABLE_PARENTS, ["only"]))
    assert deepest_network.tables[-1].tolist() == [[0.25, 0.75]]
    with pytest.raises(LimitError, match="its depth, is 63"):
        parse_json(format_chain_tree(MAX_TABLE_PARENTS + 1, ["only"]))


@pytest.mark.parametrize("depth", [2_000, 200_000])
def test_deeply_nested_tree_raises_input_error(depth):
    node = '{"split": "hose", "branches": {"off": ' * depth + "[1, 0]" + "}}" * depth
    with pytest.raises(InputError):
        parse_json(TREE_JSON_TEXT.replace("[0.1, 0.9]", node))
