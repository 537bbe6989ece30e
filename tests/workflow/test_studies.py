"""The jobs that a study runs, and the contents of its tables."""

import json
from typing import NamedTuple

import pandas as pd
import pytest
import yaml

from mdlstudy import read_network
from mdlstudy.graph.model_string import build_dag, parse_model_string

from support import reference
from support.run_directory import RunDirectory, create_study_config

ADDED_STUDIES = {
    "sampled": create_study_config(
        candidates=20, candidate_sets=2, criteria=["mdl(round_rows=true)"]
    ),
    "exact_search": create_study_config(
        criteria=["mdl", "mdl_tree", "mixture(draws=20)", "bic(fit=kt)", "chow_liu"]
    ),
    "real": create_study_config(
        truths={"networks": ["survey", "child"]}, candidates="local", max_parents=2
    ),
}


class CompletedRun(NamedTuple):
    directory: RunDirectory
    written_paths: set[str]
    tables: dict[str, pd.DataFrame]  # by study


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run of studies that a user adds with --configfile, and builds by their names."""
    directory = RunDirectory.from_checkout(tmp_path_factory.mktemp("added"))
    (directory.path / "more.yaml").write_text(yaml.safe_dump({"studies": ADDED_STUDIES}))
    written_paths = directory.build_targets(*ADDED_STUDIES, "--configfile", "more.yaml")
    tables = {
        name: pd.read_csv(directory.path / f"results/tables/{name}.csv") for name in ADDED_STUDIES
    }
    return CompletedRun(directory, written_paths, tables)


def test_an_invalid_config_stops_snakemake_before_any_job(tmp_path):
    directory = RunDirectory.from_checkout(tmp_path)
    config = {"studies": {"s": create_study_config(critera=[])}}
    (tmp_path / "more.yaml").write_text(yaml.safe_dump(config))
    output = directory.run_command(
        "snakemake", "paper", "--configfile", "more.yaml", expect_failure=True
    )
    assert "unknown key 'critera': did you mean 'criteria'?" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_figure_2_needs_only_the_five_variable_study(tmp_path):
    directory = RunDirectory.from_checkout(tmp_path)
    expected_rules = {"truths", "samples", "scores", "table", "summaries", "figure_fig2"}
    assert directory.plan_rules("figures/fig2.pdf") == expected_rules
    assert "stochastic" not in directory.output


def test_every_study_gets_a_summary_and_figures(run):
    for kind in ("error", "complexity", "excess", "ranks"):
        assert f"figures/exact_search/{kind}.png" in run.written_paths
    assert run.written_paths >= {"figures/real/error.svg", "results/tables/real/summary.csv"}
    summary_path = run.directory.path / "results/tables/exact_search/summary.csv"
    summary = pd.read_csv(summary_path, index_col="hypothesis")
    expected_means = run.tables["exact_search"].groupby("hypothesis").kl_bits.mean()
    assert summary.kl_bits.to_dict() == pytest.approx(expected_means.to_dict())


def test_tables_have_the_hypotheses_that_are_defined(run):
    exact = run.tables["exact_search"]
    real = run.tables["real"]
    sample_count = 7 * 2
    assert len(exact) == sample_count * (5 + 4)  # chow_liu is already one of the five baselines
    assert len(run.tables["sampled"]) == sample_count * 2 * (5 + 1)
    assert set(real[real.truth == "child"].hypothesis) == {"independent", "chow_liu", "mdl"}
    assert "complete" in set(real[real.truth == "survey"].hypothesis)
    mixture = exact[exact.hypothesis == "mixture(draws=20)"]
    assert mixture[["structure", "edges", "mdl_bits"]].isna().all(axis=None)
    errors = exact.pivot(index=["truth", "replicate"], columns="hypothesis", values="kl_bits")
    for name in ("mdl", "independent", "complete", "chow_liu"):
        assert errors[name].between(errors["min"] - 1e-9, errors["max"] + 1e-9).all()


def test_studies_with_the_same_truths_get_the_same_samples(run):
    def get_tree_errors(study_name):
        rows = run.tables[study_name].query("hypothesis == 'chow_liu' and candidate_set == 0")
        return rows.kl_bits.tolist()

    assert get_tree_errors("sampled") == get_tree_errors("exact_search")


def read_encoded_rows(sample_path, network):
    labels = pd.read_csv(sample_path, dtype=str)[list(network.names)]
    return [
        tuple(states.index(label) for states, label in zip(network.states, row, strict=True))
        for row in labels.itertuples(index=False)
    ]


@pytest.mark.parametrize(("study_name", "truth"), [("exact_search", "5"), ("real", "survey")])
def test_an_exported_row_agrees_with_the_reference(run, study_name, truth):
    command = ["mdlstudy", "export", study_name, f"--truth={truth}", "--sample-size=128"]
    command += ["--replicate=1", f"--out={study_name}", "--configfile=more.yaml"]
    run.directory.run_command(*command)
    export_path = run.directory.path / study_name
    assert json.loads((export_path / "truth.json").read_text())["format"] == 1
    network = read_network(export_path / "truth.json")
    true_joint = reference.compute_network_joint(network)
    sample_rows = read_encoded_rows(export_path / "sample.csv", network)

    table = run.tables[study_name].dropna(subset="structure")
    table = table[(table.truth.astype(str) == truth) & (table.replicate == 1)]
    assert len(table) >= 4
    for row in table.itertuples():
        parents = build_dag(parse_model_string(row.structure), network.names).parents
        estimator = "kt" if "kt" in row.hypothesis else "laplace"
        fitted_joint = reference.compute_fitted_joint(
            sample_rows, network.arities, parents, row.hypothesis, estimator
        )
        expected_mdl_bits = reference.compute_score("mdl", sample_rows, network.arities, parents)
        assert row.kl_bits == pytest.approx(
            reference.compute_kl(true_joint, fitted_joint), abs=1e-9
        )
        assert row.mdl_bits == pytest.approx(expected_mdl_bits, abs=1e-9)
    assert "exists" in run.directory.run_command(*command, expect_failure=True)
