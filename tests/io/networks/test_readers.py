"""Reading the formats of other programs: BIF, Hugin, XMLBIF and XDSL."""

import logging

import pytest
from pgmpy import readwrite

from mdlstudy import InputError, read_network, to_pgmpy, write_network
from mdlstudy.io.networks.bif_reader import parse_bif
from mdlstudy.io.networks.hugin_reader import parse_hugin
from mdlstudy.io.networks.network_document import to_document
from mdlstudy.io.networks.xdsl_reader import parse_xdsl

from support.network_files import (
    BIF_TEXT,
    HUGIN_TEXT,
    TEXT_BY_SUFFIX,
    XDSL_TEXT,
    get_named_probabilities,
)

BIF_ROWS = "(yes) 0.1, 0.2, 0.7; (no) 0.5, 0.5, 0;"
_, _, HUGIN_BLOCKS = HUGIN_TEXT.partition("}\n")  # without the net block


@pytest.mark.parametrize(
    "rows",
    [
        BIF_ROWS,
        "table 0.5 0.1 0.5 0.2 0 0.7;",
        "default 0.1 0.2 0.7; ( no ) .5 .5 0;",
        "(*) 0.1 | 0.2 | 0.7; (no) .5 .5 0;",
        "table 1 0.1 0 0.2 0 0.7; (no) .5 .5 0;",
        f"/* a /* nested */ (no) 1 0 0; */ {BIF_ROWS} /* not /* nested */",
    ],
)
def test_every_bif_table_syntax_is_read(rows):
    network = parse_bif(BIF_TEXT.replace(BIF_ROWS, rows))
    assert network.states == (("no", "yes"), ("dry", "a bit wet", "wet"))
    assert network.tables[1].tolist() == [[0.5, 0.5, 0], [0.1, 0.2, 0.7]]


