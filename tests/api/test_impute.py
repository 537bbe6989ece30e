"""`impute` and the bits of single cells, against queries of one cell at a time."""

import datetime

import numpy as np
import pandas as pd
import pytest

import mdlstudy


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    heights = rng.normal(170, 9, 300)
    is_smoker = rng.random(300) < 1 / (1 + np.exp((heights - 170) / 4))
    weights = rng.normal(0.9 * heights - 83 - 8 * is_smoker, 4)
    return pd.DataFrame(
        {
            "height": heights.round().astype(int),
            "weight": weights.round(1),
            "smoker": np.where(is_smoker, "yes", "no"),
            "cough": np.where(rng.random(300) < 0.1 + 0.7 * is_smoker, "yes", "no"),
        }
    )


@pytest.fixture(scope="module", params=["bic", "hybrid", "bic average", "hybrid average"])
def model(request, people):
    criterion, _, average = request.param.partition(" ")
    return mdlstudy.learn(people, criterion=criterion, average=bool(average), effort=0.2).network


def remove_cells(frame, fraction):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < fraction)


def test_estimates_agree_with_predictions_and_leave_other_cells(model, people):
    incomplete = remove_cells(people[:40], 0.3)
    filled = mdlstudy.impute(model, incomplete)
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(filled.mask(incomplete.isna()), incomplete)
    for name, resolution in [("height", 1), ("weight", 0.1)]:
        is_missing = incomplete[name].isna()
        expected = mdlstudy.predict(model, incomplete[is_missing], name)["predicted"]
        errors = (filled[name][is_missing] - expected).abs()
        assert errors.mean() < 0.1 * people[name].std()
        assert errors[incomplete.isna().sum(axis=1) == 1].max() <= 0.51 * resolution
        assert filled[name].equals(filled[name].round(1))
    is_missing = incomplete["smoker"].isna()
    probabilities = mdlstudy.predict(model, incomplete[is_missing], "smoker")["p(yes)"]
    is_clear = (probabilities - 0.5).abs() > 0.1
    assert is_clear.any()
    assert ((filled["smoker"][is_missing] == "yes") == (probabilities > 0.5))[is_clear].all()


@pytest.mark.parametrize("known_cells", [{"cough": "yes"}, {"height": 168, "weight": 64.0}])
def test_draws_are_joint_and_follow_the_posterior(model, people, known_cells):
    rows = pd.DataFrame([dict.fromkeys(people.columns) | known_cells] * 250)
    draws = pd.concat(mdlstudy.impute(model, rows, draws=4), ignore_index=True)
    expected = model.query("smoker", known_cells)["yes"]
    assert (draws["smoker"] == "yes").mean() == pytest.approx(expected, abs=0.06)
    if "cough" in known_cells:
        numbers = draws[["height", "weight"]].astype(float)
        sample = model.sample(8000).query("cough == 'yes'")
        expected = sample["height"].corr(sample["weight"])
        assert numbers["height"].corr(numbers["weight"]) == pytest.approx(expected, abs=0.08)
        expected_mean = mdlstudy.query(model, "weight", known_cells).mean
        assert numbers["weight"].mean() == pytest.approx(expected_mean, abs=1.5)
    else:
        expected = model.query(["smoker", "cough"], known_cells)["no", "yes"]
        frequency = ((draws["smoker"] == "no") & (draws["cough"] == "yes")).mean()
        assert frequency == pytest.approx(expected, abs=0.04)


