"""The directories of this package, its workflow and the installed libraries."""

import os
import site
import sys
from functools import cache
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The wheel has the workflow inside the package; a checkout has it beside src/.
IS_CHECKOUT = not (PACKAGE_DIRECTORY / "project").is_dir()
PROJECT_DIRECTORY = PACKAGE_DIRECTORY.parents[1] if IS_CHECKOUT else PACKAGE_DIRECTORY / "project"

_STDLIB_DIRECTORY = Path(os.__file__).parent
_STDLIB_ARCHIVE = _STDLIB_DIRECTORY.with_name(_STDLIB_DIRECTORY.name.replace(".", "") + ".zip")
_SYSTEM_PREFIXES = (
    f"{_STDLIB_DIRECTORY}{os.sep}",
    str(_STDLIB_ARCHIVE),
    f"{PACKAGE_DIRECTORY}{os.sep}",
)


@cache
def get_library_directories() -> tuple[str, ...]:
    """Return the directories that packages are installed in, each with a trailing separator."""
    directories = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    directories += [*site.getsitepackages(), site.getusersitepackages()]
    return tuple(dict.fromkeys(f"{Path(path).absolute()}{os.sep}" for path in directories))


def is_user_path(path: str) -> bool:
    """Test whether an absolute `path` is outside Python, its libraries and this package."""
    return not path.startswith(get_library_directories() + _SYSTEM_PREFIXES)
