"""Average documents in which one value is corrupted, or validly replaced."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import Average, InputError
from mdlstudy.io.networks.json_format import format_json, parse_json

from support.examples import create_random_network

NETWORKS = [create_random_network((2, 2), seed) for seed in (0, 1)]
AVERAGE_JSON = format_json(Average(NETWORKS, [1, 3]))
REPLACEMENTS = [None, -1, 0, 7, 1e999, "V0", "V1", ["V0"], ["V1"], [], {}, [{}]]


def generate_paths(node):
    """Yield the keys that lead to each value nested in the JSON `node`."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (key,)
            yield from ((key, *path) for path in generate_paths(node[key]))


def replace_value(path, replacement):
    """Return `AVERAGE_JSON` with `replacement` at `path`."""
    document = json.loads(AVERAGE_JSON)
    container = document
    for key in path[:-1]:
        container = container[key]
    container[path[-1]] = replacement
    return json.dumps(document)


def assert_is_normalized(model):
    assert sum(model.query(model.names).values()) == pytest.approx(1)


def test_every_corrupted_document_is_rejected_or_gives_a_distribution():
    models = []
    for path in generate_paths(json.loads(AVERAGE_JSON)):
        for replacement in REPLACEMENTS:
            with suppress(InputError):  # any other exception fails the test
                models.append(parse_json(replace_value(path, replacement)))
    assert models
    for model in models:
        assert_is_normalized(model)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(
    seeds=st.lists(st.integers(0, 99), min_size=2, max_size=4),
    weights=st.lists(st.floats(1e-3, 1e3), min_size=4, max_size=4),
)
def test_every_valid_document_gives_the_original_distribution(seeds, weights):
    networks = [create_random_network((2, 3, 2), seed) for seed in seeds]
    average = Average(networks, weights[: len(networks)])
    model = parse_json(format_json(average))
    assert_is_normalized(model)
    assert model.query(model.names) == pytest.approx(average.query(average.names))
