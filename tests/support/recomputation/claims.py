"""The checks, the verdicts and the conclusion about the paper's claims.

Checks are nested as `checks[claim, design][letter][size label, statistic number]`, and a part that
is untested has none. Verdicts are `verdicts[claim, design]`.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from recomputation.claim_parts import PARTS
from recomputation.results import Interval, Subset, compute_bootstrap_interval
from recomputation.verifier import format_interval, format_list

_OTHER_ESTIMATORS = ("kt", "bdeu")


class Check(NamedTuple):
    verdict: str
    interval: Interval


def verify_claims_conclusion(run, verifier, headline):
    checks = _verify_checks(run, verifier, "as_read")
    reseeded_checks = _verify_checks(run, verifier, "reseeded")
    laplace_verdicts = _compute_claim_verdicts(_verify_checks(run, verifier, "reread"))
    estimator_verdicts = [
        _compute_claim_verdicts(_verify_checks(run, verifier, "reread", estimator))
        for estimator in _OTHER_ESTIMATORS
    ]
    verdicts = _compute_claim_verdicts(checks)
    all_checks = _combine_all_checks(checks)
    reseeded = _compute_claim_verdicts(reseeded_checks)
    reversed_claims = _find_reversed_claims(verdicts)

    verdicts_by_column = {
        "verdict": verdicts,
        "all_checks": all_checks,
        "verdict_reseeded": reseeded,
    }
    for estimator, other_verdicts in zip(_OTHER_ESTIMATORS, estimator_verdicts, strict=True):
        verdicts_by_column[f"verdict_{estimator}"] = other_verdicts
    _verify_claims_table(run, verifier, verdicts_by_column, reversed_claims)
    _verify_part_tables(run, verifier, checks)

    conclusion = verifier.read_finding("claims_conclusion")
    _verify_verdict_counts(conclusion, verdicts, reversed_claims)
    _verify_verdict_counts(headline, verdicts, reversed_claims)
    _verify_verdict_rows(conclusion, verdicts, all_checks)
    _verify_seed_sentence(conclusion, verdicts, reseeded)

    finding = verifier.read_finding("claims")
    finding.expect_phrase(
        f"reverses {_format_claims(reversed_claims) if reversed_claims else 'no claim'}"
    )
    _verify_quoted_statistics(run, finding, checks)
    _verify_seed_sentence(finding, verdicts, reseeded)
    for other_verdicts in estimator_verdicts:
        _verify_estimator_sentence(finding, laplace_verdicts, other_verdicts)
    finding.expect_no_other_number()


def _list_decisive_sizes(sample_sizes, size_scope):
    """Map the label of each decisive check to its sample sizes, with the main check first."""
    if size_scope == "change":
        if len(sample_sizes) == 1:
            return {}
        return {f"{sample_sizes[0]:,} to {sample_sizes[-1]:,}": sample_sizes}
    if size_scope == "largest" or len(sample_sizes) == 1:
        return {f"{sample_sizes[-1]:,}": sample_sizes[-1:]}
    return {"pooled": sample_sizes} | {f"{size:,}": [size] for size in sample_sizes}


def _check_statistic(subset, statistic):
    interval = compute_bootstrap_interval(statistic.measure(subset))
    bounds = np.array([interval.low, interval.high])
    is_on_side = np.round(statistic.side * (bounds - statistic.threshold), 9) > 0
    if is_on_side.all():
        return Check("holds", interval)
    return Check("unclear" if is_on_side.any() else "fails", interval)


def _check_part(part, study, estimator, exact_study):
    checks = {}
    for label, sample_sizes in _list_decisive_sizes(study.sample_sizes, part.size_scope).items():
        subset = Subset(study, part.band, sample_sizes, estimator, exact_study)
        for number, statistic in enumerate(part.statistics, start=1):
            with suppress(LookupError):
                checks[label, number] = _check_statistic(subset, statistic)
    return checks


def _compute_checks(run, evidence, estimator):
    studies = {role: run.get_study(name) for role, name in run.roles.get(evidence, {}).items()}
    checks = defaultdict(dict)
    for (claim, letter), part in PARTS.items():
        for design, role in part.role_by_design.items():
            part_checks = {}
            if role in studies:
                part_checks = _check_part(part, studies[role], estimator, studies.get("exact"))
            checks[claim, design][letter] = part_checks
    return checks


def _verify_checks(run, verifier, evidence, estimator="laplace"):
    """Compute and return the checks of one set of studies, comparing them with those reported."""
    checks = _compute_checks(run, evidence, estimator)
    flat_checks = {
        (claim, design, letter, label, number): check
        for (claim, design), parts in checks.items()
        for letter, part_checks in parts.items()
        for (label, number), check in part_checks.items()
    }
    reading = "mdl" if estimator == "laplace" else f"mdl(fit={estimator})"
    rows = run.read_reported_table(f"audit/parts/{evidence}.csv")
    rows = rows[rows.decides & (rows.verdict != "untested") & (rows.reading == reading)]
    rows = rows.set_index(["claim", "design", "part", "sizes", "number"])
    unmatched_keys = set(flat_checks) ^ set(rows.index)
    verifier.compare("checks", f"{evidence}, {reading}: unmatched checks", unmatched_keys, set())
    for key in set(flat_checks) & set(rows.index):
        subject = f"{evidence}, {reading}, {key}"
        verifier.compare("checks", subject, flat_checks[key].verdict, rows.loc[key].verdict)
        verifier.compare_interval(subject, flat_checks[key].interval, rows.loc[key])
    return checks


def _combine_checks(checks_by_part):
    """Combine a list of checks for each part. A part's first check is its leading one."""
    verdicts = {check.verdict for checks in checks_by_part for check in checks}
    if not verdicts:
        return "untested"
    if verdicts == {"fails"}:
        return "fails"
    if "fails" in verdicts:
        return "partly" if "holds" in verdicts else "unclear"
    leading_verdicts = {checks[0].verdict for checks in checks_by_part if checks}
    return "holds" if leading_verdicts == {"holds"} else "unclear"


