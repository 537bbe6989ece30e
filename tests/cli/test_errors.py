"""Invalid input: a message, exit code 1, and no change to any file."""

from pathlib import Path

import pytest


def run_failing_command(run_cli, command, content_by_filename):
    """Run `command` among these files, check that it fails cleanly, and return its last line."""
    for filename, content in content_by_filename.items():
        Path(filename).write_text(content)
    result = run_cli(*command.split())
    assert result.exit_code == 1
    assert result.stdout == ""
    assert {path.name: path.read_text() for path in Path().iterdir()} == content_by_filename
    return result.stderr.splitlines(keepends=True)[-1]


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("learn rows.csv --out new.json --out old.json", "old.json exists"),
        ("learn rows.csv --out new.json --plot new.txt", "must end in"),
        ("learn rows.csv --average --out new.bif", "--average gives an average"),
        ("learn rows.csv -c mixture --out new.dot", "mixture gives an average"),
        ("learn rows.csv --out nowhere/new.json", "no directory nowhere"),
        ("learn rows.csv --out old.json --force -c nonsense", "unknown criterion"),
        ("learn old.json --out old.json --force", "is the input"),
        ("learn absent.csv", "absent.csv: No such file"),
        ("sample asia --out rows.csv", "rows.csv exists"),
        ("sample asia --rows 0 --out new.csv", "must be a positive integer"),
        ("sample asai", "did you mean 'asia'"),
        ("score rows.csv --structure [a|b][b|a]", "cycle"),
        ("score rows.csv --structure [a][c]", "unknown variable 'c'"),
        ("score rows.csv --structure a->b", "write it as [A][B|A]"),
        ("compare rows.csv --folds 9", "number of rows"),
        ("compare rows.csv --folds 1", "--folds must be from 2"),
        ("learn rows.csv --require a->b --require b->a", "in --require, the edges form a cycle"),
    ],
)
def test_errors_of_learning_and_sampling(run_cli, command, expected_message):
    files = {"rows.csv": "a,b\n0,1\n1,0\n", "old.json": "old"}
    assert expected_message in run_failing_command(run_cli, command, files)


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("query asia --target lungs", "did you mean 'lung'"),
        ("query asia --target lung --given smok=yes", "did you mean 'smoke'"),
        ("query asia --target lung --given smoke=pipe", "'pipe' matches no state of 'smoke'"),
        ("query asia --target lung --given smoke", "VARIABLE=VALUE"),
        ("query asia --target lung --given lung=yes", "'lung' is named twice"),
        ("query asia --target lung --given tub=yes --given tub=no", "'tub' is named twice"),
        ("query asia --target smoke --given tub=yes --given either=no", "evidence is impossible"),
        ("predict asia rows.csv --target asia", "row 3 of the data is impossible"),
        ("predict asia rows.csv --target asia --out p.csv", "with 'tub=yes', 'either=no'\n"),
        ("evaluate asia rows.csv --out p.csv", "row 3 of the data is impossible"),
        ("evaluate alarm rows.csv", "no column is a variable of the model"),
        ("predict asia rows.csv --target tub --ignore nope", "unknown column 'nope'"),
        ("predict asia rows.csv --target tub --out rows.csv --force", "is the input"),
        ("predict asia rows.csv --target tub --out old.csv", "--force"),
        ("evaluate asia rows.csv --out old.csv", "--force"),
        ("predict asia rows.csv --target asia --out old.csv --force", "impossible"),
    ],
)
def test_errors_of_inference(run_cli, command, expected_message):
    files = {"rows.csv": "smoke,tub,either\nno,no,no\nno,,\nno,yes,no\n", "old.csv": "old"}
    assert expected_message in run_failing_command(run_cli, command, files)
