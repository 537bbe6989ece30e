"""What the commands print and write."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdlstudy

from support.api_examples import create_indicator_network, write_model


def test_json_agrees_with_the_output_files_and_with_python(run_cli):
    run_cli("sample", "survey", "--rows", 400, "--seed", 2, "--out", "rows.csv.gz")
    frame = mdlstudy.sample("survey", rows=400, seed=2)
    assert pd.read_csv("rows.csv.gz").equals(frame.astype(str))

    learned = run_cli("learn", "rows.csv.gz", "--json", "--fit=kt", "--out=a.json", "--out=a.dot")
    expected = mdlstudy.learn(frame)
    for key in ("structure", "parents", "bits", "optimal"):
        assert learned.json[key] == getattr(expected, key)

    scored = run_cli(
        "score", "rows.csv.gz", "--structure=a.dot", "--truth=survey", "--fit=kt", "--json"
    )
    assert scored.json["bits"] == pytest.approx(expected.bits, rel=1e-12)
    assert scored.json["parameters"] == expected.parameters
    assert scored.json["kl_bits"] == run_cli("kl", "survey", "a.json", "--json").json["kl_bits"] > 0

    compared = run_cli("compare", "rows.csv.gz", "--json")
    assert compared.json["criteria"] == [vars(row) for row in mdlstudy.compare(frame).criteria]


@pytest.mark.parametrize(
    ("command", "expected_keys"),
    [
        (
            "learn rows.csv",
            "learner criterion structure parents forms bits optimal lower_bound discretized "
            "parameters rows edges probability_error notes",
        ),
        ("compare rows.csv -c bic", "criteria folds rows discretized notes target base_rate"),
        ("score rows.csv --structure asia", "criterion structure bits parameters edges rows notes"),
        (
            "query asia --target lung",
            "target states given soft_evidence do probabilities low high mean mean_low mean_high "
            "quantiles standard_error mean_standard_error notes",
        ),
        (
            "evaluate asia rows.csv",
            "bits_per_row standard_error rows gaps unseen_bits_per_row unseen_rows notes",
        ),
    ],
)
def test_json_keys(run_cli, command, expected_keys):
    run_cli("sample", "asia", "--rows", 50, "--out", "rows.csv")
    assert list(run_cli(*command.split(), "--json").json) == expected_keys.split()


def test_infinite_kl_is_valid_json(run_cli):
    run_cli("sample", "asia", "--rows", 3000, "--out", "rows.csv")
    run_cli("learn", "rows.csv", "--out", "smoothed.json")
    assert run_cli("kl", "smoothed.json", "asia", "--json").json == {"kl_bits": "inf"}


def test_force_overwrites_a_file(run_cli):
    Path("rows.csv").write_text("old")
    run_cli("sample", "asia", "--out", "rows.csv", "--force")
    assert Path("rows.csv").read_text() == run_cli("sample", "asia").stdout


def test_markup_and_control_characters_in_names_are_escaped(run_cli):
    names = ["[red]$\\oops$", "a->b\x1b[2J"]
    labels = ["=1+1", "-3", 'say "a,b"']
    pd.DataFrame(dict.fromkeys(names, labels * 20)).to_csv("rows.csv", index=False)
    result = run_cli(
        "learn", "rows.csv", "--require", "->".join(names), "--out", "n.bif", "--plot", "n.svg"
    )
    assert result.exit_code == 0
    assert names[0] in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    assert "'-3' as minus_3" in result.stderr
    run_cli("sample", "n.bif", "--out", "sampled.csv")
    assert set(pd.read_csv("sampled.csv")[names[0]]) == {"'=1+1", *labels[1:]}
    assert run_cli("score", "sampled.csv", "--structure", "n.bif").exit_code == 0


def test_predict_escapes_spreadsheet_formulas(run_cli):
    states = ["=1+1", "@cmd", 'a,"b"', "-5", ""]
    model_file = write_model(create_indicator_network(states))
    pd.DataFrame({"y": [f"#{code}" for code in range(5)]}).to_csv("rows.csv", index=False)
    result = run_cli("predict", model_file, "rows.csv", "--target", "x")
    header, *rows = csv.reader(io.StringIO(result.stdout))
    assert header == ["predicted", *(f"p({state})" for state in states)]
    assert [row[0] for row in rows] == ["'=1+1", "'@cmd", 'a,"b"', "-5", ""]


def test_evaluate_reports_rows_with_unseen_labels_separately(run_cli):
    Path("rows.csv").write_text("smoke,lung\nno,\nyes,yes\npipe,yes\nno,maybe\npipe,\n")
    expected_bits = -np.log2([0.5, 0.05, 0.055, 0.5, 1])

    result = run_cli("evaluate", "asia", "rows.csv", "--out", "bits.csv", "--json")
    assert result.json["bits_per_row"] == pytest.approx(expected_bits[:2].mean())
    assert result.json["unseen_bits_per_row"] == pytest.approx(expected_bits[2:].mean())
    assert [result.json[key] for key in ("rows", "unseen_rows", "gaps")] == [2, 3, 13]
    for expected_text in ("2 cells of 'smoke'", "'pipe'", "1 cell of 'lung'"):
        assert expected_text in result.stderr
    written = pd.read_csv("bits.csv")
    assert written.bits.tolist() == pytest.approx(expected_bits)
    assert written.unseen.tolist() == [0, 0, 1, 1, 1]

    summary = run_cli("evaluate", "asia", "rows.csv").stdout
    assert "2.6610 over 2 rows" in summary
    assert "3 rows with a label" in summary


def test_evaluate_has_no_mean_if_every_row_has_an_unseen_label(run_cli):
    Path("rows.csv").write_text("smoke,lung\npipe,yes\n")
    assert run_cli("evaluate", "asia", "rows.csv", "--json").json["bits_per_row"] is None


def test_query_gives_the_posterior(run_cli):
    evidence = ["--given", "smoke=yes", "--given", "xray = yes"]
    result = run_cli("query", "asia", "--target", "lung", *evidence, "--json")
    assert result.json["probabilities"]["yes"] == pytest.approx(0.098 / (0.098 + 0.9 * 0.059672))


def test_query_accepts_equals_signs_and_escapes_control_characters(run_cli):
    model_file = write_model(create_indicator_network(["<=5", "\x1b[2J"], name="a=b"))
    assert "#0  1\n" in run_cli("query", model_file, "--target", "y", "--given", "a=b=<=5").stdout
    assert "\\x1b[2J" in run_cli("query", model_file, "--target", "a=b").stdout


def test_query_reads_a_missing_marker_as_no_evidence(run_cli):
    result = run_cli("query", "asia", "--target", "lung", "--given", "smoke=?", "--json")
    assert result.json["given"] == {}
    assert "'?'" in result.json["notes"][0]


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("predict asia rows.csv --target lung --target=bronc", "--target"),
        ("learn zoo -c bic --criterion aic", "--criterion"),
        ("sample asia --out a.csv --out b.csv", "--out"),
    ],
)
def test_a_repeated_option_with_one_value_is_a_usage_error(run_cli, command, flag):
    result = run_cli(*command.split())
    assert result.exit_code == 2
    assert f"{flag} takes one value, and is given 2 times" in result.stderr


def test_a_flag_may_be_repeated(run_cli):
    assert run_cli("query", "asia", "--target", "lung", "--json", "--json").json["target"] == "lung"
