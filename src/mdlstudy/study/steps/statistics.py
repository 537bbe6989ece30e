"""The step that runs every check of every claim on one group of studies."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mdlstudy.analysis.bootstrap import StudyBootstrap
from mdlstudy.analysis.checks import run_checks
from mdlstudy.analysis.hypotheses import split_estimator
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_named_results, write_result


def main(checks_path: OutputPath, evidence_group: str, **table_paths: list[Path]) -> None:
    """Check the claims on `table_paths`: the means by truth of each role, and `ROLE_candidates`.

    If `evidence_group` is `reread`, every reading of MDL and every estimator is checked.
    """
    tables = read_named_results(table_paths)
    readings = _list_readings(tables) if evidence_group == "reread" else ["mdl"]
    checks_by_reading = []
    for reading in readings:
        designs = _create_designs(tables, reading)
        checks = run_checks(designs, include_other_bands=evidence_group == "as_read")
        checks_by_reading.append(checks.assign(reading=reading))
    write_result(pd.concat(checks_by_reading), checks_path)


def _list_readings(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """List `mdl`, and then each hypothesis of the main studies that is `mdl` with options."""
    readings = ["mdl"]
    for role in ("sampled", "five", "exact"):
        if role in tables:
            hypotheses = tables[role].hypothesis.unique()
            readings += [name for name in hypotheses if name.startswith("mdl(")]
    return list(dict.fromkeys(readings))


def _create_designs(
    tables: Mapping[str, pd.DataFrame], reading: str
) -> dict[str, dict[str, StudyBootstrap | None]]:
    """Map each design, and then each source that the claims name, to its study or to None."""

    def create_bootstrap(
        role: str, exact_means: pd.DataFrame | None = None
    ) -> StudyBootstrap | None:
        if role not in tables:
            return None
        candidates = tables.get(f"{role}_candidates")
        return StudyBootstrap(tables[role], reading, candidates=candidates, exact_means=exact_means)

    sampled = create_bootstrap("sampled", exact_means=tables.get("exact"))
    paper_design = {
        "five": create_bootstrap("five"),
        "ten": sampled,
        "candidates": sampled,
        "five candidates": create_bootstrap("five_sampled"),
    }
    exact_design = {"ten": create_bootstrap("exact")}
    shared_sources = ["large"]
    if split_estimator(reading).criterion == "mdl":  # the remedies modify only the paper's own code
        shared_sources += ["remedies", "trees"]
    for source in shared_sources:
        paper_design[source] = create_bootstrap(f"{source}_sampled")
        exact_design[source] = create_bootstrap(f"{source}_exact")
    return {"paper": paper_design, "exact": exact_design}


if __name__ == "__main__":
    run_step(main)
