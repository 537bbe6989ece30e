"""The consistency of a run directory: one run at a time, and no result of unknown origin."""

import errno
import fcntl
import json
import logging
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from mdlstudy._runtime.atomic import write_atomically
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.installation import PACKAGE_DIRECTORY
from mdlstudy._runtime.jit.cache import is_cache_empty
from mdlstudy.study.execution.digests import PYTHON_SUFFIXES, snapshot_file, to_portable_path
from mdlstudy.study.execution.state import INITIAL_DIGESTS_PATH, LOCK_PATH, ORIGIN_PATH

_logger = logging.getLogger(__name__)


def begin_run(user_scripts: Iterable[Path]) -> None:
    """Lock the run directory, and save the digests of the package's code and of `user_scripts`.

    A job fails if it loads another version of one of these files.
    """
    _acquire_lock()
    paths = [path for suffix in PYTHON_SUFFIXES for path in PACKAGE_DIRECTORY.rglob(f"*{suffix}")]
    paths += [Path(os.path.abspath(script)) for script in user_scripts]  # noqa: PTH100 - keeps symlinks
    digests = {to_portable_path(path): snapshot_file(path) for path in paths}
    with write_atomically(INITIAL_DIGESTS_PATH) as temporary_path:
        temporary_path.write_text(json.dumps(digests))
    if is_cache_empty():
        _logger.warning("The first jobs compile the kernels, which takes up to a minute.")


def end_run() -> None:
    """Delete the digests that `begin_run` saved, so that the code may change again."""
    INITIAL_DIGESTS_PATH.unlink(missing_ok=True)


def _acquire_lock() -> None:
    """Take a lock that is released when this process ends, even if it is killed."""
    descriptor = os.open(LOCK_PATH, os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise InputError(
                f"another run is working in this directory: it holds {LOCK_PATH}"
            ) from None
        _logger.warning(
            f"This file system has no locks ({error.strerror}), so a second run in this directory "
            "would not be rejected."
        )


def ensure_origin_file() -> str:
    """Return the path of a file that is as old as Snakemake's metadata, and create it if needed.

    It is an input of the first rules. Snakemake trusts a result for which it has no metadata. When
    .snakemake/ is lost, this file is created with new content, so everything is rebuilt.
    """
    if not ORIGIN_PATH.exists():
        ORIGIN_PATH.parent.mkdir(parents=True, exist_ok=True)
        ORIGIN_PATH.write_text(secrets.token_hex())
    return str(ORIGIN_PATH)
