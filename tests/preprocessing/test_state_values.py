"""Categorical states that are numbers, dates or booleans."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy import InputError
from mdlstudy.data.variables import CategoricalVariable, NumericVariable

from support.reading import read_data


def learn_model(values, dtype=None, name="x", **options):
    frame = pd.DataFrame({name: pd.Series(values * 20, dtype=dtype), "y": "a"})
    return mdlstudy.learn(frame, probabilities=False, **options).network


@pytest.mark.parametrize(
    ("values", "options", "given", "expected_state"),
    [
        ([0, 5, 10, 40], {}, 7.5, "5"),
        ([0, 5, 10, 40], {}, "26", "40"),
        ([0, 5, 10, 40], {}, 1e6, "40"),
        ([0, 5, 10, 40], {}, -3, "0"),
        ([10, 20, "refused"], {}, 19, "20"),
        ([*range(30)], {"bins": 0}, 7.2, "7"),
        (["5 mg", "10 mg"], {}, "9 mg", "10 mg"),
        (["0,5", "1,5"], {}, 0.5, "0,5"),
        (["1.000", "2.000"], {"decimal": "comma"}, 2, "1.000"),
        (["10%", "20%"], {}, 0.2, "20%"),
        ([0.01, 0.5], {}, "1%", "0.01"),
        ([1 / 3, 2 / 3], {}, np.float32(1 / 3), str(1 / 3)),
        (["03/11/2023", "04/11/2023"], {"date_order": "mdy"}, date(2023, 4, 1), "04/11/2023"),
        ([True, False], {}, 1.0, "True"),
        ([0, 1], {}, "FALSE", "0"),
        (["TRUE", "FALSE"], {"case": "keep"}, True, "TRUE"),
    ],
)
def test_value_matches_the_nearest_state(values, options, given, expected_state):
    assert mdlstudy.query(learn_model(values, **options), "y", {"x": given}).given == {
        "x": expected_state
    }


@pytest.mark.parametrize(
    ("values", "options", "given"),
    [
        ([0, 1], {}, 9),
        ([0, 1, 2], {}, True),
        ([1, 2, 3, 4, "5+"], {}, 7),
        (["5 mg", "10 mg"], {}, "9 kg"),
        ([10, 20], {"keep": ["x"]}, 12),
        ([10, 20], {"dtype": "category"}, 12),
        ([10, 20], {"name": "store_id"}, 12),
        ([2**60, 2**61], {}, 2**60 + 1),
    ],
)
def test_code_that_equals_no_state_is_unknown(values, options, given):
    model = learn_model(values, **options)
    with pytest.raises(InputError, match="matches no state"):
        model.query("y", {model.names[0]: given})


def test_saved_model_rounds_to_the_nearest_state_and_reports_it(tmp_path):
    doses = np.repeat([0, 10, 20, 30, 40, 50], 20)
    frame = pd.DataFrame({"dose": doses, "response": np.where(doses > 25, "yes", "no")})
    mdlstudy.write_network(mdlstudy.learn(frame).network, tmp_path / "model.json")
    predictions = mdlstudy.predict(
        tmp_path / "model.json", pd.DataFrame({"dose": [45, 60, 5, 20]}), "response"
    )
    assert predictions["predicted"].tolist() == ["yes", "yes", "no", "no"]
    assert predictions.attrs["notes"] == (
        "in 'dose', read '45', '5', '60' as the nearest of the training values",
    )


@pytest.mark.parametrize("filler", [None, "NA", "not measured"])
@pytest.mark.parametrize(
    ("repeat_count", "expected_type"), [(1, NumericVariable), (10, CategoricalVariable)]
)
def test_only_cells_with_numbers_count_as_repeats(filler, repeat_count, expected_type):
    cells = [f"{index / 7:.3f}" for index in range(18)] * repeat_count + [filler] * 282
    (variable,) = read_data(pd.DataFrame({"x": cells}), {}).schema.variables
    assert type(variable) is expected_type
