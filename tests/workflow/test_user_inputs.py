"""Sweeps, glob patterns, real tables and users' learners, in a study."""

import pandas as pd
import pytest

import mdlstudy

from support.examples import create_district_frame
from support.run_directory import RunDirectory, create_study_config

USER_SCRIPT = """
def learn_chain(data, *, seed, length):
    return list(zip(data.columns[:length], data.columns[1:]))

def learn_invalid(data):
    return [(data.columns[0], "nobody")]
"""
TABLE_PATH = "results/tables/s.csv"


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "mine.py").write_text(USER_SCRIPT)
    return RunDirectory.from_checkout(tmp_path)


def create_edge_sweep(*edge_counts):
    return create_study_config(
        baselines=["true_structure(fit=kt)"],
        learners=["mine.py:learn_chain(length=[1, 3])"],
        sweep={"truths.edges": list(edge_counts)},
    )


def read_table(directory, name):
    return pd.read_csv(directory.path / f"results/tables/{name}.csv")


def test_adding_a_value_to_a_sweep_computes_only_that_value(directory):
    directory.write_studies(s=create_edge_sweep(2))
    directory.build_targets(TABLE_PATH)
    directory.write_studies(s=create_edge_sweep(5, 2))
    written_paths = directory.build_targets("figures/s/sweep.png", "results/tables/s/times.csv")
    assert not [path for path in written_paths if "edges=2" in path]

    summary = read_table(directory, "s/summary").set_index(["hypothesis", "truths.edges"])
    assert summary.edges["true_structure(fit=kt)"].to_dict() == {5: 5, 2: 2}
    assert summary.skeleton_recall["true_structure(fit=kt)"].tolist() == [1, 1]
    assert summary.edges["mine.py:learn_chain(length=3)"].tolist() == [3, 3]
    times = read_table(directory, "s/times")
    assert len(times) == 8
    assert set(times.samples) == {14}


def test_the_error_for_an_invalid_graph_names_the_learner_and_the_sample(directory):
    directory.write_studies(s=create_study_config(learners=["mine.py:learn_invalid"], baselines=[]))
    output = directory.run_command("snakemake", TABLE_PATH, expect_failure=True)
    location = "on truth 0, sample size 128, replicate 0"
    assert f"{location}: learner mine.py:learn_invalid: unknown variable" in output


def test_a_table_gives_the_results_of_compare_and_is_tracked(directory):
    data_path = directory.path / "tables/a.csv"
    data_path.parent.mkdir()
    frame = mdlstudy.sample("asia", rows=200).assign(x=range(1000, 1400, 2))
    is_diagonal = frame.index.to_numpy()[:, None] == range(9)
    frame.mask(is_diagonal).to_csv(data_path, index=False)
    tables = [{"file": "tables/*.csv", "ignore": ["tub"]}, "haberman"]
    directory.write_studies(s={"data": tables, "folds": 4, "criteria": ["bic"], "baselines": []})
    directory.build_targets("results/tables/s/summary.csv")

    actual = read_table(directory, "s/summary").iloc[0]
    comparison = mdlstudy.compare(data_path, criteria="bic", folds=4, seed=7, ignore=["tub"])
    (expected,) = comparison.criteria
    assert actual.source == "tables/a.csv"
    assert actual.group == "tables/*.csv"
    assert actual.held_out_bits == pytest.approx(expected.held_out_bits)
    assert actual.edges == pytest.approx(expected.edges)

    directory.edit_file("tables/a.csv", "1398", "1001")
    written_paths = directory.build_targets(TABLE_PATH)
    fold_paths = {path for path in written_paths if path.startswith("results/folds")}
    assert fold_paths == {"results/folds/s/bic/0.csv.gz"}


def test_errors_and_notes_on_a_table_name_its_options_as_config_keys(directory):
    file_name = "my {own} $table's.csv"
    rows = "".join(f"{index},{label},{index % 2}\n" for index, label in enumerate(["x", "X"] * 20))
    (directory.path / file_name).write_text("id,a,b\n" + rows)
    study = {"data": [file_name], "folds": 2, "criteria": ["bic"], "baselines": []}
    directory.write_studies(s=study)
    output = directory.run_command("snakemake", TABLE_PATH, expect_failure=True)
    assert "`case: merge`" in output
    assert f"an option goes beside the file: {{file: {file_name}," in output

    directory.write_studies(s=study | {"data": [{"file": file_name, "case": "merge"}]})
    directory.build_targets(TABLE_PATH)
    assert "`keep" in directory.read_text("results/logs/folds/s/bic/0.log")


def test_the_limit_on_table_cells_is_that_of_compare(directory):
    data_path = directory.path / "districts.csv"
    create_district_frame().to_csv(data_path, index=False)
    study = {"data": [data_path.name], "folds": 2, "criteria": ["bdeu"], "baselines": []}
    directory.write_studies(default=study, small=study | {"max_cells": 200})
    directory.build_targets("results/tables/default.csv", "results/tables/small.csv")
    for name, max_cells in {"default": None, "small": 200}.items():
        comparison = mdlstudy.compare(
            data_path, criteria="bdeu", folds=2, seed=7, max_cells=max_cells
        )
        (expected,) = comparison.criteria
        table = read_table(directory, name)
        assert table.held_out_bits.mean() == pytest.approx(expected.held_out_bits)
        assert table.parameters.max() <= 8 * (max_cells or 1 << 16)


def test_exact_search_works_above_25_variables(directory):
    study = create_study_config(
        truths={"networks": ["insurance"]}, sample_sizes=[300], max_parents=3
    )
    directory.write_studies(all=study, local=study | {"candidates": "local"})
    directory.build_targets("results/tables/all.csv", "results/tables/local.csv")
    exact_bits = read_table(directory, "all").query("hypothesis == 'mdl'").mdl_bits.to_numpy()
    local_bits = read_table(directory, "local").query("hypothesis == 'mdl'").mdl_bits.to_numpy()
    assert len(exact_bits) > 0
    assert (exact_bits <= local_bits + 1e-6).all()


def test_a_table_takes_sampling_weights(directory):
    frame = mdlstudy.sample("asia", rows=200).assign(w=[1000, 3000] * 100)
    frame.to_csv(directory.path / "survey.csv", index=False)
    options = {"weights": "w", "weight_type": "sampling"}
    tables = [{"file": "survey.csv", **options}]
    directory.write_studies(s={"data": tables, "folds": 4, "criteria": ["bic"], "baselines": []})
    directory.build_targets("results/tables/s/summary.csv")
    (expected,) = mdlstudy.compare(frame, criteria="bic", folds=4, seed=7, **options).criteria
    assert read_table(directory, "s/summary").held_out_bits[0] == pytest.approx(
        expected.held_out_bits
    )
