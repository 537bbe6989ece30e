"""Verdicts, from a table of checks: on a part at some sample sizes, on a part, and on a claim."""

import numpy as np
import pandas as pd

from mdlstudy.analysis.checks import POOLED_LABEL
from mdlstudy.analysis.claims import CLAIMS
from mdlstudy.analysis.hypotheses import split_estimator
from mdlstudy.analysis.labels import format_list

_STRENGTH_BY_VERDICT = {"fails": 0, "unclear": 1, "untested": 2, "holds": 3}
_PHRASE_BY_VERDICT = {
    "holds": "holds",
    "partly": "turns on the statistic",
    "unclear": "is unclear",
    "fails": "fails",
}
_CLAIM_KEYS = ["claim", "design", "reading"]
_PART_KEYS = [*_CLAIM_KEYS, "part", "says"]


def compute_size_verdicts(checks: pd.DataFrame) -> pd.DataFrame:
    """Combine the statistics of each part, in each band and at each range of sample sizes."""
    keys = [*_PART_KEYS, "band", "sizes", "main", "decides"]
    rows = [
        (*key, _combine_verdicts(cell_checks, is_leading=cell_checks.number == 1))
        for key, cell_checks in checks.groupby(keys, sort=False)
    ]
    return pd.DataFrame(rows, columns=[*keys, "verdict"])


def compute_part_verdicts(checks: pd.DataFrame) -> pd.DataFrame:
    """Compute the verdict on each part. The column `where` describes at which sizes it holds."""
    rows = []
    for key, part_checks in checks.groupby(_PART_KEYS, sort=False):
        is_decisive = part_checks.decides.any()
        counted_checks = part_checks[part_checks.decides if is_decisive else part_checks.main]
        verdict = _combine_over_sizes(counted_checks)
        description = verdict
        if verdict in ("partly", "unclear"):
            description = _describe_by_size(compute_size_verdicts(counted_checks))
        rows.append((*key, is_decisive, counted_checks.added.all(), verdict, description))
    return pd.DataFrame(rows, columns=[*_PART_KEYS, "decides", "added", "verdict", "where"])


def compute_claim_verdicts(checks: pd.DataFrame) -> pd.DataFrame:
    """Compute each claim's `verdict` by its weakest first statistic, and that by `all_checks`."""
    decisive_checks = checks[checks.decides]
    rows = []
    for key, claim_checks in decisive_checks.groupby(_CLAIM_KEYS, sort=False):
        untested_parts = claim_checks.part[claim_checks.verdict == "untested"].unique()
        rows.append((*key, _combine_over_sizes(claim_checks), " ".join(untested_parts)))
    robustness = pd.DataFrame(rows, columns=[*_CLAIM_KEYS, "all_checks", "untested_parts"])
    table = robustness[_CLAIM_KEYS].merge(_select_weakest_first_statistics(decisive_checks))
    table = table.merge(robustness)
    return table.assign(
        verdict=table.verdict.mask(table.all_checks == "untested", "untested"),
        wording=[CLAIMS[number].wording for number in table.claim],
    )


def add_estimator_verdicts(claims: pd.DataFrame, reread_claims: pd.DataFrame) -> pd.DataFrame:
    """Add the verdict under each other estimator.

    Both arguments are results of `compute_claim_verdicts`; `reread_claims` has the other readings.
    """
    table = claims
    for reading, reading_claims in reread_claims.groupby("reading", sort=False):
        criterion, estimator = split_estimator(reading)
        if criterion == "mdl" and estimator != "laplace":
            column = f"verdict_{estimator}"
            verdicts = reading_claims[["claim", "design", "verdict"]]
            table = table.merge(verdicts.rename(columns={"verdict": column}), how="left")
            table = table.fillna({column: "untested"})
    return table


def find_reversed_claims(claims: pd.DataFrame) -> pd.Series:
    """Test, for each row, whether its claim holds under one search and fails under the other."""
    return claims.groupby("claim").verdict.transform(lambda group: {"holds", "fails"} <= {*group})


def _combine_verdicts(checks: pd.DataFrame, is_leading: pd.Series) -> str:
    """Combine `checks`: `fails` if all fail; `holds` if none fails and the leading ones hold."""
    verdicts = set(checks.verdict) - {"untested"}
    lacks_first_statistic = (checks.verdict[~checks.added] == "untested").any()
    if not verdicts or lacks_first_statistic:
        return "untested"
    if verdicts >= {"holds", "fails"}:
        return "partly"
    if verdicts == {"fails"}:
        return "fails"
    leading_verdicts = set(checks.verdict[is_leading]) - {"untested"}
    return "holds" if "fails" not in verdicts and leading_verdicts == {"holds"} else "unclear"


def _combine_over_sizes(checks: pd.DataFrame) -> str:
    return _combine_verdicts(checks, is_leading=checks.main & (checks.number == 1))


def _describe_by_size(size_verdicts: pd.DataFrame) -> str:
    if size_verdicts.verdict.nunique() == 1:
        return _PHRASE_BY_VERDICT[size_verdicts.verdict.iloc[0]]
    clauses = []
    for verdict, phrase in _PHRASE_BY_VERDICT.items():
        labels = list(size_verdicts.sizes[size_verdicts.verdict == verdict])
        if single_sizes := [label for label in labels if label != POOLED_LABEL]:
            clauses.append(f"{phrase} at N = {format_list(single_sizes)}")
        elif labels:
            clauses.append(f"{phrase} when sizes are pooled")
    return ", ".join(clauses)


def _select_weakest_first_statistics(checks: pd.DataFrame) -> pd.DataFrame:
    """Select each claim's main check of a first statistic with the worst verdict and margin."""
    first = checks[checks.main & ~checks.added]
    sign = np.where(first.side == "above", 1, -1)
    interval_widths = (first.high - first.low).clip(lower=1e-12)
    scored = first.assign(
        strength=first.verdict.map(_STRENGTH_BY_VERDICT),
        margin=sign * (first.estimate - first.threshold) / interval_widths,
    )
    weakest = scored.sort_values(["strength", "margin"]).drop_duplicates(_CLAIM_KEYS)
    columns = ["verdict", "estimate", "low", "high", "side", "threshold", "statistic"]
    return weakest[[*_CLAIM_KEYS, *columns]]
