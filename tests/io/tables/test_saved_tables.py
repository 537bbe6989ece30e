"""Whole files as programs save them: encodings, delimiters, workbooks and malformed input."""

import csv
import gzip
import io
import sys
import unicodedata

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mdlstudy import InputError, LimitError
from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import MISSING
from mdlstudy.io.tables import arrow_parser
from mdlstudy.io.tables.body import BodyExtent
from mdlstudy.io.tables.text_body import parse_text_body

from support.reading import create_workbook, decode_rows, format_column_file

HEADER = ["city", "grade", "smoker"]
ROWS = [
    ["Zürich", "None", "TRUE"],
    ["São Paulo", "NA", "FALSE"],
    ["Zürich", "<5", "TRUE"],
    ["Köln", "", "FALSE"],
] * 5
CSV_TEXT = "".join(",".join(row) + "\n" for row in [HEADER, *ROWS])
TYPED_ROWS = [HEADER, *([city, grade, smoker == "TRUE"] for city, grade, smoker in ROWS)]
CONTENT_BY_VARIANT = {
    "plain": CSV_TEXT,
    "semicolons": CSV_TEXT.replace(",", ";"),
    "tabs": CSV_TEXT.replace(",", "\t"),
    "byte-order mark": CSV_TEXT.encode("utf-8-sig"),
    "quotes after a byte-order mark": CSV_TEXT.replace("city", '"city"').encode("utf-8-sig"),
    "cp1252": CSV_TEXT.encode("cp1252"),
    "Excel's Unicode text": CSV_TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "CR": CSV_TEXT.replace("\n", "\r"),
    "title": "Survey of 2024\n\n" + CSV_TEXT,
    "padded title": "Survey,,\n,,\n" + CSV_TEXT,
    "export details": "Exported by,me\n\n" + CSV_TEXT,
    "separator line": "sep=;\n" + CSV_TEXT.replace(",", ";"),
    "empty rows": CSV_TEXT.replace("FALSE\n", "FALSE\n\n  \n,,\n"),
    "spaces": CSV_TEXT.replace(",", " , ").replace("São ", "São\xa0"),
    "decomposed accents": unicodedata.normalize("NFD", CSV_TEXT),
    "empty last column": CSV_TEXT.replace("\n", ",\n"),
    "delimiter after data rows": CSV_TEXT.replace("E\n", "E,\n"),
    "delimiter after header": CSV_TEXT.replace("smoker", "smoker,"),
    "pandas' index": pd.DataFrame(ROWS, columns=HEADER).to_csv(),
    "gzip": gzip.compress(CSV_TEXT.encode()),
    "xlsx": create_workbook(data=TYPED_ROWS),
    "xlsx with a hidden sheet": create_workbook(
        hidden=["big"], big=[[1, 2, 3]] * 200, data=TYPED_ROWS
    ),
    "comments": "# made by a, b, c, d\n# today\n" + CSV_TEXT,
    "xlsx after notes": create_workbook(notes=[["About"]], data=[["Title"], [], *TYPED_ROWS]),
}
TWO_SHEET_WORKBOOK = create_workbook(old=TYPED_ROWS[:-1], new=TYPED_ROWS)


