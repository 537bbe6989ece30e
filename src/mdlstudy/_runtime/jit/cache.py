"""The on-disk cache of compiled kernels. Files are content-addressed and verified when read.

Files share nothing, so any number of processes can fill the cache concurrently.
"""

import hashlib
import logging
import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from mdlstudy._runtime.atomic import write_atomically

_logger = logging.getLogger(__name__)
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def get_cache_directory() -> Path:
    """Return the directory of the cached kernels."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("mdlstudy"))


def is_cache_empty() -> bool:
    """Test whether no kernel has been saved yet."""
    return not any(get_cache_directory().glob("*.kernel"))


def load_kernel(key: str) -> bytes | None:
    """Return the content saved under `key`, or None if it is missing or corrupt."""
    try:
        stored = (get_cache_directory() / f"{key}.kernel").read_bytes()
    except OSError:
        stored = b""
    content = stored[_CHECKSUM_SIZE:]
    if hashlib.sha256(content).digest() == stored[:_CHECKSUM_SIZE]:
        return content
    _warn_once("compiling kernels, which takes up to a minute the first time")
    return None


def save_kernel(key: str, content: bytes) -> None:
    """Save `content` under `key`, or warn that the cache is not writable."""
    directory = get_cache_directory()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with write_atomically(directory / f"{key}.kernel") as temporary_path:
            temporary_path.write_bytes(hashlib.sha256(content).digest() + content)
    except OSError as error:
        _warn_once(
            f"kernels cannot be cached in {directory} ({error.strerror}), so every run compiles "
            "them: set NUMBA_CACHE_DIR to a writable directory"
        )


@cache
def _warn_once(message: str) -> None:
    _logger.warning(message)
