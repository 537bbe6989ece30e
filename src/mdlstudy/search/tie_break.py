"""The tie rule of every search: each edge has a penalty just above rounding error.

Ties therefore go to fewer edges. The penalties differ slightly, so that the remaining ties go to
edges from earlier to later columns, and then to a fixed pseudo-random preference. They only guide
the search, and are never part of a reported score. In this package, a *cost* includes them.
"""

from functools import lru_cache

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray, WordArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import suppress_progress
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.bit_sets import unpack_bits
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families

RELATIVE_TOLERANCE = 1e-10  # the penalty unit, relative to the score of the DAG without edges


def compute_penalty_unit(parentless_costs: FloatArray) -> float:
    """Compute the penalty unit from the costs of the families without parents."""
    total_magnitude = float(np.add.reduce(np.abs(parentless_costs)))
    return RELATIVE_TOLERANCE * (total_magnitude or 1.0)


def compute_scorer_penalty_unit(scorer: Scorer) -> float:
    """Compute the penalty unit for the dataset and criterion of `scorer`."""
    parentless_families = Families.from_graph(Dag.empty(scorer.dataset.variable_count))
    with suppress_progress():
        return compute_penalty_unit(scorer.score_families(parentless_families))


@lru_cache(maxsize=2)
def get_edge_penalties(variable_count: int) -> FloatArray:
    """Return each edge's penalty, slightly over one unit, indexed by [child, parent]."""
    children, parents = np.indices((variable_count, variable_count))
    is_backward = parents > children
    preferences = np.random.default_rng(0).random((variable_count, variable_count))
    return 1 + (is_backward + preferences / 2) / (3 * variable_count)


def compute_family_penalties(families: Families) -> FloatArray:
    """Compute each family's penalty in units: the sum over its edges."""
    edge_penalties = get_edge_penalties(families.variable_count)
    parent_buffer = np.empty(families.variable_count, dtype=np.int64)
    family_penalties = np.empty(len(families))
    _sum_edge_penalties(
        edge_penalties, families.children, families.parent_words, parent_buffer, family_penalties
    )
    return family_penalties


@kernel
def _sum_edge_penalties(
    edge_penalties: FloatArray,
    children: IntArray,
    parent_words: WordArray,
    parent_buffer: IntArray,
    family_penalties: FloatArray,
) -> None:
    for family in range(len(children)):
        family_penalties[family] = 0.0
        parent_count = unpack_bits(parent_words[family], parent_buffer)
        for parent in parent_buffer[:parent_count]:
            family_penalties[family] += edge_penalties[children[family], parent]