def _combine_all_checks(checks):
    verdicts = {}
    for (claim, design), parts in checks.items():
        if all(parts[letter] or PARTS[claim, letter].is_added for letter in parts):
            checks_by_part = [list(part_checks.values()) for part_checks in parts.values()]
            verdicts[claim, design] = _combine_checks(checks_by_part)
        else:
            verdicts[claim, design] = "untested"
    return verdicts


def _compute_claim_verdicts(checks):
    """Give each claim the weakest verdict of its first statistics, at their main sample sizes."""
    verdicts = {}
    for (claim, design), combined_verdict in _combine_all_checks(checks).items():
        first_verdicts = {
            next(iter(part_checks.values())).verdict
            for letter, part_checks in checks[claim, design].items()
            if part_checks and not PARTS[claim, letter].is_added
        }
        verdicts[claim, design] = "untested"
        if combined_verdict != "untested":
            verdicts[claim, design] = min(first_verdicts, key=["fails", "unclear", "holds"].index)
    return verdicts


def _find_reversed_claims(verdicts):
    return sorted(
        claim
        for (claim, design), verdict in verdicts.items()
        if design == "paper" and {verdict, verdicts.get((claim, "exact"))} == {"holds", "fails"}
    )


def _verify_claims_table(run, verifier, verdicts_by_column, reversed_claims):
    table = run.read_reported_table("claims.csv").set_index(["claim", "design"])
    for claim, design in verdicts_by_column["verdict"]:
        row = table.loc[claim, design]
        recomputed = [verdicts[claim, design] for verdicts in verdicts_by_column.values()]
        reported = [row.get(column, "untested") for column in verdicts_by_column]
        verifier.compare(
            "verdicts",
            f"claim {(claim, design)}",
            [*recomputed, claim in reversed_claims],
            [*reported, row["reversed"]],
        )


def _verify_part_tables(run, verifier, checks):
    for row in run.read_reported_table("audit/by_part.csv").query("decides").itertuples():
        part_checks = list(checks[row.claim, row.design][row.part].values())
        subject = f"part {row.claim}{row.part}, {row.design}"
        verifier.compare("verdicts", subject, _combine_checks([part_checks]), row.verdict)
    for row in run.read_reported_table("audit/by_size.csv").query("decides").itertuples():
        part_checks = checks[row.claim, row.design][row.part]
        size_checks = [check for (label, _), check in part_checks.items() if label == row.sizes]
        subject = f"part {row.claim}{row.part}, {row.design}, {row.sizes}"
        verifier.compare("verdicts", subject, _combine_checks([size_checks]), row.verdict)


def _format_claims(claims):
    return f"{'claims' if len(claims) > 1 else 'claim'} {format_list(claims)}"


