"""The Chow-Liu tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import scale_progress
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.builtin.loglik import LogLik
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.bit_sets import count_words
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.learners.base import StructureLearner
from mdlstudy.search.tie_break import compute_penalty_unit, get_edge_penalties

_BLOCK_SIZE = 1 << 15  # families listed at once: all pairs of 2,000 variables would take 500 MB


@dataclass(frozen=True)
class ChowLiu(StructureLearner):
    """The maximum spanning tree of empirical mutual information, rooted at the first variable."""

    @property
    def accepts_any_variable_order(self) -> bool:
        return True

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        limits.check_local_search_size(len(arities))
        if constraints.has_edge_constraints or constraints.parent_limit == 0:
            raise InputError(
                f"{self} needs one parent for each variable, and no required or forbidden edge"
            )

    def choose_dag(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> Dag:
        variable_count = dataset.variable_count
        edge_costs = _compute_edge_costs(LogLik().bind(dataset, count_cache))
        tree_parents = np.zeros(variable_count, dtype=np.int64)
        is_in_tree = np.zeros(variable_count, dtype=np.bool_)
        _find_minimum_spanning_tree(edge_costs, tree_parents, is_in_tree)
        edges = zip(tree_parents[1:].tolist(), range(1, variable_count), strict=True)
        return Dag.from_edges(variable_count, edges)


def _compute_edge_costs(scorer: Scorer) -> FloatArray:
    """Compute the symmetric matrix of −N times the mutual information, with ties broken."""
    variable_count = scorer.dataset.variable_count
    children, parents = _list_pairs(variable_count)
    family_count = variable_count + len(children)
    bits = np.empty(family_count)
    for start in range(0, family_count, _BLOCK_SIZE):
        stop = min(start + _BLOCK_SIZE, family_count)
        with scale_progress(start / family_count, stop / family_count):
            bits[start:stop] = scorer.score_families(_list_family_block(variable_count, start))
    parentless_bits = bits[:variable_count]
    pair_bits = bits[variable_count:]
    # Penalties differ by a fraction of one unit, and only their differences matter in a tree.
    penalty_unit = compute_penalty_unit(parentless_bits) * variable_count
    penalties = penalty_unit * get_edge_penalties(variable_count)[children, parents]
    pair_costs = pair_bits - parentless_bits[children] + penalties
    edge_costs = np.empty((variable_count, variable_count))
    edge_costs[children, parents] = pair_costs
    edge_costs[parents, children] = pair_costs
    return edge_costs


@lru_cache(maxsize=2)
def _list_pairs(variable_count: int) -> tuple[IntArray, IntArray]:
    """List the higher and the lower index of each pair of variables."""
    higher_indices, lower_indices = np.tril_indices(variable_count, -1)
    return higher_indices, lower_indices


@lru_cache(maxsize=2)
def _list_family_block(variable_count: int, start: int) -> Families:
    """List the block at `start` of: each parentless variable, then each pair as a family."""
    block = slice(max(start - variable_count, 0), start + _BLOCK_SIZE - variable_count)
    pair_children, pair_parents = (indices[block] for indices in _list_pairs(variable_count))
    children = np.concatenate([np.arange(start, variable_count), pair_children])
    parent_words = np.zeros((len(children), count_words(variable_count)), dtype=np.uint64)
    pair_rows = np.arange(len(children) - len(pair_children), len(children))
    word_indices, bit_indices = np.divmod(pair_parents, 64)
    parent_words[pair_rows, word_indices] = np.uint64(1) << bit_indices.astype(np.uint64)
    return Families(children, parent_words, variable_count)


@kernel
def _find_minimum_spanning_tree(
    costs: FloatArray, parents: IntArray, is_in_tree: BoolArray
) -> None:
    """Run Prim's algorithm from variable 0. `parents` and `is_in_tree` must start as zeros."""
    variable_count = len(parents)
    is_in_tree[0] = True
    for _ in range(variable_count - 1):
        nearest = 0
        min_cost = np.inf
        for variable in range(variable_count):
            if not is_in_tree[variable] and costs[parents[variable], variable] < min_cost:
                nearest = variable
                min_cost = costs[parents[variable], variable]
        is_in_tree[nearest] = True
        for variable in range(variable_count):
            if is_in_tree[variable]:
                continue
            if costs[nearest, variable] < costs[parents[variable], variable]:
                parents[variable] = nearest
