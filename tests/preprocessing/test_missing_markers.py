"""Which labels mark a missing value."""

import pandas as pd
import pytest

import mdlstudy
from mdlstudy import InputError, Schema
from mdlstudy.io.tables.csv_writer import format_state_blocks

from support.reading import decode_rows, format_column_file, read_data

NA_IN_TWO_TEXT_COLUMNS = "a,b\n" + "x,NA\nNA,p\ny,q\n" * 3


@pytest.mark.parametrize(
    ("content", "expected_states", "has_missing_values"),
    [
        *((format_column_file("a", marker, "a"), ("a",), True) for marker in ("?", "*", "NaN")),
        *(
            (format_column_file(1, marker, 1), ("1",), True)
            for marker in ("NA", "N/A", ".", '"NA"')
        ),
        *(
            (format_column_file("a", label, "a"), ("a", label), False)
            for label in ("NA", "N/A", "None")
        ),
        (format_column_file("*", "**", "*"), ("*", "**"), False),
        ('"x","z"\n"a",1\nNA,2\n"a",1\n', ("a",), True),
        ('"x","z"\n"a",1\nNA,2\n"NA",1\n"a",1\n', ("a", "NA"), True),
        ('"x","z"\n"a",NA\n"NA",1\n"a",1\n', ("a", "NA"), False),
        ("x,z\na,1\nNA,NA\na,2\n", ("a",), True),
        ("x,z\nEU,1\nNA,NA\nEU,2\n", ("EU", "NA"), False),
        ('x,z\na,"NA"\n"NA",b\na,b\n', ("a", "NA"), False),
    ],
)
def test_context_decides_whether_a_marker_is_missing(
    read_content, content, expected_states, has_missing_values
):
    result = read_content(content)
    assert result.states[0] == expected_states
    assert (0 in result.dataset.nullable_variables) is has_missing_values


@pytest.mark.parametrize(
    "content", [NA_IN_TWO_TEXT_COLUMNS, '"a","b"\n' + '"x","NA"\n"NA","p"\n' * 3]
)
def test_marker_in_several_text_columns_requires_the_option(read_content, content):
    with pytest.raises(InputError, match=r"'NA' in 'a', 'b'.*na=\['NA'\].*na=\[''\]"):
        read_content(content)
    as_missing = read_content(content, na=["NA"])
    assert as_missing.dataset.nullable_variables == (0, 1)
    assert all("NA" not in states for states in as_missing.states)
    as_label = read_content(content, na=[""])
    assert as_label.dataset.nullable_variables == ()
    assert all("NA" in states for states in as_label.states)


def test_option_adds_to_or_replaces_the_default_markers(read_content):
    content = format_column_file(1, -99, "-99.0", "?", 1)
    added = read_content(content, na=[-99])
    assert added.states[0] == ("1",)
    assert added.dataset.nullable_variables == (0,)
    replaced = read_content(content, na=["-99", ""])
    assert replaced.states[0] == ("1", "?")
    assert replaced.dataset.nullable_variables == (0,)
    assert read_content(content, na="-99", missing="drop").dataset.size == 2


def test_diagnostics_name_the_markers_and_the_columns(read_content):
    _, cleared, estimated, single_state = read_content("a,b\nx,1\n?,2\n?,1\n").diagnostics
    assert (cleared.kind, cleared.columns, cleared.values) == ("markers_cleared", ("a",), ("?",))
    assert str(estimated) == "estimated 2 missing values in 'a' (see `missing`)"
    assert str(single_state).endswith("pass missing='state'")


def test_declared_state_is_never_missing(read_content):
    schema = Schema.of(["a", "b"], [["NA", "x", "y", "?"], ["p", "q"]])
    result = read_content(NA_IN_TWO_TEXT_COLUMNS + "?,p\n", schema, missing="drop", na=["?"])
    assert decode_rows(result) == [["?", "p"], *[["NA", "p"]] * 3, *[["y", "q"]] * 3]


def test_na_is_a_label_in_a_frame():
    frame = pd.DataFrame({"a": ["NA", "x", "?"] * 2, "b": ["NA", None, "y"] * 2})
    result = read_data(frame, {})
    assert result.states == (("NA", "x"), ("NA", "y"))
    assert result.dataset.nullable_variables == (0, 1)
    assert read_data(frame, {"missing": "state"}).states == (("", "NA", "x"), ("", "NA", "y"))


@pytest.mark.parametrize("name", ["pathfinder", "diabetes", "munin1", "water", "mildew", "child"])
def test_sample_of_a_standard_network_is_read_back_unchanged(read_content, name):
    network = mdlstudy.read_network(name)
    frame = network.sample(45, seed=1)
    blocks = format_state_blocks(
        network.names, network.states, network.sample_in_blocks(45, 1).blocks
    )
    content = b"".join(block for block, _ in blocks)
    for result in (read_content(content), read_data(frame, {})):
        assert sorted(result.names) == sorted(frame)
        assert decode_rows(result) == sorted(frame[list(result.names)].to_numpy().tolist())


def test_spreadsheet_error_is_missing(read_content):
    with_errors = read_content("a,b\n1,x\n#DIV/0!,y\n2,#REF!\n")
    with_empty_cells = read_content("a,b\n1,x\n,y\n2,\n")
    assert decode_rows(with_errors) == decode_rows(with_empty_cells)
