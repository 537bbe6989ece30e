"""`effect`: its estimate, its adjustment set, and the input that it rejects."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mdlstudy

TRIAL_COUNTS = pd.DataFrame(
    [("drug", "no", 268), ("drug", "yes", 27), ("placebo", "no", 255), ("placebo", "yes", 52)],
    columns=["arm", "event", "count"],
)
TRIAL_OPTIONS = {"treatment": "arm=drug", "outcome": "event=yes", "tiers": ["arm", "event"]}


def expand_counts(counts):
    return counts.loc[counts.index.repeat(counts["count"])].drop(columns="count")


def simulate_rows(row_count=1000, seed=0, transform=lambda x: x):
    """Draw rows in which `x` confounds `t` and `y`, and the effect of `t` is 1."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=row_count).round(3)
    treated = rng.random(row_count) < expit(transform(x))
    y = treated + 2 * transform(x) + rng.normal(size=row_count)
    return pd.DataFrame({"x": x, "t": treated.astype(int), "y": y.round(3)})


def estimate_effect(frame, **options):
    defaults = {"treatment": "t=1", "outcome": "y", "tiers": ["*", "t", "y"]}
    return mdlstudy.effect(frame, **defaults | options)


def assert_near(result, expected, max_standard_error=0.15):
    assert result.standard_error < max_standard_error
    assert abs(result.estimate - expected) < 3 * result.standard_error


def test_trial_gives_the_difference_of_proportions():
    result = mdlstudy.effect(expand_counts(TRIAL_COUNTS), **TRIAL_OPTIONS)
    risks = np.array([27 / 295, 52 / 307])
    assert [result.treated_mean, result.control_mean] == pytest.approx(risks)
    assert result.estimate == pytest.approx(result.unadjusted)
    wald_error = np.sqrt((risks * (1 - risks) / [295, 307]).sum())
    assert result.high - result.low == pytest.approx(2 * 1.96 * wald_error, rel=0.03)
    assert (result.control, result.adjustment_set, result.treated_rows) == ("arm=placebo", (), 295)


def test_one_binary_confounder_gives_the_standardized_difference():
    counts = pd.DataFrame(
        [(x, t, y) for x in "ab" for t in (0, 1) for y in (0, 1)], columns=["x", "t", "y"]
    ).assign(count=[7200, 800, 1000, 1000, 400, 600, 3150, 5850])
    result = estimate_effect(counts, weights="count", weight_type="frequency")
    assert result.estimate == pytest.approx(0.5 * (0.5 - 0.1) + 0.5 * (0.65 - 0.6), abs=1e-4)
    expanded = estimate_effect(expand_counts(counts))
    assert (result.low, result.high) == pytest.approx((expanded.low, expanded.high))


@pytest.mark.parametrize("transform", [lambda x: x, lambda x: np.abs(x) - 0.8])
def test_confounding_is_removed(transform):
    result = estimate_effect(simulate_rows(transform=transform))
    assert result.unadjusted > 1.5
    assert result.adjustment_set == ("x",)
    assert_near(result, 1)


def test_result_follows_the_units_and_ignores_the_row_order():
    frame = simulate_rows(300)
    result = estimate_effect(frame)
    scaled = estimate_effect(frame.assign(y=1000 * frame.y + 1e7).iloc[::-1, ::-1])
    assert (scaled.low, scaled.high) == pytest.approx((1000 * result.low, 1000 * result.high))
    assert estimate_effect(frame, treatment="t=0").estimate == pytest.approx(-result.estimate)


def test_weak_effect_is_not_shrunk():
    frame = simulate_rows(300)
    result = estimate_effect(frame)
    weak = estimate_effect(frame.assign(y=frame.y - (result.estimate - 0.02) * frame.t))
    assert weak.estimate == pytest.approx(0.02, abs=1e-4)


def test_predictors_of_either_side_are_adjusted_for():
    frame = simulate_rows()
    rng = np.random.default_rng(1)
    frame["of_treatment"] = frame.t + rng.normal(size=len(frame))
    frame["of_outcome"] = rng.normal(size=len(frame))
    frame["y"] += frame.of_outcome
    assert estimate_effect(frame).adjustment_set == ("of_outcome", "of_treatment", "x")


