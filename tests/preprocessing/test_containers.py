"""A table gives the same answers in every container."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mdlstudy
from mdlstudy import InputError

from support.containers import CONTAINERS, write_container
from support.reading import create_workbook, decode_rows, read_data

GRADES = ["low", "medium", "high"]


def generate_frame(rng, row_count):
    """Generate rows in which every column depends on `y`, and some cells are missing."""
    is_ill = rng.random(row_count) < 0.5

    def generate_integers(maximum):
        fractions = (rng.random(row_count) + 0.7 * is_ill) / 1.7
        return (fractions * maximum).astype(int) + 1

    frame = pd.DataFrame(
        {
            "dose": generate_integers(3) / 10,
            "flag": generate_integers(2) == 2,
            "length": (1000 + generate_integers(8000)) / 1000,
            "rate": generate_integers(100) / 100,
            "share": generate_integers(4) * 7 / 100,
            "site": np.array(["north", "south"])[generate_integers(2) - 1],
            "visits": generate_integers(4) * 10,
            "y": np.where(is_ill, "ill", "well"),
        }
    )
    frame.loc[rng.choice(row_count, 2), "dose"] = np.nan
    return frame


@pytest.mark.parametrize(
    ("seed", "options"), [(0, {}), (1, {"bins": 5}), (2, {"cut": ["dose=0.1,0.2", "rate=7%,57%"]})]
)
def test_every_pair_of_containers_gives_one_answer(tmp_path, seed, options):
    rng = np.random.default_rng(seed)
    frame = generate_frame(rng, 150)
    new_frame = pd.concat([frame, generate_frame(rng, 30).assign(visits=rng.integers(99, size=30))])
    # Each mark reads all of `length`, so only the option or a model can decide.
    options_by_container = {"CSV with decimal commas": {"decimal": "comma"}}

    def write_all(rows, name):
        return {
            container: write_container(
                rows, container, tmp_path / f"{name} {container}", ["rate", "share"]
            )
            for container in CONTAINERS
        }

    new_sources = write_all(new_frame, "new")
    expected = None
    for training_container, source in write_all(frame, "training").items():
        container_options = options | options_by_container.get(training_container, {})
        required = [("y", name) for name in frame if name != "y"]
        learned = mdlstudy.learn(
            source,
            criterion="adaptive",
            required=required,
            max_parents=1,
            probabilities=False,
            **container_options,
        )
        path = tmp_path / "model.json"
        mdlstudy.write_network(learned.network, path)
        model = mdlstudy.read_network(path)
        for new_container, new_source in new_sources.items():
            predictions = mdlstudy.predict(model, new_source, "y")
            assert not any("never seen" in note for note in predictions.attrs["notes"])
            probabilities = predictions["p(ill)"].to_numpy()
            expected = probabilities if expected is None else expected
            message = f"learned from {training_container}, predicted on {new_container}"
            # `7%` and 0.07 sort differently, and the default estimator depends slightly on that.
            np.testing.assert_allclose(probabilities, expected, atol=1e-4, err_msg=message)
    assert np.mean((expected[:150] > 0.5) == (frame["y"] == "ill")) > 0.9


@pytest.mark.parametrize("dtype", [np.float16, np.float32, "Float32", "float32[pyarrow]", object])
def test_narrow_float_has_its_shortest_digits(dtype):
    frame = pd.DataFrame({"x": pd.Series([np.float32(0.1), np.float32(0.2), None], dtype=dtype)})
    assert decode_rows(read_data(frame, {})) == [[""], ["0.1"], ["0.2"]]
    assert decode_rows(read_data(frame, {"cut": ["x=0.1"]}))[1] == ["(-inf, 0.1]"]


@pytest.mark.parametrize("divisor", [7, 10])
def test_value_at_a_cut_has_one_bin_in_every_precision(tmp_path, divisor):
    exact = pd.DataFrame({"x": np.arange(1, 61) / divisor})
    frames = [exact, exact.astype(np.float32), exact.astype(np.float32).astype(np.float64)]
    for training_frame in frames:
        network = mdlstudy.learn(training_frame, bins=20, probabilities=False).network
        mdlstudy.write_network(network, tmp_path / "model.json")
        schema = mdlstudy.read_network(tmp_path / "model.json").schema
        for frame in frames:
            assert schema.encode(frame).codes[0].tolist() == np.repeat(range(20), 3).tolist()


@pytest.mark.parametrize("options", [{"decimal": "comma"}, {}])
@pytest.mark.parametrize("container", ["pandas", "workbook"])
@pytest.mark.parametrize("last_cell", [7.125, "7,125"])
def test_decimal_comma_applies_to_text_and_not_to_typed_floats(
    tmp_path, container, last_cell, options
):
    values = [1.234, 2.5, 3.125, 9.5, 8.375]
    source = write_container(pd.DataFrame({"x": [*values, last_cell]}), container, tmp_path / "x")
    column = read_data(source, options).dataset.numeric_columns[0]
    assert sorted(column.values) == sorted([*values, 7.125])


def test_training_magnitudes_decide_a_decimal_mark_that_training_lacked(tmp_path):
    frame = pd.DataFrame({"x": np.arange(1001, 9001, 80) / 1000, "y": ["low"] * 50 + ["high"] * 50})
    model = mdlstudy.learn(frame, decimal="comma", probabilities=False).network
    path = tmp_path / "rows.csv"
    path.write_text('x,y\n"2,594",\n"8,022",\n')
    assert mdlstudy.predict(model, path, "y")["predicted"].tolist() == ["low", "high"]
    with pytest.raises(InputError, match="'12,000' may be"):
        mdlstudy.learn(frame.assign(x=frame["x"] ** 5)).network.query("y", {"x": "12,000"})


@pytest.mark.parametrize("container", ["workbook", "pandas", "CSV"])
def test_grouping_points_are_not_taken_for_decimal_points(tmp_path, container):
    counts = np.arange(25, 2525, 25)
    frame = pd.DataFrame({"count": counts, "y": np.where(counts > 1200, "high", "low")})
    model = mdlstudy.learn(frame, criterion="adaptive", probabilities=False).network
    grouped_frame = frame.assign(count=[f"{count:_}".replace("_", ".") for count in counts])
    with pytest.raises(InputError, match="may be 1 or 1000"):  # it may also be an outlier
        mdlstudy.predict(model, write_container(grouped_frame, container, tmp_path / "rows"), "y")
    source = write_container(grouped_frame.assign(other="0,5"), container, tmp_path / "rows")
    assert mdlstudy.predict(model, source, "y")["predicted"].tolist() == frame["y"].tolist()
    with pytest.raises(InputError, match="may be 1 or 1000"):
        mdlstudy.learn(source)


@pytest.mark.parametrize("suffix", ["json", "bif", "dot"])
@pytest.mark.parametrize("container", ["pandas", "Parquet", "polars"])
def test_ordered_categorical_keeps_its_order(tmp_path, container, suffix):
    grades = pd.Categorical(["high", "low", "medium"] * 20, [*GRADES, "unused"], ordered=True)
    frame = pd.DataFrame({"grade": grades, "x": ["c", "a", "b"] * 20})
    if container == "polars":
        source = pl.from_pandas(frame).with_columns(pl.col("grade").cast(str).cast(pl.Enum(GRADES)))
    else:
        source = write_container(frame, container, tmp_path / "rows")
    path = tmp_path / f"model.{suffix}"
    mdlstudy.write_network(mdlstudy.learn(source, probabilities=False).network, path)
    model = mdlstudy.read_network(path)
    predictions = mdlstudy.predict(model, frame[["x"]], "grade")
    assert list(predictions) == ["predicted", "p(low)", "p(medium)", "p(high)"]
    assert predictions["predicted"].tolist() == grades.tolist()
    assert predictions["predicted"].dtype == pd.CategoricalDtype(GRADES, ordered=True)
    assert model.sample(5)["grade"].dtype == pd.CategoricalDtype(GRADES, ordered=True)


def test_polars_frame_is_accepted_wherever_a_pandas_frame_is():
    frame = mdlstudy.sample("asia", rows=200)
    polars_frame = pl.from_pandas(frame)
    asia = mdlstudy.read_network("asia")
    np.testing.assert_array_equal(asia.log_prob(polars_frame), asia.log_prob(frame))
    np.testing.assert_array_equal(
        asia.schema.encode(polars_frame).codes, asia.schema.encode(frame).codes
    )
    classifier = mdlstudy.NetworkClassifier().fit(polars_frame.drop("bronc"), polars_frame["bronc"])
    assert classifier.target_ == "bronc"
    features = frame.drop(columns="bronc")
    expected = mdlstudy.NetworkClassifier().fit(features, frame["bronc"]).predict_proba(features)
    np.testing.assert_allclose(classifier.predict_proba(polars_frame.drop("bronc")), expected)
    with pytest.raises(TypeError, match="not LazyFrame"):
        mdlstudy.learn(polars_frame.lazy())


@pytest.mark.parametrize("missing_policy", ["estimate", "state", "drop"])
def test_unbounded_interval_among_numbers_is_missing(missing_policy):
    frame = pd.DataFrame({"x": [*map(str, range(3, 99, 3)), "(-inf, inf)"], "y": "a"})
    options = {"missing": missing_policy}
    expected = decode_rows(read_data(frame.replace("(-inf, inf)", None), options))
    assert decode_rows(read_data(frame, options)) == expected


def test_header_row_below_one_is_rejected(tmp_path):
    path = tmp_path / "rows"
    path.write_bytes(create_workbook(data=[["x"], [1]]))
    with pytest.raises(InputError, match=r"`header_row` counts from 1; got 0.*no_header"):
        mdlstudy.learn(path, header_row=0)
