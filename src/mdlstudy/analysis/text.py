"""Summaries of the text study's scores: the selected order, its crossover, and Osborne's claim.

A *chooser* is a code, or the judge, which is held-out text. Its *margin* is the bits of unigrams
minus those of bigrams, and its *switch* is the event count from which that stays positive. A code's
*cost ratio* is its penalty for bigrams over the bits that they save.
"""

from collections.abc import Mapping
from math import inf

import pandas as pd

from mdlstudy.analysis.crossing import find_last_crossing

JUDGE = "judge"
BEYOND_CORPUS_VERDICT = "not within this corpus"
MIN_SIZE_SPAN = 10  # a bound is checked if the remaining sizes span this factor
EXTRAPOLATION_FACTORS = (10, 100)  # a known switch is bounded from this many times less text
_BIT_COLUMNS = ["model_bits", "data_bits", "total_bits"]


def find_switch(event_counts: pd.Series, margins: pd.Series) -> float:
    """Find the event count from which `margins` stay positive, interpolated between two sizes.

    It is 0 if the margin is positive at every size, and infinite if it is not at the largest.
    """
    return max(find_last_crossing(event_counts.to_numpy(), margins.to_numpy()), 0.0)


def compute_bits_per_event(scores: pd.DataFrame) -> pd.DataFrame:
    """Compute the model, data and total bits per event, averaged over replicates."""
    rates = scores.assign(**{column: scores[column] / scores.events for column in _BIT_COLUMNS})
    groups = rates.groupby(["unit", "code", "order", "step"], sort=False)
    return groups[["events", *_BIT_COLUMNS]].mean().reset_index()


def compute_selected_orders(scores: pd.DataFrame) -> pd.DataFrame:
    """Compute the order selected at each size: the median over replicates, and the range.

    `regret_bits` is the mean of the held-out bits per event that it loses to the best order.
    """
    chooser_scores = _add_judge_rows(scores)
    samples = chooser_scores.groupby(["unit", "chooser", "step", "replicate"], sort=False)
    regrets = chooser_scores.judge_bits - samples.judge_bits.transform("min")
    selected_rows = chooser_scores.assign(regret=regrets).loc[samples.bits.idxmin()]
    return (
        selected_rows.groupby(["unit", "chooser", "step"], sort=False)
        .agg(
            events=("events", "mean"),
            **_create_range_aggregations("order", "lowest", "highest"),
            regret_bits=("regret", "mean"),
        )
        .reset_index()
    )


def compute_switches(scores: pd.DataFrame, *, by: str) -> pd.DataFrame:
    """Compute each chooser's switch for each value of the column `by`: the median and the range."""
    return (
        _compute_curve_switches(scores, [by, "replicate"])
        .groupby([by, "chooser"], sort=False)
        .agg(
            symbols=("symbols", _compute_low_median),
            largest=("largest", _compute_low_median),
            **_create_range_aggregations("switch", "earliest", "latest"),
        )
        .reset_index()
    )


def compute_cost_ratios(scores: pd.DataFrame) -> pd.DataFrame:
    """Compute each code's cost ratio at each size: the median over replicates, and the range."""
    return (
        _compute_cost_curves(scores, ["unit", "replicate"])
        .groupby(["unit", "code", "step"], sort=False)
        .agg(
            events=("events", _compute_low_median),
            **_create_range_aggregations("cost_ratio", "lowest", "highest"),
        )
        .reset_index()
    )


def compute_extrapolations(scores: pd.DataFrame) -> pd.DataFrame:
    """Bound the switch of each code that has none in any replicate, as a median over replicates.

    The `bound` is the switch if the penalty stopped growing, and each further event saved as much.
    """
    curves = _compute_cost_curves(scores, ["unit", "replicate"])
    last_points = curves.groupby(["unit", "code", "replicate"], sort=False).tail(1)
    table = (
        last_points.assign(
            switched=last_points.margin > 0, bound=last_points.events * last_points.cost_ratio
        )
        .groupby(["unit", "code"], sort=False)
        .agg(
            switched=("switched", "any"),
            cost_ratio=("cost_ratio", _compute_low_median),
            bound=("bound", _compute_low_median),
        )
    )
    return table[~table.switched].drop(columns="switched").reset_index()


def validate_extrapolations(texts: Mapping[str, tuple[pd.DataFrame, list[str]]]) -> pd.DataFrame:
    """Compare bounds with known switches, after excluding the sizes near each switch.

    `texts` maps a name to a table of scores and the columns that identify one text in it.
    """
    rows = []
    for name, (scores, text_keys) in texts.items():
        curves = _compute_cost_curves(scores, text_keys).groupby([*text_keys, "code"], sort=False)
        for _, curve in curves:
            switch = find_switch(curve.events, curve.margin)
            for factor in EXTRAPOLATION_FACTORS:
                visible = curve[curve.events <= switch / factor]
                if switch < inf and visible.events.max() >= MIN_SIZE_SPAN * visible.events.min():
                    bound_held = visible.events.iloc[-1] * visible.cost_ratio.iloc[-1] <= switch
                    rows += [(factor, label, bound_held) for label in (name, "all")]
    outcomes = pd.DataFrame(rows, columns=["lead", "texts", "bound_held"])
    groups = outcomes.groupby(["lead", "texts"])
    return groups.bound_held.agg(curves="size", bound_held="sum").reset_index()


