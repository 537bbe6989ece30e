"""The one path from a dataset to a result, for a command, a fold and a simulated sample alike.

    quantile bins -> canonical order -> learned cuts -> imputation -> the learner
    -> pruning of copies -> missingness indicators

A step that the dataset does not need is skipped. Learning cuts and imputation are imported on
use, since they would add a twentieth to the time of a short job.
"""

from dataclasses import replace

from numpy.random import Generator

from mdlstudy._runtime.progress import suppress_progress
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.base import Criterion
from mdlstudy.data.binning import apply_bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.estimators.base import Estimator
from mdlstudy.estimators.required_edges import bind_required_edges
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import Learner
from mdlstudy.learners.copies import prune_copied_parents
from mdlstudy.learners.discretization.diagnostics import record_learned_bins, record_quantile_bins
from mdlstudy.learners.discretization.views import (
    compute_min_arities,
    compute_requested_bins,
    get_bins,
)
from mdlstudy.learners.renumbering import Renumbering
from mdlstudy.learners.result import LearningResult


def fit_model(
    learner: Learner,
    dataset: Dataset,
    constraints: Constraints,
    rng: Generator,
    count_cache: CountCache | None = None,
    *,
    prune_copies: bool = True,
) -> LearningResult:
    """Learn a model of `dataset`, which may have unbinned variables and missing values.

    Calls that pass the same `count_cache` of `dataset` share its lattice. With `prune_copies`,
    parents that duplicate others are removed where they inflate the tables.
    """
    quantile_bins = compute_requested_bins(dataset)
    if quantile_bins or count_cache is None:
        dataset = apply_bins(dataset, quantile_bins)
        count_cache = CountCache(dataset)
    # A fold may have more quantile bins than the whole table, which its caller has checked.
    constraints.check_max_cells(dataset.schema.names, compute_min_arities(dataset))
    if dataset.nullable_variables and learner.accepts_any_variable_order:
        renumbering = Renumbering.from_content(dataset)
        canonical_cache = CountCache(renumbering.renumber_dataset(dataset))
        canonical_constraints = renumbering.renumber_constraints(constraints)
        result = _fit_data_model(learner, canonical_constraints, rng, canonical_cache, prune_copies)
        result = renumbering.invert().renumber_result(result)
    else:
        result = _fit_data_model(learner, constraints, rng, count_cache, prune_copies)
    if dataset.nullable_variables and learner.learns_indicators:
        result = _add_indicators(result, dataset, constraints)
    return record_quantile_bins(result, quantile_bins.keys())


def _fit_data_model(
    learner: Learner,
    constraints: Constraints,
    rng: Generator,
    count_cache: CountCache,
    prune_copies: bool,
) -> LearningResult:
    dataset = count_cache.dataset
    if not learner.accepts_raw_data:
        learner = adapt_learner(learner, dataset)
    result = learner.learn(dataset, constraints, rng, count_cache)
    return prune_copied_parents(result, constraints) if prune_copies else result


def _add_indicators(
    result: LearningResult, dataset: Dataset, constraints: Constraints
) -> LearningResult:
    """Learn where the blanks of `dataset` depend on its other cells, in the bins of `result`."""
    from mdlstudy.learners.indicators.search import describe_indicators, learn_indicators

    schema = result.dataset.schema
    binned_dataset = apply_bins(dataset, get_bins(schema, dataset.schema.unbinned_variables))
    with suppress_progress():
        indicators = learn_indicators(binned_dataset, constraints)
    if indicators is None:
        return result
    diagnostics = (*result.diagnostics, describe_indicators(indicators, schema))
    return replace(result, indicators=indicators, diagnostics=diagnostics)


def adapt_learner(learner: Learner, dataset: Dataset) -> Learner:
    """Wrap `learner` so that it accepts the unbinned variables and missing values of `dataset`."""
    if not dataset.schema.unbinned_variables and not dataset.nullable_variables:
        return learner
    from mdlstudy.learners.discretization.learner import DiscretizingLearner
    from mdlstudy.learners.imputation.learner import ImputingLearner

    return DiscretizingLearner(ImputingLearner(learner))


def fit_dag(
    dag: Dag,
    dataset: Dataset,
    estimator: Estimator,
    criterion: Criterion | None = None,
    *,
    requires_edges: bool = False,
) -> LearningResult:
    """Fit a given `dag` to `dataset`, with the cuts that suit it, and score it by `criterion`.

    With `requires_edges`, each edge is fitted as a required one: its effect is not shrunk.
    """
    quantile_bins = compute_requested_bins(dataset)
    dataset = apply_bins(dataset, quantile_bins)
    if dataset.nullable_variables:
        renumbering = Renumbering.from_content(dataset)
        dag = renumbering.renumber_graph(dag)
        dataset = renumbering.renumber_dataset(dataset)
        result = _fit_given_dag(dag, dataset, estimator, criterion, requires_edges)
        result = renumbering.invert().renumber_result(result)
    else:
        result = _fit_given_dag(dag, dataset, estimator, criterion, requires_edges)
    return record_quantile_bins(result, quantile_bins.keys())


def _fit_given_dag(
    dag: Dag,
    dataset: Dataset,
    estimator: Estimator,
    criterion: Criterion | None,
    requires_edges: bool,
) -> LearningResult:
    from mdlstudy.learners.discretization.learner import discretize_for_dag
    from mdlstudy.learners.imputation.learner import fit_dag_by_em

    if requires_edges:
        estimator = bind_required_edges(estimator, dag)
    grid_variables = dataset.schema.unbinned_variables.keys()
    dataset = discretize_for_dag(dataset, dag)
    if dataset.nullable_variables:
        result = fit_dag_by_em(dag, dataset, estimator, criterion)
    else:
        count_cache = CountCache(dataset)
        scorer = criterion.bind(dataset, count_cache) if criterion else None
        result = LearningResult.from_dag(dag, estimator, count_cache, scorer)
    return record_learned_bins(result, grid_variables)
