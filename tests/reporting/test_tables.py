"""Summaries as Markdown and LaTeX tables."""

import pytest

from mdlstudy.reporting.markup import to_latex, to_markdown
from mdlstudy.reporting.tables import format_summary_table

from support.synthetic_results import TWO_CRITERIA, create_results, summarize_results


@pytest.fixture(scope="module")
def summary_cells():
    """A table with special characters in its names. The second method's error is an estimate."""
    error_functions = {"a_b|%": TWO_CRITERIA["a"], "[x]$": TWO_CRITERIA["b"]}
    results = create_results(error_functions, sample_sizes=[10])
    results["kl_se"] = results.hypothesis.map({"a_b|%": 0, "[x]$": 0.1})
    return format_summary_table(summarize_results(results).summarize_by_size(), swept_keys=[])


def test_markdown_escapes_names_and_marks_estimates(summary_cells):
    markdown = to_markdown(summary_cells)
    assert r"| a\_b\|% | 6.500 (" in markdown
    assert r"| \[x\]\$ | ≈7.750 (" in markdown


def test_latex_escapes_names_and_marks_estimates(summary_cells):
    latex = to_latex(summary_cells)
    assert r"a\_b\textbar{}\% & 6.500 (" in latex
    assert r"{[}x]\$ & $\approx$7.750" in latex
