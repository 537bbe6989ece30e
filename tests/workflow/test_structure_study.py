"""A study with a metric, corrupted samples, Gaussian truths, programs and failures."""

import pandas as pd

from support.run_directory import RunDirectory

LEARNERS = """
def join(data, count):
    return list(zip(data.columns[:count], data.columns[1:]))
"""


def test_a_study_of_structure_builds_its_tables_and_figures(tmp_path):
    study = {
        "truths": {"networks": ["asia", "survey"]},
        "sample_sizes": [200],
        "replicates": 2,
        "corruption": {"noise": 0.05, "hidden": 1},
        "criteria": [{"name": "Schwarz", "criterion": "bic"}],
        "learners": [
            {"name": "chain", "function": "mine.py:join(count=[1, 2])"},
            {"name": "slow", "command": "sh -c 'sleep 60' {data} {out}"},
        ],
        "baselines": ["true_structure"],
        "metric": "skeleton_f1",
        "timeout": 0.5,
        "on_error": "record",
    }
    numeric_study = {
        "truths": {"variables": 4, "count": 2, "edges": 3, "distribution": "mixed"},
        "sample_sizes": [200],
        "replicates": 1,
        "corruption": {"missing": 0.1},
        "criteria": ["hybrid"],
    }
    directory = RunDirectory.from_checkout(tmp_path, {"mine": study, "numeric": numeric_study})
    (tmp_path / "mine.py").write_text(LEARNERS)
    outputs = directory.build_targets("mine", "results/tables/numeric/summary.csv")
    figure_kinds = ("metric", "ranks", "critical_difference", "precision_recall")
    assert {f"figures/mine/{kind}.png" for kind in figure_kinds} <= outputs

    table = pd.read_csv(tmp_path / "results/tables/mine.csv", index_col="hypothesis")
    assert set(table.status["slow"]) == {"timeout"}
    assert set(table.skeleton_f1["true_structure"]) == {1}
    standings = pd.read_csv(tmp_path / "results/tables/mine/standings.csv")
    assert set(standings.hypothesis[:-1]) == {"Schwarz", "chain(count=1)", "chain(count=2)"}
    assert standings.iloc[-1][["hypothesis", "rank", "failed"]].tolist() == ["slow", 4, 1]
    assert "100%" in directory.read_text("results/tables/mine/summary.md")

    summary = pd.read_csv(tmp_path / "results/tables/numeric/summary.csv", index_col="hypothesis")
    assert 0 < summary.kl_bits["hybrid"] < summary.kl_bits["independent"]
    export_options = ("--truth", "0", "--sample-size", "200", "--out", "case")
    directory.run_command("mdlstudy", "export", "numeric", *export_options)
    assert pd.read_csv(tmp_path / "case/sample.csv").isna().any().all()
