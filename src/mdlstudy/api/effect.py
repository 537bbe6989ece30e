"""`effect`: the average effect of a treatment on an outcome, adjusted for confounders."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from mdlstudy._runtime.diagnostics import Diagnostic, log_diagnostics
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_count, format_labels
from mdlstudy._runtime.progress import ProgressCallback, report_progress
from mdlstudy._runtime.rng import create_rng
from mdlstudy.api.contrast import Contrast, list_possible_names, resolve_contrast
from mdlstudy.api.covariates import find_dag_covariates, find_tier_covariates
from mdlstudy.api.results import DiagnosedResult, format_notes
from mdlstudy.api.structures import StructureSource, parse_structure
from mdlstudy.api.tiers import Tiers, resolve_tiers
from mdlstudy.data.dataset import Dataset
from mdlstudy.io.tables.datasets import TableSource, read_dataset
from mdlstudy.learners.effects.estimation import IMPUTATION_COUNT, EffectEstimate, estimate_effect
from mdlstudy.learners.effects.sample import FIRST_COVARIATE, Group, create_effect_dataset
from mdlstudy.preprocessing.options import TableOptions

_MIN_GROUP_ROWS = 5
_MIN_NOTED_NONOVERLAP = 0.01
_ASSUMPTION = "This assumes that no confounder is hidden: every common cause is in the table."


@dataclass(frozen=True)
class Effect(DiagnosedResult):
    """The result of `effect`.

    Attributes
    ----------
    treatment, control, outcome : str
        What was compared, as in "arm=drug", "arm=placebo" and "event=yes".
    scale : {"probability", "number"}
        Whether the means are probabilities of the outcome's state, or are in the outcome's units.
    estimate : float
        `treated_mean` minus `control_mean`.
    low, high, standard_error : float
        The 95% interval of `estimate`, and its standard error.
    treated_mean, control_mean : float
        The mean outcome if every row had the treatment, and if every row had the control.
    unadjusted : float
        The difference between the two groups' observed means.
    adjustment_set : tuple of str
        The variables that were adjusted for.
    treated_rows, control_rows : int
        The size of each group, without the rows that lack the outcome.
    assumption : str
        What the estimate rests on, which the table cannot confirm.
    notes : tuple of str
        How the table was read, and what was done about missing values and poor overlap.
    diagnostics : tuple of Diagnostic
        The notes as data. See `Learned`.
    """

    treatment: str
    control: str
    outcome: str
    scale: str
    estimate: float
    low: float
    high: float
    standard_error: float
    treated_mean: float
    control_mean: float
    unadjusted: float
    adjustment_set: tuple[str, ...]
    treated_rows: int
    control_rows: int
    assumption: str
    notes: tuple[str, ...]


def effect(
    data: TableSource,
    *,
    treatment: str,
    outcome: str,
    control: object = None,
    tiers: Tiers = (),
    structure: StructureSource | None = None,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **table_options: Unpack[TableOptions],
) -> Effect:
    """Estimate how the mean outcome would differ if every row had the treatment or the control.

    The estimate is doubly robust. It adjusts for each earlier variable that predicts the treatment
    or the outcome, and never for a later one. It assumes that no confounder is hidden.

    Parameters
    ----------
    data : DataFrame, path or Dataset
        The table, in any form that `learn` reads.
    treatment : str
        A variable and its value, as in "arm=drug". Divide a numeric one with `cut`.
    outcome : str
        A numeric variable, as in "weight"; or a variable and a value, as in "event=yes".
    control : str or number, optional
        The treatment variable's value to compare with. It is needed if there are several others.
    tiers : list of lists of str
        The variables in time order, as for `learn`. Each must come before or after the treatment.
    structure : str, mapping, Network or path, optional
        In place of `tiers`, a causal graph in any form that `score` takes.
    seed : int
        Fixes the imputation of missing values.
    progress : function, optional
        Called with the completed fraction. An exception that it raises ends the estimation.
    **table_options
        How to read the table. See `learn`.

    Returns
    -------
    Effect
        The estimate, its interval, and the variables that were adjusted for.

    Raises
    ------
    InputError
        If the order of the variables is open, or if the two groups do not overlap.

    Examples
    --------
    >>> rows = mdlstudy.sample("asia", rows=5000, seed=1)
    >>> result = mdlstudy.effect(rows, treatment="bronc=yes", outcome="dysp=yes", structure="asia")
    >>> round(result.estimate, 1), "smoke" in result.adjustment_set
    (0.7, True)
    """
    if bool(tiers) == (structure is not None):
        raise InputError(
            t"pass either {Option('tiers')} or {Option('structure')}, since data alone seldom "
            t"show which variables come before the treatment"
        )
    rng = create_rng(seed)
    named_structure = None if structure is None else parse_structure(structure)
    required_columns = [*list_possible_names(treatment), *list_possible_names(outcome)]
    required_columns += named_structure.column_names if named_structure else []
    with report_progress(progress):
        dataset, reading_diagnostics = read_dataset(
            data, table_options, required_columns=required_columns
        )
        contrast = resolve_contrast(dataset, treatment, control, outcome)
        schema = dataset.schema
        roles = (contrast.treatment, contrast.outcome)
        if named_structure:
            dag = named_structure.build_dag(schema.names)
            covariates = find_dag_covariates(dag, *roles, schema.names)
        else:
            tier_by_variable = resolve_tiers(tiers, schema.index_by_name)
            covariates = find_tier_covariates(tier_by_variable, *roles, schema.names)
        row_counts = _count_group_rows(dataset, contrast)
        _check_groups(contrast, row_counts)
        effect_dataset = create_effect_dataset(
            dataset, *roles, covariates.candidates, contrast.groups, contrast.outcomes
        )
        effect_indices = effect_dataset.schema.index_by_name
        required = [effect_indices[schema.names[variable]] for variable in covariates.required]
        estimate = estimate_effect(effect_dataset, required, rng)
    diagnostics = _diagnose_estimate(estimate, effect_dataset, row_counts[Group.EXCLUDED])
    log_diagnostics(diagnostics)
    all_diagnostics = (*reading_diagnostics, *diagnostics)
    return _describe_effect(estimate, contrast, effect_dataset, row_counts, all_diagnostics)


def _count_group_rows(dataset: Dataset, contrast: Contrast) -> list[int]:
    """Count the observations in each `Group`."""
    frequencies = None if dataset.has_sampling_weights else dataset.weights
    return [int(count) for count in np.bincount(contrast.groups, frequencies, len(Group))]


def _check_groups(contrast: Contrast, row_counts: list[int]) -> None:
    """Reject a group that is too small for an interval, and an outcome that is constant."""
    group_texts = {Group.TREATED: contrast.treatment_text, Group.CONTROL: contrast.control_text}
    for group, text in group_texts.items():
        if row_counts[group] < _MIN_GROUP_ROWS:
            raise InputError(
                f"{text!r} has {format_count(row_counts[group], 'row')} with a known outcome; "
                f"each group needs at least {_MIN_GROUP_ROWS}"
            )
    if not np.ptp(contrast.outcomes[contrast.groups != Group.EXCLUDED]):
        raise InputError(f"the outcome {contrast.outcome_text!r} is constant in both groups")


def _diagnose_estimate(
    estimate: EffectEstimate, effect_dataset: Dataset, excluded_count: int
) -> list[Diagnostic]:
    diagnostics = []
    if excluded_count:
        message = (
            f"the treatment is another or unknown, or the outcome is unknown, in "
            f"{format_count(excluded_count, 'row')}; similar rows are weighted to represent them"
        )
        diagnostics.append(Diagnostic("rows_outside_groups", message, values=(excluded_count,)))
    incomplete_names = tuple(
        effect_dataset.schema.names[variable]
        for variable in effect_dataset.nullable_variables
        if variable >= FIRST_COVARIATE
    )
    if incomplete_names:
        message = (
            f"the missing values of {format_labels(incomplete_names)} were imputed "
            f"{IMPUTATION_COUNT} times, and the interval allows for that"
        )
        diagnostics.append(Diagnostic("covariates_imputed", message, incomplete_names))
    if (fraction := estimate.nonoverlap_fraction) >= _MIN_NOTED_NONOVERLAP:
        message = (
            f"{fraction:.0%} of the rows have almost no counterpart in one group, so their effect "
            "is extrapolated"
        )
        diagnostics.append(Diagnostic("poor_overlap", message, values=(fraction,)))
    return diagnostics


def _describe_effect(
    estimate: EffectEstimate,
    contrast: Contrast,
    effect_dataset: Dataset,
    row_counts: list[int],
    diagnostics: tuple[Diagnostic, ...],
) -> Effect:
    weights = effect_dataset.effective_weights
    observed_control_mean, observed_treated_mean = (
        float(np.average(contrast.outcomes[mask], weights=weights[mask]))
        for mask in (contrast.groups == Group.CONTROL, contrast.groups == Group.TREATED)
    )
    difference = estimate.treated_mean - estimate.control_mean
    bound = 1.0 if contrast.is_probability else np.inf
    names = effect_dataset.schema.names
    return Effect(
        treatment=contrast.treatment_text,
        control=contrast.control_text,
        outcome=contrast.outcome_text,
        scale="probability" if contrast.is_probability else "number",
        estimate=difference,
        low=max(difference - estimate.half_width, -bound),
        high=min(difference + estimate.half_width, bound),
        standard_error=estimate.standard_error,
        treated_mean=estimate.treated_mean,
        control_mean=estimate.control_mean,
        unadjusted=observed_treated_mean - observed_control_mean,
        adjustment_set=tuple(names[variable] for variable in sorted(estimate.adjusted_variables)),
        treated_rows=row_counts[Group.TREATED],
        control_rows=row_counts[Group.CONTROL],
        assumption=_ASSUMPTION,
        notes=format_notes(diagnostics),
        diagnostics=diagnostics,
    )
