"""Escaping for LaTeX."""

import shutil
import subprocess

import pandas as pd
import pytest

from mdlstudy.reporting.latex import escape_latex
from mdlstudy.reporting.markup import to_latex

# The rules are those of booktabs, which the smallest installations lack.
PREAMBLE = r"""\documentclass{article}
\let\toprule\hline \let\midrule\hline \let\bottomrule\hline
\begin{document}
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("α≤1", r"$\alpha$$\leq$1"),
        ("pc --fast", "pc -{}-fast"),
        ("Zu\u0308rich", r"Z\"{u}rich"),
        ("中", r"{\ifdefined\Umathcode 中\else{[}U+4E2D]\fi}"),
        ("a\r\x1b", "a {[}U+001B]"),
    ],
)
def test_text_is_escaped(text, expected):
    assert escape_latex(text) == expected


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_pdflatex_compiles_any_name(tmp_path):
    code_points = [*range(0x460), *range(0x1E00, 0x1F00), *range(0x2000, 0x2270), 0x4E2D, 0x1F600]
    names = [
        "".join(map(chr, code_points[start : start + 8])) for start in range(0, len(code_points), 8)
    ]
    table = pd.DataFrame({"Method": [*names, "[1]", "* a", "中"], "Error": "1"})
    (tmp_path / "table.tex").write_text(PREAMBLE + to_latex(table) + r"\end{document}", "utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert result.returncode == 0, result.stdout.decode(errors="replace")
    assert b"Missing character" not in (tmp_path / "table.log").read_bytes()
