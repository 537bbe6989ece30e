"""The stored record of a job's dependencies, which the job writes and the next run reads."""

import json
from pathlib import Path
from typing import NotRequired, TypedDict

from mdlstudy._runtime.atomic import write_atomically
from mdlstudy.study.execution.libraries import get_library_version
from mdlstudy.study.execution.state import RECORD_DIRECTORY


class JobRecord(TypedDict):
    """What a job loaded and wrote when it last ran."""

    hash: str  # the version in its code hash
    files: dict[str, str]  # digests, by portable path
    libraries: dict[str, str]  # versions, by name
    outputs: dict[str, int]  # sizes in bytes, by path
    run_directory: NotRequired[str]  # only if moving the directory could change the result


def save_job_record(
    code_hash: str,
    file_digests: dict[str, str],
    library_names: set[str],
    output_sizes: dict[str, int],
) -> None:
    """Save the record of the job that ran with `code_hash`."""
    job_name, _, version = code_hash.rpartition("@")
    record = JobRecord(
        hash=version,
        files=file_digests,
        libraries={name: get_library_version(name) for name in sorted(library_names)},
        outputs=output_sizes,
    )
    # The job may have reached an outside file by a relative path, whose target a move changes.
    if any(portable_path.startswith("/") for portable_path in file_digests):
        record["run_directory"] = str(Path.cwd())
    record_path = _get_record_path(job_name)
    record_path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(record_path) as temporary_path:
        temporary_path.write_text(json.dumps(record))


def load_job_record(job_name: str) -> JobRecord | None:
    """Load the record of a job, or return None if the job has never finished."""
    record_path = _get_record_path(job_name)
    return json.loads(record_path.read_text()) if record_path.is_file() else None


def _get_record_path(job_name: str) -> Path:
    return RECORD_DIRECTORY / f"{job_name}.json"
