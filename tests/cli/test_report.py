"""`learn --report`."""

from pathlib import Path

import pytest

from support.reports import create_special_rows, get_text, parse_html

pytestmark = pytest.mark.usefixtures("working_directory")


def test_report_names_the_file_and_words_options_as_flags(run_cli):
    create_special_rows(200).to_csv("rows.csv", index=False)
    result = run_cli("learn", "rows.csv", "-c", "hybrid", "--report", "report.html")
    assert result.exit_code == 0
    assert "Wrote report.html" in result.stderr
    page = parse_html(Path("report.html").read_text(encoding="utf-8"))
    assert page.findtext(".//h1") == "Bayesian network of rows.csv"
    assert "(see --keep)" in get_text(page)
    for text in (result.stdout, get_text(page)):
        assert "the posterior under an approximation of hybrid" in text


@pytest.mark.parametrize(
    ("filename", "message"), [("link.html", "is the input"), ("report.txt", "must end in")]
)
def test_an_invalid_report_path_is_refused_before_learning(run_cli, filename, message):
    Path("rows.csv").write_text("a,b\n")
    Path("link.html").symlink_to("rows.csv")
    result = run_cli("learn", "rows.csv", "--report", filename, "--force")
    assert result.exit_code == 1
    assert message in result.stderr
    assert Path("rows.csv").read_text() == "a,b\n"
