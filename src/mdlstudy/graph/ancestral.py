"""The adjacencies that remain among observed variables when others are hidden."""

from collections.abc import Sequence
from itertools import combinations

from mdlstudy.graph.bit_sets import to_bit_set
from mdlstudy.graph.dag import Dag


def project_dag(dag: Dag, observed: Sequence[int]) -> Dag:
    """Return a DAG over the positions in `observed`, with the ancestral graph's adjacencies.

    Edges follow a topological order of `dag`, even those that stand for a hidden common cause.
    """
    position_by_variable = {variable: position for position, variable in enumerate(observed)}
    order = [variable for variable in dag.sort_topologically() if variable in position_by_variable]
    hidden_mask = to_bit_set(range(dag.variable_count)) & ~to_bit_set(observed)
    edges = (
        (position_by_variable[first], position_by_variable[second])
        for first, second in combinations(order, 2)
        if _has_inducing_path(dag, first, second, hidden_mask)
    )
    return Dag.from_edges(len(observed), edges)


def _has_inducing_path(dag: Dag, first: int, second: int, hidden_mask: int) -> bool:
    """Test whether the pair's observed ancestors fail to d-separate it (Richardson and Spirtes).

    That holds if a path of hidden variables joins the pair in the moral graph of its ancestors.
    """
    ancestors = dag.get_ancestral_set([first, second])
    family_masks = [dag.parent_masks[child] | 1 << child for child in ancestors]
    reached_mask = 1 << first
    previous_mask = 0
    while reached_mask != previous_mask:
        previous_mask = reached_mask
        for family_mask in family_masks:
            if family_mask & reached_mask:
                if family_mask >> second & 1:
                    return True
                reached_mask |= family_mask & hidden_mask
    return False
