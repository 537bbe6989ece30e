"""The work of `compare`: each learner fitted and measured on each fold, in parallel."""

from collections.abc import Collection, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import prefix_errors
from mdlstudy._runtime.progress import checkpoint, scale_progress, suppress_progress
from mdlstudy._runtime.threads import get_thread_count, parallel_map, use_threads
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.folds import CrossValidation
from mdlstudy.evaluation.metrics import compute_held_out_bits, count_edges
from mdlstudy.evaluation.target_loss import compute_target_loss
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.base import Learner
from mdlstudy.learners.table_limit import check_table_limit

_FOLDS_PER_BATCH = 5  # each holds a copy of the dataset
# If a dataset is below both, threads would only wait for the GIL.
_MIN_PARALLEL_VARIABLES = 10
_MIN_PARALLEL_CELLS = 100_000
_MIN_BALANCED_TASKS_PER_THREAD = 4  # from here on, one surplus task idles the others only briefly


class MetricTables(NamedTuple):
    """Each field of `_FoldMetrics`, with shape (learner_count, fold_count)."""

    bits: FloatArray
    error_rates: FloatArray
    edge_counts: FloatArray
    is_optimal: FloatArray  # 0 or 1


class _FoldMetrics(NamedTuple):
    """The metrics of one learner on one fold."""

    bits: float  # per held-out row, or per held-out value of the target
    error_rate: float  # of predictions of the target; NaN without one
    edge_count: float
    is_optimal: bool


class _Task(NamedTuple):
    learner: Learner
    constraints: Constraints
    fold_index: int
    fold: EvaluationCase


def measure_learners(
    constraints_by_learner: Mapping[Learner, Constraints],
    cross_validation: CrossValidation,
    target_index: int | None,
    seed: int,
) -> MetricTables:
    """Measure each learner on each fold: on whole rows, or on the variable `target_index`."""
    fold_count = cross_validation.fold_count
    metrics = np.empty((len(constraints_by_learner), fold_count, len(_FoldMetrics._fields)))
    indexed_folds = enumerate(cross_validation.generate_cases(seed))
    with use_threads(get_thread_count(), serial=_is_small(cross_validation.dataset)):
        for start in range(0, fold_count, _FOLDS_PER_BATCH):
            stop = min(start + _FOLDS_PER_BATCH, fold_count)
            with scale_progress(start / fold_count, stop / fold_count):
                folds = dict(islice(indexed_folds, stop - start))
                metrics[:, start:stop] = _measure_batch(constraints_by_learner, folds, target_index)
    return MetricTables(*np.moveaxis(metrics, 2, 0))


def _is_small(dataset: Dataset) -> bool:
    has_few_variables = dataset.variable_count < _MIN_PARALLEL_VARIABLES
    return has_few_variables and dataset.codes.size < _MIN_PARALLEL_CELLS


def _measure_batch(
    constraints_by_learner: Mapping[Learner, Constraints],
    fold_by_index: Mapping[int, EvaluationCase],
    target_index: int | None,
) -> FloatArray:
    """Return the `_FoldMetrics` of these folds, with shape (learner_count, fold_count, 4)."""
    tasks = [
        _Task(learner, constraints, fold_index, fold)
        for learner, constraints in constraints_by_learner.items()
        for fold_index, fold in fold_by_index.items()
    ]
    run_task = partial(_run_task, target_index=target_index)
    metrics: list[_FoldMetrics] = []
    while len(metrics) < len(tasks):
        start = len(metrics)
        stop = start + _count_concurrent_tasks(start, len(tasks), fold_by_index.values())
        with scale_progress(start / len(tasks), stop / len(tasks)):
            metrics += parallel_map(run_task, tasks[start:stop])
    return np.reshape(metrics, (len(constraints_by_learner), len(fold_by_index), -1))


def _count_concurrent_tasks(start: int, task_count: int, folds: Collection[EvaluationCase]) -> int:
    """Count the tasks from `start` to run together. Each learner has a task for each of `folds`."""
    concurrent_count = task_count - start
    # A learner may build a fold's lattice, which later learners then use. Until then learners run
    # one at a time, or their results would depend on which thread came first.
    if any(fold.is_lattice_pending for fold in folds):
        concurrent_count = len(folds) - start % len(folds)
    thread_count = get_thread_count()
    has_few_tasks = 1 < concurrent_count < _MIN_BALANCED_TASKS_PER_THREAD * thread_count
    if has_few_tasks and concurrent_count % thread_count == 1:
        return concurrent_count - 1  # the surplus task then runs alone, with every thread
    return concurrent_count


def _run_task(task: _Task, target_index: int | None) -> _FoldMetrics:
    fold = task.fold
    with prefix_errors(f"fold {task.fold_index}"):
        result = fold.fit_model(task.learner, task.constraints, fold.create_rng())
        if result.is_optimal:
            result = check_table_limit(result, task.constraints)
        checkpoint(1.0)
    with suppress_progress():
        if target_index is None:
            bits = compute_held_out_bits(result.model, fold)
            error_rate = np.nan
        else:
            bits, error_rate = compute_target_loss(result.model, fold, target_index)
        return _FoldMetrics(bits, error_rate, count_edges(result), result.is_optimal)
