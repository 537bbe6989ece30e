"""The standard networks."""

import gzip
import subprocess
import sys

import pytest
from pgmpy.readwrite import BIFReader

from mdlstudy import from_pgmpy, read_network
from mdlstudy.io.networks.standard import STANDARD_NETWORKS

from support.network_files import get_named_probabilities


@pytest.mark.parametrize("name", ["child", "insurance", "hailfinder"])
def test_bif_reader_agrees_with_pgmpy(name):
    text = gzip.decompress(STANDARD_NETWORKS[name].read_bytes()).decode()
    expected = get_named_probabilities(from_pgmpy(BIFReader(string=text).get_model()))
    assert get_named_probabilities(read_network(name)) == pytest.approx(expected)


def test_every_standard_network_is_read_without_slow_imports():
    script = (
        "import sys; from mdlstudy.io.networks.standard import STANDARD_NETWORKS\n"
        "assert len(STANDARD_NETWORKS) > 20 and 'numpy' not in sys.modules\n"
        "from mdlstudy import read_network; [read_network(name) for name in STANDARD_NETWORKS]\n"
        "assert not {'numba', 'pgmpy', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
