"""`compare`: rank learners by how well their models predict held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.diagnostics import Diagnostic, log_diagnostics
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import format_labels
from mdlstudy._runtime.progress import ProgressCallback, report_progress
from mdlstudy._runtime.specification import expand_sweep
from mdlstudy._runtime.threads import use_threads
from mdlstudy._runtime.user_code import contains_user_code
from mdlstudy.api.constraints import NamedEdges, build_constraints
from mdlstudy.api.defaults import DEFAULT_COMPARED_CRITERIA, DEFAULT_FOLD_COUNT, SearchName
from mdlstudy.api.fold_metrics import MetricTables, measure_learners
from mdlstudy.api.learners import create_search_strategy, format_learner_title
from mdlstudy.api.results import DiagnosedResult, format_notes
from mdlstudy.api.tiers import Tiers
from mdlstudy.criteria.python import FamilyFunction
from mdlstudy.data.schema import BaseSchema
from mdlstudy.evaluation.folds import CrossValidation, compute_fold_interval
from mdlstudy.graph.constraints import Constraints
from mdlstudy.io.tables.datasets import TableSource, read_dataset
from mdlstudy.learners.base import Learner
from mdlstudy.learners.discretization.views import compute_min_arities, get_grid_variables
from mdlstudy.learners.python import LearnerFunction
from mdlstudy.learners.registry import parse_learner, parse_user_learner
from mdlstudy.preprocessing.labels import normalize_label
from mdlstudy.preprocessing.matching import find_variable
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.search.strategies import SearchStrategy

_BASE_RATE_LEARNER = "independent"


@dataclass(frozen=True)
class Performance:
    """One criterion's results in `compare`, as means over the folds.

    Attributes
    ----------
    criterion : str
        Its specification, as it was given.
    held_out_bits, low, high : float
        The bits that code a held-out row, or its target, and their 95% interval.
    excess_bits, excess_low, excess_high : float
        The bits above those of the best criterion, and their 95% interval, which pairs the two fold
        by fold. If it includes 0, the data do not tell them apart.
    edges : float
        The number of edges in its structures.
    optimal : bool
        Whether its structure was proven optimal in every fold, given the bins.
    accuracy : float or None
        How often the most probable state of the target was correct, unless its cuts were learned.
    """

    criterion: str
    held_out_bits: float
    low: float
    high: float
    excess_bits: float
    excess_low: float
    excess_high: float
    edges: float
    optimal: bool
    accuracy: float | None = None


@dataclass(frozen=True)
class Comparison(DiagnosedResult):
    """The result of `compare`.

    Attributes
    ----------
    criteria : list of Performance
        The best first. `pandas.DataFrame(comparison.criteria)` makes a table of it.
    folds, rows : int
        The number of folds, and the sample size.
    discretized : tuple of str
        The columns that each criterion cut for itself, and whose values are coded on a fine grid.
    notes : tuple of str
        How the table was read.
    diagnostics : tuple of Diagnostic
        The notes as data. See `Learned`.
    target : str or None
        The column that was predicted, if one was.
    base_rate : Performance or None
        The entry of `criteria` that ignores all other columns, which is named "independent".
    """

    criteria: list[Performance]
    folds: int
    rows: int
    discretized: tuple[str, ...]
    notes: tuple[str, ...]
    target: str | None = None
    base_rate: Performance | None = None


def compare(
    data: TableSource,
    *,
    criteria: Sequence[str | FamilyFunction] | FamilyFunction = DEFAULT_COMPARED_CRITERIA,
    learners: Sequence[str | LearnerFunction] | LearnerFunction = (),
    target: str | None = None,
    fit: str | None = None,
    folds: int = DEFAULT_FOLD_COUNT,
    search: SearchName = "auto",
    required: NamedEdges = (),
    forbidden: NamedEdges = (),
    tiers: Tiers = (),
    max_parents: int | None = None,
    max_cells: int | None = None,
    effort: float = 1.0,
    seed: int = 0,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    **table_options: Unpack[TableOptions],
) -> Comparison:
    """Compare criteria on a table by cross-validation.

    Each criterion learns from most of the rows, and is measured by the bits that it needs for the
    others. Fewer are better.

    Labels come from the whole table, so one that occurs only in held-out rows has a finite cost.
    Cuts come from the training rows. Each criterion chooses its own, so held-out numbers are coded
    on a fine grid that all share: first the bin, and then the position within it. "hybrid" codes
    the cell of that grid directly.

    Parameters
    ----------
    data : DataFrame, path or Dataset
        The table, in any form that `learn` reads.
    criteria : list of str or function
        Anything that `learn` takes as its criterion. A list in an option, as in
        "bdeu(ess=[1, 10])", gives one for each value. By default, every built-in criterion but
        "loglik", and also "mdl(data_weight=2)". "hybrid" has no exact search, and is then left out.
    learners : list of str or function
        Functions of your own to compare too, as `learn` takes its `learner`.
    target : str, optional
        Measure how well this column is predicted from the others, beside its base rate.
    folds : int
        The number of parts, each of which is held out in turn.
    seed : int
        Fixes the folds and every other random choice.
    fit, search, required, forbidden, tiers, max_parents, max_cells, effort, threads, progress
        The settings of each fit. See `learn`.
    **table_options
        How to read the table. See `learn`.

    Returns
    -------
    Comparison
        Each criterion's bits per held-out row, with intervals, the best first.

    Examples
    --------
    >>> rows = mdlstudy.sample("asia", rows=1000, seed=1)
    >>> result = mdlstudy.compare(rows, criteria=["independent", "chow_liu", "bic"])
    >>> [row.criterion for row in result.criteria]
    ['bic', 'chow_liu', 'independent']
    """
    strategy = create_search_strategy(search, effort)
    if search == "exact" and criteria is DEFAULT_COMPARED_CRITERIA:
        criteria = [name for name in DEFAULT_COMPARED_CRITERIA if name != "hybrid"]
    title_by_learner = _parse_learners(criteria, learners, strategy, fit)
    base_rate_learner = parse_learner(_BASE_RATE_LEARNER, strategy, fit)
    required_columns = []
    if target is not None:
        title_by_learner[base_rate_learner] = _BASE_RATE_LEARNER
        required_columns.append(normalize_label(str(target)))
    serial = contains_user_code(*title_by_learner)
    with report_progress(progress), use_threads(threads, serial=serial):
        dataset, reading_diagnostics = read_dataset(
            data, table_options, required_columns=required_columns, break_ties_by_value=True
        )
        schema = dataset.schema
        cross_validation = CrossValidation(dataset, folds)
        constraints = build_constraints(
            dataset,
            required=required,
            forbidden=forbidden,
            tiers=tiers,
            max_parents=max_parents,
            max_cells=max_cells,
        )
        min_arities = compute_min_arities(dataset)
        for learner in title_by_learner:
            learner.check(min_arities, constraints)
        constraints_by_learner = dict.fromkeys(title_by_learner, constraints)
        target_index = None
        if target is not None:
            target_index = find_variable(target, schema)
            # The base rate has no edge, not even a required one.
            constraints_by_learner[base_rate_learner] = Constraints.from_limits(len(schema.names))
        binning_diagnostics = _diagnose_fold_binning(schema)
        log_diagnostics(binning_diagnostics)
        metrics = measure_learners(constraints_by_learner, cross_validation, target_index, seed)
    diagnostics = (*reading_diagnostics, *binning_diagnostics)
    titles = list(title_by_learner.values())
    return _describe_comparison(titles, metrics, cross_validation, seed, target_index, diagnostics)


def _parse_learners(
    criteria: Sequence[str | FamilyFunction] | FamilyFunction,
    user_learners: Sequence[str | LearnerFunction] | LearnerFunction,
    strategy: SearchStrategy,
    fit: str | None,
) -> dict[Learner, str]:
    """Map each distinct learner among `criteria` and `user_learners` to its first title."""
    title_by_learner: dict[Learner, str] = {}
    for specification in _expand_specifications(criteria):
        learner = parse_learner(specification, strategy, fit)
        title_by_learner.setdefault(learner, format_learner_title(specification, learner))
    for specification in _expand_specifications(user_learners):
        learner = parse_user_learner(specification, fit)
        title_by_learner.setdefault(learner, format_learner_title(specification, learner))
    if not title_by_learner:
        raise InputError("name at least one criterion")
    return title_by_learner


def _expand_specifications(specifications: Sequence[Any] | Callable[..., Any]) -> list[Any]:
    """List `specifications`, or a single one, with each sweep expanded to its values."""
    if isinstance(specifications, str) or callable(specifications):
        specifications = [specifications]
    expanded: list[Any] = []
    for specification in specifications:
        if isinstance(specification, str):
            expanded.extend(expand_sweep(specification))
        else:
            expanded.append(specification)
    return expanded


def _diagnose_fold_binning(schema: BaseSchema) -> tuple[Diagnostic, ...]:
    """Return a diagnostic if `schema` has variables that each fold bins separately."""
    columns = tuple(variable.name for variable in schema.unbinned_variables.values())
    if not columns:
        return ()
    message = f"each fold's training rows decide the cuts of {format_labels(columns)}"
    return (Diagnostic("bins_per_fold", message, columns),)


def _describe_comparison(
    titles: Sequence[str],
    metrics: MetricTables,
    cross_validation: CrossValidation,
    seed: int,
    target_index: int | None,
    diagnostics: tuple[Diagnostic, ...],
) -> Comparison:
    """Convert the `metrics` of the learners with these `titles` to the public type."""
    dataset = cross_validation.dataset
    names = dataset.schema.names
    grid_variables = get_grid_variables(dataset.schema)
    # If each learner chooses the bins of the target, their accuracies are not comparable.
    has_accuracy = target_index is not None and target_index not in grid_variables
    fold_weights = cross_validation.compute_held_out_fractions(seed)
    performances = _rank_performances(titles, metrics, fold_weights, has_accuracy)
    target = None
    base_rate = None
    if target_index is not None:
        target = names[target_index]
        base_rate = next(row for row in performances if row.criterion == _BASE_RATE_LEARNER)
    return Comparison(
        criteria=performances,
        folds=cross_validation.fold_count,
        rows=dataset.size,
        discretized=tuple(names[variable] for variable in grid_variables),
        notes=format_notes(diagnostics),
        target=target,
        base_rate=base_rate,
        diagnostics=diagnostics,
    )


def _rank_performances(
    titles: Sequence[str],
    metrics: MetricTables,
    fold_weights: FloatArray,
    has_accuracy: bool,
) -> list[Performance]:
    """Average each learner's `metrics` over the folds, and list the learners best first."""
    # Equivalent structures can differ in the last digits. Such a tie keeps the order of `titles`.
    ranking = np.argsort((metrics.bits @ fold_weights).round(9), kind="stable")
    best_bits = metrics.bits[ranking[0]]
    performances = []
    for index in ranking:
        held_out = compute_fold_interval(metrics.bits[index], fold_weights)
        excess = compute_fold_interval((metrics.bits[index] - best_bits).round(12), fold_weights)
        accuracy = 1 - float(metrics.error_rates[index] @ fold_weights) if has_accuracy else None
        performance = Performance(
            criterion=titles[index],
            held_out_bits=held_out.mean,
            low=held_out.low,
            high=held_out.high,
            excess_bits=excess.mean,
            excess_low=excess.low,
            excess_high=excess.high,
            edges=float(metrics.edge_counts[index].mean()),
            optimal=bool(metrics.is_optimal[index].all()),
            accuracy=accuracy,
        )
        performances.append(performance)
    return performances
