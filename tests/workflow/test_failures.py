"""A run that is killed, duplicated, edited or out of disk space never leaves a wrong table."""

import os
import signal

import pytest

from support.run_directory import RunDirectory, create_study_config, wait_until

TABLE_PATH = "results/tables/s.csv"
TABLE_STEP_PATH = "src/mdlstudy/study/steps/table.py"

# Scoring blocks while a file named `pause` exists, so that a test can act during a job.
BLOCKING_CRITERION = """
import pathlib, time

def score_family(family):
    pathlib.Path("started").touch()
    while pathlib.Path("pause").exists():
        time.sleep(0.05)
    return family.counts.size - (family.counts == 0).sum() * 2.5
"""
FILE_SIZE_LIMIT_CODE = """
import resource, sys
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
import gzip
"""
FAILING_LOCKS_TEMPLATE = """
import errno, fcntl, os

def raise_error(*_):
    raise OSError(errno.{error_name}, os.strerror(errno.{error_name}))

fcntl.flock = fcntl.lockf = raise_error
"""


@pytest.fixture(scope="module")
def built_directory(tmp_path_factory):
    study = create_study_config(criteria=["blocking.py:score_family", "bic"], baselines=[])
    directory = RunDirectory.from_checkout(tmp_path_factory.mktemp("built"), {"s": study})
    (directory.path / "blocking.py").write_text(BLOCKING_CRITERION)
    directory.build_targets(TABLE_PATH)
    return directory


@pytest.fixture
def expected_table(built_directory):
    return built_directory.read_bytes(TABLE_PATH)


@pytest.fixture
def directory(built_directory, tmp_path):
    """A copy that has the parts of the table, but not the table."""
    directory = built_directory.copy_to(tmp_path / "copy")
    (directory.path / TABLE_PATH).unlink()
    (directory.path / "started").unlink()
    return directory


@pytest.fixture
def paused_run(directory):
    """A Snakemake process whose scoring job is blocked."""
    (directory.path / "pause").touch()  # the criterion looked this file up, so its job reruns
    process = directory.start_process("snakemake", TABLE_PATH)
    wait_until((directory.path / "started").exists, process)
    yield process
    (directory.path / "pause").unlink(missing_ok=True)
    process.wait()


def test_a_killed_run_resumes(directory, paused_run, expected_table):
    os.killpg(paused_run.pid, signal.SIGKILL)
    paused_run.communicate()
    (directory.path / "pause").unlink()
    assert not (directory.path / TABLE_PATH).exists()

    written_paths = directory.build_targets(TABLE_PATH)
    assert not [path for path in written_paths if "/samples/" in path]
    assert directory.read_bytes(TABLE_PATH) == expected_table
    assert not list(directory.path.glob("results/**/.partial*"))


def test_a_second_run_in_the_directory_is_rejected(directory, paused_run, expected_table):
    output = directory.run_command("snakemake", TABLE_PATH, expect_failure=True)
    assert "another run is working in this directory" in output
    (directory.path / "pause").unlink()
    paused_run.communicate()
    assert paused_run.returncode == 0
    assert directory.read_bytes(TABLE_PATH) == expected_table


def test_a_code_change_during_a_run_stops_it(directory, paused_run):
    directory.edit_file(TABLE_STEP_PATH, "1 << 20", "1 << 19")
    (directory.path / "pause").unlink()
    output, _ = paused_run.communicate()
    assert "changed during this run" in output
    assert not (directory.path / TABLE_PATH).exists()


def test_a_failed_write_names_the_file_and_the_next_run_recovers(directory, expected_table):
    # As on a full disk, the table's write fails after its first kilobytes.
    directory.edit_file(TABLE_STEP_PATH, "\nimport gzip\n", FILE_SIZE_LIMIT_CODE)
    output = directory.run_command("snakemake", TABLE_PATH, expect_failure=True)
    assert f"Error while making {TABLE_PATH}" in output
    assert not list(directory.path.glob("results/tables/*.csv"))

    directory.edit_file(TABLE_STEP_PATH, FILE_SIZE_LIMIT_CODE, "\nimport gzip\n")
    directory.build_targets(TABLE_PATH)
    assert directory.read_bytes(TABLE_PATH) == expected_table


@pytest.mark.parametrize(("error_name", "flags"), [("ENOSYS", []), ("ENOLCK", ["--nolock"])])
def test_a_run_succeeds_on_a_file_system_without_locks(
    directory, expected_table, error_name, flags
):
    site_path = directory.path / "site"
    site_path.mkdir()
    (site_path / "sitecustomize.py").write_text(
        FAILING_LOCKS_TEMPLATE.format(error_name=error_name)
    )
    directory.environment["PYTHONPATH"] = str(site_path)
    directory.build_targets(TABLE_PATH, *flags)
    assert "This file system has no locks" in directory.output
    assert directory.read_bytes(TABLE_PATH) == expected_table
