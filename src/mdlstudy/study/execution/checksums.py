"""The checksum of each output, so that no job reads one that was modified after it was written."""

from pathlib import Path

from mdlstudy._runtime.errors import InputError
from mdlstudy.study.execution.digests import compute_digest
from mdlstudy.study.execution.state import CHECKSUM_DIRECTORY


def save_checksum(output_path: Path, temporary_path: Path) -> None:
    """Save the checksum of `temporary_path`, which is about to replace `output_path`."""
    checksum_path = CHECKSUM_DIRECTORY / output_path
    checksum_path.parent.mkdir(parents=True, exist_ok=True)
    checksum_path.write_text(compute_digest(temporary_path))


def verify_checksum(path: Path) -> None:
    """Reject a file whose content differs from what a job wrote to `path`."""
    checksum_path = CHECKSUM_DIRECTORY / path
    if checksum_path.is_file() and checksum_path.read_text() != compute_digest(path):
        raise InputError(
            f"{path} is damaged or edited: its checksum has changed. Delete it or move it away, "
            "and run again to rebuild it"
        )
