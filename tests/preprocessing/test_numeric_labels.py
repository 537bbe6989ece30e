"""The note on a column of many numbers that become labels."""

import pandas as pd
import pytest

import mdlstudy


@pytest.mark.parametrize(
    ("value_count", "options", "is_reported"),
    [(17, {}, True), (12, {}, False), (17, {"keep": ["x"]}, False), (17, {"bins": 0}, False)],
)
def test_many_numbers_that_become_labels_are_reported(value_count, options, is_reported):
    frame = pd.DataFrame({"x": [*range(value_count)] * 10, "y": ["a", "b"] * 5 * value_count})
    result = mdlstudy.learn(frame, criterion="bic", **options)
    assert len(result.network.states[0]) == value_count
    assert any("each is a label" in note for note in result.notes) == is_reported
