"""The exact posterior on few variables: the dynamic programme over subsets, with sums for minima.

Logarithms are to base 2. Edge probabilities follow Koivisto (2006).
"""

from copy import copy

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.limits import count_families
from mdlstudy._runtime.progress import record_work
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families, enumerate_families

_ALWAYS_AFFORDABLE_VARIABLES = 6
_MAX_AFFORDABLE_VARIABLES = 12
_MAX_AFFORDABLE_ROWS = 2e9  # counted over all families
_NEGLIGIBLE_BITS = 60  # a term that is this much smaller is below the precision of a float

# The last axis of the uniform numbers of `_sample_dags`.
_SINK_UNIFORM = 0
_PARENTS_UNIFORM = 1


def is_exact_posterior_affordable(scorer: Scorer, constraints: Constraints) -> bool:
    """Test whether the exact posterior takes no longer than MCMC would."""
    variable_count = scorer.dataset.variable_count
    if variable_count > _MAX_AFFORDABLE_VARIABLES:
        return False
    if variable_count <= _ALWAYS_AFFORDABLE_VARIABLES or scorer.lattice:
        return True
    family_count = count_families(variable_count, constraints.max_parents)
    return family_count * scorer.work_per_family <= _MAX_AFFORDABLE_ROWS


class ExactPosterior:
    """The posterior of `scorer` within `constraints`, as tables of log weights by bit set."""

    def __init__(self, scorer: Scorer, constraints: Constraints) -> None:
        variable_count = scorer.dataset.variable_count
        families = _list_allowed_families(constraints, scorer.dataset.arities)
        log_weights = np.full((variable_count, 1 << variable_count), -np.inf)
        log_weights[families.children, families.parent_masks] = -scorer.score_families(families)
        self._set_family_log_weights(log_weights)

    def _set_family_log_weights(self, log_weights: FloatArray) -> None:
        self._family_log_weights = log_weights  # by [child, parent set]
        # By [child, predecessor set]: the sum over all parent sets within it.
        self._cumulative_log_weights = log_weights.copy()
        _sum_over_subsets(self._cumulative_log_weights)
        # By set: the sum over its orders, as the first variables of an order.
        self._prefix_log_weights = np.empty(log_weights.shape[1])
        _sum_over_orders(self._cumulative_log_weights, self._prefix_log_weights, False)

    @property
    def log_total_weight(self) -> float:
        """The logarithm of the normalizing constant: the summed weight of all orders."""
        return float(self._prefix_log_weights[-1])

    def reweight(self, extra_bits: FloatArray) -> ExactPosterior:
        """Return a copy in which a family with k parents costs `extra_bits[k]` more."""
        parent_counts = np.bitwise_count(np.arange(len(self._prefix_log_weights)))
        family_extra_bits = extra_bits[parent_counts.clip(max=len(extra_bits) - 1)]
        posterior = copy(self)
        posterior._set_family_log_weights(self._family_log_weights - family_extra_bits)
        return posterior

    def sample_dags(self, dag_count: int, rng: Generator) -> list[Dag]:
        """Sample `dag_count` independent DAGs."""
        variable_count = len(self._family_log_weights)
        uniforms = rng.random((dag_count, variable_count, 2))
        parent_masks = np.empty((dag_count, variable_count), dtype=np.int64)
        _sample_dags(
            self._family_log_weights,
            self._cumulative_log_weights,
            self._prefix_log_weights,
            uniforms,
            parent_masks,
        )
        return [Dag(tuple(dag_masks)) for dag_masks in parent_masks.tolist()]

    def compute_edge_probabilities(self) -> FloatArray:
        """Compute the probability of each edge, by [parent, child]."""
        suffix_log_weights = np.empty_like(self._prefix_log_weights)
        _sum_over_orders(self._cumulative_log_weights, suffix_log_weights, True)
        subsets = np.arange(len(suffix_log_weights))
        full_set = subsets[-1]
        variables = np.arange(len(self._family_log_weights))[:, None]
        # The arrays below are indexed by [variable, subset].
        is_member = (subsets >> variables) & 1
        complements = full_set & ~(subsets | (1 << variables))
        # The weight of the other variables, in the orders where exactly the subset follows it.
        other_log_weights = suffix_log_weights + self._prefix_log_weights[complements]
        other_log_weights = np.where(is_member, -np.inf, other_log_weights)
        # A parent set permits any set of successors within its complement.
        _sum_over_subsets(other_log_weights)
        other_log_weights = np.take_along_axis(other_log_weights, complements, axis=1)
        log_weights = self._family_log_weights + other_log_weights
        family_probabilities = np.exp2(log_weights - self.log_total_weight)
        return np.einsum("ps,cs->pc", is_member, family_probabilities)


