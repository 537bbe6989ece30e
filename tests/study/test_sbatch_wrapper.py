"""The wrapper of `sbatch`, around a mock that rejects the first submissions."""

import os
import subprocess
import sys

import pytest

from mdlstudy.study.execution.sbatch_wrapper import LOG_PATH, install_sbatch_wrapper

MOCK_SBATCH_TEMPLATE = """#!/bin/sh
echo attempt >> attempts
if [ $(wc -l < attempts) -le {rejection_count} ]; then echo "sbatch: error: {error}" >&2; exit 1; fi
echo "$1"; cat
"""


@pytest.fixture
def install_mocks(tmp_path, monkeypatch):
    def install(error, rejection_count=1, queued_jobs=""):
        scripts = {
            "sbatch": MOCK_SBATCH_TEMPLATE.format(error=error, rejection_count=rejection_count),
            "squeue": f"#!/bin/sh\necho {queued_jobs}\n",
        }
        for name, script in scripts.items():
            (tmp_path / name).write_text(script)
            (tmp_path / name).chmod(0o755)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        install_sbatch_wrapper(sys.executable)

    return install


@pytest.mark.parametrize(
    ("error", "expected_status", "expected_stdout"),
    [
        ("QOSMaxSubmitJobPerUserLimit", 0, "a 'word'\nthe script"),
        ("AssocGrpSubmitJobsLimit", 0, "a 'word'\nthe script"),
        ("invalid partition specified", 1, ""),
    ],
)
def test_only_a_full_queue_is_retried(install_mocks, error, expected_status, expected_stdout):
    install_mocks(error)
    command = ["sbatch", "a 'word'", "/dev/stdin"]
    result = subprocess.run(command, input="the script", capture_output=True, text=True)
    assert result.returncode == expected_status
    assert result.stdout == expected_stdout
    assert error in (result.stderr if expected_status else LOG_PATH.read_text())


@pytest.mark.parametrize(
    ("queued_jobs", "rejection_count", "is_submitted"),
    [("", 2, False), ("", 1, True), ("17", 2, True)],
)
def test_account_limit_is_a_failure_if_the_queue_is_empty(
    install_mocks, queued_jobs, rejection_count, is_submitted
):
    install_mocks("AssocMaxSubmitJobLimit", rejection_count, queued_jobs)
    result = subprocess.run(["sbatch", "job"], capture_output=True, text=True)
    assert (result.returncode == 0) == is_submitted
    assert ("set slurm_account" in result.stderr) != is_submitted
