"""`impute` writes each filled cell like its column, and changes nothing else in a file."""

import csv
import io
import random
import re
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

import mdlstudy


def impute_bytes(run_cli, content, *arguments, model="asia"):
    Path("rows.csv").write_bytes(content)
    result = run_cli("impute", model, "rows.csv", "--out=filled.csv", "--force", *arguments)
    assert result.exit_code == 0, result.stderr
    return Path("filled.csv").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("template", "marker", "expected_cell"),
    [
        (
            "Étude 1\r\n\r\nid;lung;either\r\n007; YES ;YES\r\n\r\n008;NO;NO\r\n009;YES;{}",
            "",
            "YES",
        ),
        ('"either","lung","note"\n"no","no","é,\n""b"""\n{},"yes",NA\n', "NA", '"yes"'),
        ("either\tlung\tcafé\n{}\tyes\t\nNo\tno\t1,50\n", "?", "Yes"),
        ("café  lung   either\n1     no     no\n2     yes    {}  \n", "NA", "yes"),
        ('"lung" "either"\n"é" "no" "no"\n"2" "yes" {}\n', "NA", '"yes"'),
        (",lung,either,\n0,yes,{},\n1,no,no,\n", "", "yes"),
    ],
)
def test_only_the_missing_cell_changes(run_cli, template, marker, expected_cell, encoding):
    filled = impute_bytes(run_cli, template.format(marker).encode(encoding))
    assert filled == template.format(expected_cell).encode(encoding)


def test_random_files_differ_only_in_their_missing_cells(run_cli):
    rng = random.Random(0)
    for _ in range(40):
        rows = [["before", "smoke", "after"]]
        for _ in range(6):
            before, after = ("x" + "".join(rng.choices(' ,;"\n\r\té', k=3)) for _ in range(2))
            rows.append([before, rng.choice(["", "no", "yes"]), after])
        delimiter = rng.choice(",;\t")
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=delimiter, quoting=quoting).writerows(rows)
        filled = impute_bytes(run_cli, buffer.getvalue().encode(), "--delimiter", delimiter)
        actual = list(csv.reader(io.StringIO(filled.decode(), newline=""), delimiter=delimiter))
        assert actual == [[before, smoke or "yes", after] for before, smoke, after in rows]


def format_date(template, unit="days"):
    return lambda value: (datetime(2019, 1, 1) + timedelta(**{unit: value})).strftime(template)


@pytest.mark.parametrize(
    ("format_cell", "pattern"),
    [
        (lambda value: f"{value / 10:.2f}".replace(".", ","), r"\d+,\d0"),
        (lambda value: f"${1000 + 7 * value:,}.00", r"\$\d,\d{3}\.00"),
        (lambda value: f"{1000 + 7 * value:,},50 €".replace(",", ".", 1), r"\d\.\d{3},50 €"),
        (lambda value: f"({value + 5000})", r"\(\d+\)"),
        (lambda value: f"{value}KG", r"\d+KG"),
        (lambda value: f"{value / 10:.1f} %", r"\d+\.\d %"),
        (format_date("%d/%m/%Y"), r"\d\d/\d\d/20\d\d"),
        (format_date("%m/%d/%y"), r"\d\d/\d\d/\d\d"),
        (format_date("%a, %d %B %Y"), r"\w{3}, \d\d [A-Z][a-z]+ 20\d\d"),
        (format_date("%b %Y", "weeks"), r"[A-Z][a-z]{2} 20\d\d"),
        (format_date("%Y%m%d"), r"20\d{6}"),
        (format_date("%d.%m.%Y %H:%M:%S", "hours"), r"\d\d\.\d\d\.2019 \d\d:00:00"),
        (format_date("%I:%M %p", "minutes"), r"\d\d:\d\d [AP]M"),
    ],
)
def test_filled_values_have_the_notation_of_their_column(run_cli, format_cell, pattern):
    cells = [*map(format_cell, range(300, 900, 7)), *[""] * 6]
    content = "".join(f"{cell};x\n" for cell in ["value", *cells]).encode()
    Path("training.csv").write_bytes(content)
    run_cli("learn", "training.csv", "--criterion=bic", "--ignore=x", "--out=model.json")
    lines = impute_bytes(run_cli, content, "--draws=2", model="model.json").decode().splitlines()
    assert lines[0] == "value;x;draw"
    assert [line[-1] for line in lines[1:]] == ["1"] * len(cells) + ["2"] * len(cells)
    assert all(re.fullmatch(pattern + ";x;[12]", line) for line in lines[1:])
    assert len(set(lines[-6:])) > 1
    impute_bytes(run_cli, content, model="model.json")
    bits = mdlstudy.evaluate("model.json", "filled.csv")
    assert (bits.gaps, bits.unseen_rows) == (0, 0)
    assert bits.bits[-1] < bits.bits[:-6].max()


def test_percentages_follow_the_scale_of_the_file(run_cli):
    model = mdlstudy.learn(pd.DataFrame({"rate": [f"{value}%" for value in range(30, 71)]})).network
    mdlstudy.write_network(model, "model.json")
    filled = impute_bytes(run_cli, b"rate,id\n0.45,a\n0.62,b\n,c\n", model="model.json")
    assert float(filled.splitlines()[-1].removesuffix(b",c")) == pytest.approx(0.5, abs=0.02)


def test_another_format_becomes_csv(run_cli):
    pd.DataFrame({"lung": ["yes"], "either": [None], "note": ["a,b"]}).to_parquet("rows.parquet")
    run_cli("impute", "asia", "rows.parquet", "--out=filled.csv", "--draws=1")
    assert Path("filled.csv").read_text() == 'lung,either,note,draw\nyes,yes,"a,b",1\n'
    assert mdlstudy.impute("asia", "rows.parquet").iloc[0].tolist() == ["yes", "yes", "a,b"]


def test_evaluate_writes_the_bits_of_each_cell(run_cli):
    Path("rows.csv").write_text("smoke,lung\nyes,yes\nno,\n")
    run_cli("evaluate", "asia", "rows.csv", "--out=bits.csv")
    bits = pd.read_csv("bits.csv", keep_default_na=False, na_values=[""])
    assert list(bits) == ["bits", "unseen", "bits(smoke)", "bits(lung)"]
    assert (2 ** -bits["bits(smoke)"]).tolist() == pytest.approx([10 / 11, 0.5])
    assert (2 ** -bits["bits(lung)"]).tolist() == pytest.approx([0.1, float("nan")], nan_ok=True)
