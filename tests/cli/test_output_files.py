"""Output files: permissions, symlinks, inputs, signals, concurrent writers and write errors."""

import os
import resource
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

import mdlstudy
from mdlstudy._runtime.user_files import write_user_file

MAIN_COMMAND = [sys.executable, "-c", "from mdlstudy.cli.main import main; main()"]
TIMEOUT_SECONDS = 120
OUTPUT_COMMANDS = [
    "sample asia --out out.csv",
    "predict asia rows.csv --target lung --out out.csv",
    "evaluate asia rows.csv --out out.csv",
    "learn rows.csv -c bic --no-probabilities --out out.json",
    "learn rows.csv -c bic --no-probabilities --plot out.svg",
    "learn rows.csv -c bic --no-probabilities --report out.html",
    "compare rows.csv -c bic --folds 2 --plot out.svg",
]


@pytest.fixture(autouse=True)
def write_rows(working_directory):
    mdlstudy.sample("asia", rows=50)[["smoke", "dysp"]].to_csv("rows.csv", index=False)


def get_mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def list_filenames():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("command", OUTPUT_COMMANDS)
def test_force_writes_through_a_symlink_and_keeps_the_mode(run_cli, command):
    link_path = Path(command.split()[-1])
    target_path = Path("private/target")
    target_path.parent.mkdir()
    target_path.write_text("old")
    target_path.chmod(0o640)
    link_path.symlink_to(target_path)
    assert run_cli(*command.split()).exit_code == 1
    assert run_cli(*command.split(), "--force").exit_code == 0
    assert link_path.is_symlink()
    assert target_path.read_text() != "old"
    assert get_mode(target_path) == 0o640
    assert [*target_path.parent.iterdir()] == [target_path]


@pytest.mark.parametrize("command", OUTPUT_COMMANDS)
def test_a_file_created_after_the_check_is_not_replaced(run_cli, monkeypatch, command):
    output_path = Path(command.split()[-1])
    monkeypatch.setattr(os, "fsync", lambda _: output_path.write_text("the other writer's"))
    result = run_cli(*command.split())
    assert result.exit_code == 1
    assert f"{output_path}: File exists" in result.stderr
    assert output_path.read_text() == "the other writer's"
    assert list_filenames() == [output_path.name, "rows.csv"]


def test_a_new_file_has_the_default_mode():
    mdlstudy.write_network(mdlstudy.read_network("asia"), "new.json")
    assert get_mode("new.json") == get_mode("rows.csv")


def test_a_symlink_to_a_special_file_is_refused():
    os.mkfifo("pipe")
    Path("link.json").symlink_to("pipe")
    with pytest.raises(mdlstudy.InputError, match="not a regular file"):
        mdlstudy.write_network(mdlstudy.read_network("asia"), "link.json")
    assert Path("pipe").is_fifo()


def test_a_replacement_is_private_while_it_is_written():
    with write_user_file(Path("rows.csv"), overwrite=True) as temporary_path:
        temporary_path.write_text("new")
        assert get_mode(temporary_path) == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="needs permission to change a file's owner")
def test_a_replaced_file_keeps_its_owner_and_group():
    os.chown("rows.csv", 1234, 5678)
    with write_user_file(Path("rows.csv"), overwrite=True):
        pass
    status = Path("rows.csv").stat()
    assert (status.st_size, status.st_uid, status.st_gid) == (0, 1234, 5678)


def test_redirected_standard_input_is_not_overwritten():
    original_text = Path("rows.csv").read_text()
    arguments = ["predict", "asia", "-", "--target=lung", "--out=rows.csv", "--force"]
    with Path("rows.csv").open() as stdin:
        process = subprocess.run([*MAIN_COMMAND, *arguments], stdin=stdin, capture_output=True)
    assert process.returncode == 1
    assert b"rows.csv is the input" in process.stderr
    assert Path("rows.csv").read_text() == original_text


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_termination_leaves_no_partial_file(signal_number):
    def restore_default_action():  # nohup passes on an ignored SIGHUP
        signal.signal(signal_number, signal.SIG_DFL)

    command = [*MAIN_COMMAND, "sample", "asia", "--rows=20000000", "--out=out.csv.gz"]
    with subprocess.Popen(command, preexec_fn=restore_default_action) as process:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while len(list_filenames()) == 1 and process.poll() is None:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        process.send_signal(signal_number)
    assert process.returncode == -signal_number
    assert list_filenames() == ["rows.csv"]


@pytest.mark.parametrize(
    "command", ["sample asia --out out.csv", "learn rows.csv -c bic --out out.json"]
)
def test_a_write_error_names_the_file(run_cli, command):
    *arguments, filename = command.split()
    run_cli(*arguments, filename)  # caches the kernels, which the limit would prevent
    Path(filename).unlink()
    process = subprocess.run(
        [*MAIN_COMMAND, *arguments, filename],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 1
    assert process.stderr.endswith(f"Error: {filename}: File too large\n")
    assert list_filenames() == ["rows.csv"]
