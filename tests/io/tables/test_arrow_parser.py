"""Parsing a large text in chunks, on several threads."""

import numpy as np
import pytest

from mdlstudy import InputError
from mdlstudy._runtime.threads import use_threads
from mdlstudy.io.tables import arrow_parser
from mdlstudy.io.tables.body import BodyExtent
from mdlstudy.io.tables.text_body import parse_text_body

IRREGULAR_LINES = ["", ",,", " ", "a,b", '"x\ny",a,b']


def parse_to_comparable(content):
    """Parse `content`, and return its cells and row numbers, or else the error message."""
    try:
        body = parse_text_body(content, 0, ",", BodyExtent(1, 3, "the header"))
    except InputError as error:
        return str(error)
    columns = [(column.labels, column.codes.tolist()) for column in body.columns]
    return columns, body.row_numbers.tolist(), body.skipped_row_count


@pytest.mark.parametrize("seed", range(40))
def test_chunked_parsing_equals_sequential_parsing(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    line_ending = ["\n", "\r\n", "\r"][seed % 3]
    lines = [
        ",".join(rng.choice(["a", "b", "", " é", "NA", f"n{index}"], 3)) for index in range(60)
    ]
    for irregular_line in rng.choice(IRREGULAR_LINES, seed % 4):
        lines.insert(rng.integers(61), irregular_line)
    content = (line_ending.join(lines) + line_ending).removesuffix("\n").encode() + b"\n"
    expected = parse_to_comparable(content)
    monkeypatch.setattr(arrow_parser, "_CHUNK_BYTES", int(rng.integers(1, 200)))
    with use_threads(3):
        assert parse_to_comparable(content) == expected