def compute_markov_switches(scores: pd.DataFrame) -> pd.DataFrame:
    """Compute the switches of each Markov source, and for the two-part codes the predicted ones.

    The prediction is the N at which N = extra model bits / true gain per event. The extra bits may
    grow with N, so it is found as a switch is, with N × gain in place of the data bits saved.
    """
    source_keys = ["tokens", "dependence", "replicate", "gain_bits"]
    two_part = scores[scores.model_bits > 0]
    expected_savings = (two_part.events * two_part.gain_bits).where(two_part.order > 1, 0)
    ideal_scores = two_part.assign(total_bits=two_part.model_bits - expected_savings)
    predictions = _compute_curve_switches(ideal_scores, source_keys)
    predictions = predictions[predictions.chooser != JUDGE].rename(columns={"switch": "predicted"})
    return _compute_curve_switches(scores, source_keys).merge(predictions, how="left")


def summarize_prediction_ratios(markov_switches: pd.DataFrame) -> pd.DataFrame:
    """Summarize switch / prediction for each code, where both lie within the sizes tried."""
    two_part = markov_switches.dropna(subset="predicted")
    ratios = two_part.switch / two_part.predicted
    return (
        two_part.assign(ratio=ratios.where(ratios.between(0, inf, inclusive="neither")))
        .groupby("chooser", sort=False)
        .ratio.agg(sources="size", compared="count", median="median", lowest="min", highest="max")
        .reset_index()
    )


def compute_verdicts(scores: pd.DataFrame) -> pd.DataFrame:
    """Test, for each code, the claim that small samples favour unigrams, and large ones bigrams.

    A replicate *supports* it if the code prefers unigrams at the smallest size and bigrams at the
    largest. It is *unswitched* if the code prefers unigrams at both: the text may just have ended.
    It *contradicts* the claim if the code prefers bigrams at the smallest size, and disagrees
    with the claim at either size where the judge agrees. A verdict other than `unclear` needs every
    replicate.
    """
    margins = _compute_margins(scores, ["unit", "replicate"])
    curves = margins.groupby(["unit", "chooser", "replicate"], sort=False).margin
    as_claimed = pd.DataFrame({"at_smallest": curves.first() <= 0, "at_largest": curves.last() > 0})
    rows = []
    for unit, code in scores[["unit", "code"]].drop_duplicates().itertuples(index=False):
        code_agrees = as_claimed.xs(unit).xs(code)
        judge_agrees = as_claimed.xs(unit).xs(JUDGE)
        supports = code_agrees.at_smallest & code_agrees.at_largest
        is_unswitched = code_agrees.at_smallest & ~code_agrees.at_largest
        contradicts = ~code_agrees.at_smallest & (judge_agrees & ~code_agrees).any(axis=1)
        masks = {"holds": supports, BEYOND_CORPUS_VERDICT: is_unswitched, "fails": contradicts}
        rows.append(
            {
                "unit": unit,
                "code": code,
                "verdict": next((name for name, mask in masks.items() if mask.all()), "unclear"),
                "supporting": supports.sum(),
                "unswitched": is_unswitched.sum(),
                "contradicting": contradicts.sum(),
                "replicates": len(code_agrees),
            }
        )
    return pd.DataFrame(rows)


def _add_judge_rows(scores: pd.DataFrame) -> pd.DataFrame:
    """Add the judge as one more `chooser`. The column `bits` is what each chooser minimizes."""
    # Every code's rows repeat the judge's bits, so those of the first code suffice.
    judge_rows = scores[scores.code == scores.code.iloc[0]]
    return pd.concat(
        [
            scores.assign(chooser=scores.code, bits=scores.total_bits),
            judge_rows.assign(chooser=JUDGE, bits=judge_rows.judge_bits),
        ],
        ignore_index=True,
    )


def _compute_margins(scores: pd.DataFrame, text_keys: list[str]) -> pd.DataFrame:
    chooser_scores = _add_judge_rows(scores)
    unigrams = chooser_scores[chooser_scores.order == 1]
    bigrams = chooser_scores[chooser_scores.order == 2]
    paired = unigrams.merge(bigrams, on=[*text_keys, "chooser", "step"], suffixes=("", "_bigrams"))
    return paired.assign(margin=paired.bits - paired.bits_bigrams)


def _compute_cost_curves(scores: pd.DataFrame, text_keys: list[str]) -> pd.DataFrame:
    """Compute the margin and cost ratio of each code, on each text and at each size.

    Bigrams save data bits under maximum likelihood, and a code's penalty is the part of that saving
    that is not in its margin. For a two-part code that is its extra model bits. The ratio is NaN
    unless both saving and penalty are positive.
    """
    margins = _compute_margins(scores, text_keys)
    margins = margins[margins.chooser != JUDGE]
    dense = margins[margins.code == "dense"]  # its data bits are under maximum likelihood
    savings = dense[[*text_keys, "step"]].assign(saving=dense.data_bits - dense.data_bits_bigrams)
    paired = margins.merge(savings)
    ratios = (paired.saving - paired.margin) / paired.saving
    return paired.assign(cost_ratio=ratios.where((paired.saving > 0) & (ratios > 0)))


def _compute_curve_switches(scores: pd.DataFrame, text_keys: list[str]) -> pd.DataFrame:
    curves = _compute_margins(scores, text_keys).groupby([*text_keys, "chooser"], sort=False)
    return (
        curves.agg(symbols=("symbols", "max"), largest=("events", "max"))
        .assign(switch=[find_switch(curve.events, curve.margin) for _, curve in curves])
        .reset_index()
    )


def _create_range_aggregations(
    column: str, min_name: str, max_name: str
) -> dict[str, tuple[str, object]]:
    """Create named aggregations for the median of `column`, under its own name, and its range."""
    return {
        column: (column, _compute_low_median),
        min_name: (column, "min"),
        max_name: (column, "max"),
    }


def _compute_low_median(values: pd.Series) -> float:
    """Return the lower of two middle values, so that the median is a value that occurred."""
    return values.sort_values().iloc[(len(values) - 1) // 2]
