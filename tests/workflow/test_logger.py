"""A run prints its progress, the cause of a failure, and the paths of its results."""

import os
import pty
import shutil
import subprocess
from math import ceil

import pytest

from snakemake_logger_plugin_mdlstudy import summarize_paths

from support.run_directory import REPOSITORY_ROOT, RunDirectory

SNAKEFILE = """
rule all:
    input: expand("results/sums/{n}.txt", n=range(15)), "figures/single.txt"

rule part:
    output: "results/parts/{n}.txt", "results/unused/{n}.txt"
    shell: "touch {output}"

rule sum:
    input: rules.part.output[0]
    output: "results/sums/{n}.txt"
    shell: "touch {output}"

rule single:
    output: "figures/single.txt"
    shell: "touch {output}"

rule logged_failure:
    output: "failures/{status}"
    log: "failures/{status}.log"
    params: padding="x" * 5000
    shell: "echo 'Error: the cause' >{log}; : {params.padding}; exit {wildcards.status}"

rule silent_failure:
    output: "silent"
    shell: "exit 3"

logger.info("The user's note on planning.")

onsuccess:
    logger.info("The user's note on success.")
"""


@pytest.fixture
def directory(tmp_path):
    shutil.copytree(REPOSITORY_ROOT / "profiles", tmp_path / "profiles")
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    return RunDirectory(tmp_path)


def test_a_run_prints_progress_and_the_log_file_has_every_job(directory):
    planning_output, _, run_output = directory.run_command("snakemake").partition(
        "Running 32 jobs.\n"
    )
    assert "The user's note on planning." in planning_output
    assert len(planning_output.splitlines()) <= 6
    *progress_lines, user_note, last_line = run_output.splitlines()
    finished_counts = [int(line.partition(" of 32 jobs done")[0]) for line in progress_lines]
    assert finished_counts == [ceil(32 * tenth / 10) for tenth in range(1, 10)]
    assert user_note == "The user's note on success."
    assert last_line.startswith("Done in 0:")
    assert last_line.endswith("Results: figures/single.txt, results/sums/")
    (log_path,) = directory.path.glob(".snakemake/log/*")
    assert log_path.read_text().count("rule part:") == 15

    assert "Nothing to be done" in directory.run_command("snakemake").splitlines()[-1]


def test_a_quiet_run_prints_only_the_users_notes(directory):
    _, *lines = directory.run_command("snakemake", "single", "--quiet").splitlines()
    assert lines == ["The user's note on planning.", "The user's note on success."]


def test_jobs_are_listed_on_request(directory):
    assert directory.plan_rules() == {"all", "part", "sum", "single"}
    assert "reason: Missing output" in directory.output
    job_counts = directory.run_command("snakemake", "--dry-run", "--quiet").split()
    assert job_counts[-2:] == ["total", "32"]
    output = directory.run_command("snakemake", "single", "--printshellcmds")
    assert "rule single:" in output
    assert "touch figures/single.txt" in output


def test_a_failure_shows_its_cause(directory):
    targets = ["failures/1", "failures/137", "silent"]
    output = directory.run_command("snakemake", *targets, "--keep-going", expect_failure=True)
    heading = "Rule logged_failure failed (status=1). From failures/1.log:"
    assert f"{heading}\nError: the cause\n" in output
    assert "exit status 137" in output
    assert "Error in rule silent_failure" in output
    assert "exit status 3" in output
    assert "x" * 100 not in output  # a long command is shortened
    assert output.splitlines()[-1].startswith("Stopped with 0 of 3 jobs done")

    quiet_output = directory.run_command("snakemake", "failures/1", "--quiet", expect_failure=True)
    assert "From failures/1.log:\nError: the cause\n" in quiet_output
    assert "x" * 100 not in quiet_output


def test_a_terminal_gets_a_progress_bar(directory):
    reader_descriptor, terminal_descriptor = pty.openpty()
    environment = directory.environment | {"TERM": "xterm"}
    subprocess.run(
        ["snakemake", "single"], cwd=directory.path, env=environment, stderr=terminal_descriptor
    )
    os.close(terminal_descriptor)
    output = b""
    with os.fdopen(reader_descriptor, "rb") as reader:
        while b"Done in" not in output:
            output += reader.read1()
    assert b"1 of 1 jobs" in output


def test_many_results_are_summarized_by_their_directories(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = []
    for name in ("figures/mine", "results/tables/mine"):
        (tmp_path / name).mkdir(parents=True)
        paths += [f"{name}/{index}" for index in range(5)]
    summary = summarize_paths([*paths, "results/tables/mine.csv"])
    assert summary == ["figures/mine/", "results/tables/"]
    assert summarize_paths(paths[:2]) == paths[:2]
