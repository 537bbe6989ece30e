"""`query`: the posterior of some variables, given evidence and interventions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import InputError
from mdlstudy.api.networks import ModelSource, create_notation_options, load_model
from mdlstudy.api.results import DiagnosedResult, format_notes
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.scenarios.answering import QUERY_LEVELS, run_query
from mdlstudy.model.scenarios.conditions import ConditionSource
from mdlstudy.model.scenarios.credible_intervals import compute_intervals
from mdlstudy.model.scenarios.scenario import Scenario
from mdlstudy.model.scenarios.soft_evidence import format_condition
from mdlstudy.model.values.formatting import NumberFormat
from mdlstudy.model.values.question import Summary
from mdlstudy.preprocessing.notation import (
    DateOrder,
    DecimalMark,
    DurationUnit,
    PercentScale,
    TimeFormat,
)


@dataclass(frozen=True)
class Posterior(DiagnosedResult):
    """The result of `query`.

    Attributes
    ----------
    target : str or tuple of str
        The variable that was queried, or several.
    states : tuple of tuple of str
        The states of each target. Those of a number are its bins.
    given : dict
        Each value that served as evidence, as text. A number is its bin if the model has only
        tables, and a blank is "".
    soft_evidence : tuple of str
        The ranges and likelihoods that served as evidence.
    do : dict
        Each value that was set, as text.
    probabilities : dict
        The probability of each state. For several targets the keys are like "yes,no", with the last
        target changing fastest.
    low, high : dict or None
        Each probability's 95% interval, if the model was learned. It covers the sampling error of
        the parameters, and is wide for a rare label or pair of labels. It takes the structure as
        right otherwise.
    mean : float, str or None
        The mean of a numeric target, given that it is a number, and else None. A date or a duration
        is text, such as "2024-03-01" or "1:30:00".
    mean_low, mean_high : float, str or None
        The 95% interval of `mean`. It is not the range of single values, which `quantiles` give.
    quantiles : dict or None
        Its quantiles at 0.025, 0.25, 0.5, 0.75 and 0.975, in the same form.
    standard_error : float
        The largest standard error of the `probabilities`. It is 0 where inference is exact.
    mean_standard_error : float or None
        The standard error of `mean`, in the variable's unit: days for a date, hours for a time.
    notes : tuple of str
        How the values were read, and what an intervention assumes.
    diagnostics : tuple of Diagnostic
        The notes as data. See `Learned`.
    """

    target: str | tuple[str, ...]
    states: tuple[tuple[str, ...], ...]
    given: dict[str, str]
    soft_evidence: tuple[str, ...]
    do: dict[str, str]
    probabilities: dict[str, float]
    low: dict[str, float] | None
    high: dict[str, float] | None
    mean: float | str | None
    mean_low: float | str | None
    mean_high: float | str | None
    quantiles: dict[float, float | str] | None
    standard_error: float
    mean_standard_error: float | None
    notes: tuple[str, ...]


def query(
    model: ModelSource,
    target: str | Sequence[str],
    given: ConditionSource = None,
    *,
    do: ConditionSource = None,
    intervals: bool = True,
    seed: int = 0,
    decimal: DecimalMark | None = None,
    percent: PercentScale | None = None,
    date_order: DateOrder | None = None,
    latest_year: int | None = None,
    time_format: TimeFormat | None = None,
    duration_unit: DurationUnit | None = None,
) -> Posterior:
    """Compute the distribution of some variables, given evidence and interventions.

    It is exact where that is feasible, and else sampled, to a standard error of about 0.002.

    Parameters
    ----------
    model : Model, path or str
        A model, its file, or a standard name such as "alarm".
    target : str or list of str
        The variable to query, or several for their joint distribution.
    given : mapping or list of str, optional
        Raw values by variable, or strings such as "age=42". They are read as by `predict`.
        A variable that is left out is unknown. A missing value, such as None, stands for a blank
        cell, which is evidence if the model has learned that it depends on other columns.
        A range is "age>60" or `{"age": ">60"}`, with any of >, >=, < and <=. Likelihoods are
        "xray~yes:4,no:1" or `{"xray": {"yes": 4, "no": 1}}`, with every state.
    do : mapping or list of str, optional
        Values that are set from outside, as by `Model.intervene`. The evidence is observed after.
    intervals : bool
        Compute the intervals of a learned model, which takes most of the time.
    seed : int
        Fixes the draws of the parameters, and those of inference that is not exact.
    decimal, percent, date_order, latest_year, time_format, duration_unit : optional
        How to read a number, a date or a time that is ambiguous. See `learn`.

    Returns
    -------
    Posterior
        Its `probabilities` map each state of the target to its probability.

    Raises
    ------
    InputError
        If a given value matches no state, or the values are impossible under the model.

    Examples
    --------
    >>> answer = mdlstudy.query("asia", target="lung", given={"smoke": "yes", "xray": "yes"})
    >>> round(answer.probabilities["yes"], 3)
    0.646
    """
    model = load_model(model)
    options = create_notation_options(
        decimal, percent, date_order, latest_year, time_format, duration_unit
    )
    target_names: Sequence[Any] = target if isinstance(target, list | tuple) else [target]
    result = run_query(model, target_names, given, do, options, seed)
    scenario, question, answer = result
    names = tuple(model.names[index] for index in question.targets)
    states = tuple(model.states[index] for index in question.targets)
    keys = [*map(",".join, product(*states))]
    if len(set(keys)) < len(keys):
        raise InputError("commas in the targets' states make keys equal: use Model.query")
    number_format = model.number_formats.get(question.targets[0])
    mean, quantiles = _describe_numbers(answer.estimate, number_format)
    low = high = mean_low = mean_high = None
    if intervals and (bounds := compute_intervals(model, result)):
        low, high = (dict(zip(keys, bound[:-1].tolist(), strict=True)) for bound in bounds)
        if number_format and mean is not None:
            mean_low, mean_high = _convert_numbers(np.array(bounds)[:, -1], number_format)
    values = _describe_values(model, scenario)
    settings = [model.names[variable] for variable in scenario.intervened_variables]
    return Posterior(
        target=names if len(names) > 1 else names[0],
        states=states,
        given={name: text for name, text in values.items() if name not in settings},
        soft_evidence=tuple(
            format_condition(condition, model.schema) for condition in scenario.soft_conditions
        ),
        do={name: values[name] for name in settings},
        probabilities=dict(zip(keys, answer.estimate.probabilities[0].tolist(), strict=True)),
        low=low,
        high=high,
        mean=mean,
        mean_low=mean_low,
        mean_high=mean_high,
        quantiles=quantiles,
        standard_error=float(answer.probability_errors[0]),
        mean_standard_error=None if mean is None else float(answer.mean_errors[0]),
        notes=format_notes(scenario.diagnostics),
        diagnostics=scenario.diagnostics,
    )


def _describe_values(model: EncodedModel, scenario: Scenario[EncodedModel]) -> dict[str, str]:
    """Map the name of each variable that was given or set to what `model` read."""
    cells = scenario.cells
    texts = scenario.evidence.decode_row(np.asarray(cells.codes)[:, 0])
    texts = {name: text for name, text in texts.items() if name in model.names}
    for variable, numbers in () if model.mixture.has_only_tables else cells.numbers.items():
        if not np.isnan(numbers[0]):
            (texts[model.names[variable]],) = model.number_formats[variable].format(numbers)
    for variable in model.indicators.variables if model.indicators else ():
        if variable in scenario.evidence.columns:
            texts.setdefault(model.names[variable], "")
    return texts


def _describe_numbers(
    summary: Summary, number_format: NumberFormat | None
) -> tuple[float | str | None, dict[float, float | str] | None]:
    """Return the mean and the quantiles of the one row of `summary`, if it has them."""
    if number_format is None or np.isnan(summary.means[0]):
        return None, None
    numbers = np.append(summary.means, number_format.round_quantiles(summary.quantiles[0]))
    values = _convert_numbers(numbers, number_format)
    return values[0], dict(zip(QUERY_LEVELS, values[1:], strict=True))


def _convert_numbers(numbers: FloatArray, number_format: NumberFormat) -> Sequence[float | str]:
    return number_format.format(numbers) if number_format.is_temporal else numbers.tolist()
