"""Scores of families and DAGs on one dataset, under one criterion. Every search uses them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from math import fsum
from threading import get_ident
from typing import Any, Self, cast

import numpy as np

from mdlstudy._runtime import threads
from mdlstudy._runtime.arrays import FloatArray, IntArray, WordArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy._runtime.jit.pointer import Pointer
from mdlstudy.counting.cache import CountCache
from mdlstudy.counting.counter import FamilyCounter, create_counter
from mdlstudy.counting.lattice import CountLattice
from mdlstudy.counting.logarithms import create_log_table
from mdlstudy.counting.rows import check_complete, compute_total_count
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import SPARSE_STRIDE, FamilyCounts
from mdlstudy.criteria.definition import CriterionDefinition
from mdlstudy.criteria.local_structure import LocalStructure
from mdlstudy.criteria.workspace import (
    CHECKPOINT_STEPS,
    MAX_CONFIGURATIONS,
    ScoreWorkspace,
    score_by_counting,
    score_from_lattice,
    score_without_data,
)
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families

# Work is measured in rows counted.
_FAMILY_OVERHEAD_WORK = 1000
_LATTICE_FAMILY_WORK = 250
_MIN_BATCH_WORK = 1 << 21  # the least that is worth handing to a thread: about a millisecond
_MAX_BATCHES_PER_THREAD = 16
_CUSTOM_COUNTING_SLOWDOWN = 8
_CUSTOM_COUNTING_CHECKPOINT_INTERVAL = 16

_EMPTY_COUNTS = np.empty(0, dtype=np.uint32)
_EXAMPLE_COUNTS = FamilyCounts(  # gives the types for which a formula is compiled
    cell_counts=_EMPTY_COUNTS,
    configuration_totals=_EMPTY_COUNTS,
    parent_count=0,
    configuration_count=1.0,
    arity=1,
    child=0,
    child_stride=SPARSE_STRIDE,
    child_state_by_cell=_EMPTY_COUNTS,
)

_address_by_formula: dict[tuple[Callable[..., float], int], int] = {}  # and type of state


class Scorer:
    """A criterion bound to a complete dataset. It has scratch buffers, so threads cannot share it.

    Once `count_cache` has a lattice, the scorer reads counts from there instead of counting rows.
    """

    sampling_effort = 1.0  # multiplies the effort of the chains that sample edge probabilities

    def __init__(
        self,
        criterion: CriterionDefinition,
        dataset: Dataset,
        count_cache: CountCache | None = None,
    ) -> None:
        check_complete(dataset)
        if count_cache is not None and count_cache.dataset is not dataset:
            raise ValueError("count_cache belongs to another dataset")
        self.criterion = criterion
        self.dataset = dataset
        self.count_cache = count_cache or CountCache(dataset)
        self.has_custom_counting = criterion.has_custom_counting
        self.has_local_structure = criterion.has_local_structure
        self._idle_copies: list[Scorer] = []  # for other threads

    def rebind(self, dataset: Dataset, count_cache: CountCache | None = None) -> Self:
        """Create a scorer of `dataset` under the same criterion."""
        return type(self)(self.criterion, dataset, count_cache)

    @property
    def lattice(self) -> CountLattice | None:
        """The lattice in `count_cache`, if it is built and the formula can use it."""
        return None if self.has_custom_counting else self.count_cache.lattice

    @property
    def work_per_family(self) -> int:
        """The approximate time to count and score one family, in rows counted."""
        work = self.dataset.row_count + _FAMILY_OVERHEAD_WORK
        return work * _CUSTOM_COUNTING_SLOWDOWN if self.has_custom_counting else work

    @property
    def state(self) -> Any:
        """The formula's constants, tables and scratch buffers."""
        return self._state_pointer.value

    @cached_property
    def context(self) -> ScoringContext:
        """The context for kernels that serve all criteria, with an opaque pointer to `state`."""
        dataset = self.dataset
        log_table = create_log_table(dataset)
        return ScoringContext(compute_total_count(dataset), log_table, self._state_pointer.opaque)

    @cached_property
    def workspace(self) -> ScoreWorkspace:
        """The input of `score_family`, for kernels that choose their own families."""
        interval = CHECKPOINT_STEPS // (self.dataset.row_count + _FAMILY_OVERHEAD_WORK) + 1
        if self.has_custom_counting:
            interval = min(interval, _CUSTOM_COUNTING_CHECKPOINT_INTERVAL)
        return ScoreWorkspace(
            counter=self._counter,
            context=self.context,
            formula_address=self._formula_address,
            has_custom_counting=self.has_custom_counting,
            checkpoint_interval=interval,
        )

    @cached_property
    def _counter(self) -> FamilyCounter:
        return create_counter(self.dataset)

    @cached_property
    def _state_pointer(self) -> Pointer[Any]:
        return Pointer(self._create_state())

    def _create_state(self) -> object:
        return self.criterion.create_state(self.dataset)

    @cached_property
    def _formula_address(self) -> int:
        """The address of the formula, as compiled for the type of `state`."""
        formula = self.criterion.formula
        key = (formula, self._state_pointer.type_id)
        if key not in _address_by_formula:
            from mdlstudy._runtime.jit.compiler import compile_to_address

            family_inputs = (self._counter, 0) if self.has_custom_counting else (_EXAMPLE_COUNTS,)
            typed_context = self.context._replace(state=self._state_pointer)
            example_arguments = (*family_inputs, typed_context)
            _address_by_formula[key] = compile_to_address(cast(Any, formula), example_arguments)
        return _address_by_formula[key]

    def score_families(self, families: Families) -> FloatArray:
        """Return the bits of each of `families`."""
        children = families.children
        parent_words = families.parent_words
        bits = np.empty(len(children))
        batches = self.split_into_batches(len(children))
        if len(batches) == 1:
            self._score_batch(children, parent_words, bits)
            return bits

        def score_batch(scorer: Scorer, batch: slice) -> None:
            scorer._score_batch(children[batch], parent_words[batch], bits[batch])

        self.parallel_map(score_batch, batches)
        return bits

    def _score_batch(self, children: IntArray, parent_words: WordArray, bits: FloatArray) -> None:
        if lattice := self.lattice:
            parent_masks = parent_words.view(np.int64).reshape(len(children))
            score_from_lattice(
                lattice.counts,
                lattice.offsets,
                lattice.arities,
                self._formula_address,
                self.context,
                children,
                parent_masks,
                bits,
            )
            return
        score_by_counting(self.workspace, children, parent_words, bits)
        if np.isnan(bits).any():
            raise LimitError(f"a family has over {MAX_CONFIGURATIONS:g} parent configurations")

    def score_dag(self, dag: Dag) -> float:
        """Return the bits of `dag`."""
        return fsum(self.score_families(Families.from_graph(dag)).tolist())

    def score_dags(self, families: Families, family_indices: IntArray) -> FloatArray:
        """Return the bits of each DAG, given as a row of `family_indices` into `families`."""
        return self.score_families(families)[family_indices].sum(axis=1)

    def compute_penalties(self, families: Families) -> FloatArray:
        """Compute the bits of each of `families` before any data is coded.

        The criterion must have a bound, and no custom counting.
        """
        bits = np.empty(len(families))
        score_without_data(self.workspace, families.children, families.parent_words, bits)
        return bits

    def find_local_structure(self, child: int, parents: Sequence[int]) -> LocalStructure | None:
        """Find the configurations of `parents` that share a distribution, or None if none do."""
        if not self.has_local_structure:
            return None
        self._counter.family[: len(parents) + 1] = (*parents, child)
        return self.criterion.find_local_structure(
            self._counter, len(parents), self.context, self.state
        )

    def split_into_batches(self, family_count: int) -> list[slice]:
        """Split `family_count` families into batches for the threads, if that is worthwhile."""
        thread_count = threads.get_thread_count()
        if thread_count == 1:
            return [slice(0, family_count)]
        work = family_count * (_LATTICE_FAMILY_WORK if self.lattice else self.work_per_family)
        max_batch_count = min(_MAX_BATCHES_PER_THREAD * thread_count, family_count)
        batch_count = max(1, min(work // _MIN_BATCH_WORK, max_batch_count))
        boundaries = (family_count * index // batch_count for index in range(batch_count + 1))
        return [slice(start, stop) for start, stop in pairwise(boundaries)]

    def parallel_map[Item, Result](
        self, function: Callable[[Scorer, Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Call `function(scorer, item)` for all `items`, each with a scorer that is not in use."""
        caller_id = get_ident()

        def call_with_scorer(item: Item) -> Result:
            if get_ident() == caller_id:
                return function(self, item)
            try:
                scorer = self._idle_copies.pop()
            except IndexError:
                scorer = self.rebind(self.dataset, self.count_cache)
            result = function(scorer, item)
            self._idle_copies.append(scorer)
            return result

        return threads.parallel_map(call_with_scorer, items)
