"""The `text` target on a user's file, and a script that recomputes it with no shared code."""

import shutil
import subprocess
import sys
from collections import namedtuple

import pandas as pd
import pytest
import yaml

from mdlstudy.text.corpus import load_state_of_the_union

from support import recompute_text
from support.run_directory import REPOSITORY_ROOT, RunDirectory

TEXT_FILENAME = "my {own} $text's.txt"

TextStudy = namedtuple("TextStudy", "directory missing_file_output")


@pytest.fixture(scope="module")
def text_study(tmp_path_factory):
    """The built study, and Snakemake's output before the text file existed."""
    directory = RunDirectory.from_checkout(tmp_path_factory.mktemp("text"))
    settings = yaml.safe_load((REPOSITORY_ROOT / "config.yaml").read_text())["text"]
    settings |= {"corpus": [TEXT_FILENAME], "smallest": 20, "sizes": 12, "replicates": 2}
    settings["markov"] |= {"tokens": [4], "events": 20_000}
    directory.write_config({"seed": 7, "studies": {}, "text": settings})
    missing_file_output = directory.run_command("snakemake", "text", expect_failure=True)
    (directory.path / TEXT_FILENAME).write_text(load_state_of_the_union()[:50_000], "utf-8")
    directory.build_targets("text")
    return TextStudy(directory, missing_file_output)


def test_user_text_is_validated_studied_and_tracked(text_study):
    assert f"{TEXT_FILENAME}: no such file" in text_study.missing_file_output

    directory = text_study.directory
    assert directory.read_bytes("figures/text_bits.png").startswith(b"\x89PNG")
    assert directory.read_bytes("figures/text_pruning.png").startswith(b"\x89PNG")
    findings = directory.read_text("results/findings/text.md")
    assert "the file named in the config" in findings
    assert "| characters | `compressed` | holds (2/2) |" in findings
    assert "| words | `dense` | not within this corpus (0/2) |" in findings
    assert "| words | MDL pruning |" in findings
    assert "the text named in" in directory.read_text("results/findings/text_conclusion.md")

    directory.edit_file(TEXT_FILENAME, "Senate", "senior")
    planned_rules = directory.plan_rules("text")
    assert "text_corpus" in planned_rules
    assert "text_markov_scores" not in planned_rules


def test_model_comparison_uses_the_samples_of_the_scores(text_study):
    results_directory = text_study.directory.path / "results/text"
    whole_orders = pd.read_csv(results_directory / "pruning.csv").query("model == 'whole'")
    paired = whole_orders.merge(
        pd.read_csv(results_directory / "scores.csv").query("code == 'dense'")
    )
    assert len(paired) == len(whole_orders) == 2 * 6 * 6
    assert paired.held_out_bits.tolist() == pytest.approx(paired.judge_bits.tolist())


def run_recompute_script(results_directory):
    command = [sys.executable, recompute_text.__file__, results_directory]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_derived_table_matches_the_recomputation(text_study):
    results_directory = text_study.directory.path / "results"
    assert all(recompute_text.recompute_tables(results_directory / "text").values())  # none empty
    _, mismatches = recompute_text.compare_tables(results_directory)
    assert mismatches == []
    assert run_recompute_script(results_directory).returncode == 0


@pytest.mark.parametrize(
    ("name", "corrupt_table"),
    [
        ("verdicts", lambda table: table.replace("not within this corpus", "fails")),
        ("switches", lambda table: table.assign(switch=table.switch * 1.001)),
        ("cost_ratios", lambda table: table.assign(cost_ratio=table.highest)),
        ("extrapolations", lambda table: table[1:]),
        ("extrapolation_check", lambda table: table.assign(bound_held=table.bound_held - 1)),
    ],
)
def test_recomputation_detects_a_wrong_table(text_study, tmp_path, name, corrupt_table):
    shutil.copytree(text_study.directory.path / "results/text", tmp_path / "text")
    path = tmp_path / f"text/{name}.csv"
    corrupt_table(pd.read_csv(path)).to_csv(path, index=False)
    process = run_recompute_script(tmp_path)
    assert process.returncode == 1
    assert process.stdout.startswith(f"{name}.csv: ")