def test_confounder_with_many_states_is_adjusted_for():
    rng = np.random.default_rng(0)
    sites = rng.integers(40, size=2000)
    site_effects = rng.normal(size=40)[sites]
    treated = rng.random(2000) < expit(site_effects)
    y = treated + 2 * site_effects + rng.normal(size=2000)
    frame = pd.DataFrame({"site": [f"s{site}" for site in sites], "t": 1 * treated, "y": y})
    assert_near(estimate_effect(frame), 1)


def test_later_variables_are_never_adjusted_for():
    frame = simulate_rows()
    expected = estimate_effect(frame).estimate
    frame["mediator"] = (frame.y + np.random.default_rng(1).normal(size=len(frame))).round(3)
    tiered = estimate_effect(frame, tiers=["x", "t", "*"])
    structured = estimate_effect(frame, tiers=(), structure="[x][t|x][mediator|t][y|mediator:x]")
    assert [tiered.estimate, structured.estimate] == pytest.approx([expected, expected])


def test_structure_excludes_an_earlier_collider():
    frame = simulate_rows(300)
    frame["collider"] = frame.x + frame.y
    result = estimate_effect(frame, tiers=(), structure="[x][t|x][y|t:x][collider|x]")
    assert result.adjustment_set == ("x",)


def test_missing_values_are_not_dropped():
    frame = simulate_rows(2000)
    rng = np.random.default_rng(1)
    # Dropping these rows would select on the outcome.
    frame.loc[rng.random(2000) < expit(2 * frame.y - 4) * frame.t * 0.6, "x"] = np.nan
    frame.loc[:100, "y"] = np.nan
    frame.loc[200:300, "t"] = np.nan
    result = estimate_effect(frame)
    assert_near(result, 1)
    kinds = {diagnostic.kind for diagnostic in result.diagnostics}
    assert {"rows_outside_groups", "covariates_imputed"} <= kinds
    assert result.treated_rows + result.control_rows == 2000 - 202


@pytest.mark.parametrize("mechanism", ["weights", "missing outcome", "third arm"])
def test_effect_is_averaged_over_the_whole_population(mechanism):
    frame = simulate_rows(4000)
    frame["y"] += 2 * frame.t * frame.x
    probabilities = 0.2 + 0.8 * expit(3 * frame.x)
    is_selected = np.random.default_rng(1).random(4000) < probabilities
    options = {}
    if mechanism == "weights":
        frame = frame.assign(w=1 / probabilities)[is_selected]
        options = {"weights": "w"}
    elif mechanism == "missing outcome":
        frame.loc[~is_selected, "y"] = np.nan
    else:
        frame.loc[~is_selected, "t"] = 2
        options = {"control": 0}
    assert_near(estimate_effect(frame, **options), 1)


@pytest.mark.parametrize(
    "convert",
    [lambda y: y.clip(-1, 1).round(), lambda y: 5 + 2 * (y > 0), lambda y: (y - 5).clip(0)],
    ids=["three values", "two values", "mostly zero"],
)
def test_unadjusted_numeric_outcome_gives_the_difference_of_means(convert):
    frame = simulate_rows()[["t", "y"]]
    frame["y"] = convert(frame.y)
    control_mean, treated_mean = frame.groupby("t").y.mean()
    assert estimate_effect(frame).estimate == pytest.approx(treated_mean - control_mean)


def test_cut_treatment_and_outcome():
    frame = simulate_rows(300)[["x", "y"]]
    cuts = {"x": [0], "y": [0]}
    result = mdlstudy.effect(frame, treatment="x=1", outcome="y=1", tiers=["x", "y"], cut=cuts)
    low_risk, high_risk = (frame.y > 0).groupby(frame.x > 0).mean()
    assert result.estimate == pytest.approx(high_risk - low_risk)


def test_separated_outcome_has_an_interval_within_bounds():
    result = estimate_effect(
        pd.DataFrame({"t": [0, 1] * 8, "y": ["no", "yes"] * 8}), outcome="y=yes"
    )
    assert result.estimate == pytest.approx(1)
    assert 0.5 < result.low < 0.8
    assert result.high == 1


