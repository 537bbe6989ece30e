"""Settings for the whole suite, which runs one file at a time on each core."""

import os

pytest_plugins = ["support.fixtures"]

# The workflow's tests start hundreds of interpreters, which must not each recompile the sources.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Idle BLAS threads spin, and take the core of another test.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """Run the slow workflow tests first, so that the cores finish together."""
    items.sort(key=lambda item: "workflow" not in item.nodeid.partition("::")[0])
