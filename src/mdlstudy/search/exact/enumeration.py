"""The set of all DAGs within some constraints: implicit, or as an explicit list."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, permutations, product

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.graph.bit_sets import to_bit_set
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import enumerate_families
from mdlstudy.search.candidates import CandidateList, CandidateSet
from mdlstudy.search.exact.subset_dp import find_min_cost_dag


class DagSpace(CandidateSet):
    """Every DAG within the edge constraints and the parent limit, for the dynamic programme."""

    def __init__(self, constraints: Constraints) -> None:
        all_families = enumerate_families(constraints.variable_count, constraints.max_parents)
        self.families = constraints.filter_families(all_families)

    def _minimize_penalized_cost(self, costs: FloatArray) -> Dag:
        return find_min_cost_dag(self.families, costs)


@lru_cache(maxsize=4)
def get_dag_space(constraints: Constraints) -> DagSpace:
    """Return the `DagSpace` of `constraints`, which all the samples of a job share."""
    return DagSpace(constraints)


def list_allowed_dags(constraints: Constraints, arities: Sequence[int]) -> CandidateList:
    """List every DAG within `constraints`, for a criterion that is not decomposable."""
    candidates = _list_dags_of_any_table_size(constraints)
    is_family_allowed = constraints.are_within_cell_limit(candidates.families, arities)
    is_dag_allowed = is_family_allowed[candidates.family_indices].all(axis=1)
    if is_dag_allowed.all():
        return candidates
    return CandidateList(list(compress(candidates.dags, is_dag_allowed)))


@lru_cache(maxsize=2)
def _list_dags_of_any_table_size(constraints: Constraints) -> CandidateList:
    dags = enumerate_dags(constraints.variable_count, constraints.max_parents)
    return CandidateList(list(filter(constraints.is_satisfied_by, dags)))


def enumerate_dags(variable_count: int, max_parents: int | None = None) -> list[Dag]:
    """List, in ascending order, all DAGs within `max_parents`: up to 29,281 for five variables."""
    allowed_masks = [
        mask
        for mask in range(1 << variable_count)
        if max_parents is None or mask.bit_count() <= max_parents
    ]
    distinct_dags: set[tuple[int, ...]] = set()
    for order in permutations(range(variable_count)):
        masks_by_child = []
        for child in range(variable_count):
            predecessor_mask = to_bit_set(order[: order.index(child)])
            masks_by_child.append([mask for mask in allowed_masks if not mask & ~predecessor_mask])
        distinct_dags.update(product(*masks_by_child))
    return [Dag(parent_masks) for parent_masks in sorted(distinct_dags)]