@pytest.mark.parametrize(
    "assign_treatment",
    [
        lambda frame: frame.x > 0,
        lambda frame: frame.t * (frame.x < 1),
        lambda frame: frame.t * frame.eligible,
    ],
    ids=["threshold", "one tail", "one state"],
)
def test_groups_without_overlap_are_rejected(assign_treatment):
    frame = simulate_rows()
    frame["eligible"] = frame.index % 7 > 0
    frame["t"] = assign_treatment(frame).astype(int)
    with pytest.raises(mdlstudy.InputError, match=r"do not overlap: given .*'x'"):
        estimate_effect(frame)


def test_rare_randomized_treatment_overlaps():
    frame = simulate_rows(3000)
    frame["t"] = 1 * (frame.index % 150 == 0)
    assert_near(estimate_effect(frame), 0, max_standard_error=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiers": ()}, "either `tiers` or `structure`"),
        ({"structure": "[x][t][y]"}, "either `tiers` or `structure`"),
        ({"tiers": ["x", "y"]}, "must list the treatment"),
        ({"tiers": ["x,t", "y"]}, "order open for 'x'"),
        ({"tiers": ["t", "y"]}, "order open for 'x'"),
        ({"tiers": ["*", "t"]}, "outcome 'y' before the treatment"),
        ({"tiers": (), "structure": "[x|y][t|x][y]"}, "is a cause of the treatment"),
        ({"treatment": "t"}, "one of its values"),
        ({"treatment": "t=7"}, "`treatment`: .*'7'"),
        ({"treatment": "tt=1"}, "unknown variable 'tt'"),
        ({"treatment": "x=1"}, "'x' is numeric: pass `cut`"),
        ({"treatment": {"t": 1}}, "as 'NAME=VALUE'"),
        ({"treatment": "x=1", "cut": {"x": [-1, 0]}}, "pass `control`"),
        ({"treatment": "x=9", "cut": {"x": [2.2]}, "tiers": ["x", "*"]}, "needs at least 5"),
        ({"control": "t=1"}, "also the treatment's value"),
        ({"outcome": "t"}, "also the treatment"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(mdlstudy.InputError, match=message):
        estimate_effect(simulate_rows(100), **options)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y": 3}, {}, "constant|not numeric"),
        ({"y": ["a", "b"] * 50}, {}, "'y' is not numeric"),
        ({"y": pd.date_range("2020-01-01", periods=100)}, {}, "holds dates"),
        ({"t": 1}, {}, "no other value"),
        ({"t": [0, 1, 5, 10] * 25}, {"treatment": "t=4", "control": 0}, "one of its values"),
        (
            {"x": [f"s{index % 60}" for index in range(100)]},
            {"tiers": (), "structure": "[x][t|x][y|t]"},
            "needs 60 terms",
        ),
    ],
)
def test_invalid_columns_are_rejected(columns, options, message):
    with pytest.raises(mdlstudy.InputError, match=message):
        estimate_effect(simulate_rows(100).assign(**columns), **options)


def test_names_and_values_may_contain_an_equals_sign():
    frame = expand_counts(TRIAL_COUNTS).replace("drug", "d=1").rename(columns={"arm": "a={}"})
    result = mdlstudy.effect(frame, treatment="a={}=d=1", outcome="event=yes", tiers=["a={}"])
    assert (result.treatment, result.treated_rows) == ("a={}=d=1", 295)


def test_command_prints_the_effect_and_its_assumption_once(run_cli):
    expand_counts(TRIAL_COUNTS).to_csv("trial.csv", index=False)
    arguments = ["effect", "trial.csv", "--treatment=arm=drug", "--outcome=event=yes", "--tier=arm"]
    printed = run_cli(*arguments)
    assert "-7.8 percentage points, 95% interval -13.2 to -2.3" in printed.stdout
    assert (printed.stdout + printed.stderr).count("confounder") == 1
    expected = mdlstudy.effect("trial.csv", **TRIAL_OPTIONS)
    assert run_cli(*arguments, "--json").json["low"] == expected.low