def test_the_seed_fixes_the_draws(model, people):
    incomplete = remove_cells(people[:20], 0.3)
    first, again, other = (
        mdlstudy.impute(model, incomplete, draws=1, seed=seed)[0] for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_the_evidence_reweights_the_networks_of_an_average(people):
    shifted = people.assign(weight=people["weight"].to_numpy()[::-1])
    networks = [mdlstudy.learn(people, criterion="hybrid", effort=0.2).network]
    networks.append(mdlstudy.learn(people, criterion="hybrid", max_parents=0).network)
    average = mdlstudy.Average(networks, [1, 1])
    rows = shifted[:30].assign(smoker=None)
    expected = mdlstudy.predict(average, rows, "smoker")["predicted"]
    assert mdlstudy.impute(average, rows)["smoker"].tolist() == expected.tolist()


@pytest.mark.parametrize("criterion", ["bic", "hybrid"])
def test_a_blank_is_evidence_for_the_other_cells(criterion):
    training_rows = pd.DataFrame(
        [("yes", "k")] * 90 + [("yes", "l")] * 60 + [("no", None)] * 50, columns=["smoker", "brand"]
    )
    model = mdlstudy.learn(training_rows, criterion=criterion).network
    assert model.indicators
    rows = pd.DataFrame({"smoker": [None, None], "brand": [None, "k"]})
    assert mdlstudy.impute(model, rows)["smoker"].tolist() == ["no", "yes"]
    assert mdlstudy.impute(model, rows, draws=1)[0].notna().all(axis=None)
    cell_bits = mdlstudy.evaluate(model, rows.assign(smoker="no"), by_cell=True).cell_bits
    assert cell_bits["smoker"][0] < 0.1 < 5 < cell_bits["smoker"][1]


def test_a_frame_keeps_its_dtypes_index_and_other_columns():
    rng = np.random.default_rng(0)
    days = pd.to_timedelta(rng.integers(0, 900, 80), unit="D")
    frame = pd.DataFrame(
        {
            "count": pd.array(rng.integers(0, 500, 80), "Int32"),
            "rating": pd.array(rng.integers(1, 4, 80), "Int64"),
            "ratio": rng.normal(size=80).round(2).astype(np.float32),
            "flag": pd.array(rng.random(80) < 0.5, "boolean"),
            "size": pd.Categorical(rng.choice([" s", "m"], 80), [" s", "m", "l"], ordered=True),
            "price": [f"{value} kg" for value in rng.integers(10, 90, 80)],
            "visit": pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + days,
            "birth": [datetime.date(1980, 1, 1) + day for day in days.to_pytimedelta()],
            "wait": pd.to_timedelta(rng.integers(0, 900, 80), unit="min"),
        }
    ).set_axis(list("ab") * 40)
    model = mdlstudy.learn(frame, criterion="bic").network
    incomplete = remove_cells(frame, 0.2).assign(note=[None, "x"] * 40)
    original = incomplete.copy()
    for filled in [
        mdlstudy.impute(model, incomplete),
        *mdlstudy.impute(model, incomplete, draws=2),
    ]:
        assert filled.dtypes.equals(incomplete.dtypes)
        assert filled[frame.columns].notna().all(axis=None)
        assert {*map(type, filled["birth"])} == {datetime.date}
        pd.testing.assert_frame_equal(filled.mask(incomplete.isna().to_numpy()), incomplete)
        assert mdlstudy.evaluate(model, filled).gaps == 0
    pd.testing.assert_frame_equal(incomplete, original)


def test_measurements_get_their_mean_and_a_frequent_label_is_kept():
    frame = pd.DataFrame({"dose": [0] * 45 + [5] * 15 + [10] * 40})
    rows = pd.DataFrame({"dose": [np.nan]})
    assert mdlstudy.impute(mdlstudy.learn(frame).network, rows)["dose"].tolist() == [5]
    codes_model = mdlstudy.learn(frame, keep=["dose"]).network
    assert mdlstudy.impute(codes_model, rows)["dose"].tolist() == [0]
    frame = pd.DataFrame({"income": [*map(str, range(100, 140)), *["refused"] * 60]})
    filled = mdlstudy.impute(mdlstudy.learn(frame).network, pd.DataFrame({"income": [None]}))
    assert filled["income"].tolist() == ["refused"]


def test_rows_past_the_inference_limit_are_sampled(monkeypatch):
    model = mdlstudy.read_network("alarm")
    incomplete = remove_cells(model.sample(30), 0.4)
    expected = mdlstudy.impute(model, incomplete)
    monkeypatch.setattr(
        model, "exceeds_inference_limit", lambda codes, *_, **__: np.ones(codes.shape[1], bool)
    )
    is_equal = mdlstudy.impute(model, incomplete) == expected
    assert is_equal.to_numpy()[incomplete.isna()].mean() > 0.95


def test_an_unseen_label_stays():
    filled = mdlstudy.impute("asia", pd.DataFrame({"smoke": ["pipe"], "lung": [None]}))
    assert filled.iloc[0].tolist() == ["pipe", "no"]


@pytest.mark.parametrize("draws", [None, 2])
def test_an_impossible_row_is_named(draws):
    rows = pd.DataFrame({"lung": ["no", "yes"], "either": "no", "tub": None})
    with pytest.raises(mdlstudy.InputError, match="row 2 of the data is impossible"):
        mdlstudy.impute("asia", rows, draws=draws)


@pytest.mark.parametrize("draws", [0, -1, 1.5])
def test_invalid_draws_are_rejected(draws):
    with pytest.raises(mdlstudy.InputError, match="`draws` must be a positive integer"):
        mdlstudy.impute("asia", pd.DataFrame({"smoke": [None]}), draws=draws)


def test_a_cells_bits_are_those_that_its_row_loses_without_it(model, people):
    rows = people[:12].astype({"cough": object})
    rows.loc[0, "cough"] = None
    result = mdlstudy.evaluate(model, rows, by_cell=True)
    assert mdlstudy.evaluate(model, rows).cell_bits is None
    for name in rows:
        expected = result.bits + model.log_prob(rows.drop(columns=name))
        np.testing.assert_allclose(result.cell_bits[name][1:], expected[1:], atol=1e-9)
    assert np.isnan(result.cell_bits["cough"][0])
