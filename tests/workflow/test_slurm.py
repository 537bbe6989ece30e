"""The paper's tables on a real SLURM, which `.ci/slurm ./run pytest` provides."""

import os
import shutil
import subprocess
from typing import NamedTuple

import pytest

from support.run_directory import RunDirectory, wait_until

TABLE_PATHS = ["results/tables/exhaustive.csv", "results/tables/stochastic.csv"]


class SlurmJob(NamedTuple):
    id: str
    state: str
    memory: str  # such as 600M
    comment: str  # the rule and its wildcards


def run_slurm_command(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout


def is_test_cluster():
    """Test for a single node on loopback, since no job must be submitted to a shared cluster."""
    if not (shutil.which("sinfo") and "SLURM_CONF" in os.environ):
        return False
    addresses = run_slurm_command("sinfo", "--noheader", "--Node", "--format=%o").split()
    return addresses == ["127.0.0.1"]


def list_jobs(*flags):
    output = run_slurm_command("squeue", "--noheader", "--sort=i", "--format=%i|%T|%m|%k", *flags)
    return [SlurmJob(*line.split("|", 3)) for line in output.splitlines()]


def cancel_writing_job(directory):
    """Cancel and return a scoring job that has a partial output, if there is one."""
    for partial_path in directory.path.glob("results/scores/stochastic/*/*/.partial*"):
        sample_size, hypothesis = partial_path.parts[-3:-1]
        for job in list_jobs():
            if job.comment.endswith(f"stochastic_{sample_size}_{hypothesis}_0"):
                run_slurm_command("scancel", job.id)
                return job
    return None


@pytest.mark.skipif(
    not is_test_cluster(),
    reason="no SLURM test cluster is running: start one with .ci/slurm ./run pytest",
)
def test_tables_equal_the_local_ones_after_a_cancelled_job(tmp_path):
    local_directory = RunDirectory.from_checkout(tmp_path / "local")
    local_directory.build_targets(*TABLE_PATHS)
    cluster_directory = RunDirectory.from_checkout(tmp_path / "cluster")
    flags = ["--profile", "profiles/slurm", "--slurm-status-command", "squeue"]
    process = cluster_directory.start_process("snakemake", *TABLE_PATHS, *flags)

    cancelled_job = wait_until(lambda: cancel_writing_job(cluster_directory), process)
    output, _ = process.communicate()
    assert process.returncode == 0, output

    attempts = [job for job in list_jobs("--states=all") if job.comment == cancelled_job.comment]
    doubled_memory = f"{2 * int(cancelled_job.memory.removesuffix('M'))}M"
    assert [(job.state, job.memory) for job in attempts[-2:]] == [
        ("CANCELLED", cancelled_job.memory),
        ("COMPLETED", doubled_memory),
    ]
    for table_path in TABLE_PATHS:
        assert cluster_directory.read_bytes(table_path) == local_directory.read_bytes(table_path)
