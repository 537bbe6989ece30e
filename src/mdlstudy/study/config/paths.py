"""File names and glob patterns in a config."""

import glob
import hashlib
import re
from collections.abc import Collection
from pathlib import Path

from mdlstudy._runtime.errors import InputError, create_unknown_name_error


def to_file_name(text: str) -> str:
    """Convert `text` to a name that is safe in a path, and unique even if case is ignored."""
    if re.fullmatch(r"[a-z0-9_]{1,60}|\d+\.\d+", text):
        return text
    slug = "_".join(re.findall(r"[a-z0-9]+", text.lower()))[-60:]
    return f"{slug}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def resolve_source(source: str, kind: str, standard_names: Collection[str]) -> list[str]:
    """Return `source` if it is a standard name or a file, or else the files that match it.

    `kind`, such as "network", is for the error message.
    """
    if source in standard_names or Path(source).is_file():
        return [source]
    if not is_glob_pattern(source):
        raise create_unknown_name_error(f"{kind} or file", source, standard_names)
    matching_files = find_matching_files(source)
    if not matching_files:
        raise InputError(f"no file matches {source!r}")
    return matching_files


def is_glob_pattern(source: str) -> bool:
    """Test whether `source` has wildcards, and is not the literal name of a file."""
    return glob.escape(source) != source and not Path(source).is_file()


def find_matching_files(pattern: str) -> list[str]:
    """Find the files that match `pattern`, sorted by name."""
    paths = glob.glob(pattern, recursive=True)  # noqa: PTH207 - a pattern may be absolute
    return sorted(path for path in paths if Path(path).is_file())
