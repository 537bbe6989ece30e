"""Change detection for files. Modification times never count, nor do comments in Python code."""

import hashlib
from contextlib import suppress
from pathlib import Path

from mdlstudy._runtime.installation import PACKAGE_DIRECTORY
from mdlstudy.study.execution.state import SOURCE_COPY_DIRECTORY

PYTHON_SUFFIXES = (".py", ".pyi")
NO_DIGEST = ""  # of a path that is missing or unreadable

_DIGEST_LENGTH = 32
_PACKAGE_PREFIX = "mdlstudy:"
_GENERATED_NAMES = {".snakemake", "__pycache__", "figures", "logs", "results"}


def to_portable_path(absolute_path: Path) -> str:
    """Convert a path to a form that survives a move of the run directory or of the package."""
    if absolute_path.is_relative_to(PACKAGE_DIRECTORY):
        return f"{_PACKAGE_PREFIX}{absolute_path.relative_to(PACKAGE_DIRECTORY)}"
    if absolute_path.is_relative_to(Path.cwd()):
        return f"./{absolute_path.relative_to(Path.cwd())}"
    return str(absolute_path)


def from_portable_path(portable_path: str) -> Path:
    """Convert a result of `to_portable_path` to a path that can be opened."""
    if portable_path.startswith(_PACKAGE_PREFIX):
        return PACKAGE_DIRECTORY / portable_path.removeprefix(_PACKAGE_PREFIX)
    return Path(portable_path)


def compute_digest(path: Path) -> str:
    """Hash the bytes of a file or the entry names of a directory, or return `NO_DIGEST`."""
    with suppress(OSError):
        if path.is_dir():
            names = sorted({entry.name for entry in path.iterdir()} - _GENERATED_NAMES)
            return hashlib.sha256(ascii(names).encode()).hexdigest()[:_DIGEST_LENGTH]
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]
    return NO_DIGEST


def snapshot_file(path: Path) -> str:
    """Return the digest of `path`. If it is Python code, also store a copy for `is_unchanged`."""
    digest = compute_digest(path)
    if digest != NO_DIGEST and path.suffix in PYTHON_SUFFIXES and not _has_source_copy(digest):
        SOURCE_COPY_DIRECTORY.mkdir(parents=True, exist_ok=True)
        (SOURCE_COPY_DIRECTORY / digest).write_bytes(path.read_bytes())
    return digest


def is_unchanged(portable_path: str, recorded_digest: str) -> bool:
    """Test whether a file has its `recorded_digest`, or differs only in comments and layout."""
    path = from_portable_path(portable_path)
    if compute_digest(path) == recorded_digest:
        return True
    if recorded_digest == NO_DIGEST or not _has_source_copy(recorded_digest):
        return False
    try:
        return _dump_syntax_tree(SOURCE_COPY_DIRECTORY / recorded_digest) == _dump_syntax_tree(path)
    except OSError, SyntaxError, ValueError:
        return False


def _has_source_copy(digest: str) -> bool:
    return compute_digest(SOURCE_COPY_DIRECTORY / digest) == digest


def _dump_syntax_tree(path: Path) -> str:
    """Format the syntax tree of a Python file, without its docstrings."""
    import ast

    def is_docstring(statement: ast.AST) -> bool:
        return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)

    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        if isinstance(body, list):
            body[:] = [statement for statement in body if not is_docstring(statement)]
    return ast.dump(tree)
