"""How `query`, `predict` and `evaluate` match raw rows and values to a model's states."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdlstudy

from support.api_examples import create_indicator_network, decode_indicator, write_model

BIN_STATES = ["(-inf, 2]", "(2, 3.5]", "(3.5, inf)", "<1"]
LONG_INTEGERS = ["12345678901234567890", "12345678901234567891"]


def predict_codes(states, data, **options):
    """Return the index in `states` that each x of `data` is read as, or None if it is missing."""
    predictions = mdlstudy.predict(create_indicator_network(states), data, "y", **options)
    return decode_indicator(predictions)


@pytest.mark.parametrize(
    ("states", "values", "expected_codes"),
    [
        (["5", "7.0", "0.5"], [5, "5", 5.0, "5.0", 7, "7", ".50", 6], [0, 0, 0, 0, 1, 1, 2, None]),
        (["1", "01", "002"], ["1", "01", "1.0", 2], [0, 1, None, 2]),
        (
            LONG_INTEGERS,
            [int(LONG_INTEGERS[1]), LONG_INTEGERS[0] + ".0", "12345678901234567892"],
            [1, 0, None],
        ),
        (["TRUE", "FALSE"], [True, "false", " TRUE ", 1, 2], [0, 1, 0, 0, None]),
        (["a", "A", "b"], ["a", "A", "B"], [0, 1, 2]),
        (["a", "b"], [None, np.nan, pd.NA, "", "?", "NA", "new", "b"], [None] * 7 + [1]),
        (["a", ""], [None, np.nan, pd.NA, "", "new", "a"], [1, 1, 1, 1, None, 0]),
        (["NA", "EU", "?"], ["NA", "?", None], [0, 2, None]),
        (
            BIN_STATES,
            [-1e9, 2, "2.01", 3.5, 1e9, "<1", "(2, 3.5]", "?"],
            [0, 0, 1, 1, 2, 3, 1, None],
        ),
    ],
)
def test_every_interface_reads_a_value_identically(run_cli, states, values, expected_codes):
    network = create_indicator_network(states)
    frame = pd.DataFrame({"other": range(len(values)), "x": pd.Series(values, dtype=object)})
    assert predict_codes(states, frame) == expected_codes

    frame.to_csv("rows.csv", index=False)
    result = run_cli("predict", write_model(network), "rows.csv", "--target", "y")
    predictions = pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)
    assert decode_indicator(predictions) == expected_codes, result.stderr

    is_unseen = mdlstudy.evaluate(network, frame).unseen
    for value, code, is_value_unseen in zip(values, expected_codes, is_unseen, strict=True):
        if is_value_unseen:
            with pytest.raises(mdlstudy.InputError, match="matches no state of 'x'"):
                mdlstudy.query(network, "y", {"x": value})
            continue
        expected_evidence = {} if code is None else {"x": states[code]}
        assert mdlstudy.query(network, "y", {"x": value}).given == expected_evidence

    is_observed = np.array([code is not None for code in expected_codes])
    assert network.log_prob(frame) == pytest.approx(np.where(is_observed, -np.log2(len(states)), 0))


@pytest.mark.parametrize(
    ("states", "values", "expected_codes"),
    [
        (["1 days", "2 days"], [pd.Timedelta(days=2), "24:00", "1:00"], [1, 0, None]),
        (["1 days 00:00:00", "2 days 00:00:00"], ["2 days", "48 days"], [1, None]),
        (["5 mg", "10 mg"], ["5mg", 10, "5 g", "7 mg"], [0, 1, None, None]),
        (["2024-03-01", "2024-04-01"], [pd.Timestamp("2024-04-01"), "Mar 1, 2024"], [1, 0]),
        (["12A", "13B"], ["12", "13"], [None, None]),
    ],
)
def test_quantities_and_dates_match_states_by_value(states, values, expected_codes):
    frame = pd.DataFrame({"x": pd.Series(values, dtype=object)})
    assert predict_codes(states, frame) == expected_codes


def test_new_values_fall_in_the_learned_bins(working_directory):
    rng = np.random.default_rng(0)
    masses = rng.uniform(40, 120, 400).round(1)
    day_offsets = rng.integers(0, 700, 400)
    frame = pd.DataFrame(
        {
            "kg": [f"{mass} kg" for mass in masses],
            "heavy": masses > 80,
            "late": day_offsets > 350,
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(day_offsets, "D"),
        }
    )
    model_file = write_model(mdlstudy.learn(frame).network)
    Path("new.csv").write_text("day;kg\n1999-01-01;500\n2050-01-01;41,5 kg\n")
    assert mdlstudy.predict(model_file, "new.csv", "heavy").predicted.tolist() == [True, False]
    assert mdlstudy.predict(model_file, "new.csv", "late").predicted.tolist() == [False, True]


@pytest.mark.parametrize("suffix", [".json", ".bif", ".dot"])
def test_a_model_file_keeps_missing_markers_and_units(working_directory, suffix):
    masses = [f"{1000 + 10 * index} lb" for index in range(200)]
    training = pd.DataFrame({"x": ["-99"] * 10 + masses, "y": ["light"] * 110 + ["heavy"] * 100})
    model_file = write_model(mdlstudy.learn(training, na=["-99"]).network, f"model{suffix}")
    new_rows = pd.DataFrame({"x": ["-99", None, "1200 kg", "1200 lb", "1200"], "y": "light"})

    probabilities = mdlstudy.predict(model_file, new_rows, "y")["p(light)"].tolist()
    assert probabilities[0] == probabilities[1] > 0.9  # every blank row was light
    assert probabilities[2] < 0.6
    assert probabilities[3] == probabilities[4] > 0.9
    has_unseen_label = mdlstudy.evaluate(model_file, new_rows).unseen
    assert has_unseen_label.tolist() == [False, False, True, False, False]
    assert mdlstudy.query(model_file, "y", {"x": -99}).given == {"x": ""}
    expected_bits = mdlstudy.score(training, model_file, na=["-99"]).bits
    assert mdlstudy.score(training, model_file).bits == expected_bits
    with pytest.raises(mdlstudy.InputError, match="'1200 kg' is not among"):
        mdlstudy.score(new_rows, model_file)


@pytest.mark.parametrize("suffix", [".json", ".bif"])
@pytest.mark.parametrize("extra_hours", [0, 5])
def test_a_duration_is_binned_in_any_notation(working_directory, extra_hours, suffix):
    durations = pd.to_timedelta(24 * np.arange(200) + extra_hours, "h")
    training = pd.DataFrame({"x": durations, "y": ["short"] * 100 + ["long"] * 100})
    training.to_csv("rows.csv", index=False)  # `20 days`, or `20 days 05:00:00`
    model_file = write_model(mdlstudy.learn("rows.csv").network, f"model{suffix}")

    def predict_labels(values):
        frame = pd.DataFrame({"x": pd.Series(values, dtype=object)})
        return mdlstudy.predict(model_file, frame, "y").predicted.tolist()

    short = ["20 days", "480 hours", "20 days 00:00:00", pd.Timedelta(days=20), "480:00"]
    long = ["180 days", "4320 hours", "180 days, 0:00:00", np.timedelta64(180, "D"), "4320:00"]
    assert predict_labels(short + long) == ["short"] * 5 + ["long"] * 5
    for values in zip(short, long, strict=True):
        assert predict_labels(values) == ["short", "long"]


def test_a_time_is_unseen_in_a_column_of_kilograms():
    masses = [f"{mass} kg" for mass in range(200)]
    network = mdlstudy.learn(pd.DataFrame({"x": masses, "y": ["a"] * 100 + ["b"] * 100})).network
    assert mdlstudy.evaluate(network, pd.DataFrame({"x": ["8:30"], "y": "a"})).unseen.all()


@pytest.mark.parametrize(
    ("content", "expected_codes"),
    [
        ("x,z\na,1\n,\nb,2\n,\n", [0, None, 1, None]),
        ("x,z\n,\na,1\n", [None, 0]),
        ("x,z\n,\n", [None]),
        ('x,z\na,"1\n\n2"\n\n,\n\n\nb,2\n\n', [0, None, 1]),
        ("x\na\n\nb\n", [0, None, 1]),
        ('x\n""\nb\n""\n', [None, 1, None]),
        ("x,z\nb,1", [1]),
        ("x,z\n" + "a,u\nb,v\n" * 10 + "new,other\n", [0, 1] * 10 + [None]),
        ("x,z\nnew,other\n" + "a,u\nb,v\n" * 10, [None] + [0, 1] * 10),
        ("x,y\na,\nb,\n", [0, 1]),
    ],
)
def test_empty_and_unusual_rows_keep_their_index(working_directory, content, expected_codes):
    Path("rows.csv").write_text(content)
    assert predict_codes("ab", "rows.csv") == expected_codes


@pytest.mark.parametrize("seed", range(40))
def test_a_csv_file_gives_the_codes_of_its_frame(working_directory, seed):
    rng = np.random.default_rng(seed)
    states = ["a", "b c", 'q"', "x,y;z", "two\nlines", "5"]
    row_count = rng.integers(1, 12)
    column_count = rng.integers(1, 4)
    cells = rng.choice([*states, "new"], (row_count, column_count))
    frame = pd.DataFrame(cells, columns=["x", "u", "v"][:column_count])
    frame = frame.mask(rng.random(cells.shape) < rng.random())
    delimiter = ",;\t"[seed % 3]
    line_ending = ["\n", "\r\n"][seed % 2]
    quoting = int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    content = frame.to_csv(index=False, sep=delimiter, lineterminator=line_ending, quoting=quoting)
    Path("rows.csv").write_text(content + line_ending * int(rng.integers(3)), newline="")

    options = {"delimiter": delimiter} if column_count == 1 else {}
    expected_codes = [states.index(label) if label in states else None for label in frame.x]
    assert predict_codes(states, "rows.csv", **options) == expected_codes


def test_a_learning_option_is_rejected():
    with pytest.raises(mdlstudy.InputError, match="`missing` applies only to learning"):
        predict_codes("ab", pd.DataFrame({"x": ["a"]}), missing="drop")


@pytest.mark.parametrize(
    ("value", "expected_message"),
    [
        ("pipe", "'pipe' matches no state of 'smoke': its states are 'yes', 'no'"),
        (["yes"], "not a list"),
        (np.array([0.7, 0.3]), "not a ndarray"),
        (pd.Series(["yes"]), "not a Series"),
    ],
)
def test_a_query_rejects_a_value_that_is_not_one_state(value, expected_message):
    with pytest.raises(mdlstudy.InputError, match=expected_message):
        mdlstudy.query("asia", "lung", {"smoke": value})
    with pytest.raises(mdlstudy.InputError, match=expected_message):
        mdlstudy.read_network("asia").query("lung", {"smoke": value})
