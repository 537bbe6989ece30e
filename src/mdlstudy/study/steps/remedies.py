"""The step that tests the paper's two remedies on a further study."""

from pathlib import Path

from mdlstudy.analysis.bootstrap import StudyBootstrap
from mdlstudy.analysis.checks import run_checks
from mdlstudy.analysis.verdicts import compute_claim_verdicts, compute_part_verdicts
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result


def main(means_path: Path, claims_path: OutputPath, design: str) -> None:
    """Derive verdicts from the study's means by truth, and label them with `design`."""
    bootstrap = StudyBootstrap(read_result(means_path))
    checks = run_checks({design: {"remedies": bootstrap}}).assign(reading="mdl")
    scopes = compute_part_verdicts(checks)[["claim", "where"]]
    claims = compute_claim_verdicts(checks).drop(columns="reading")
    write_result(claims.merge(scopes), claims_path)


if __name__ == "__main__":
    run_step(main)
