"""The step that gives a verdict on each claim, and tests its robustness."""

from pathlib import Path

import pandas as pd

from mdlstudy.analysis.verdicts import (
    add_estimator_verdicts,
    compute_claim_verdicts,
    compute_part_verdicts,
    compute_size_verdicts,
    find_reversed_claims,
)
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result

_KEY_COLUMNS = ["claim", "design"]


def main(
    as_read_path: Path,
    reseeded_path: Path,
    reread_path: Path,
    claims_path: OutputPath,
    by_part_path: OutputPath,
    by_size_path: OutputPath,
    readings_path: OutputPath,
) -> None:
    """Derive verdicts from the checks as read, with another seed, and with other readings."""
    checks = read_result(as_read_path)
    write_result(compute_part_verdicts(checks).drop(columns="reading"), by_part_path)
    write_result(compute_size_verdicts(checks).drop(columns="reading"), by_size_path)

    as_read = compute_claim_verdicts(checks)
    reseeded = compute_claim_verdicts(read_result(reseeded_path))
    reread = compute_claim_verdicts(read_result(reread_path))
    write_result(_compare_seeds(as_read, reseeded, reread), claims_path)
    write_result(_compare_readings(reread), readings_path)


def _compare_seeds(
    as_read: pd.DataFrame, reseeded: pd.DataFrame, reread: pd.DataFrame
) -> pd.DataFrame:
    """Join each claim's verdict with its verdict under the other seed."""
    reseeded = reseeded[[*_KEY_COLUMNS, "verdict", "estimate"]]
    as_read = add_estimator_verdicts(as_read, reread)
    claims = as_read.merge(reseeded, on=_KEY_COLUMNS, suffixes=("", "_reseeded"))
    return claims.drop(columns="reading").assign(reversed=find_reversed_claims(claims))


def _compare_readings(reread: pd.DataFrame) -> pd.DataFrame:
    """Join the verdict under each other reading with that under plain `mdl`."""
    tested = reread.drop(columns="wording").query("verdict != 'untested'")
    is_plain = tested.reading == "mdl"
    plain_verdicts = tested.loc[is_plain, [*_KEY_COLUMNS, "verdict"]]
    readings = tested[~is_plain].merge(plain_verdicts, on=_KEY_COLUMNS, suffixes=("", "_as_read"))
    return readings.assign(changed=readings.verdict != readings.verdict_as_read)


if __name__ == "__main__":
    run_step(main)
