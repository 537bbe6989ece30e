"""The pruning of parents that are copies of other parents.

BDeu rewards every further parent of a variable that its parents determine, even a parent that
duplicates another. Among thirty copies of a column it would fill each table to the limit.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.statistics import CompleteDataStatistics

# The factor by which copies may multiply the number of parameters before they are pruned. A few
# copies are common, even among the variables of the standard networks.
_MAX_PARAMETER_RATIO = 256


def prune_copied_parents(result: LearningResult, constraints: Constraints) -> LearningResult:
    """Remove each parent that duplicates another, if a criterion chose them and they are costly."""
    dag = result.dag
    if dag is None or result.criterion is None:
        return result
    dataset = result.dataset
    parameter_count = dag.count_parameters(dataset.arities)
    min_parameter_count = sum(dataset.arities) - dataset.variable_count
    if parameter_count <= _MAX_PARAMETER_RATIO * min_parameter_count:
        return result
    representatives = _find_representatives(dataset)
    pruned_dag = Dag.from_parents(
        _deduplicate_parents(parents, required_parents, representatives)
        for parents, required_parents in zip(dag.parents, constraints.required.parents, strict=True)
    )
    if parameter_count <= _MAX_PARAMETER_RATIO * pruned_dag.count_parameters(dataset.arities):
        return result
    removed_parents = {parent for parent, _ in set(dag.edges) - set(pruned_dag.edges)}
    diagnostic = Diagnostic(
        "copies_pruned",
        "left out parents that are copies of other parents, since they made the tables huge",
        columns=tuple(dataset.schema.names[parent] for parent in sorted(removed_parents)),
        parameters=("ignore", "max_parents"),
    )
    return replace(
        result,
        statistics=CompleteDataStatistics(pruned_dag, dataset),
        is_optimal=False,
        lower_bound=None,
        diagnostics=(*result.diagnostics, diagnostic),
    )


def _find_representatives(dataset: Dataset) -> list[int]:
    """Map each variable to the first variable that partitions the rows in the same way."""
    variable_by_partition: dict[bytes, int] = {}
    representatives = []
    for variable, codes in enumerate(dataset.codes):
        _, first_rows, inverse = np.unique(codes, return_index=True, return_inverse=True)
        appearance_ranks = first_rows.argsort().argsort().astype(np.uint16)
        partition = appearance_ranks[inverse].tobytes()
        representatives.append(variable_by_partition.setdefault(partition, variable))
    return representatives


def _deduplicate_parents(
    parents: Sequence[int], required_parents: Sequence[int], representatives: Sequence[int]
) -> list[int]:
    """Keep the `required_parents`, and the first parent of each other group of copies."""
    kept_parents = list(required_parents)
    covered = {representatives[parent] for parent in required_parents}
    for parent in parents:
        if representatives[parent] not in covered:
            covered.add(representatives[parent])
            kept_parents.append(parent)
    return kept_parents
