"""Edge probabilities are called exact only where no score is approximated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.api.report.wording import list_edge_notes


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"criterion": "hybrid"}, "an approximation of hybrid: summed without sampling."),
        ({"criterion": "hybrid", "fit": "kt"}, "an approximation of hybrid: summed without"),
        ({"criterion": "hybrid", "average": True}, "an approximation of hybrid: summed without"),
        ({"criterion": "adaptive"}, "adaptive: exact."),
        ({"criterion": "chow_liu"}, "adaptive: exact."),
    ],
)
def test_a_table_with_numbers_has_approximate_scores_under_hybrid(keywords, expected):
    numbers = np.random.default_rng(0).normal(size=60).round(2)
    frame = pd.DataFrame({"x": numbers, "y": np.where(numbers > 0, "high", "low")})
    result = mdlstudy.learn(frame, probabilities=True, **keywords)
    assert expected in list_edge_notes(result)[0]
    tables_only = replace(result, forms=dict.fromkeys(result.forms, "table"))
    assert expected in list_edge_notes(tables_only)[0]
