"""`predict`."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdlstudy

from support.api_examples import create_indicator_network, decode_indicator


def test_columns_match_by_name_and_rows_keep_their_order(run_cli):
    alarm = mdlstudy.read_network("alarm")
    rng = np.random.default_rng(0)
    frame = alarm.sample(30).drop(columns="HR")
    frame = frame.mask(rng.random(frame.shape) < 0.3).set_axis(rng.permutation(30) // 2)
    reordered = frame.iloc[:, ::-1].rename(columns={"BP": "bp"}).assign(extra="text")

    predictions = mdlstudy.predict(alarm, reordered, target="CO")
    assert predictions.index.equals(frame.index)
    assert list(predictions) == ["predicted", "p(LOW)", "p(NORMAL)", "p(HIGH)"]
    assert "'extra'" in predictions.attrs["notes"][0]
    assert "'HR'" in predictions.attrs["notes"][1]
    prediction_rows = predictions.to_numpy().tolist()
    for (_, row), (state, *probabilities) in zip(frame.iterrows(), prediction_rows, strict=True):
        expected = alarm.query("CO", row.drop("CO").dropna().to_dict())
        assert probabilities == pytest.approx(list(expected.values()), abs=1e-12)
        assert state == max(expected, key=expected.get)

    reordered.to_csv("rows.csv", index=False)
    result = run_cli("predict", "alarm", "rows.csv", "--target", "CO", "--out", "p.csv.gz")
    assert result.exit_code == 0
    _, *lines = gzip.decompress(Path("p.csv.gz").read_bytes()).decode().splitlines()
    records = [line.split(",") for line in lines]
    assert [[state, *map(float, cells)] for state, *cells in records] == prediction_rows


def test_the_target_column_is_never_read():
    frame = pd.DataFrame({"x": ["a", "a", "a", None], "y": ["#1", "nonsense", None, "#1"]})
    predictions = mdlstudy.predict(create_indicator_network("ab"), frame, "y")
    assert decode_indicator(predictions) == [0, 0, 0, None]
    assert not predictions.attrs["notes"]


def test_an_average_reweights_its_networks_by_the_evidence():
    first = create_indicator_network("ab")
    second_tables = (np.array([[0.1, 0.9]]), np.eye(2)[::-1])
    second = mdlstudy.Network.from_tables(first.schema, first.parents, second_tables)
    average = mdlstudy.Average([first, second], [1, 1])
    frame = pd.DataFrame({"x": ["a"]})
    assert mdlstudy.predict(average, frame, "y")["p(#0)"][0] == pytest.approx(0.5 / 0.6)
    assert mdlstudy.evaluate(average, frame).bits_per_row == pytest.approx(-np.log2(0.3))


def test_a_row_past_the_inference_limit_is_sampled():
    root_count = 30
    root_pairs = tuple((first, second) for first in range(root_count) for second in range(first))
    parent_sets = ((),) * root_count + root_pairs
    names = tuple(f"v{index}" for index in range(len(parent_sets)))
    tables = tuple(np.full((2 ** len(parents), 2), 0.5) for parents in parent_sets)
    network = mdlstudy.Network(names, (("a", "b"),) * len(names), parent_sets, tables)
    frame = network.sample(20)
    frame.iloc[-1, :root_count] = None
    predictions = mdlstudy.predict(network, frame, "v0")
    assert predictions["p(a)"].to_numpy() == pytest.approx(0.5)
    assert list(predictions) == ["predicted", "p(a)", "p(b)", "standard_error"]
    assert "standard_error" not in mdlstudy.predict(network, frame[:-1], "v0")


@pytest.mark.parametrize("values", [[1.0, 2.0], [True, False], ["1", "2"]])
def test_predictions_have_the_type_of_the_target_column(values):
    frame = pd.DataFrame({"x": [*values * 20, None], "y": ["a", "b"] * 20 + ["b"]})
    predicted = mdlstudy.predict(mdlstudy.learn(frame).network, frame, "x")["predicted"]
    imputed_value = frame["x"].fillna(predicted).tolist()[-1]
    assert imputed_value == values[1]
    assert type(imputed_value) is type(values[1])