@pytest.mark.parametrize("variant", CONTENT_BY_VARIANT)
def test_every_variant_gives_the_same_table(read_content, variant):
    result = read_content(CONTENT_BY_VARIANT[variant])
    assert list(result.names) == HEADER
    assert decode_rows(result) == sorted(ROWS)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("", "is empty"),
        ("a,b\n\n", "no rows of data"),
        (CSV_TEXT + "Köln,NA\n", "row 22 has 2 cells, but the header in row 1 has 3"),
        (CSV_TEXT + "Köln,NA,TRUE,1\n", "row 22 has 4 cells"),
        ("a,b,c\n1,2\n3,4\n", "row 2 has 2 cells"),
        ("a,b,c\n1,2,3,4\n5,6,7,8\n", "row 2 has 4 cells"),
        (CSV_TEXT.replace("grade", "city "), "'city' is repeated in row 1"),
        (CSV_TEXT.replace("grade", ""), "column 2 has values but no name"),
        (CSV_TEXT + 'Köln,NA,"TRUE\nKöln,NA,TRUE\n', "row 22 has a quotation mark"),
        (CSV_TEXT.partition("\n")[2], "header is missing or repeated"),
        ("5.1,3.5,a\n4.9,3.0,b\n", "header is missing or repeated"),
        (CSV_TEXT + CSV_TEXT, "header is missing or repeated"),
        (CSV_TEXT.replace("\n", "\n(name),[level],boolean\n", 1), "row 2 .* looks like units"),
        ("a,b,c\n\n" + "x,y,z\n" * 9 + "Total,9,9\n", "row 12 .* totals"),
        (format_column_file("Yes.", "Yes", "no"), "case, width or a full stop"),
        (CSV_TEXT.encode("utf-16-le"), "`encoding`"),
        (gzip.compress(CSV_TEXT.encode())[:-9], "gzip file is damaged"),
        (create_workbook(data=TYPED_ROWS)[:200], "cannot be read as a spreadsheet"),
        (TWO_SHEET_WORKBOOK, "'old', 'new' with `sheet`"),
        (format_column_file("Yes", "yes", "no"), "'x'.*'Yes', 'yes'.*case='merge'.*case='keep'"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_error_names_the_file_and_the_cause(read_content, content, expected_message):
    with pytest.raises(InputError, match=f"table.csv: .*{expected_message}"):
        read_content(content)


def test_options_resolve_ambiguous_files(read_content):
    assert read_content("a b\n1 2\n", delimiter=" ").names == ("a", "b")
    assert read_content("a,b\nЖ,1\n".encode("cp1251"), encoding="cp1251").states[0] == ("Ж",)
    assert read_content(CSV_TEXT + CSV_TEXT, header_row=22).dataset.size == len(ROWS)
    assert read_content(TWO_SHEET_WORKBOOK, sheet="old").dataset.size == len(ROWS) - 1


def test_dropping_incomplete_rows_drops_their_states(read_content):
    result = read_content(CSV_TEXT, missing="drop")
    assert decode_rows(result) == sorted(row for row in ROWS if all(row))
    assert "Köln" not in result.states[0]
    assert "dropped 5 rows with a missing value" in result.notes
    with pytest.raises(InputError, match="most often in 'b'"):
        read_content("a,b\n1,\n2,\n", missing="drop")


def test_empty_rows_are_reported_and_a_quoted_empty_cell_is_missing(read_content):
    assert "skipped 2 empty rows" in read_content("a,b\n1,2\n,\n\n3,4\n").notes
    assert decode_rows(read_content('a\nx\n""\n\n')) == [[""], ["x"]]


def test_vertically_merged_cell_fills_each_of_its_rows(read_content):
    merge_xml = '<mergeCells><mergeCell ref="A2:A3"/></mergeCells>'
    content = create_workbook(merge_xml, data=[["a", "b"], ["x", 1], ["", 2.5], ["y", 1]])
    assert decode_rows(read_content(content)) == [["x", "1"], ["x", "2.5"], ["y", "1"]]


@pytest.mark.parametrize(
    "limit_name", ["MAX_FILE_BYTES", "MAX_DATA_CELLS", "MAX_DATA_COLUMNS", "MAX_DISTINCT_LABELS"]
)
def test_size_limits_are_enforced(read_content, monkeypatch, limit_name):
    compressed = gzip.compress(CSV_TEXT.encode())
    monkeypatch.setattr(
        limits, limit_name, len(compressed) if limit_name == "MAX_FILE_BYTES" else 2
    )
    with pytest.raises(LimitError):
        read_content(compressed)


LABELS = st.text('ab1é漢 ,;\t"\n', max_size=4).map(lambda text: f"x{text}x")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(LABELS, min_size=3, max_size=3), min_size=1, max_size=7),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example(rows=[["xx", "x;\nx", "x;x"]], delimiter=",", encoding="utf-8")
@example(rows=[["x,x", "x;\nx", "x;\nx"]], delimiter=",", encoding="utf-8")
def test_output_of_the_csv_module_is_read_back(read_content, rows, delimiter, encoding):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([HEADER, *rows])
    assert decode_rows(read_content(buffer.getvalue().encode(encoding))) == sorted(rows)


