"""The check that an edge of an often missing variable saves bits where both ends are observed.

Chained equations can drift where several columns are blank together. The draws then differ from the
observed values, and seem to depend on whatever caused the blanks.
"""

from collections.abc import Sequence

import numpy as np

from mdlstudy._runtime.arrays import IntArray
from mdlstudy._runtime.threads import parallel_map
from mdlstudy.criteria.builtin.adaptive import get_parent_set_bits
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.hybrid.completion import CompleteRows
from mdlstudy.learners.hybrid.structure import create_scorer

_MAX_OBSERVED_FRACTION = 0.8  # an edge whose ends are observed together more often is not checked
_MAX_ROWS = 20_000


def remove_unobserved_edges(dag: Dag, rows: CompleteRows, constraints: Constraints) -> Dag:
    """Remove each optional edge of `dag` that only the drawn values of `rows` pay for."""
    if not rows.observed_masks:
        return dag
    weights = rows.dataset.effective_weights
    all_rows = np.ones(rows.dataset.row_count, np.bool_)

    def verify_parents(child: int) -> list[int]:
        parents = list(dag.get_parents(child))
        child_mask = rows.observed_masks.get(child, all_rows)
        masks = {parent: child_mask & rows.observed_masks.get(parent, True) for parent in parents}
        for parent in sorted(parents, key=lambda parent: weights @ masks[parent]):
            is_trusted = weights @ masks[parent] > _MAX_OBSERVED_FRACTION * weights.sum()
            if is_trusted or constraints.required.has_edge(parent, child):
                continue
            others = [other for other in parents if other != parent]
            indices = np.flatnonzero(masks[parent])[:_MAX_ROWS]  # they are in a random order
            if not len(indices) or _compute_saving(rows, indices, [*others, parent, child]) <= 0:
                parents = others
        return parents

    return Dag.from_parents(parallel_map(verify_parents, range(dag.variable_count)))


def _compute_saving(rows: CompleteRows, indices: IntArray, family: Sequence[int]) -> float:
    """Compute what the last parent in `family`, which ends with the child, saves in these rows."""
    dataset = rows.dataset
    schema = dataset.schema.replace_variables([dataset.schema.variables[index] for index in family])
    numbers = {
        position: rows.numbers[variable]
        for position, variable in enumerate(family)
        if variable in rows.numbers
    }
    family_rows = CompleteRows(Dataset(schema, dataset.codes[family], dataset.weights), numbers)
    constraints = Constraints.from_limits(len(family))
    scorer = create_scorer(family_rows.select_rows(indices, None), constraints)
    child = len(family) - 1
    without, including = scorer.score_families(
        (child, frozenset(range(parent_count))) for parent_count in (child - 1, child)
    )
    # The parent is named among all variables, and not only among those of its family.
    extra_bits = get_parent_set_bits(dataset.variable_count)[: child + 1] - scorer.parent_set_bits
    return without.bits - including.bits - (extra_bits[child] - extra_bits[child - 1])
