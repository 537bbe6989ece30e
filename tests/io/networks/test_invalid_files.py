"""An invalid network file raises an `InputError` that names the location and the cause."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import Average, InputError, read_network
from mdlstudy.io.networks.bif_reader import parse_bif
from mdlstudy.io.networks.hugin_reader import parse_hugin
from mdlstudy.io.networks.json_format import format_json, parse_json
from mdlstudy.io.networks.xdsl_reader import parse_xdsl
from mdlstudy.io.networks.xmlbif_reader import parse_xmlbif

from support.network_files import BIF_TEXT, TEXT_BY_SUFFIX, TREE_JSON_TEXT

PARSER_BY_SUFFIX = {
    "bif": parse_bif,
    "net": lambda text: parse_hugin(text)[0],
    "json": parse_json,
    "xmlbif": lambda text: parse_xmlbif(text.encode()),
    "xdsl": lambda text: parse_xdsl(text.encode())[0],
}


@pytest.mark.parametrize(
    "file_name", ["x.json", "x.xmlbif", "x.net", "x.xdsl", "x.dot", "x.bif.gz", "x.y"]
)
def test_file_without_a_network_is_rejected(tmp_path, file_name):
    path = tmp_path / file_name
    path.write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=file_name):
        read_network(path)


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ("0.75", "0.85", "row 1 of the table of 'rain' sums to 1.1"),
        ("(no) 0.5, 0.5, 0;", "", "line 5: .* must have 2 rows of 3 numbers"),
        ("(no)", "(yes)", "line 5: .* unknown or repeated row"),
        ("| rain", "| rian", "line 5: unknown variable 'rian': did you mean 'rain'"),
        ("[3]", "[4]", "line 3: 'grass' declares 4 states but lists 3"),
        ("( rain ) { table 0.75, 0.25;", "( rain | grass ) { default 1 0;", "cycle"),
        ("0; }", "0;", "line 5: expected a whole"),
        ("probability ( rain ) { table 0.75, 0.25; }", "", "'rain' has no probability block"),
    ],
)
def test_bif_error_names_the_file_and_the_location(tmp_path, original, replacement, message):
    path = tmp_path / "bad.bif"
    path.write_text(BIF_TEXT.replace(original, replacement))
    with pytest.raises(InputError, match=f"bad.bif: .*{message}"):
        read_network(path)


@pytest.mark.parametrize(
    ("suffix", "original", "replacement", "message"),
    [
        ("net", "discrete node", "continuous node", "line 4: 'grass' .* kind 'continuous'"),
        ("net", "discrete node", "decision", "'grass' .* kind 'decision'"),
        ("net", "discrete node", "utility", "'grass' .* kind 'utility'"),
        ("net", "discrete node", "discrete function", "'grass' .* kind 'function'"),
        ("net", "discrete node grass", "instance grass : lawn (a = b; c = d)", "kind 'instance'"),
        ("net", "model_data = ( )", "model_data = (Binomial (2, 0.5))", "line 5: .* expression"),
        ("net", "(grass | rain)", "(grass rain)", "line 5: .* of one node"),
        ("net", "(grass | rain)", "(grass | rian)", "did you mean 'rain'"),
        ("net", "(0.75 0.25)", "(0 0)", "sums to 0"),
        ("net", "(0.75 0.25)", "(3 -1)", "not a probability"),
        ("net", "data = (0.75 0.25);", "", "line 8: .* must have 1 rows of 2"),
        ("net", "(0.75 0.25); }", "(0.75 0.25);", "line 8: expected"),
        ("net", "potential (rain |)", "%", "'rain' has no potential"),
        ("xmlbif", '"nature"', '"decision"', "'grass' .* kind 'decision'"),
        ("xmlbif", "</NETWORK>", "</NETWORK><NETWORK/>", "one <NETWORK>, and has 2"),
        ("xmlbif", "<FOR>grass", "<FOR>rain", "must have 2 rows of 2"),
        ("xmlbif", "</BIF>", "", "XML: .* line 8"),
        ("xmlbif", "?>", ' encoding="unheard"?>', "unknown encoding"),
        ("xdsl", "</nodes>", '<noisymax id="mud"/></nodes>', "'mud' .* kind 'noisymax'"),
        ("xdsl", 'id="rain"', 'id="rain" dynamic="plate"', "'rain' .* kind 'dynamic'"),
        ("xdsl", "smile", "BIF", "expected <smile>"),
        ("json", "[2]", "[2, 1]", "ascending"),
        ("json", "[2]", "[NaN]", "ascending"),
        ("json", "[2]", '["2"]', "ascending"),
        ("json", "[2]", "[3]", "which is not a state"),
        ("json", "[2]", '[2], "dates": 1', "true or false"),
        ("json", "[]", '["age"]', "cycle: age -> age"),
        ("json", '"format": 2', '"format": 4', "format 4 is unknown"),
        ("json", "[2]", '[2], "unit": 1', "\"unit\" of 'age' must be a string"),
        ("json", "[2]", '[2], "na": "?"', "\"na\" of 'age' must be a list of strings"),
        ("json", "[2]", '[2], "decimal": ","', "must be one of point, comma"),
        ("json", "[2]", '[2], "date_order": []', "must be one of dmy, mdy, ymd"),
        ("json", '""]', '"(2, inf)"]', "listed twice in \"states\" of 'age'"),
    ],
)
def test_error_names_the_invalid_or_unsupported_content(suffix, original, replacement, message):
    with pytest.raises(InputError, match=message):
        PARSER_BY_SUFFIX[suffix](TEXT_BY_SUFFIX[suffix].replace(original, replacement))


def check_parses_or_raises_input_error(parse, text):
    """Check that `parse` gives a usable model for `text`, or raises nothing but `InputError`."""
    try:
        model = parse(text)
    except InputError as error:
        assert str(error)
        return
    for network in model.networks if isinstance(model, Average) else [model]:
        for child, table in enumerate(network.tables):
            row_count = np.prod([network.arities[parent] for parent in network.parents[child]])
            assert table.shape == (row_count, network.arities[child])
            assert table.min() >= 0
            assert np.allclose(table.sum(axis=1), 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("suffix", "text"),
    [*TEXT_BY_SUFFIX.items(), ("json", TREE_JSON_TEXT)],
    ids=[*TEXT_BY_SUFFIX, "tree"],
)
@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data())
def test_corrupted_text_parses_or_raises_input_error(suffix, text, data):
    start = data.draw(st.integers(0, len(text)))
    stop = start + data.draw(st.integers(0, 12))
    replacement = data.draw(st.text('{}()[]<>=%\\;,|"/* \n1a-', max_size=3))
    corrupted_text = text[:start] + replacement + text[stop:]
    check_parses_or_raises_input_error(PARSER_BY_SUFFIX[suffix], corrupted_text)


def list_json_slots(container):
    """List (container, key) for every value that is nested in the JSON `container`."""
    slots = []
    for key in container if isinstance(container, dict) else range(len(container)):
        slots.append((container, key))
        if isinstance(container[key], dict | list):
            slots += list_json_slots(container[key])
    return slots


INVALID_VALUES = [
    None,
    True,
    -1,
    7,
    10**400,
    1e999,
    float("nan"),
    "wet",
    [],
    {},
    [{}],
    [[0.5, 0.5]],
]
PLAUSIBLE_VALUES = [
    0,
    "rain",
    "hose",
    ["rain", "hose"],
    [0.5, 0.5],
    {"split": "rain", "branches": {"no": [1, 0], "yes": [0, 1]}},
    {"split": "hose", "branches": {"off": [1, 0], "low": [1, 0], "high": [0, 1]}},
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("is_average", [False, True])
def test_every_replaced_or_deleted_json_value_parses_or_raises_input_error(is_average):
    text = TREE_JSON_TEXT
    if is_average:
        text = format_json(Average([parse_json(text), parse_json(text)], [1, 3]))
    for slot_index in range(len(list_json_slots(json.loads(text)))):
        document = json.loads(text)
        container, key = list_json_slots(document)[slot_index]
        for value in INVALID_VALUES + PLAUSIBLE_VALUES:
            container[key] = value
            check_parses_or_raises_input_error(parse_json, json.dumps(document))
        del container[key]
        check_parses_or_raises_input_error(parse_json, json.dumps(document))
