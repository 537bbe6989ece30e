"""Run directories and configs from earlier commits still run, and give the same results.

released/COMMIT/ has that commit's config.yaml, and the directory that its `mdlstudy init` wrote.
"""

import hashlib
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from support.run_directory import RunDirectory

RELEASED_668EF65 = Path(__file__).parent / "released/668ef65"
RELEASED_3CD816F = Path(__file__).parent / "released/3cd816f"

# Of the paper's tables at commit 668ef65.
STRUCTURE_DIGESTS = {"exhaustive": "7575932a9d629644", "stochastic": "35014adb18a24f28"}
TOTAL_KL_BITS = {"exhaustive": 4071.72411285, "stochastic": 21582.13523325}


def copy_init_directory(release_path, tmp_path):
    return RunDirectory(shutil.copytree(release_path / "init", tmp_path / "study"))


def test_the_init_directory_of_668ef65_gives_the_papers_tables(tmp_path):
    directory = copy_init_directory(RELEASED_668EF65, tmp_path)
    assert "figure_fig8" in directory.plan_rules()
    directory.build_targets("figures/fig2.pdf", "results/tables/stochastic.csv")
    for name, expected_digest in STRUCTURE_DIGESTS.items():
        table = pd.read_csv(directory.path / f"results/tables/{name}.csv")
        digest = hashlib.sha256("".join(table.structure).encode()).hexdigest()[:16]
        assert digest == expected_digest
        assert table.kl_bits.sum() == pytest.approx(TOTAL_KL_BITS[name], abs=1e-6, rel=0)


def test_the_init_directory_of_3cd816f_gives_the_stored_tables(tmp_path):
    directory = copy_init_directory(RELEASED_3CD816F, tmp_path)
    assert "figure_fig8" in directory.plan_rules()
    expected_paths = sorted(RELEASED_3CD816F.glob("tables/*.csv"))
    assert len(expected_paths) == 4
    targets = [f"results/tables/{path.name}" for path in expected_paths]
    directory.build_targets(*targets, "--configfile", RELEASED_3CD816F / "small.yaml")
    for target, expected_path in zip(targets, expected_paths, strict=True):
        expected = pd.read_csv(expected_path)
        table = pd.read_csv(directory.path / target)[expected.columns]
        if expected_path.stem == "named":
            # Its columns are now shuffled, so ties and local search may go another way.
            assert table.kl_bits.to_numpy() == pytest.approx(expected.kl_bits, rel=0.5)
            table = table.loc[:, :"hypothesis"]
            expected = expected.loc[:, :"hypothesis"]
        # Another processor or NumPy may round the last printed digit differently.
        pd.testing.assert_frame_equal(table, expected, rtol=0, atol=1e-9)


def test_the_config_of_3cd816f_plans_every_target(tmp_path):
    directory = RunDirectory.from_checkout(tmp_path)
    shutil.copy(RELEASED_3CD816F / "config.yaml", tmp_path)
    expected_rules = {"figure_fig8", "claims", "remedies", "trial_standings", "text_tables", "docs"}
    assert directory.plan_rules() >= expected_rules
    assert "has no study" not in directory.output


def test_the_config_of_668ef65_plans_the_audit_and_the_docs(tmp_path):
    directory = RunDirectory.from_checkout(tmp_path)
    directory.plan_rules()
    assert "has no study" not in directory.output
    shutil.copy(RELEASED_668EF65 / "config.yaml", tmp_path)
    expected_rules = {"claims", "findings_audit", "findings_criteria_conclusion", "docs"}
    assert directory.plan_rules() >= expected_rules
    assert "large_exact (audit.as_read.large_exact)" in directory.output


def load_small_audit_studies():
    """Load the studies of commit 668ef65 that the claims read, and give them few truths."""
    studies = yaml.safe_load((RELEASED_668EF65 / "config.yaml").read_text())["studies"]
    names = ("audit_five", "audit_sampled", "audit_exact", "remedies_exact")
    overrides = {
        "truths": {"variables": 5, "count": 22},
        "replicates": 1,
        "sample_sizes": [32, 128],
    }
    return {name: studies[name] | overrides for name in names}


def read_untested_claims(directory):
    claims = pd.read_csv(directory.path / "results/claims.csv")
    assert len(claims) == 24
    untested = claims[claims.verdict == "untested"]
    return set(zip(untested.claim, untested.design, strict=True))


@pytest.fixture(scope="module")
def built_directory(tmp_path_factory):
    studies = load_small_audit_studies()
    studies["criteria_random"] = studies["remedies_exact"] | {"criteria": ["mdl", "fnml"]}
    studies["criteria_networks"] = studies["criteria_random"] | {"truths": {"networks": ["asia"]}}
    directory = RunDirectory.from_checkout(tmp_path_factory.mktemp("built"), studies)
    directory.build_targets("docs")
    return directory


def test_the_docs_mark_a_claim_without_its_study_as_untested(built_directory):
    findings = built_directory.read_text("docs/results.md")
    assert "does not underfit a large sample † | untested | untested |" in findings
    assert "Other estimators are untested" in findings
    assert not re.search(r"\bnan\b", findings + built_directory.read_text("docs/findings.md"))


def test_no_claim_is_lost_when_a_criterion_is_rewritten_or_a_study_renamed(
    built_directory, tmp_path
):
    studies = load_small_audit_studies()
    studies["remedies_exact"]["criteria"] = ["MDL", "mdl( data_weight=2.0 )", "mdl(data_weight=2)"]
    studies["tiny"] = studies.pop("audit_five")
    directory = built_directory.copy_to(tmp_path / "copy")
    directory.write_studies(**studies)
    directory.build_targets("audit")
    assert "no study audit_five (audit.as_read.five)" in directory.output
    always_untested = {(13, "paper"), (14, "paper"), (14, "exact")}
    assert read_untested_claims(directory) == {(1, "paper"), *always_untested}
    assert "middle range | untested | – |" in directory.read_text("results/findings/audit.md")

    directory.write_config({"seed": 7, "studies": studies, "audit": {"as_read": {"five": "tiny"}}})
    directory.build_targets("results/claims.csv")
    assert read_untested_claims(directory) == always_untested
