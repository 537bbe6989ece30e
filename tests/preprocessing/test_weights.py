"""Frequency tables, and the options `weights` and `weight_type`."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy import InputError, LimitError

from support.reading import read_data


def create_frequency_table(seed):
    rng = np.random.default_rng(seed)
    combinations = product(["a", "b", "?"], range(8), [0.5, 7, 9])
    frame = pd.DataFrame(combinations, columns=["kind", "code", "dose"])
    frame = frame.sample(frac=1, random_state=seed)
    is_frequent = (frame.kind == "a") == (frame.dose > 1)
    frame["Freq"] = rng.integers(0, 3, 72) + np.where(is_frequent, 9, 0)
    frame.loc[frame.code == 7, "Freq"] = 0
    return frame.reset_index(drop=True)


def expand_rows(frame):
    return frame.loc[frame.index.repeat(frame.Freq)].drop(columns="Freq")


@pytest.mark.parametrize("options", [{}, {"missing": "drop"}, {"bins": 3}])
def test_weighted_and_expanded_tables_give_the_same_model(options):
    frame = create_frequency_table(1).assign(
        rownames=range(1, 73), size=np.arange(72) ** 2 / 7, who=[*"pqr"] * 24
    )
    weighted = mdlstudy.learn(frame, weights="Freq", **options)
    expanded = mdlstudy.learn(expand_rows(frame), **options)
    assert weighted.network.schema == expanded.network.schema
    assert "rownames" not in weighted.parents
    assert weighted.structure == expanded.structure
    assert weighted.rows == expanded.rows
    assert weighted.notes == expanded.notes
    assert weighted.bits == pytest.approx(expanded.bits)


def test_weighted_and_expanded_tables_give_the_same_folds():
    frame = create_frequency_table(2)
    (weighted,) = mdlstudy.compare(frame, criteria=["bic"], weights="Freq").criteria
    (expanded,) = mdlstudy.compare(expand_rows(frame), criteria=["bic"]).criteria
    assert weighted.held_out_bits == pytest.approx(expanded.held_out_bits)


def test_undeclared_frequency_table_is_rejected():
    complete = create_frequency_table(3)
    without_zeros = complete[complete.Freq > 0].rename(columns={"Freq": "n"})
    sparse = mdlstudy.sample("alarm", rows=300, seed=1).astype(str).value_counts().reset_index()
    for frame in (complete, without_zeros, sparse):
        with pytest.raises(InputError, match="weights=''"):
            read_data(frame, {})


def test_weights_flag_declares_counts_or_a_variable(run_cli):
    frame = create_frequency_table(3)
    frame.to_csv("table.csv", index=False)
    assert "--weights" in run_cli("learn", "table.csv").stderr
    weighted = run_cli("learn", "table.csv", "--weights", "Freq", "--json").json
    assert weighted["rows"] == frame.Freq.sum()
    assert "Freq" in run_cli("learn", "table.csv", "--weights", "", "--json").json["parents"]


def test_count_column_of_an_ordinary_table_is_a_variable():
    rng = np.random.default_rng(0)
    categorical = pd.DataFrame(rng.integers(3, size=(60, 2)), columns=["a", "b"])
    categorical["count"] = rng.poisson(5, 60)
    with_measurement = categorical.assign(a=rng.normal(size=60).round(2))
    with_identifier = categorical.assign(id=range(60))
    for frame in (categorical, with_measurement, with_identifier):
        assert "count" in read_data(frame, {}).names


@pytest.mark.parametrize("weight", ["-1", "", "NA", "many", "inf"])
def test_weights_must_be_non_negative_numbers(read_content, weight):
    with pytest.raises(InputError, match="column 'w': a weight must be a number that is 0 or more"):
        read_content(f"a,w\nx,2\ny,{weight}\n", weights="w")


def test_total_weight_must_be_within_limits(read_content):
    with pytest.raises(InputError, match="every weight is zero"):
        read_content("a,w\nx,0\n", weights="w")
    with pytest.raises(LimitError):
        read_content("a,w\nx,1e30\n", weights="w")


def create_survey(row_count, question_count, **columns):
    rng = np.random.default_rng(0)
    answers = rng.choice(["no", "yes"], size=(row_count, question_count))
    frame = pd.DataFrame(answers).add_prefix("q")
    return frame.assign(w=rng.integers(500, 3000, row_count), **columns)


@pytest.mark.parametrize(
    "frame",
    [
        create_survey(200, 3),
        create_survey(200, 3, id=range(200)),
        create_survey(30, 3, id=range(30)),
        create_survey(200, 1, income=np.arange(200).clip(1) ** 1.5),
        create_survey(200, 30),
    ],
    ids=["repeats", "identifier", "small", "measurement", "many answers"],
)
def test_integer_weights_of_respondents_need_a_type(frame):
    with pytest.raises(InputError, match=r"weight_type='sampling'.*weight_type='frequency'"):
        read_data(frame, {"weights": "w"})


@pytest.mark.parametrize(
    "frame",
    [
        create_frequency_table(1).rename(columns={"Freq": "w"}),
        create_frequency_table(1).rename(columns={"Freq": "w"}).assign(id=range(72)),
        pd.DataFrame({"a": [*"xxyz"], "b": [*"uvvu"], "w": [30, 10, 20, 5]}),
        pd.DataFrame({"a": [*"xy"], "b": [*"uv"], "w": [30, 10]}),
        pd.DataFrame({"a": [*"xyz"], "w": [30, 10, 7]}),
        pd.DataFrame({"a": [*"xxy"], "w": [1, 1, 0]}),
        create_survey(200, 30).assign(w=[1, 1, 1, 2] * 50),
    ],
)
def test_counts_of_distinct_rows_are_frequencies(frame):
    assert mdlstudy.learn(frame, weights="w", probabilities=False).rows == frame.w.sum()


def test_fractions_are_sampling_weights():
    frame = create_survey(200, 3, id=range(200))
    frame["w"] /= 7
    learned = mdlstudy.learn(frame, weights="w")
    assert learned.rows == round(frame.w.sum() ** 2 / (frame.w**2).sum())
    assert "id" not in learned.parents
    assert any(
        f"200 rows have an effective sample size of {learned.rows}" in note
        for note in learned.notes
    )
    with pytest.raises(InputError, match="a frequency must be an integer"):
        mdlstudy.learn(frame, weights="w", weight_type="frequency")


def test_weight_type_flag_needs_weights(run_cli):
    create_survey(200, 3).to_csv("survey.csv", index=False)
    assert "--weight-type sampling" in run_cli("learn", "survey.csv", "--weights=w").stderr
    arguments = ("learn", "survey.csv", "--weight-type=sampling", "--json")
    assert "needs --weights" in run_cli(*arguments).stderr
    assert run_cli(*arguments, "--weights=w").json["edges"] == []
