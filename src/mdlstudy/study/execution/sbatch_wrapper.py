"""A wrapper of `sbatch` that retries while a site's limit on queued jobs rejects a submission.

Snakemake would count the rejection as a failure of the job, and exhaust its retries at once.
"""

import logging
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread

from mdlstudy._runtime.atomic import write_atomically
from mdlstudy.study.execution.state import STATE_DIRECTORY

LOG_PATH = Path("results/logs/sbatch.log")

# SLURM's names for such limits, such as QOSMaxSubmitJobPerUserLimit, and what sites print.
_QUEUE_FULL_PATTERN = re.compile(
    rb"(?i)(Max|Grp)Submit|temporarily unavailable|(too many|maximum number of) (\w+ )?jobs"
)
# Sites give their default account a limit of no jobs, so this also means that none was named.
_ACCOUNT_LIMIT = b"AssocMaxSubmitJobLimit"
_ACCOUNT_HINT = (
    "You have no jobs in the queue, so this account may submit none to this partition: "
    "set slurm_account and slurm_partition in profiles/slurm/config.yaml.\n"
)
_REJECTION_WARNING = (
    "SLURM rejected a job, which is submitted again for up to a day. If the queue is not full, "
    "press Ctrl-C and check slurm_account in profiles/slurm/config.yaml.\n%s"
)
_LOG_HEADER = re.compile(r".*: trying again in \d+ s\n")
_STOP_PATH = STATE_DIRECTORY / "submissions_stopped"
_POLL_SECONDS = 0.25
_MAX_DELAY_SECONDS = 60
_TIMEOUT_SECONDS = 24 * 3600

_logger = logging.getLogger(__name__)


def install_sbatch_wrapper(python_command: str) -> None:
    """Put the wrapper first on the PATH of this process and its children, if `sbatch` exists."""
    sbatch_path = shutil.which("sbatch")
    wrapper_path = STATE_DIRECTORY.absolute() / "bin" / "sbatch"
    if sbatch_path is None or Path(sbatch_path) == wrapper_path:
        return
    paths = [LOG_PATH.absolute(), _STOP_PATH.absolute(), sbatch_path]
    arguments = shlex.join(map(str, [os.getpid(), *paths]))
    wrapper_path.parent.mkdir(parents=True, exist_ok=True)
    _STOP_PATH.unlink(missing_ok=True)
    with write_atomically(wrapper_path) as temporary_path:
        command = f'{python_command} -m {__name__} {arguments} "$@"'
        temporary_path.write_text(f"#!/bin/sh\ntrap : INT\n{command}\n")
        temporary_path.chmod(0o755)
    os.environ["PATH"] = f"{wrapper_path.parent}{os.pathsep}{os.environ['PATH']}"


def stop_submissions() -> None:
    """Make every wrapper of this run fail without another attempt."""
    _STOP_PATH.touch()


def start_rejection_reporter() -> None:
    """Log each distinct rejection as a warning, since Snakemake captures the wrapper's output."""
    offset = LOG_PATH.stat().st_size if LOG_PATH.exists() else 0
    Thread(target=_report_rejections, args=(LOG_PATH.absolute(), offset), daemon=True).start()


def main(snakemake_pid: str, log_path: str, stop_path: str, *command: str) -> int:
    """Run `command`, with exponential backoff while the queue is full and the run continues."""

    def is_stopped() -> bool:
        return Path(stop_path).exists() or not _is_process_running(int(snakemake_pid))

    # On Ctrl-C, Snakemake calls `stop_submissions`, and still needs the ID of a submitted job.
    signal.signal(signal.SIGINT, lambda *_: None)
    job_script = sys.stdin.buffer.read() if command[-1] == "/dev/stdin" else b""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    delay_seconds = 1
    was_queue_empty = False
    while not is_stopped():
        result = subprocess.run(command, input=job_script, capture_output=True, check=False)
        is_rejected = result.returncode and _QUEUE_FULL_PATTERN.search(result.stderr)
        is_account_limit = is_rejected and _ACCOUNT_LIMIT in result.stderr
        if is_account_limit and was_queue_empty:
            result.stderr += _ACCOUNT_HINT.encode()
        elif is_account_limit and _is_queue_empty(command):
            was_queue_empty = True  # the last job may have ended just after the rejection
            continue
        elif is_rejected and time.monotonic() < deadline:
            _log_rejection(Path(log_path), result.stderr, delay_seconds)
            retry_time = time.monotonic() + delay_seconds
            while time.monotonic() < retry_time and not is_stopped():
                time.sleep(_POLL_SECONDS)
            was_queue_empty = False
            delay_seconds = min(2 * delay_seconds, _MAX_DELAY_SECONDS)
            continue
        sys.stdout.buffer.write(result.stdout)
        sys.stderr.buffer.write(result.stderr)
        return result.returncode
    sys.stderr.write("The job was not submitted, because the run has stopped.\n")
    return 1


def _is_queue_empty(sbatch_command: Sequence[str]) -> bool:
    """Test whether the user is known to have no jobs where `sbatch_command` submits."""
    if any(argument.startswith(("--cluster", "-M")) for argument in sbatch_command):
        return False
    command = ["squeue", "--noheader", "--all", f"--user={os.getuid()}", "--format=%i"]
    try:
        return not subprocess.check_output(command, stderr=subprocess.DEVNULL, timeout=60).strip()
    except OSError, subprocess.SubprocessError:
        return False


def _log_rejection(log_path: Path, message: bytes, delay_seconds: int) -> None:
    log_path.parent.mkdir(parents=True, exist_ok=True)
    with log_path.open("ab") as file:
        file.write(f"{time.ctime()}: trying again in {delay_seconds} s\n".encode() + message)


def _report_rejections(log_path: Path, offset: int) -> None:
    reported_messages = set()
    while True:
        time.sleep(_POLL_SECONDS)
        with suppress(OSError), log_path.open("rb") as file:
            file.seek(offset)
            records = file.read()
            offset += len(records)
            for message in _LOG_HEADER.split(records.decode(errors="replace"))[1:]:
                if message not in reported_messages:
                    reported_messages.add(message)
                    _logger.warning(_REJECTION_WARNING, message.strip())


def _is_process_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)  # signal 0 only tests for existence
    except ProcessLookupError:
        return False
    return True


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
