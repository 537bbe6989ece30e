"""The code hash, `JOB@VERSION`: a param of every rule, so that a change to it reruns the job.

What a job loads is known only once it has run. So its record holds the version that it ran with,
and that version stays current until one of the recorded dependencies changes.
"""

import hashlib
import logging
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mdlstudy.study.execution.digests import compute_digest, from_portable_path, is_unchanged
from mdlstudy.study.execution.job_record import JobRecord, load_job_record
from mdlstudy.study.execution.libraries import get_library_version

_logger = logging.getLogger(__name__)

# Most jobs load the same files.
_is_unchanged_cached = cache(is_unchanged)
_compute_digest_cached = cache(compute_digest)


@cache
def compute_code_hash(job_name: str, *, check_libraries: bool = True) -> str:
    """Compute the code hash of a job, which changes whenever something in its record does."""
    record = load_job_record(job_name)
    if record is None:
        return f"{job_name}@first"
    version = record["hash"]
    changes = [*_find_changed_dependencies(record, check_libraries), *_find_resized_outputs(record)]
    if changes:
        version = hashlib.sha256(repr((version, changes)).encode()).hexdigest()[:16]
    return f"{job_name}@{version}"


def _find_changed_dependencies(
    record: JobRecord, check_libraries: bool
) -> Iterator[tuple[str, str]]:
    """Yield the name and the current value of each changed dependency.

    The value is needed because `--touch` accepts a change without renewing the record, and a second
    change must then give another hash.
    """
    for portable_path, recorded_digest in record["files"].items():
        if not _is_unchanged_cached(portable_path, recorded_digest):
            yield portable_path, _compute_digest_cached(from_portable_path(portable_path))
    if check_libraries:
        for library_name, recorded_version in record["libraries"].items():
            if get_library_version(library_name) != recorded_version:
                yield library_name, get_library_version(library_name)
    if "run_directory" in record and record["run_directory"] != str(Path.cwd()):
        yield "run_directory", str(Path.cwd())


def _find_resized_outputs(record: JobRecord) -> Iterator[str]:
    """Yield each result whose size has changed. Other edits are left to the costlier checksums."""
    for name, recorded_size in record["outputs"].items():
        path = Path(name)
        if name.startswith("results/") and path.is_file() and path.stat().st_size != recorded_size:
            _logger.warning(f"{name} was truncated or edited: a run that needs it will rebuild it.")
            yield name
