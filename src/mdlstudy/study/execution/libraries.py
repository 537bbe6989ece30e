"""The installed libraries and their versions, read from their `.dist-info` directories.

importlib.metadata would take a tenth of a second in every job to map a file to its library.
"""

import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from mdlstudy._runtime.installation import get_library_directories


def get_library_version(library_name: str) -> str:
    """Return the version of the library with a normalized name, or "" if it is not installed."""
    metadata_directory = _find_metadata_directories().get(library_name)
    return metadata_directory.stem.split("-")[1] if metadata_directory else ""


def find_libraries(module_names: Collection[str]) -> set[str]:
    """Find the normalized names of the libraries that install these top-level modules."""
    metadata_directories = _find_metadata_directories()
    library_names = set()
    unmatched_modules = []
    for module_name in module_names:
        library_name = _normalize_name(module_name)  # most libraries are named after their module
        if library_name in metadata_directories:
            library_names.add(library_name)
        else:
            unmatched_modules.append(module_name)
    if unmatched_modules:
        for library_name, metadata_directory in metadata_directories.items():
            if _installs_any_module(metadata_directory, unmatched_modules):
                library_names.add(library_name)
    return library_names


@cache
def _find_metadata_directories() -> dict[str, Path]:
    """Map each library to its `NAME-VERSION.dist-info`. The first on the search path counts."""
    directories: dict[str, Path] = {}
    for library_directory in get_library_directories():
        for path in Path(library_directory).glob("*-*.*-info"):
            directories.setdefault(_normalize_name(path.name.partition("-")[0]), path)
    return directories


def _installs_any_module(metadata_directory: Path, module_names: Collection[str]) -> bool:
    try:
        file_list = "\n" + (metadata_directory / "RECORD").read_text("utf-8")
    except OSError:
        return False
    return any(f"\n{name}/" in file_list or f"\n{name}.py," in file_list for name in module_names)


def _normalize_name(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
