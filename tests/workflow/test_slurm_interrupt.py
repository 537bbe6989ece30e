"""Ctrl-C while the queue is full, with mocks of SLURM's commands."""

import os
import signal

import pytest

from support.run_directory import RunDirectory, wait_until

SNAKEFILE = """
import sys
from mdlstudy.study.execution import sbatch_wrapper
from mdlstudy.study.planning import snakemake_internals

rule all:
    input: expand("{index}.out", index=range(12))

rule job:
    output: "{index}.out"
    resources: runtime=1, mem_mb=10, slurm_partition="test"
    shell: "touch {output}"

onstart:
    assert snakemake_internals.is_slurm_executor(workflow)
    sbatch_wrapper.install_sbatch_wrapper(sys.executable)
    sbatch_wrapper.start_rejection_reporter()
    snakemake_internals.patch_slurm_cancellation(workflow, sbatch_wrapper.stop_submissions)
"""
# The queue holds two jobs, and accepts any number once they are cancelled.
SCRIPT_BY_COMMAND = {
    "sbatch": """
        for id in 101 102; do mkdir job$id 2>/dev/null && echo $id && exit; done
        if [ -e cancelled ]; then touch submitted_late; echo 103; exit; fi
        echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1
    """,
    "scancel": 'echo "$@" >> cancelled',
    "scontrol": "echo 'MinJobAge = 300 sec'",
    **dict.fromkeys(["sacct", "sacctmgr", "sinfo", "squeue", "sshare"], ""),
}


@pytest.mark.parametrize("send_signal", [os.killpg, os.kill])
def test_interrupt_cancels_the_queued_jobs_and_submits_no_more(tmp_path, send_signal):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    mock_directory = tmp_path / "mocks"
    mock_directory.mkdir()
    for command, script in SCRIPT_BY_COMMAND.items():
        (mock_directory / command).write_text(f"#!/bin/sh\n{script}\n")
        (mock_directory / command).chmod(0o755)
    directory = RunDirectory(tmp_path)
    directory.environment["PATH"] = f"{mock_directory}{os.pathsep}{directory.environment['PATH']}"
    process = directory.start_process("snakemake", "--executor=slurm", "--jobs=20")
    try:
        wait_until(lambda: "QOSMaxSubmitJobPerUserLimit" in process.stdout.readline(), process)
        send_signal(process.pid, signal.SIGINT)
        output, _ = process.communicate(timeout=30)
    finally:
        process.kill()
    assert "Traceback" not in output
    assert "sbatch failed" not in output
    job_ids, job_name = directory.read_text("cancelled").splitlines()
    assert sorted(job_ids.split()) == ["101", "102"]
    assert job_name.startswith("--name=")
    assert not (tmp_path / "submitted_late").exists()
