"""Pruning: find every family that could be in an optimal DAG, and score few others.

A family is dropped if it costs at least as much as one of its subsets. `levels` has the rules by
which most such families are never scored.
"""

from collections.abc import Iterator
from math import comb, inf
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.jit import get_kernel_address
from mdlstudy._runtime.progress import checkpoint, scale_progress, suppress_progress
from mdlstudy.criteria.bound import FamilyBound
from mdlstudy.criteria.builtin.loglik import LogLik
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.criteria.workspace import score_family
from mdlstudy.graph.bit_sets import to_bit_set
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.digraph import Digraph
from mdlstudy.graph.families import Families
from mdlstudy.search.exact.levels import ChildContext, Level, generate_levels
from mdlstudy.search.tie_break import compute_scorer_penalty_unit, get_edge_penalties

_FORECAST_PARENT_COUNT = 12  # the forecast tries every subset of up to this many random parents
_FORECAST_MARGIN = 1.25  # the factor by which it may be too high


class PrunedFamilies(NamedTuple):
    """The families that pruning keeps, sorted by child, and their costs with tie penalties."""

    families: Families
    costs: FloatArray


class Pruner:
    """The pruning of the families of one scorer within `constraints`."""

    def __init__(self, scorer: Scorer, constraints: Constraints) -> None:
        dataset = scorer.dataset
        self._scorer = scorer
        self._constraints = constraints
        self._likelihood_weight = float(scorer.criterion.get_likelihood_weight(dataset.size))
        self._max_cells = constraints.compute_cell_limit(dataset.arities)
        self.penalty_unit = compute_scorer_penalty_unit(scorer)
        self._min_data_bits = self._compute_min_data_bits()

    def select_families(self, max_scored_count: int, max_kept_count: int) -> PrunedFamilies:
        """Select the families that cost less than all their subsets.

        Raise `LimitError` at once if far more than `max_scored_count` are forecast to be scored,
        and in any case at twice that count, or once more than `max_kept_count` are kept.
        """
        variable_count = self._constraints.variable_count
        with suppress_progress():
            if self._is_forecast_above(max_scored_count * _FORECAST_MARGIN):
                raise _create_limit_error("score", max_scored_count)
        # By child, so that no two threads write to the same counter.
        scored_counts = [0] * variable_count
        kept_counts = [0] * variable_count

        def prune_child(scorer: Scorer, child: int) -> tuple[IntArray, FloatArray]:
            required_mask = self._constraints.required.parent_masks[child]
            optional_mask = self._constraints.optional.parent_masks[child]
            max_level_size = max(2 * max_scored_count - sum(scored_counts), 0)
            level_masks = []
            level_costs = []
            for level in self._generate_levels(scorer, child, optional_mask, max_level_size):
                level_masks.append(level.optional_masks[level.is_kept] | required_mask)
                level_costs.append(level.kept_costs)
                scored_counts[child] += level.family_count
                kept_counts[child] += len(level_costs[-1])
                if sum(scored_counts) > 2 * max_scored_count:
                    raise _create_limit_error("score", max_scored_count)
                if sum(kept_counts) > max_kept_count:
                    raise _create_limit_error("have to choose among", max_kept_count)
            checkpoint(1.0)
            return np.concatenate(level_masks), np.concatenate(level_costs)

        # The first child runs alone, so that no thread waits for the compiler.
        with scale_progress(0, 1 / variable_count):
            child_results = [prune_child(self._scorer, 0)]
        with scale_progress(1 / variable_count, 1):
            child_results += self._scorer.parallel_map(prune_child, range(1, variable_count))
        child_masks, child_costs = zip(*child_results, strict=True)
        children = np.repeat(np.arange(variable_count), kept_counts)
        families = Families.from_masks(children, np.concatenate(child_masks), variable_count)
        _check_dag_exists(families)
        return PrunedFamilies(families, np.concatenate(child_costs))

    def _compute_min_data_bits(self) -> FloatArray:
        """Bound each child's data bits by those of its family with every allowed parent."""
        scorer = self._scorer
        constraints = self._constraints
        if not scorer.criterion.has_bound:
            return np.full(constraints.variable_count, -inf)
        masks = zip(
            constraints.optional.parent_masks, constraints.required.parent_masks, strict=True
        )
        allowed_edges = Digraph(tuple(optional | required for optional, required in masks))
        with suppress_progress():
            likelihood_scorer = LogLik().bind(scorer.dataset, scorer.count_cache)
            likelihood_bits = likelihood_scorer.score_families(Families.from_graph(allowed_edges))
        return self._likelihood_weight * likelihood_bits

    def _is_forecast_above(self, max_scored_count: float) -> bool:
        """Test whether more than `max_scored_count` families are forecast to be scored.

        Whether a family is scored depends only on its subsets. So the count among a few random
        parents, scaled up, is an estimate of the count among all.
        """
        optional_parents = self._constraints.optional.parents
        unpruned_count = sum(
            limits.count_parent_sets(len(parents), self._constraints.max_parents)
            for parents in optional_parents
        )
        if unpruned_count <= max_scored_count:
            return False
        rng = np.random.default_rng(0)
        forecast = 0.0
        for child, parents in enumerate(optional_parents):
            # With more than three quarters of the parents, the forecast would save little.
            sampled_count = min(_FORECAST_PARENT_COUNT, 3 * (len(parents) + 1) // 4)
            sampled_mask = to_bit_set(rng.permutation(parents)[:sampled_count])
            levels = self._generate_levels(self._scorer, child, sampled_mask, 1 << sampled_count)
            for size, level in enumerate(levels):
                subset_count = comb(len(parents), size)
                forecast += level.family_count * subset_count / comb(sampled_count, size)
                if forecast > max_scored_count:
                    return True
        return False

    def _generate_levels(
        self, scorer: Scorer, child: int, optional_mask: int, max_level_size: int
    ) -> Iterator[Level]:
        """Yield the levels of `child` with the optional parents in `optional_mask`."""
        dataset = scorer.dataset
        bound = scorer.criterion.compute_bound(dataset, child) or FamilyBound()
        if bound.max_excess_per_parameter < inf:  # a parent with one state changes no count
            optional_mask &= to_bit_set(
                variable for variable, arity in enumerate(dataset.arities) if arity > 1
            )
        word_buffer = np.empty(1, dtype=np.uint64)
        context = ChildContext(
            child=child,
            required_mask=self._constraints.required.parent_masks[child],
            optional_mask=optional_mask,
            max_parents=self._constraints.parent_limit,
            max_cells=self._max_cells,
            tie_penalties=self.penalty_unit * get_edge_penalties(dataset.variable_count)[child],
            bound=bound,
            likelihood_weight=self._likelihood_weight,
            min_data_bits=self._min_data_bits[child],
            score_family_address=get_kernel_address(
                score_family, scorer.workspace, 0, word_buffer, 0.0
            ),
            word_buffer=word_buffer,
            subset_indices=np.empty(dataset.variable_count, dtype=np.int64),
        )
        return generate_levels(scorer.workspace, context, max_level_size)


def _create_limit_error(action: str, max_count: int) -> LimitError:
    return LimitError(
        t"exact search would {action} more than {max_count:,} families: {limits.EXACT_SEARCH_HINT}"
    )


def _check_dag_exists(families: Families) -> None:
    """Reject `families` that form no DAG. A user's criterion can forbid any family."""
    ordered_mask = 0
    while ordered_mask.bit_count() < families.variable_count:
        orderable_children = families.children[families.parent_masks & ~ordered_mask == 0]
        orderable_mask = int(np.bitwise_or.reduce(1 << orderable_children))
        if orderable_mask == ordered_mask:
            raise InputError("the criterion forbids every structure that has the required edges")
        ordered_mask = orderable_mask
