"""Written files read back unchanged, and other programs read the BIF files."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pgmpy.readwrite import BIFReader

from mdlstudy import Average, InputError, Network, Schema, from_pgmpy, read_network, write_network
from mdlstudy.data.bins import Bins
from mdlstudy.io.networks.bif_reader import parse_bif
from mdlstudy.io.networks.bif_writer import format_bif
from mdlstudy.io.networks.json_format import format_json, parse_json
from mdlstudy.io.networks.network_document import to_document
from mdlstudy.preprocessing.notation import Magnitudes, Notation

from support.network_files import BIF_TEXT, EDGE_CASE_NAMES, JSON_TEXT, generate_networks

FULL_NOTATION = Notation(
    ("?", "-99"),
    "kg",
    "comma",
    "dmy",
    latest_year=2019,
    time_format="mm:ss",
    magnitudes=Magnitudes(0.5, 80),
    is_float32=True,
    is_measurement=True,
    value_type="number",
)


def create_network_with_notation(notation):
    schema = Schema(["größe"], [["small", "large"]], [None], {"größe": notation})
    return Network.from_tables(schema, [()], [np.array([[0.25, 0.75]])])


@settings(derandomize=True, max_examples=120, deadline=None)
@given(generate_networks(), st.sampled_from([".json", ".bif", ".dot", ".bif.gz"]))
def test_every_format_round_trips_exactly(tmp_path_factory, network, suffix):
    path = tmp_path_factory.getbasetemp() / f"network{suffix}"
    write_network(network, path)
    assert to_document(read_network(path)) == to_document(network)


@pytest.mark.parametrize("suffix", ["json", "bif", "dot"])
def test_bins_round_trip(tmp_path, suffix):
    number_bins = Bins((-1e-7, 0.1 + 0.2, 10.0))
    date_bins = Bins((19000.0, 19365.5), is_date=True)
    bins = (number_bins, date_bins, Bins(()), None)
    states = ((*number_bins.labels, ""), date_bins.labels, Bins(()).labels, number_bins.labels)
    tables = tuple(np.eye(1, len(variable_states)) for variable_states in states)
    network = Network(tuple("abcd"), states, ((),) * 4, tables, bins)
    path = tmp_path / f"network.{suffix}"
    write_network(network, path)
    assert read_network(path).schema == network.schema


@pytest.mark.parametrize("suffix", ["json", "bif", "dot"])
def test_every_notation_field_round_trips(tmp_path, suffix):
    assert all(FULL_NOTATION), "a new field of Notation needs a value here, and a key in files"
    path = tmp_path / f"network.{suffix}"
    write_network(create_network_with_notation(FULL_NOTATION), path)
    assert read_network(path).schema.notations == {"größe": FULL_NOTATION}


@pytest.mark.parametrize(
    ("notation", "network_version", "average_version"),
    [
        (Notation(), 1, 2),
        (Notation(missing_markers=("?",)), 2, 2),
        (Notation(unit="kg"), 2, 2),
        (Notation(decimal_mark="point"), 3, 3),
        (Notation(date_order="mdy"), 3, 3),
    ],
)
def test_lowest_sufficient_version_is_written(notation, network_version, average_version):
    network = create_network_with_notation(notation)
    assert to_document(network)["format"] == network_version
    average_text = format_json(Average([network], [1]))
    assert json.loads(average_text)["format"] == average_version
    assert parse_json(average_text).schema.notations.get("größe", Notation()) == notation


def test_bins_need_version_2():
    assert to_document(parse_bif(BIF_TEXT))["format"] == 1
    assert to_document(parse_json(JSON_TEXT)) == json.loads(JSON_TEXT)


def test_invalid_bif_annotation_is_ignored():
    text, _ = format_bif(create_network_with_notation(FULL_NOTATION))
    assert parse_bif(text.replace('"comma"', '"dash"')).schema.notations == {}


def test_filler_state_with_positive_probability_is_kept():
    text, _ = format_bif(Network(("year",), (("2013",),), ((),), (np.ones((1, 1)),)))
    assert parse_bif(text).states == (("2013",),)
    assert parse_bif(text.replace("1.0, 0.0", "0.5, 0.5")).states == (("2013", "never"),)


def test_edited_dot_file_is_rejected(tmp_path):
    path = tmp_path / "network.dot"
    write_network(parse_bif(BIF_TEXT), path)
    path.write_text(path.read_text().replace('"rain" -> "grass"', '"grass" -> "rain"'))
    with pytest.raises(InputError, match="unedited"):
        read_network(path)


def remove_filler_states(values, network, child):
    """Convert `values`, with an axis for each parent and then `child`, to a table of `network`."""
    slices = [slice(network.arities[member]) for member in (*network.parents[child], child)]
    return values[*slices].reshape(-1, network.arities[child])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(generate_networks())
def test_pyagrum_reads_written_bif(tmp_path_factory, network):
    pyagrum = pytest.importorskip("pyagrum")
    path = tmp_path_factory.getbasetemp() / "network.bif"
    write_network(network, path)
    pyagrum_network = pyagrum.loadBN(str(path))
    for child, parents in enumerate(network.parents):
        # pyAgrum lists the axes from the one that changes fastest.
        axis_names = [pyagrum_network.variable(member).name() for member in (child, *parents[::-1])]
        values = pyagrum_network.cpt(child).reorganize(axis_names).toarray()
        assert np.allclose(remove_filler_states(values, network, child), network.tables[child])


@settings(derandomize=True, max_examples=10, deadline=None)
@given(generate_networks())
@example(
    Network(
        names=("table1", "A", "a"),
        states=(EDGE_CASE_NAMES,) * 3,
        parents=((),) * 3,
        tables=(np.eye(1, len(EDGE_CASE_NAMES)),) * 3,
    )
)
def test_pgmpy_reads_written_bif_and_every_renaming_has_a_note(network):
    text, notes = format_bif(network)
    loaded = from_pgmpy(BIFReader(string=text).get_model())
    assert loaded.parents == network.parents
    for child, parents in enumerate(network.parents):
        shape = [loaded.arities[member] for member in (*parents, child)]
        values = loaded.tables[child].reshape(shape)
        assert np.allclose(remove_filler_states(values, network, child), network.tables[child])
    written_states = [
        states[:arity] for states, arity in zip(loaded.states, network.arities, strict=True)
    ]
    original_names = itertools.chain(network.names, *network.states)
    written_names = itertools.chain(loaded.names, *written_states)
    for original, written in zip(original_names, written_names, strict=True):
        if original != written:
            assert any(repr(original) in note and written in note for note in notes)
