"""A blank that depends on other columns is evidence, through every interface."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.io.tables.csv_writer import format_state_blocks

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def create_survey(row_count=600, seed=0):
    """Create rows in which only smokers name a brand."""
    rng = np.random.default_rng(seed)
    is_smoker = rng.random(row_count) < 0.5
    has_cough = rng.random(row_count) < np.where(is_smoker, 0.7, 0.2)
    return pd.DataFrame(
        {
            "smoker": np.where(is_smoker, "yes", "no"),
            "brand": pd.Series(rng.choice(["k", "l", "m"], row_count)).where(is_smoker),
            "cough": np.where(has_cough, "yes", "no"),
        }
    )


def create_loans(row_count=2000, seed=0):
    """Create rows in which 60% default where the income is blank, and 10% elsewhere."""
    rng = np.random.default_rng(seed)
    is_blank = rng.random(row_count) < 0.25
    has_defaulted = rng.random(row_count) < np.where(is_blank, 0.6, 0.1)
    income = pd.Series(rng.lognormal(10, 1, row_count).round()).mask(is_blank)
    return pd.DataFrame({"income": income, "default": np.where(has_defaulted, "yes", "no")})


def query_smoker(model, **given):
    return model.query("smoker", given)["yes"]


@pytest.fixture(scope="module", params=[False, True], ids=["network", "average"])
def model(request):
    return mdlstudy.learn(create_survey(), average=request.param, probabilities=False).network


@pytest.fixture(scope="module")
def network():
    return mdlstudy.learn(create_survey(), probabilities=False).network


def test_learn_reports_the_indicator_and_adds_no_variable():
    learned = mdlstudy.learn(create_survey())
    (diagnostic,) = [item for item in learned.diagnostics if item.kind == "missing_as_evidence"]
    assert (diagnostic.columns, diagnostic.values) == (("brand",), ("smoker",))
    assert learned.network.names == ("brand", "cough", "smoker")
    assert [{edge.parent, edge.child} for edge in learned.edges] == [{"smoker", "cough"}]


def test_query_distinguishes_present_blank_and_unknown(model):
    assert query_smoker(model, brand="k") > 0.99
    assert query_smoker(model, brand=None) < 0.01
    assert query_smoker(model) == pytest.approx(0.5, abs=0.05)
    assert mdlstudy.query(model, "smoker", ["brand="]).given == {"brand": ""}


def test_absent_or_ignored_column_is_not_blank(model):
    rows = pd.DataFrame({"cough": ["yes"], "brand": [None]})
    expected = pytest.approx(query_smoker(model, cough="yes"))
    assert mdlstudy.predict(model, rows[["cough"]], "smoker")["p(yes)"][0] == expected
    assert mdlstudy.predict(model, rows, "smoker", ignore=["brand"])["p(yes)"][0] == expected


def test_unseen_label_is_not_blank(model):
    rows = pd.DataFrame({"brand": ["new"]})
    assert mdlstudy.predict(model, rows, "smoker")["p(yes)"][0] > 0.99


def test_own_blank_of_the_target_is_no_evidence():
    rows = create_loans()
    rows["grade"] = np.where(rows["default"] == "yes", "low", "high")
    rows["grade"] = rows["grade"].mask(rows.pop("income").isna())
    network = mdlstudy.learn(rows, probabilities=False).network
    assert network.indicators
    dataset = network.schema.encode(pd.DataFrame({"grade": ["low", None], "default": [None] * 2}))
    predictions = mdlstudy.predict(network, dataset, "grade")["p(low)"]
    assert predictions.tolist() == pytest.approx([network.query("grade")["low"]] * 2)


def test_predictions_and_classifier_use_a_blank_number():
    rows = create_loans()
    is_blank = rows["income"].isna()
    expected = (rows["default"] == "yes").groupby(is_blank).transform("mean").to_numpy()
    classifier = mdlstudy.NetworkClassifier().fit(rows[["income"]], rows["default"])
    classifier = pickle.loads(pickle.dumps(classifier))
    assert classifier.predict_proba(rows[["income"]])[:, 1] == pytest.approx(expected, abs=0.01)
    predictions = mdlstudy.predict(classifier.learned_.network, rows, "default")
    assert predictions["p(yes)"].to_numpy() == pytest.approx(expected, abs=0.01)


def test_evaluate_is_conditional_on_the_blanks(model):
    answers = ["no", "yes"]
    for brands in (["k", "l", "m"], [None]):
        index = pd.MultiIndex.from_product([answers, answers, brands])
        rows = index.to_frame(index=False, name=["smoker", "cough", "brand"])
        assert np.exp2(-mdlstudy.evaluate(model, rows).bits).sum() == pytest.approx(1)
        assert model.log_prob(model.schema.encode(rows)) == pytest.approx(model.log_prob(rows))
    held_out = create_survey(seed=1)
    plain_bits = mdlstudy.evaluate(model.replace_indicators(None), held_out).bits_per_row
    assert mdlstudy.evaluate(model, held_out).bits_per_row < plain_bits - 0.9


def test_compare_uses_blanks_except_for_the_base_rate():
    rows = create_survey()
    comparison = mdlstudy.compare(rows, criteria=["bic"], target="smoker", folds=2)
    assert comparison.criteria[0].accuracy == 1
    assert comparison.base_rate.held_out_bits == pytest.approx(1, abs=0.02)


def test_sample_draws_blanks(model):
    rows = model.sample(500)
    assert list(rows.columns) == ["brand", "cough", "smoker"]
    assert (rows["brand"].isna() == (rows["smoker"] == "no")).mean() > 0.99
    chunks = format_state_blocks(model.names, model.states, model.sample_in_blocks(500, 0).blocks)
    assert b"".join(chunk for chunk, _ in chunks).decode() == rows.to_csv(index=False)


def test_kl_compares_the_data_variables(model, network):
    truth = mdlstudy.Network(network.names, network.states, network.parents, network.tables)
    assert mdlstudy.kl(truth, model) == mdlstudy.kl(network, model.replace_indicators(None)) < 0.01


def assert_same_answers(restored, original):
    assert restored.names == original.names
    for given in ({"brand": "k"}, {"brand": None}, {"cough": "no"}):
        assert query_smoker(restored, **given) == pytest.approx(query_smoker(original, **given))


def test_json_round_trip(model, tmp_path):
    mdlstudy.write_network(model, tmp_path / "model.json")
    assert_same_answers(mdlstudy.read_network(tmp_path / "model.json"), model)


@pytest.mark.parametrize("suffix", ["bif", "dot"])
def test_export_has_the_indicator_as_a_variable(network, tmp_path, suffix):
    path = tmp_path / f"model.{suffix}"
    mdlstudy.write_network(network, path)
    assert_same_answers(mdlstudy.read_network(path), network)
    path.write_text(path.read_text().replace('"column": "brand"', '"column": "deleted"'))
    assert query_smoker(mdlstudy.read_network(path), brand_missing="present") > 0.99


def test_pgmpy_infers_the_same_posterior(network):
    from pgmpy.inference import VariableElimination

    exported = mdlstudy.to_pgmpy(network)
    factor = VariableElimination(exported).query(["smoker"], {"brand_missing": "blank"})
    assert factor.get_value(smoker="yes") == pytest.approx(query_smoker(network, brand=None))
    assert_same_answers(mdlstudy.from_pgmpy(exported), network)


def test_column_named_like_an_indicator_stays_a_column(tmp_path):
    rows = create_survey().rename(columns={"cough": "brand_missing"})
    mdlstudy.write_network(mdlstudy.learn(rows).network, tmp_path / "model.json")
    restored = mdlstudy.read_network(tmp_path / "model.json")
    assert restored.names == ("brand", "brand_missing", "smoker")
    assert query_smoker(restored, brand="k") > 0.99


@pytest.mark.parametrize(
    "links",
    [
        None,
        ["brand"],
        [{"name": "cough", "column": "brand"}],
        [{"name": "brand_missing", "column": ["brand"]}],
        [{"name": "brand_missing", "column": "brand_missing"}],
        [{"name": "smoker", "column": "cough"}, {"name": "brand_missing", "column": "brand"}],
        [{}] * 5,
    ],
)
def test_invalid_links_are_refused(network, tmp_path, links):
    path = tmp_path / "model.json"
    mdlstudy.write_network(network, path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"indicators": links}))
    with pytest.raises(mdlstudy.InputError, match="indicator"):
        mdlstudy.read_network(path)
