"""The rules that combine checks into verdicts, on synthetic studies."""

import pandas as pd
import pytest

from mdlstudy.analysis.checks import run_checks
from mdlstudy.analysis.verdicts import (
    add_estimator_verdicts,
    compute_claim_verdicts,
    compute_part_verdicts,
    find_reversed_claims,
)

from support.claim_scenarios import create_constant, create_study, is_odd_truth


def check_scenario(overrides, source="ten", reading="mdl"):
    designs = {"paper": {source: create_study(overrides, reading)}}
    return run_checks(designs, include_other_bands=True).assign(reading=reading)


def evaluate_claim(number, overrides, source="ten"):
    """Return a claim's row of verdicts, and the description of where each of its parts holds."""
    checks = check_scenario(overrides, source).query(f"claim == {number}")
    return compute_claim_verdicts(checks).iloc[0], list(compute_part_verdicts(checks)["where"])


def test_a_claim_whose_parts_disagree_holds_partly_by_all_checks():
    claim, descriptions = evaluate_claim(5, {"chow_liu": create_constant(1.5)})
    assert (claim.all_checks, claim.verdict) == ("partly", "fails")
    assert descriptions == ["holds", "fails", "holds"]


def test_a_claim_that_depends_on_pooling_sizes_holds_partly_by_all_checks():
    overrides = {"mdl_tree": lambda complexity, size: 0.1 if size == 512 else 9}
    claim, descriptions = evaluate_claim(14, overrides, "remedies")
    assert (claim.all_checks, claim.verdict) == ("partly", "fails")
    assert descriptions == ["holds at N = 512, fails at N = 32 and 128"]


def test_a_claim_that_depends_on_the_statistic_holds_partly_by_all_checks():
    overrides = {
        "mdl": create_constant(1),
        "mdl_tree": lambda complexity, size: 0.001 if is_odd_truth(complexity) else 9,
    }
    claim, descriptions = evaluate_claim(14, overrides, "remedies")
    assert claim.all_checks == "partly"
    assert descriptions == ["turns on the statistic"]


def test_a_band_that_the_paper_does_not_name_changes_no_verdict():
    overrides = {
        "mdl": create_constant(0.19),
        "mdl_tree": lambda complexity, size: 0.2 if complexity < 0.1 else 0.01,
    }
    checks = check_scenario(overrides, "remedies").query("claim == 14")
    assert set(checks.verdict[checks.band == "very simple"]) == {"fails"}
    assert compute_claim_verdicts(checks).verdict.item() == "holds"


def test_a_claim_fails_if_every_check_fails():
    claim, _ = evaluate_claim(14, {"mdl_tree": create_constant(4)}, "remedies")
    assert claim.all_checks == claim.verdict == "fails"


def test_a_claim_with_failing_and_unclear_checks_is_unclear_by_all_checks():
    def compute_tree_error(complexity, size):
        if size > 32:
            return 9
        return 1.1 if is_odd_truth(complexity) else 0.9

    overrides = {"mdl": create_constant(1), "mdl_tree": compute_tree_error}
    claim, _ = evaluate_claim(14, overrides, "remedies")
    assert (claim.all_checks, claim.verdict) == ("unclear", "fails")


def test_an_added_part_without_its_study_is_untested_and_the_others_decide():
    checks = run_checks({"paper": {"remedies": create_study({}), "trees": None, "five": None}})
    claims = compute_claim_verdicts(checks.assign(reading="mdl")).set_index("claim")
    assert claims.verdict.to_dict() == {1: "untested", 13: "holds", 14: "holds"}
    assert claims.untested_parts[14] == "b"


@pytest.mark.parametrize(("chow_liu_kt_error", "expected"), [(0.01, "fails"), (9, "holds")])
def test_another_estimator_changes_neither_a_failure_nor_a_reversal(chow_liu_kt_error, expected):
    overrides = {
        "chow_liu": create_constant(0.01),
        "mdl(fit=kt)": create_constant(1),
        "chow_liu(fit=kt)": create_constant(chow_liu_kt_error),
    }
    checks = pd.concat([check_scenario(overrides), check_scenario({}).assign(design="exact")])
    kt_claims = compute_claim_verdicts(check_scenario(overrides, reading="mdl(fit=kt)"))
    rows = add_estimator_verdicts(compute_claim_verdicts(checks), kt_claims).query("claim == 8")
    assert list(rows.verdict) == ["fails", "holds"]
    assert list(rows.verdict_kt) == [expected, "untested"]
    assert find_reversed_claims(rows).all()
