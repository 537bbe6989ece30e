"""The rows of a study's table: each learner's result on each case."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Literal, NamedTuple

from numpy.random import Generator

from mdlstudy._runtime.errors import InputError, LimitError, prefix_errors
from mdlstudy._runtime.progress import report_progress
from mdlstudy._runtime.timeouts import TimeLimitError
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.oracles import create_oracles
from mdlstudy.evaluation.samples import IDENTIFIER_COLUMNS
from mdlstudy.evaluation.truth import Truth
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.base import Learner
from mdlstudy.learners.python import PythonLearner
from mdlstudy.learners.score_based import ScoreBasedLearner
from mdlstudy.search.strategies import SearchStrategy
from mdlstudy.study.config.baselines import (
    ORACLE_NAMES,
    create_feasible_baselines,
    is_true_structure,
)
from mdlstudy.study.config.methods import (
    Entry,
    create_criterion_learner,
    create_user_learner,
    get_entry_name,
)
from mdlstudy.study.scoring.columns import MetricCells, measure_result
from mdlstudy.study.storage.table_parts import write_table_part

type Row = tuple[object, ...]
ErrorPolicy = Literal["stop", "record"]

_SCORE_COLUMNS = (*IDENTIFIER_COLUMNS, "candidate_set", "hypothesis", *MetricCells._fields)

# Most cases of a job have the same arities.
_get_constraints = cache(Constraints.from_limits)
_get_feasible_baselines = cache(create_feasible_baselines)


class _Timing(NamedTuple):
    """One bin of the histogram of run times. The fields are columns of the times file."""

    source: str  # a network or a table, or empty for random truths
    sample_size: object
    hypothesis: str
    seconds: str  # to two significant digits


class HypothesisScorer:
    """The producer of one job's rows, which also times each learner.

    `searches` has a strategy for each candidate set. The other parameters are the study's keys.
    """

    def __init__(
        self,
        searches: Sequence[SearchStrategy],
        max_parents: int | None,
        max_cells: int | None,
        timeout: float | None = None,
        on_error: ErrorPolicy = "stop",
    ) -> None:
        self._searches = searches
        self._max_parents = max_parents
        self._max_cells = max_cells
        self._timeout = timeout
        self._on_error = on_error
        self._timing_counts = Counter[_Timing]()

    def write_scores(
        self,
        cases: Iterable[EvaluationCase],
        hypothesis: Mapping[str, Sequence[Entry]],
        swept_values: Mapping[str, str],
        scores_path: Path,
        times_path: Path,
    ) -> None:
        """Score `hypothesis` on `cases`, and write the rows and the run times.

        `hypothesis` has one key of the config: `baselines`, or else `criteria` or `learners` with a
        single entry. Each of the `swept_values` becomes a constant column.
        """
        swept_cells = tuple(swept_values.values())
        rows = self._score_hypothesis(cases, hypothesis)
        with report_progress(None):
            header = (*_SCORE_COLUMNS, *swept_values)
            write_table_part(scores_path, header, (row + swept_cells for row in rows))
        time_rows = (
            (*timing, count, *swept_cells) for timing, count in self._timing_counts.items()
        )
        write_table_part(times_path, (*_Timing._fields, "samples", *swept_values), time_rows)

    def _score_hypothesis(
        self, cases: Iterable[EvaluationCase], hypothesis: Mapping[str, Sequence[Entry]]
    ) -> Iterator[Row]:
        ((config_key, entries),) = hypothesis.items()
        if config_key == "baselines":
            return self._score_baselines(cases, tuple(map(get_entry_name, entries)))
        (entry,) = entries
        if config_key == "criteria":
            learner = create_criterion_learner(entry, self._searches[0])
        else:
            learner = create_user_learner(entry, self._timeout)
        return self._score_learner(cases, get_entry_name(entry), learner)

    def _score_learner(
        self, cases: Iterable[EvaluationCase], name: str, learner: Learner
    ) -> Iterator[Row]:
        """Yield a row for each case and candidate set. A learner without a search runs once."""
        variants = [learner]
        if isinstance(learner, ScoreBasedLearner):
            # The copies share their criterion, so a user's script runs only once.
            variants = [replace(learner, search=search) for search in self._searches]
        for case in cases:
            constraints = self._get_learner_constraints(learner, case)
            rng = case.create_rng()
            cells_by_set = [
                self._fit_and_measure(name, variant, case, constraints, rng) for variant in variants
            ]
            if len(variants) == 1:
                cells_by_set *= len(self._searches)
            for set_index, cells in enumerate(cells_by_set):
                yield *case.identifiers, set_index, name, *cells

    def _get_learner_constraints(self, learner: Learner, case: EvaluationCase) -> Constraints:
        variable_count = case.training.variable_count
        if isinstance(learner, PythonLearner):  # a study's limits do not apply to a user's learner
            return _get_constraints(variable_count)
        if self._max_cells:
            return _get_constraints(variable_count, self._max_parents, max_cells=self._max_cells)
        return _get_constraints(
            variable_count, self._max_parents, soft_max_cells=case.soft_max_cells
        )

    def _score_baselines(
        self, cases: Iterable[EvaluationCase], names: tuple[str, ...]
    ) -> Iterator[Row]:
        """Yield a row for each case, candidate set and baseline. Only oracles depend on the set."""
        oracle_names = [name for name in ORACLE_NAMES if name in names]
        for case in cases:
            rng = case.create_rng()
            baseline_cells = {}
            for name, learner in _get_feasible_baselines(names, case.min_arities).items():
                constraints = _get_baseline_constraints(name, case)
                baseline_cells[name] = self._fit_and_measure(name, learner, case, constraints, rng)
            for set_index, search in enumerate(self._searches):
                oracle_cells = self._measure_oracles(oracle_names, search, case, rng)
                for name, cells in (baseline_cells | oracle_cells).items():
                    yield *case.identifiers, set_index, name, *cells

    def _measure_oracles(
        self, names: Sequence[str], search: SearchStrategy, case: EvaluationCase, rng: Generator
    ) -> dict[str, MetricCells]:
        """Measure the oracles in `names`, if the true error of every candidate can be computed."""
        if not (names and case.is_complete and isinstance(case.truth, Truth)):
            return {}
        constraints = _get_constraints(case.training.variable_count, self._max_parents)
        candidates = search.get_candidates(case.training.arities, constraints)
        if candidates is None:
            return {}
        cells_by_name = {}
        with suppress(LimitError):
            oracles = create_oracles(case, candidates)
            for name in names:
                result = case.fit_model(oracles[name], constraints, rng)
                cells_by_name[name] = measure_result(result, case)
        return cells_by_name

    def _fit_and_measure(
        self,
        name: str,
        learner: Learner,
        case: EvaluationCase,
        constraints: Constraints,
        rng: Generator,
    ) -> MetricCells:
        identifiers = dict(zip(IDENTIFIER_COLUMNS, case.identifiers, strict=True))
        start_time = perf_counter()
        try:
            with prefix_errors(_format_case_location(identifiers, is_fold=not case.truth)):
                result = case.fit_model(learner, constraints, rng)
                seconds = perf_counter() - start_time
                cells = measure_result(result, case)
        except InputError as error:
            if self._on_error == "stop":
                raise
            print(error, file=sys.stderr)  # to the job's log
            seconds = perf_counter() - start_time
            cells = MetricCells(status="timeout" if isinstance(error, TimeLimitError) else "error")
        if learner.has_criterion:  # without the case's lattice it would have counted the rows
            seconds += case.lattice_seconds
        source = identifiers["truth"] if isinstance(identifiers["truth"], str) else ""
        timing = _Timing(source, identifiers["sample_size"], name, f"{seconds:.2g}")
        self._timing_counts[timing] += 1
        return cells


def _get_baseline_constraints(name: str, case: EvaluationCase) -> Constraints:
    constraints = _get_constraints(case.training.variable_count)
    if case.truth and is_true_structure(name):
        return replace(constraints, required=case.truth.dag)
    return constraints


def _format_case_location(identifiers: Mapping[str, object], *, is_fold: bool) -> str:
    if is_fold:
        return f"on {identifiers['truth']}, fold {identifiers['replicate']}"
    return (
        f"on truth {identifiers['truth']}, sample size {identifiers['sample_size']}, "
        f"replicate {identifiers['replicate']}"
    )
