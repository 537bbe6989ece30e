"""Regressions and marginals in network files."""

import json
import warnings
from contextlib import suppress
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.io.networks.json_format import format_json, parse_json

from support.hybrid_networks import create_example

FRAME = pd.DataFrame(
    {"group": ["a", None], "size": [6, 3], "dose": ["refused", None], "grade": ["top", "low"]}
)
REPLACEMENTS = [
    *(None, True, "", "size", "refused", [], {}, [[]], [None], {"of": "group"}),
    *(0, -1, 0.5, 3, 1e19, -1e19, 1e-19, 1e140, 1e-140, 10**400, np.inf, np.nan),
]


def create_average():
    return mdlstudy.Average([create_example(), create_example(-0.1)], [1, 3])


@pytest.mark.parametrize(
    ("create_model", "name"),
    [(create_example, "m.json"), (create_example, "m.dot"), (create_average, "m.json.gz")],
)
def test_a_round_trip_gives_identical_answers(tmp_path, create_model, name):
    model = create_model()
    assert mdlstudy.write_network(model, tmp_path / name) == []
    loaded = mdlstudy.read_network(tmp_path / name)
    assert format_json(loaded) == format_json(model)
    assert loaded.log_prob(FRAME).tolist() == model.log_prob(FRAME).tolist()
    assert mdlstudy.query(loaded, "dose") == mdlstudy.query(model, "dose")
    assert loaded.sample(50).equals(model.sample(50))


def test_variables_are_matched_by_name():
    document = json.loads(format_json(create_example()))
    document["variables"].reverse()
    expected = create_example().log_prob(FRAME[:1])
    assert parse_json(json.dumps(document)).log_prob(FRAME[:1]) == pytest.approx(expected)


def test_bif_and_pgmpy_get_tables_and_say_so(tmp_path, caplog):
    network = create_example()
    notes = mdlstudy.write_network(network, tmp_path / "m.bif")
    assert "approximated the regressions of 'dose', 'grade' by tables of bins" in notes
    assert not caplog.records
    cpd = mdlstudy.to_pgmpy(network).get_cpds("dose")
    assert caplog.records[0].msg.kind == "regressions_binned"
    assert np.allclose(cpd.get_values().T, mdlstudy.read_network(tmp_path / "m.bif").tables[2])
    assert mdlstudy.kl(network, tmp_path / "m.bif") == pytest.approx(0)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ((2, "regression", "grid", "resolution"), 0, "of 'dose'.*\"resolution\" needs a number"),
        ((2, "regression", "noise", 0, "weight"), 0.5, "sum to 0.5"),
        ((2, "regression", "location", 1, 1, "of"), "grade", 'names one of "parents"'),
        ((3, "regression", "choices", 1, "positive"), ["low"], "must split all outcomes"),
        ((3, "regression", "choices", 0, "log_odds", 1, 1, "of"), "group", "numbers of 'group'"),
        ((1, "states"), ["(2, 5]", "(-inf, 2]", "(5, inf)"], "consecutive states"),
    ],
)
def test_an_invalid_field_is_named(path, value, message):
    document = json.loads(format_json(create_example()))
    reduce(getitem, path[:-1], document["variables"])[path[-1]] = value
    with pytest.raises(mdlstudy.InputError, match=message):
        parse_json(json.dumps(document))


def list_paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from list_paths(value[key], (*path, key))


@pytest.mark.parametrize("create_model", [create_example, create_average])
def test_a_corrupted_file_is_refused_or_usable(create_model, case_count=200):
    text = format_json(create_model())
    paths = list(list_paths(json.loads(text)))
    rng = np.random.default_rng(0)
    accepted_count = 0
    for _ in range(case_count):
        document = json.loads(text)
        *path, key = paths[rng.integers(len(paths))]
        parent = reduce(getitem, path, document)
        if rng.random() < 0.1:
            del parent[key]
        else:
            parent[key] = REPLACEMENTS[rng.integers(len(REPLACEMENTS))]
        with (
            suppress(mdlstudy.InputError),
            warnings.catch_warnings(action="ignore", category=RuntimeWarning),
        ):
            model = parse_json(json.dumps(document))
            assert not np.isnan(model.log_prob(model.sample(5))).any()
            assert not np.isnan(model.log_prob(FRAME)).any()
            accepted_count += 1
    assert 0 < accepted_count < case_count / 2
