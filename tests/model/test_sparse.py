"""Sparse tables and wide trees give the results of the full tables that they stand for."""

import copy
import json
import tracemalloc
from math import prod

import numpy as np
import pytest

import mdlstudy
from mdlstudy._runtime.arrays import MISSING
from mdlstudy.data.sparse_counts import are_counts_equal, sum_sparse_cells
from mdlstudy.inference.compact_tables import SparseTable
from mdlstudy.io.networks.json_format import format_json, parse_json
from mdlstudy.model.distributions.sparse import SparseDistribution
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import LEAF, DecisionTree, TreeDistribution


def create_schema(arities):
    names = [f"v{index}" for index in range(len(arities))]
    return mdlstudy.Schema.of(names, [[f"s{state}" for state in range(n)] for n in arities])


def create_sparse_counts(shape, rng):
    cells = rng.integers(prod(shape), size=rng.integers(prod(shape) + 1))
    return sum_sparse_cells(shape, cells, rng.choice([0.25, 1, 7], len(cells)))


def create_mixed_network(arities, rng):
    """Create a network in which about three distributions in four are sparse."""
    distributions = []
    for child, arity in enumerate(arities):
        parents = tuple(rng.permutation(child)[: rng.integers(4)].tolist())
        shape = [arities[member] for member in (*parents, child)]
        if rng.random() < 0.25:
            probabilities = rng.dirichlet(np.ones(arity), prod(shape[:-1]))
            distributions.append(TableDistribution(child, parents, probabilities))
        else:
            table = SparseTable(create_sparse_counts(shape, rng), rng.random(arity) + 0.01)
            distributions.append(SparseDistribution(child, parents, table))
    return mdlstudy.Network.from_distributions(create_schema(arities), distributions)


def create_tree_network(arities, tree_count, rng):
    """Create roots with these `arities`, and binary children that split on each root once."""
    roots = tuple(range(len(arities)))
    distributions = [
        TableDistribution(root, (), rng.dirichlet(np.ones(arities[root]), 1)) for root in roots
    ]
    for child in range(len(roots), len(roots) + tree_count):
        splits = [LEAF]
        for position in rng.permutation(roots).tolist():
            leaves = [LEAF] * (arities[position] - 1)
            branch = rng.integers(arities[position])
            splits = [position, *leaves[:branch], *splits, *leaves[branch:]]
        tree = DecisionTree(tuple(arities), tuple(splits))
        assert tree.is_wide
        probabilities = rng.dirichlet([1, 1], tree.leaf_count)
        distributions.append(TreeDistribution(child, roots, tree, probabilities))
    schema = create_schema([*arities, *[2] * tree_count])
    return mdlstudy.Network.from_distributions(schema, distributions)


def expand_network(network):
    return mdlstudy.Network(network.names, network.states, network.parents, network.tables)


def assert_same_inference(model, expected_model, rng):
    codes = expected_model.sample_codes(30, rng)
    assert model.compute_log_joint(codes) == pytest.approx(expected_model.compute_log_joint(codes))
    codes[rng.random(codes.shape) < 0.5] = MISSING
    for target_count in range(4):
        targets = rng.permutation(len(codes))[:target_count].tolist()
        for relative in (False, True):
            actual = model.compute_log_joint(codes, targets, relative=relative)
            expected = expected_model.compute_log_joint(codes, targets, relative=relative)
            np.testing.assert_allclose(actual, expected, atol=1e-11)
    uniforms = rng.random(np.count_nonzero(codes == MISSING))
    completed_codes, _ = model.sample_missing(codes, uniforms)
    assert np.array_equal(completed_codes, expected_model.sample_missing(codes, uniforms)[0])


def test_sparse_table_follows_its_formula():
    counts = sum_sparse_cells((3, 2), np.array([5, 0, 1, 0]), [4, 2, 1, 1])
    table = SparseTable(counts, np.array([1.0, 3.0]))
    expected = [[4 / 8, 4 / 8], [1 / 4, 3 / 4], [1 / 8, 7 / 8]]
    assert table.to_dense().tolist() == expected
    assert table.take(np.arange(6)).reshape(3, 2).tolist() == expected


@pytest.mark.parametrize("axis", range(3))
def test_sparse_counts_add_and_sum_as_arrays_do(axis):
    rng = np.random.default_rng(axis)
    first = create_sparse_counts((3, 4, 5), rng)
    second = create_sparse_counts((3, 4, 5), rng)
    expected = (first.to_dense() + second.to_dense()) / 2
    assert np.array_equal(((first + second) / 2).sum(axis), expected.sum(axis))
    assert are_counts_equal(first + second, second + first)
    assert not are_counts_equal(first, first / 2)


@pytest.mark.parametrize("seed", range(25))
def test_sparse_inference_equals_dense_inference(seed):
    rng = np.random.default_rng(seed)
    arities = rng.integers(1, 6, size=6).tolist()
    networks = [create_mixed_network(arities, rng) for _ in range(2)]
    dense_networks = list(map(expand_network, networks))
    assert_same_inference(networks[0], dense_networks[0], rng)
    average = mdlstudy.Average(networks, [1, 3])
    assert_same_inference(average, mdlstudy.Average(dense_networks, [1, 3]), rng)


@pytest.mark.parametrize("seed", range(5))
def test_wide_tree_inference_equals_dense_inference(seed):
    rng = np.random.default_rng(seed)
    networks = [create_tree_network([3, 2, 1, 4, 3, 2, 3], 2, rng) for _ in range(2)]
    dense_networks = list(map(expand_network, networks))
    assert_same_inference(networks[0], dense_networks[0], rng)
    assert networks[0].sample(200).equals(dense_networks[0].sample(200))
    average = mdlstudy.Average(networks, [1, 3])
    assert_same_inference(average, mdlstudy.Average(dense_networks, [1, 3]), rng)


