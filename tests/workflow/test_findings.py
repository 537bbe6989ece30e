"""The findings of a small config, against tests/support/recompute_claims.py."""

import sys

from support.run_directory import REPOSITORY_ROOT, RunDirectory

RECOMPUTE_COMMAND = (sys.executable, str(REPOSITORY_ROOT / "tests/support/recompute_claims.py"))


def create_small_studies():
    fitted_baselines = ["independent", "complete", "chow_liu"]
    baselines = [*fitted_baselines, "min", "max"]
    remedies = ["mdl", "mdl(data_weight=2)", "mdl_tree"]
    exact = {
        "truths": {"variables": 5, "count": 33},
        "sample_sizes": [32, 128],
        "replicates": 2,
        "candidates": "all",
        "criteria": [*remedies, "fnml"],
        "baselines": baselines,
    }
    real = exact | {
        "truths": {"networks": ["asia", "cancer", "earthquake", "sachs", "survey"]},
        "baselines": ["chow_liu"],
        "max_parents": 2,
    }
    refitted_criteria = ["mdl(fit=kt)", "fnml(fit=kt)"]
    refitted_baselines = [f"{name}(fit=kt)" for name in fitted_baselines]
    law = exact | {"criteria": ["mdl"], "sample_sizes": [128], "baselines": []}
    small_law = law | {"truths": {"variables": 3, "count": 4}}
    return {
        "law_development": small_law | {"sample_sizes": [32, 512], "baselines": ["complete"]},
        **dict.fromkeys(["law_states", "law_trees", "law_sparse"], small_law),
        "law_networks": law | {"truths": {"networks": ["asia", "cancer"]}},
        "sampled": exact | {"criteria": remedies, "candidates": 20, "candidate_sets": 2},
        "exact": exact,
        "real": real,
        "refitted": real | {"criteria": refitted_criteria, "baselines": []},
        "reread": exact
        | {"criteria": ["mdl", *refitted_criteria], "baselines": baselines + refitted_baselines},
    }


def create_audit_roles():
    """Give each of the small studies several roles."""
    as_read = {"five": "exact", "five_sampled": "sampled"}
    for prefix in ("", "large_", "remedies_", "trees_"):
        as_read |= {f"{prefix}sampled": "sampled", f"{prefix}exact": "exact"}
    return {
        "as_read": as_read,
        "reseeded": {"exact": "reread"},
        "reread": {"exact": "reread"},
        "figure_5": {"sampled": "sampled", "exact": "exact"},
        "criteria": "exact",
        "networks": "real",
        "refitted": {"criteria": "reread", "networks": "refitted"},
    }


def test_the_committed_findings_are_short():
    assert len((REPOSITORY_ROOT / "docs/findings.md").read_text("utf-8").split()) < 1500


def test_the_conclusions_follow_from_the_raw_tables(tmp_path):
    directory = RunDirectory.from_checkout(tmp_path)
    directory.write_config(
        {"seed": 7, "studies": create_small_studies(), "audit": create_audit_roles()}
    )
    directory.build_targets("docs")
    findings = directory.read_text("docs/findings.md")
    assert findings.count("\n## ") == 4
    assert findings.count("<img") == 1
    assert "least mutual information |" in directory.read_text("docs/results.md")
    assert "MDL finds an edge once" in directory.read_text("README.md")
    headline = directory.read_text("results/findings/headline.md").strip()
    assert headline in directory.read_text("README.md")

    assert "\n0 disagreements" in directory.run_command(*RECOMPUTE_COMMAND)
    directory.edit_file("results/claims.csv", "3,exact,holds", "3,exact,fails")
    directory.edit_file("results/findings/search.md", "33 truths", "34 truths")
    output = directory.run_command(*RECOMPUTE_COMMAND, expect_failure=True)
    assert "claim (3, 'exact')" in output
    assert "search says '33 truths'" in output