def _list_allowed_families(constraints: Constraints, arities: tuple[int, ...]) -> Families:
    all_families = enumerate_families(constraints.variable_count, constraints.max_parents)
    families = constraints.filter_families(all_families)
    is_allowed = constraints.are_within_cell_limit(families, arities)
    if is_allowed.all():
        return families
    return Families.from_masks(
        families.children[is_allowed], families.parent_masks[is_allowed], families.variable_count
    )


@kernel
def _sum_over_subsets(log_weights: FloatArray) -> None:
    """Replace each entry of `log_weights[row, bit set]` by the log sum over the set's subsets."""
    pending_steps = 0
    for row in log_weights:
        bit = 1
        while bit < len(row):
            pending_steps = record_work(pending_steps, 5 * len(row))
            for start in range(0, len(row), 2 * bit):
                for subset in range(start, start + bit):
                    if row[subset] > row[subset + bit] - _NEGLIGIBLE_BITS:
                        row[subset + bit] = np.logaddexp2(row[subset], row[subset + bit])
            bit *= 2


@kernel
def _sum_over_orders(
    cumulative_log_weights: FloatArray, subset_log_weights: FloatArray, is_suffix: bool
) -> None:
    """Fill `subset_log_weights` for each set as the prefix of an order, or as its suffix."""
    variable_count = len(cumulative_log_weights)
    full_set = len(subset_log_weights) - 1
    subset_log_weights[0] = 0.0
    pending_steps = 0
    for subset in range(1, len(subset_log_weights)):
        pending_steps = record_work(pending_steps, 10 * variable_count)
        subset_log_weights[subset] = -np.inf
        for variable in range(variable_count):  # the last of a prefix, or the first of a suffix
            if (subset >> variable) & 1:
                remainder = subset ^ (1 << variable)
                predecessors = full_set ^ subset if is_suffix else remainder
                log_weight = subset_log_weights[remainder]
                log_weight += cumulative_log_weights[variable, predecessors]
                subset_log_weights[subset] = np.logaddexp2(subset_log_weights[subset], log_weight)


@kernel
def _sample_dags(
    family_log_weights: FloatArray,
    cumulative_log_weights: FloatArray,
    prefix_log_weights: FloatArray,
    uniforms: FloatArray,
    parent_masks: IntArray,
) -> None:
    """Fill `parent_masks[dag, child]`, choosing each sink and its parents by inverse transform."""
    dag_count, variable_count = parent_masks.shape
    pending_steps = 0
    for dag_index in range(dag_count):
        subset = len(prefix_log_weights) - 1
        for step in range(variable_count):
            sink = 0
            residual = uniforms[dag_index, step, _SINK_UNIFORM]
            for variable in range(variable_count):
                if (subset >> variable) & 1 and residual >= 0:
                    sink = variable
                    remainder = subset ^ (1 << variable)
                    log_weight = prefix_log_weights[remainder]
                    log_weight += cumulative_log_weights[variable, remainder]
                    residual -= np.exp2(log_weight - prefix_log_weights[subset])
            subset ^= 1 << sink

            parent_mask = subset
            residual = uniforms[dag_index, step, _PARENTS_UNIFORM]
            while parent_mask:
                pending_steps = record_work(pending_steps, as_int64(10))
                log_weight = family_log_weights[sink, parent_mask]
                residual -= np.exp2(log_weight - cumulative_log_weights[sink, subset])
                if residual < 0:
                    break
                parent_mask = (parent_mask - 1) & subset  # the next smaller subset
            parent_masks[dag_index, sink] = parent_mask
