"""Cluster inequalities, and their separation: finding those that a fractional solution violates.

In a DAG, the first k variables of any cluster C each have fewer than k parents in C. So at most
|C| − k of its variables have k or more (Jaakkola and others, 2010; Cussens, 2011). The inequalities
with k = 1 are enough to exclude every cycle.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.intrinsics import count_trailing_zeros, popcount
from mdlstudy.graph.bit_sets import get_set_bits

_MIN_VIOLATION = 0.01  # an inequality that is violated by less is not added
_MAX_PARENT_THRESHOLD = 3  # the largest k
_MAX_ENUMERATED_PARENTS = 6  # of a family whose subsets are tried as clusters
_MAX_SEARCH_NODES = 400  # of the depth-first search from each variable


class Support(NamedTuple):
    """The families that have a positive value in a solution of the relaxation."""

    children: IntArray
    parent_masks: IntArray
    values: FloatArray


class ClusterCut(NamedTuple):
    """The inequality for a cluster C and k = `parent_threshold`."""

    cluster_mask: int
    parent_threshold: int

    @property
    def upper_bound(self) -> int:
        """The right-hand side, |C| − k."""
        return self.cluster_mask.bit_count() - self.parent_threshold

    def compute_coefficients(self, children: IntArray, parent_masks: IntArray) -> BoolArray:
        """Mark the families whose child is in the cluster with k or more of its parents."""
        is_child_inside = (self.cluster_mask >> children) & 1 == 1
        inside_parent_counts = np.bitwise_count(parent_masks & self.cluster_mask)
        return is_child_inside & (inside_parent_counts >= self.parent_threshold)


class _SearchBuffers(NamedTuple):
    """The arrays of `_search_clusters`. A node of its stack includes and excludes variables."""

    included_stack: IntArray
    excluded_stack: IntArray
    variable_weights: FloatArray


def separate_cluster_cuts(support: Support, variable_count: int) -> list[ClusterCut]:
    """Find some cluster inequalities that `support` violates. No integral cycle is missed."""
    distinct_masks = _find_cyclic_clusters(support, variable_count) | _list_subfamilies(support)
    cluster_masks = np.array(sorted(distinct_masks), dtype=np.int64)
    # By [cluster, family]. A family whose child is outside the cluster counts no parent.
    is_child_inside = (cluster_masks[:, None] >> support.children) & 1
    inside_parent_counts = np.bitwise_count(cluster_masks[:, None] & support.parent_masks)
    inside_parent_counts = inside_parent_counts * is_child_inside
    # By [threshold, cluster].
    thresholds = np.arange(1, _MAX_PARENT_THRESHOLD + 1)
    upper_bounds = np.bitwise_count(cluster_masks) - thresholds[:, None]
    activities = ((inside_parent_counts >= thresholds[:, None, None]) * support.values).sum(axis=2)
    is_violated = (activities - upper_bounds > _MIN_VIOLATION) & (upper_bounds > 0)
    threshold_indices, cluster_indices = np.nonzero(is_violated)
    violated_masks = cluster_masks[cluster_indices].tolist()
    violated_thresholds = thresholds[threshold_indices].tolist()
    return list(map(ClusterCut, violated_masks, violated_thresholds, strict=True))


def _find_cyclic_clusters(support: Support, variable_count: int) -> set[int]:
    """Find clusters that violate their inequality with k = 1."""
    buffers = _SearchBuffers(
        included_stack=np.empty(2 * variable_count, np.int64),
        excluded_stack=np.empty(2 * variable_count, np.int64),
        variable_weights=np.empty(variable_count),
    )
    first_masks = np.zeros(variable_count, dtype=np.int64)
    most_violated_masks = np.zeros(variable_count, dtype=np.int64)
    _search_clusters(support, buffers, first_masks, most_violated_masks)
    return {*first_masks.tolist(), *most_violated_masks.tolist()} - {0}


def _list_subfamilies(support: Support) -> set[int]:
    """List the small subsets of fractional families: the likeliest violations with k > 1."""
    is_fractional = support.values < 1 - _MIN_VIOLATION
    is_listed = is_fractional & (np.bitwise_count(support.parent_masks) <= _MAX_ENUMERATED_PARENTS)
    children = support.children[is_listed].tolist()
    parent_masks = support.parent_masks[is_listed].tolist()
    cluster_masks: set[int] = set()
    for child, parent_mask in zip(children, parent_masks, strict=True):
        parent_bits = [1 << parent for parent in get_set_bits(parent_mask)]
        for size in (1, 2, 3):
            subsets = combinations(parent_bits, size)
            cluster_masks.update(sum(subset) | (1 << child) for subset in subsets)
    return cluster_masks


@kernel
def _search_clusters(
    support: Support, buffers: _SearchBuffers, first_masks: IntArray, most_violated_masks: IntArray
) -> None:
    """Record the first and the most violated cluster of a depth-first search from each variable.

    A cluster is violated if its *source* families, with no parent in it, sum to less than 1.
    """
    children, parent_masks, values = support
    included_stack, excluded_stack, parent_weights = buffers
    variable_count = len(first_masks)
    acyclic_mask = _find_acyclic_variables(support, buffers.variable_weights)
    for root in range(variable_count):
        if (acyclic_mask >> root) & 1:
            continue
        included_stack[0] = 1 << root
        excluded_stack[0] = acyclic_mask
        depth = 1
        max_source_value = 1 - _MIN_VIOLATION
        for _ in range(_MAX_SEARCH_NODES):
            depth -= 1
            included_mask = included_stack[depth]
            excluded_mask = excluded_stack[depth]
            source_value = 0.0
            fixed_source_value = 0.0  # of those that remain sources in every larger cluster
            parent_weights[:] = 0.0
            for family in range(len(children)):
                is_child_inside = (included_mask >> children[family]) & 1
                if is_child_inside and not parent_masks[family] & included_mask:
                    source_value += values[family]
                    free_mask = parent_masks[family] & ~excluded_mask
                    fixed_source_value += 0.0 if free_mask else values[family]
                    weight = values[family] * (1 + 0.1 / max(popcount(free_mask), 1))
                    while free_mask:
                        parent_weights[count_trailing_zeros(free_mask)] += weight
                        free_mask &= free_mask - 1
            if source_value < max_source_value:
                max_source_value = source_value - _MIN_VIOLATION
                most_violated_masks[root] = included_mask
                if not first_masks[root]:
                    first_masks[root] = included_mask
            if fixed_source_value < max_source_value:  # branch on the parent of the most sources
                branch_bit = 1 << _find_argmax(parent_weights)
                excluded_stack[depth] = excluded_mask | branch_bit
                included_stack[depth + 1] = included_mask | branch_bit
                excluded_stack[depth + 1] = excluded_mask
                depth += 2
            if depth == 0:
                break


@kernel
def _find_argmax(values: FloatArray) -> int:
    best_index = 0
    for index in range(len(values)):
        if values[index] > values[best_index]:
            best_index = index
    return best_index


@kernel
def _find_acyclic_variables(support: Support, value_buffer: FloatArray) -> int:
    """Find the bit set of variables that are in no violated cluster, since no parent is in one."""
    children, parent_masks, values = support
    acyclic_mask = 0
    previous_mask = -1
    while acyclic_mask != previous_mask:
        previous_mask = acyclic_mask
        value_buffer[:] = 0.0
        for family in range(len(children)):
            if not parent_masks[family] & ~acyclic_mask:
                value_buffer[children[family]] += values[family]
                if value_buffer[children[family]] >= 1 - _MIN_VIOLATION:
                    acyclic_mask |= 1 << children[family]
    return acyclic_mask
