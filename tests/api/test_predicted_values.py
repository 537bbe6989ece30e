"""Predictions have the type of their target."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mdlstudy

TARGETS = [
    pd.Series([True, False]),
    pd.Series([True, False], dtype="boolean"),
    pd.Series([2**60 + 1, 2]),
    pd.Series([10, 2], dtype="Int8"),
    pd.Series([0.1, 2], dtype=np.float32),
    pd.Series(pd.to_datetime(["2024-03-01", "2023-01-31"])),
    pd.Series(pd.Categorical(["low", "high"], ["low", "unused", "high"], ordered=True)),
    pd.Series(pd.Categorical([10, 2], [10, 2])),
]


def create_frame(target):
    return pd.DataFrame({"x": ["a", "b"] * 20, "y": pd.concat([target] * 20, ignore_index=True)})


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: str(target.dtype))
def test_predictions_have_the_dtype_of_the_target_column(target):
    frame = create_frame(target)
    predicted = mdlstudy.predict(mdlstudy.learn(frame).network, frame, "y")["predicted"]
    pd.testing.assert_series_equal(predicted, frame["y"], check_names=False)


@pytest.mark.parametrize("placeholder", [{}, {"y": np.nan}, {"y": None}])
@pytest.mark.parametrize(
    "values", [[True, False], [10, 2], [0.5, 2.5], ["1", "2"], ["True", "False"]]
)
def test_predictions_without_target_values_have_the_training_type(tmp_path, values, placeholder):
    frame = create_frame(pd.Series(values))
    mdlstudy.write_network(mdlstudy.learn(frame).network, tmp_path / "model.json")
    predictions = mdlstudy.predict(tmp_path / "model.json", frame[["x"]].assign(**placeholder), "y")
    assert repr(predictions["predicted"].tolist()[:2]) == repr(values)


def test_target_column_decides_between_booleans_and_integers():
    integers = create_frame(pd.Series([1, 0]))
    booleans = integers.astype({"y": bool})
    for training_frame, new_frame in [(integers, booleans), (booleans, integers)]:
        model = mdlstudy.learn(training_frame).network
        predicted = mdlstudy.predict(model, pl.from_pandas(new_frame), "y")["predicted"]
        pd.testing.assert_series_equal(predicted, new_frame["y"], check_names=False)


@pytest.mark.parametrize(
    "target", [*TARGETS[:4], *TARGETS[6:]], ids=lambda target: str(target.dtype)
)
def test_classifier_predicts_values_of_the_type_of_y(target):
    frame = create_frame(target)
    classifier = mdlstudy.NetworkClassifier().fit(frame[["x"]], frame["y"])
    assert repr(classifier.predict(frame[["x"]]).tolist()) == repr(frame["y"].tolist())


def test_classifier_keeps_the_order_of_y_in_its_network():
    frame = create_frame(TARGETS[6])
    classifier = mdlstudy.NetworkClassifier().fit(frame[["x"]], frame["y"])
    assert classifier.learned_.network.states[1] == ("low", "high")
    assert classifier.classes_.tolist() == ["high", "low"]  # scikit-learn's metrics assume this
    assert classifier.predict_proba(frame[["x"]])[0].argmax() == 1