@pytest.mark.parametrize("seed", range(5))
def test_evenly_spaced_uniforms_draw_each_state_in_proportion(seed):
    rng = np.random.default_rng(seed)
    table = SparseTable(create_sparse_counts((6, 4), rng), rng.random(4) + 0.01)
    draw_count = 10_000
    codes = np.zeros((2, 6, draw_count), np.uint16)
    codes[0] = np.arange(6)[:, None]
    uniforms = np.tile(np.linspace(0, np.nextafter(1, 0), draw_count), (6, 1))
    states = SparseDistribution(1, (0,), table).sample(codes, (6, 4), uniforms)
    frequencies = np.array([np.bincount(row, minlength=4) for row in states]) / draw_count
    np.testing.assert_allclose(frequencies, table.to_dense(), atol=3 / draw_count)


@pytest.mark.parametrize("added_states", [[], ["absent"]])
def test_sparse_network_aligns_as_the_dense_one(added_states):
    rng = np.random.default_rng(0)
    network = create_mixed_network([3, 4, 5, 3], rng)
    states = [[*rng.permutation(labels).tolist(), *added_states] for labels in network.states]
    schema = mdlstudy.Schema.of(network.names[::-1], states[::-1])
    aligned = network.align_to_schema(schema)
    expected_tables = expand_network(network).align_to_schema(schema).tables
    for table, expected_table in zip(aligned.tables, expected_tables, strict=True):
        np.testing.assert_allclose(table, expected_table)
    assert (SparseDistribution in map(type, aligned.distributions)) == (not added_states)


@pytest.mark.parametrize("suffix", [".json", ".dot", ".bif"])
def test_sparse_network_round_trips(tmp_path, suffix):
    network = create_mixed_network([3, 4, 5, 3, 2], np.random.default_rng(1))
    mdlstudy.write_network(network, tmp_path / f"network{suffix}")
    loaded = mdlstudy.read_network(tmp_path / f"network{suffix}")
    assert all(map(np.array_equal, loaded.tables, network.tables, strict=True))
    assert (SparseDistribution in map(type, loaded.distributions)) == (suffix != ".bif")


def test_average_of_sparse_networks_round_trips():
    rng = np.random.default_rng(2)
    average = mdlstudy.Average([create_mixed_network([3, 4, 5], rng) for _ in range(2)], [1, 3])
    text = format_json(average)
    assert json.loads(text)["format"] == 3
    assert format_json(parse_json(text)) == text


def format_sparse_document(fields):
    entry = {"name": "a", "states": ["x", "y"], "parents": [], "sparse": fields}
    return json.dumps({"format": 3, "variables": [entry]})


@pytest.mark.parametrize("key", ["pseudocounts", "cells", "counts"])
@pytest.mark.parametrize(
    "value",
    [
        *(None, 1, "12", {}, [1, 1, 1], [[1], [2]], ["0", "1"], [False, True], [1, None]),
        *([1, 0], [0, 0], [-1, 1], [0, 2], [1, np.nan], [1, np.inf], [1, 10**400], [1e308, 1e308]),
    ],
)
def test_invalid_sparse_field_is_named(key, value):
    fields = {"pseudocounts": [1, 0.5], "cells": [0, 1], "counts": [3, 2.5]}
    assert parse_json(format_sparse_document(fields)).query("a") == pytest.approx(
        {"x": 4 / 7, "y": 3 / 7}
    )
    with pytest.raises(mdlstudy.InputError, match=f"table of 'a', \"{key}\" must"):
        parse_json(format_sparse_document(fields | {key: value}))


def test_corrupted_sparse_file_is_rejected_or_is_a_distribution():
    rng = np.random.default_rng(3)
    text = format_json(create_mixed_network([2, 3, 2], rng))
    accepted_count = 0
    for index in rng.integers(len(text), size=600):
        replacement = rng.choice(["", "0", "9", "-", "e9", "[", "]", ",", "null", "."])
        try:
            network = parse_json(text[:index] + replacement + text[index + 1 :])
        except mdlstudy.InputError:
            continue
        accepted_count += 1
        assert sum(network.query(network.names[-1]).values()) == pytest.approx(1)
    assert 0 < accepted_count < 600


def test_many_wide_trees_are_used_without_expansion():
    text = format_json(create_tree_network([2] * 21, 40, np.random.default_rng(0)))
    mdlstudy.read_network("asia").query("lung")  # loads the kernels
    tracemalloc.start()
    try:
        network = parse_json(text)
        rows = network.sample(10)
        assert np.isfinite(network.log_prob(rows)).all()
        assert sum(network.query("v0", rows.iloc[0, 3:].to_dict()).values()) == pytest.approx(1)
        with pytest.raises(mdlstudy.LimitError, match="expand to 167,772,160 cells"):
            _ = network.tables
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 30e6  # one tree as a table takes 34 MB


def test_tables_cannot_change_after_a_query():
    table = np.array([[0.75, 0.25]])
    network = mdlstudy.Network(("rain",), (("no", "yes"),), ((),), (table,))
    assert network.query("rain")["yes"] == 0.25
    table[:] = 0.5
    assert network.tables[0].tolist() == [[0.75, 0.25]]
    mixed_network = create_mixed_network([2, 3], np.random.default_rng(0))
    for model in (network, copy.deepcopy(network), mixed_network, mdlstudy.read_network("asia")):
        with pytest.raises(ValueError, match="read-only"):
            model.tables[0][0, 0] = 0.5
    with pytest.raises(AttributeError):
        network.tables = (table,)