@pytest.mark.parametrize(
    ("suffix", "original", "replacement"),
    [
        ("bif", "position = (1, 2);", 'see http://a.b/*; /* property */ property 5" {disk};'),
        ("net", "", ""),
        ("net", "(0.75 0.25)", "(3 1)"),
        ("net", '("no" "yes")', "(no yes )"),
        ("net", HUGIN_TEXT, f"class two {{ inputs = (); {HUGIN_BLOCKS} }} % two"),
        ("xmlbif", "", ""),
        ("xmlbif", "<BIF ", '<BIF xmlns="urn:bif" '),
        ("xdsl", "", ""),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_comments_and_properties_are_ignored(tmp_path, suffix, original, replacement, newline):
    path = tmp_path / f"network.{suffix}"
    text = TEXT_BY_SUFFIX[suffix].replace(original, replacement)
    path.write_text(text, "utf-8-sig", newline=newline)
    assert to_document(read_network(path)) == to_document(parse_bif(BIF_TEXT))


@pytest.mark.parametrize("suffix", ["xmlbif", "xdsl"])
@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-16"])
def test_xml_is_read_in_its_declared_encoding(tmp_path, suffix, encoding):
    path = tmp_path / f"network.{suffix}"
    text = TEXT_BY_SUFFIX[suffix].replace("?>", f' encoding="{encoding}"?>')
    path.write_text(text.replace("dry", "séché"), encoding)
    assert read_network(path).states[1][0] == "séché"


@pytest.mark.parametrize(
    ("attributes", "expected_states"),
    [
        ('states = ("" ""); subtype = number; state_values = (1 2.5);', ("1", "2.5")),
        ('states = ("" ""); subtype = interval; state_values = (0 5 9);', ("[0, 5)", "[5, 9)")),
        ('states = ("" ""); subtype = boolean;', ("false", "true")),
        ('states = ("" "");', ("0", "1")),
        ("states = ([0;5[ [5;9] );", ("[0;5[", "[5;9]")),
        (r'states = ("5%" "\"a\"; (b)");', ("5%", '"a"; (b)')),
    ],
)
def test_every_hugin_state_syntax_is_read(attributes, expected_states):
    network, _ = parse_hugin(HUGIN_TEXT.replace('states = ("no" "yes");', attributes))
    assert network.states[0] == expected_states


def test_normalized_hugin_weights_are_logged_as_a_diagnostic(tmp_path, caplog):
    path = tmp_path / "weights.net"
    path.write_text(HUGIN_TEXT.replace("(0.75 0.25)", "(3 1)"))
    with caplog.at_level(logging.INFO, "mdlstudy"):
        read_network(path)
    [record] = caplog.records
    assert record.msg.kind == "tables_normalized"
    assert record.msg.columns == ("rain",)


def test_xdsl_parent_order_depends_on_the_application():
    mud_node = """<deterministic id="mud"><state id="no"/><state id="yes"/>
        <parents>rain grass</parents>
        <resultingstates>no yes no no no no</resultingstates></deterministic></nodes>"""

    def find_mud_assignments(application):
        text = XDSL_TEXT.replace("</nodes>", mud_node).replace("GeNIe 4", application)
        network, _ = parse_xdsl(text.encode())
        return [
            dict(assignment)
            for (name, state, assignment), probability in get_named_probabilities(network).items()
            if name == "mud" and state == "yes" and probability
        ]

    assert find_mud_assignments("GeNIe 4") == [{"rain": "no", "grass": "a bit wet"}]
    assert find_mud_assignments("aGrUM 3.3.1") == [{"rain": "yes", "grass": "dry"}]
    with pytest.raises(InputError, match=r"save the network from pyAgrum as \.bifxml"):
        find_mud_assignments("aGrUM 3.10.0")


@pytest.mark.parametrize("format_name", ["XMLBIF", "NET", "XDSL"])
def test_files_written_by_pgmpy_are_read(tmp_path, format_name):
    survey = read_network("survey")
    path = tmp_path / f"survey.{format_name.lower()}"
    getattr(readwrite, f"{format_name}Writer")(to_pgmpy(survey)).write(str(path))
    expected = get_named_probabilities(survey)
    assert get_named_probabilities(read_network(path)) == pytest.approx(expected)


@pytest.mark.parametrize("suffix", ["bif", "bifxml", "net", "xdsl"])
def test_files_written_by_pyagrum_are_read(tmp_path, suffix):
    pyagrum = pytest.importorskip("pyagrum")
    survey = read_network("survey")
    bif_path = tmp_path / "survey.bif"
    pyagrum_path = tmp_path / f"pyagrum.{suffix}"
    write_network(survey, bif_path)
    pyagrum.saveBN(pyagrum.loadBN(str(bif_path)), str(pyagrum_path))
    expected = get_named_probabilities(survey)
    assert get_named_probabilities(read_network(pyagrum_path)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "prose",
    [
        "This network has a variable for rain.",
        "variable names follow the network\n",
        'the probability (in percent) of 5" of rain',
        "layout { rain 1 2; { grass } }",
    ],
)
def test_text_between_bif_blocks_is_ignored(prose):
    text = "".join(f"{prose}\n{line}\n" for line in BIF_TEXT.splitlines()) + prose
    assert to_document(parse_bif(text)) == to_document(parse_bif(BIF_TEXT))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("(*, *) 0.1 0.9; (y, *) 0.2 0.8; (*, y) 0.3 0.7;", [0.1, 0.3, 0.2, 0.3]),
        ("(y, y) 0.6 0.4; (*, *) 0.1 0.9;", [0.1, 0.1, 0.1, 0.1]),
        ("default 0.5 0.5; (x, x) 0.1 0.9; (x, x) 0.2 0.8;", [0.2, 0.5, 0.5, 0.5]),
        ("default 0.5 0.5; (y) 0.1 0.9;", [0.5, 0.5, 0.1, 0.1]),
    ],
)
def test_overlapping_bif_rows_are_read_as_by_pyagrum(tmp_path, rows, expected):
    path = tmp_path / "network.bif"
    path.write_text(
        "network n { }\n"
        + "".join(f"variable {name} {{ type discrete [2] {{x, y}}; }}\n" for name in "abc")
        + "".join(f"probability ( {name} ) {{ table 0.3 0.7; }}\n" for name in "ab")
        + f"probability ( c | a, b ) {{ {rows} }}\n"
    )
    assert read_network(path).tables[2][:, 0].tolist() == expected
    network = pytest.importorskip("pyagrum").loadBN(str(path))
    probabilities = [network.cpt("c")[{"a": a, "b": b}][0] for a in "xy" for b in "xy"]
    assert probabilities == pytest.approx(expected)
