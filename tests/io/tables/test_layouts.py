"""The table layouts that statistical programs and survey tools write."""

import gzip
import io
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from support.reading import decode_rows
from support.table_files import ARFF_HEADER, ROWS, convert_to_parquet, format_rows

QUALTRICS_IMPORT_IDS = ",".join(['"{""ImportId"":""QID""}"'] * 3)
CONTENT_BY_LAYOUT = {
    "spaces": "a b c\n" + format_rows('{} "{}" {}'),
    "aligned": "  a    b\t\tc \n" + format_rows(' {}\t "{}"    {}  '),
    "savetxt": "# a b c\n" + format_rows('{} "{}" {}'),
    "write.table": '"a" "b" "c"\n' + format_rows('"{number}" "{}" "{}" {}'),
    "write.table without quotes": "a\tb\tc\n" + format_rows("{number}\t{}\t{}\t{}"),
    "write.csv": '"","a","b","c"\n' + format_rows('"{number}","{}","{}",{}'),
    "rownames": "rownames,a,b,c\n" + format_rows("{number},{},{},{}"),
    "state counts": "a,b,c\n2,2,2\n" + format_rows("{},{},{}"),
    "Qualtrics": f'a,b,c\nGround?,"Air,\nthen?",Go?\n{QUALTRICS_IMPORT_IDS}\n'
    + format_rows("{},{},{}"),
    "a delimiter of two bytes": "a§b§c\n" + format_rows("{}§{}§{}"),
    "ARFF": ARFF_HEADER + format_rows("{}, '{}',{} % row {number}"),
    "ARFF with tabs": ARFF_HEADER + format_rows("{}\t'{}'\t{}"),
    "sparse ARFF": ARFF_HEADER + "{}\n{0 wet, 1 warm, 2 1}\n{0 'wet',2 1}\n" * 4,
    "Parquet": convert_to_parquet(
        pd.DataFrame(ROWS, columns=[*"abc"], index=[7] * 12).astype({"c": int})
    ),
}


@pytest.mark.parametrize("layout", CONTENT_BY_LAYOUT)
def test_every_layout_gives_the_same_table(read_content, layout):
    delimiter = "§" if "two bytes" in layout else None
    result = read_content(CONTENT_BY_LAYOUT[layout], delimiter=delimiter)
    assert result.names == ("a", "b", "c")
    assert decode_rows(result) == sorted(ROWS)


def test_survey_exports_with_two_header_rows_are_read(read_content):
    qualtrics_header = "ResponseId,Q1,Q2\nResponse ID,Ground?,Air?\n"
    qualtrics_result = read_content(qualtrics_header + format_rows("R_x{number},{},{}"))
    assert qualtrics_result.names == ("Q1", "Q2")
    assert qualtrics_result.dataset.size == 12
    surveymonkey_header = "Respondent ID,Ground,Rate,\n,Response,air,fun\n"
    surveymonkey_result = read_content(surveymonkey_header + format_rows("9{number},{},{},{}"))
    assert surveymonkey_result.names == ("Ground", "Rate: air", "Rate: fun")
    assert decode_rows(surveymonkey_result) == sorted(ROWS)


@pytest.mark.parametrize(
    ("content", "kind", "values", "text"),
    [
        (
            "Outings\n\na,b,c\n" + format_rows("{},{},{}"),
            "title_rows_skipped",
            (1,),
            "skipped 1 title row above row 3",
        ),
        (
            "a,b,c\n" + format_rows("{},{},{}") + ",,\n\n",
            "empty_rows_skipped",
            (2,),
            "skipped 2 empty rows",
        ),
        (
            CONTENT_BY_LAYOUT["Qualtrics"],
            "survey_header_skipped",
            (2,),
            "skipped 2 more header rows of a survey export",
        ),
        (
            CONTENT_BY_LAYOUT["state counts"],
            "state_count_row_skipped",
            (2,),
            "skipped row 2, which counts the states (see `header_row`)",
        ),
        (
            CONTENT_BY_LAYOUT["write.csv"],
            "row_names_dropped",
            (),
            "left out the first column, which has no name and differs in every row",
        ),
    ],
    ids=["titles", "empty rows", "survey header", "state counts", "row names"],
)
def test_skipped_content_has_a_diagnostic(read_content, content, kind, values, text):
    _, diagnostic = read_content(content).diagnostics  # the first is the summary
    assert diagnostic.kind == kind
    assert diagnostic.values == values
    assert str(diagnostic) == text


def test_standard_input_is_read(run_cli, monkeypatch):
    compressed_content = gzip.compress(CONTENT_BY_LAYOUT["spaces"].encode())
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(compressed_content)))
    result = run_cli("score", "-", "--structure", "[a][b][c]", "--json").json
    assert result["rows"] == 12
    assert "standard input" in result["notes"][0]


def test_reading_text_does_not_import_pandas(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(CONTENT_BY_LAYOUT["write.csv"])
    script = (
        "import sys; from mdlstudy.io.tables.datasets import read_dataset;"
        "read_dataset(sys.argv[1], {}); sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
