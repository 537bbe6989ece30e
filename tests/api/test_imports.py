"""The lazy imports of the public names."""

import subprocess
import sys

import mdlstudy

LAZY_IMPORT_SCRIPT = """
import sys, mdlstudy
mdlstudy.kl("asia", "asia")
assert "numba" not in sys.modules
mdlstudy.learn, mdlstudy.predict, mdlstudy.query("asia", "lung")
assert not {"sklearn", "pandas"} & sys.modules.keys()
"""


def test_every_public_name_loads():
    for name in mdlstudy.__all__:
        assert getattr(mdlstudy, name).__name__ == name


def test_functions_import_only_the_libraries_that_they_need():
    subprocess.run([sys.executable, "-c", LAZY_IMPORT_SCRIPT], check=True)