TOKENS = st.sampled_from(
    [*',,,;\t\n\n\n\r" aAb12.-\0é\ufeff', "1e999", "total", "id", "1,5", "NA", "?"]
)
# Most arbitrary text is ragged, and would never reach type inference.
CELL_TOKENS = st.sampled_from([*"; ab12.-\0é\ufeff", "1e999", "total", "id", '"1,5"', "NA", "?"])
ROW_TEXTS = st.lists(st.lists(CELL_TOKENS, max_size=3).map("".join), min_size=2, max_size=2)
RECTANGULAR_TEXTS = st.lists(ROW_TEXTS.map(",".join), min_size=1, max_size=12).map(
    lambda lines: "\n".join(["p,q", *lines])
)


def assert_valid_dataset_or_input_error(read_content, content):
    try:
        result = read_content(content)
    except InputError:
        return
    assert result.dataset.size
    assert all(result.names)
    for codes, arity in zip(result.dataset.codes, result.dataset.arities, strict=True):
        assert ((codes < arity) | (codes == MISSING)).all()


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.lists(TOKENS, max_size=50).map("".join) | st.binary(max_size=30))
def test_arbitrary_bytes_give_a_dataset_or_an_input_error(read_content, content):
    assert_valid_dataset_or_input_error(read_content, content)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(RECTANGULAR_TEXTS)
def test_arbitrary_cells_give_a_dataset_or_an_input_error(read_content, content):
    assert_valid_dataset_or_input_error(read_content, content)


CELLS = st.sampled_from(["a", " a", "é", "", '"a"', ' "b"', '"x""y"', 'a"b', ' "a,b"', '"a\nb"'])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3).map(",".join), max_size=30),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "Title\n\n", "\ufeff"]),
)
def test_cells_match_the_csv_module_at_any_block_boundary(
    read_content, lines, line_ending, preamble
):
    text = line_ending.join(["p,q,r", "1,2,3", *lines])
    _, *expected_rows = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
    header_row = 3 if "Title" in preamble else 1
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(arrow_parser, "_BLOCKS_PER_BATCH", 1)
        monkeypatch.setattr(arrow_parser, "_BLOCK_BYTES", 64)
        monkeypatch.setattr(arrow_parser, "_BLOCK_BYTES_PER_COLUMN", 1)
        result = read_content(preamble + text, header_row=header_row, delimiter=",", keep=[*"pqr"])
    assert decode_rows(result) == sorted(row for row in expected_rows if any(row))


def test_encoding_is_detected_from_the_whole_file(read_content):
    utf8_head = ("a,b\nü,y\n" + f"{'x' * 99},y\n" * 110_000).encode()
    assert "cp1252" in read_content(utf8_head + "é,y\n".encode("cp1252")).notes[0]


def test_arrow_releases_the_content_when_parsing_ends():
    content = CSV_TEXT.encode()
    reference_count = sys.getrefcount(content)
    for _ in range(300):
        parse_text_body(content, 0, ",", BodyExtent(1, 3, "row 1"))
        assert sys.getrefcount(content) == reference_count


def test_ragged_row_in_a_late_block_is_located(read_content):
    with pytest.raises(InputError, match="row 300003 has 1 cell"):
        read_content("a,b\n" + "x,y\n" * 300_000 + "\nx\n")
