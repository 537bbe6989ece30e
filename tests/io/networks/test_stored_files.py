"""Files that earlier versions wrote must stay readable, with the same results.

The files in `stored/` are never regenerated. Commit 3cd816f learned those in `format_2/` from
synthetic data, and `answers.json` holds what that commit computed after it read them:

- `visits` has bins, dates, a unit, a missing-value marker, and names that BIF cannot hold.
- `garden` was learned with `mdl_tree`, whose trees that commit stored as tables.
- `average` is an average of networks.
"""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from mdlstudy import evaluate, read_network, write_network
from mdlstudy.data.bins import Bins
from mdlstudy.io.networks.network_document import to_document
from mdlstudy.preprocessing.notation import Notation

TOLERANCE = 1e-12  # NumPy picks its log2 by processor, which can change the last bit
FORMAT_1_DIRECTORY = Path(__file__).parent / "stored" / "format_1"
FORMAT_2_DIRECTORY = Path(__file__).parent / "stored" / "format_2"
FORMAT_2_FILE_NAMES = [
    "average.json",
    "average.json.gz",
    *(
        f"{model_name}.{suffix}"
        for model_name in ("visits", "garden")
        for suffix in ("json", "json.gz", "bif", "bif.gz", "dot", "dot.gz")
    ),
]


def load_answers(file_name):
    model_name, _, _ = file_name.partition(".")
    return json.loads((FORMAT_2_DIRECTORY / "answers.json").read_text("utf-8"))[model_name]


def read_uncompressed_bytes(path):
    """Read `path`, and decompress it, since the compressed bytes depend on the version of zlib."""
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize("suffix", ["json", "bif", "dot"])
def test_format_1_file_is_read_with_its_bins(suffix):
    network = read_network(FORMAT_1_DIRECTORY / f"smokers.{suffix}")
    assert network.schema.bins == (Bins((34, 64, 93)), Bins((-0.3, 0.26, 0.87)), None, None)
    entries = to_document(network)["variables"]
    for entry in entries:
        entry.pop("cuts", None)
    stored_document = json.loads((FORMAT_1_DIRECTORY / "smokers.json").read_text("utf-8"))
    assert entries == stored_document["variables"]
    expected = dict(zip(network.states[1], network.tables[1][4], strict=True))
    assert network.query("größe", {"age": 100}) == pytest.approx(expected)


@pytest.mark.parametrize("file_name", FORMAT_2_FILE_NAMES)
def test_format_2_file_gives_the_stored_answers(file_name):
    model = read_network(FORMAT_2_DIRECTORY / file_name)
    answers = load_answers(file_name)
    rows = pd.DataFrame(answers["rows"])
    assert model.log_prob(rows).tolist() == pytest.approx(answers["log_prob"], abs=TOLERANCE)
    assert evaluate(model, rows).unseen.tolist() == answers["unseen"]
    for query in answers["queries"]:
        probabilities = model.query(query["target"], query["evidence"])
        assert probabilities == pytest.approx(query["probabilities"], abs=TOLERANCE)
    assert model.sample(6, seed=1).astype(str).to_dict("list") == answers["sample"]


@pytest.mark.parametrize("file_name", FORMAT_2_FILE_NAMES)
def test_format_2_file_is_rewritten_byte_for_byte(tmp_path, file_name):
    stored_path = FORMAT_2_DIRECTORY / file_name
    write_network(read_network(stored_path), tmp_path / file_name)
    assert read_uncompressed_bytes(tmp_path / file_name) == read_uncompressed_bytes(stored_path)


@pytest.mark.parametrize("suffix", ["json", "bif", "dot"])
def test_format_2_file_is_read_with_its_bins_and_notations(suffix):
    schema = read_network(FORMAT_2_DIRECTORY / f"visits.{suffix}").schema
    assert schema.bins == (Bins((82.1,)), None, None, None, Bins((19338,), is_date=True))
    assert schema.notations["body mass"] == Notation(missing_markers=("declined",), unit="kg")
