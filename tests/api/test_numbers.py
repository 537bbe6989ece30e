"""Numbers come out as numbers, from the models of every criterion."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.io.networks.json_format import format_json, parse_json

ROW_COUNT = 300
SETTINGS = {
    "hybrid": {"criterion": "hybrid"},
    "bic": {"criterion": "bic"},
    "average": {"criterion": "adaptive", "average": True},
    "tree": {"criterion": "mdl_tree", "bins": 4},
    "cut": {"criterion": "hybrid", "cut": {"weight": [60, 75, 500]}},
}


@cache
def create_frame():
    rng = np.random.default_rng(0)
    heights = rng.normal(170, 9, ROW_COUNT).round()
    weights = 0.9 * heights - 83 + rng.normal(0, 5, ROW_COUNT)
    channels = rng.choice(["shop", "web"], ROW_COUNT)
    amounts = rng.lognormal(4, 0.6, ROW_COUNT).round(2)
    return pd.DataFrame(
        {
            "amount": np.where(
                (channels == "shop") & (rng.random(ROW_COUNT) < 0.6), np.nan, amounts
            ),
            "balance": [f"${value:.2f}" for value in rng.normal(0, 50, ROW_COUNT)],
            "channel": channels,
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 366, ROW_COUNT), "D"),
            "height": heights,
            "wait": pd.to_timedelta(rng.integers(60, 9000, ROW_COUNT), "s"),
            "weight": [f"{value:.1f} kg" for value in weights],
        }
    )


@cache
def learn_model(name):
    return mdlstudy.learn(create_frame(), probabilities=False, **SETTINGS[name]).network


@pytest.fixture(params=SETTINGS)
def model(request):
    return learn_model(request.param)


def test_a_sample_has_values_that_are_read_back(model):
    sample = model.sample(ROW_COUNT)
    kinds = [sample[name].dtype.kind for name in ("amount", "day", "height", "wait")]
    assert kinds == ["f", "M", "i", "m"]
    assert sample.amount.dropna().equals(sample.amount.dropna().round(2))
    assert sample.amount.min() >= 0
    assert sample.amount[sample.channel == "shop"].isna().mean() == pytest.approx(0.6, abs=0.15)
    assert sample.weight.str.fullmatch(r"[\d.]{1,5} kg").all()
    assert sample.balance.str.fullmatch(r"-?\$[\d.]{1,6}").all()
    result = mdlstudy.evaluate(model, sample)
    expected = mdlstudy.evaluate(model, create_frame()).bits_per_row
    assert result.bits_per_row == pytest.approx(expected, rel=0.03)
    assert not result.unseen_rows


def test_the_command_writes_the_same_sample(run_cli):
    model = learn_model("hybrid")
    mdlstudy.write_network(model, "m.json")
    run_cli("sample", "m.json", "--rows", 100, "--out", "sample.csv")
    expected = model.log_prob(model.sample(100))
    assert -mdlstudy.evaluate(model, "sample.csv").bits == pytest.approx(expected)
    schema = mdlstudy.learn("sample.csv", criterion="independent").network.schema
    assert schema.variables[schema.names.index("day")].kind == "date"
    assert {name: schema.notations[name].unit for name in ("balance", "wait", "weight")} == {
        "balance": "$",
        "wait": "hour",
        "weight": "kg",
    }


def test_intervals_cover_the_values(model):
    frame = create_frame()
    for name in ("height", "day", "wait"):
        predictions = mdlstudy.predict(model, frame, name)
        assert predictions.predicted.dtype.kind == frame[name].dtype.kind
        assert 0.9 < frame[name].between(predictions.low, predictions.high).mean() <= 1
    answer = mdlstudy.query(model, "weight", {"height": 180})
    assert answer.mean == pytest.approx(79, abs=3)
    assert answer.quantiles[0.025] < answer.mean < answer.quantiles[0.975]


@pytest.mark.parametrize("target", ["height", "day", "wait"])
def test_the_commands_give_the_same_predictions(run_cli, target):
    model = learn_model("hybrid")
    mdlstudy.write_network(model, "m.json")
    create_frame()[:5].to_csv("rows.csv", index=False)
    output = run_cli("predict", "m.json", "rows.csv", "--target", target).stdout
    written = pd.read_csv(io.StringIO(output))
    expected = mdlstudy.predict(model, "rows.csv", target)
    pd.testing.assert_frame_equal(written.astype(expected.dtypes), expected)
    answer = run_cli("query", "m.json", "--target", target, "--json").json
    assert answer["mean"] == mdlstudy.query(model, target).mean
    assert "Quantiles  2.5% " in run_cli("query", "m.json", "--target", target).stdout


def test_outliers_are_the_most_surprising_rows(model):
    frame = create_frame().copy()
    frame.loc[0, "height"] = 1850
    frame.loc[1, "weight"] = "8500 kg"
    bits = mdlstudy.evaluate(model, frame).bits
    assert bits[:2].min() > 10 * bits[2:].max()


def test_a_stored_model_gives_identical_answers(model):
    loaded = parse_json(format_json(model))
    frame = create_frame()[:20]
    assert loaded.log_prob(frame).tolist() == model.log_prob(frame).tolist()
    assert mdlstudy.query(loaded, "wait") == mdlstudy.query(model, "wait")
    assert loaded.sample(20).equals(model.sample(20))


def test_numbers_leave_the_probabilities_of_bins_unchanged():
    model = learn_model("bic")
    tables, diagnostics = model.convert_to_tables()
    assert not diagnostics
    assert mdlstudy.query(tables, "height").mean is None
    assert model.query("height", {"weight": 80}) == tables.query("height", {"weight": 80})


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e30, 1e200])
def test_numbers_of_any_size_can_be_learned_and_stored(scale):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=100) * scale})
    model = parse_json(format_json(mdlstudy.learn(frame, criterion="bic").network))
    assert np.isfinite(model.log_prob(frame)).all()
    assert np.isfinite(model.log_prob(model.sample(10))).all()