def _verify_verdict_counts(finding, verdicts, reversed_claims):
    counts = Counter(verdict for (_, design), verdict in verdicts.items() if design == "paper")
    finding.expect_phrase(f"{counts['holds'] or 'none'} of the paper's 14 claims hold")
    finding.expect_phrase(f"and {counts['fails'] or 'none'} fail")
    finding.expect_phrase(f"reverses {len(reversed_claims) or 'none'}.")
    for verdict in {"unclear", "untested"} & set(counts):
        verb = "are" if counts[verdict] > 1 else "is"
        finding.expect_phrase(f"{counts[verdict]} {verb} {verdict}")


def _verify_verdict_rows(finding, verdicts, all_checks):
    """Verify the cells of each claim's row, which are in the order of the claims."""

    def format_cell(key):
        if key not in verdicts:
            return "|"
        robustness = "" if all_checks[key] == verdicts[key] else f" ({all_checks[key]})"
        return f"{verdicts[key]}{robustness} |"

    for claim in sorted({claim for claim, _ in verdicts}):
        finding.expect_phrase(f"| {format_cell((claim, 'paper'))} {format_cell((claim, 'exact'))}")


def _list_tested_keys(verdicts, other_verdicts):
    return [key for key in verdicts if "untested" not in (verdicts[key], other_verdicts[key])]


def _verify_seed_sentence(finding, verdicts, reseeded_verdicts):
    tested = _list_tested_keys(verdicts, reseeded_verdicts)
    unchanged_count = sum(verdicts[key] == reseeded_verdicts[key] for key in tested)
    phrase = f"{unchanged_count} of {len(tested)} verdicts stay"
    finding.expect_phrase(phrase, is_present=bool(tested))


def _verify_estimator_sentence(finding, laplace_verdicts, other_verdicts):
    tested = _list_tested_keys(laplace_verdicts, other_verdicts)
    changed = [key for key in tested if other_verdicts[key] != laplace_verdicts[key]]
    phrase = f"{len(tested) - len(changed)} of {len(tested)} stay the same"
    if changed:
        phrase += f"; it changes {_format_claims(sorted({claim for claim, _ in changed}))}"
    finding.expect_phrase(phrase, is_present=bool(tested))


def _verify_quoted_statistics(run, finding, checks):
    """Verify the numbers in the list of claims that the conclusion discusses."""

    def get_main_interval(claim, design, letter, number=1):
        part_checks = checks[claim, design][letter]
        return next(check.interval for key, check in part_checks.items() if key[1] == number)

    def format_main_interval(*key, number=1):
        return format_interval(get_main_interval(*key, number))

    def format_main_percentage(*key, number=1):
        return f"{get_main_interval(*key, number).estimate:.0%}"

    def format_by_size(claim, design, letter):
        return format_list(
            f"{check.interval.estimate:z.2f} at N = {label}"
            for (label, number), check in checks[claim, design][letter].items()
            if number == 1 and label != "pooled"
        )

    exact = run.get_study(run.roles["as_read"]["exact"])
    complex_truths = Subset(exact, "complex", exact.sample_sizes)
    complex_check = _check_statistic(complex_truths, PARTS[6, "a"].statistics[0])
    phrases = [
        f"halvings of error, is {format_main_interval(6, 'exact', 'a')}",
        f"{format_main_interval(6, 'exact', 'a', number=2)} if we compare mean errors",
        f"first figure is {format_interval(complex_check.interval)}",
        f"above 0.9, and is {format_by_size(7, 'paper', 'b')}",
        f"the tree wins in {format_main_percentage(8, 'paper', 'a')}",
        f"exact search it wins in {format_main_percentage(8, 'exact', 'a')}",
        f"{format_main_interval(9, 'paper', 'a')} on very simple",
        f"{format_main_interval(9, 'paper', 'b')} on complex",
        *_describe_correlation_steps(run.get_study(run.roles["as_read"]["five_sampled"])),
        f"on {format_main_percentage(12, 'exact', 'b')} of truths, "
        f"and {format_main_percentage(12, 'exact', 'b', number=2)} of its error",
        f"they save is {format_by_size(14, 'exact', 'a')}",
        f"are trees, it is {format_by_size(14, 'exact', 'b')}",
    ]
    for phrase in phrases:
        finding.expect_phrase(phrase)


def _describe_correlation_steps(study):
    """Yield the phrase about part 9d for each step in sample size, if there are several steps."""
    if len(study.sample_sizes) <= 2:
        return
    part = PARTS[9, "d"]
    for smaller, larger in pairwise(study.sample_sizes):
        subset = Subset(study, part.band, [smaller, larger])
        checks = [_check_statistic(subset, statistic) for statistic in part.statistics]
        wording = _combine_checks([checks]).replace("partly", "turns on the statistic")
        yield f"{wording} from N = {smaller:,} to {larger:,}"
