"""Shifts of a variable within an order, against a stable sort."""

import numpy as np
import pytest

from mdlstudy.graph.constraints import Constraints
from mdlstudy.search.local.family_cache import create_family_cache, insert_dag
from mdlstudy.search.local.order_moves import create_order_state, shift_variable

from support.examples import create_random_network
from support.search_problems import create_binary_scorer

VARIABLE_COUNT = 70  # so that a bit set has two words


def shift_by_sorting(order, dag, variable, target):
    """Return `order` after `variable` and its blocking relatives move towards `target`."""
    origin = order.index(variable)

    def moves_to_the_end(other):
        if target > origin:
            return other == variable or dag.has_path(variable, other)
        return other != variable and not dag.has_path(other, variable)

    first, last = sorted((origin, target))
    shifted_range = sorted(order[first : last + 1], key=moves_to_the_end)
    return order[:first] + shifted_range + order[last + 1 :]


@pytest.mark.parametrize("seed", range(5))
def test_shift_moves_exactly_the_variable_and_its_blocking_relatives(seed):
    rng = np.random.default_rng(seed)
    dag = create_random_network((2,) * VARIABLE_COUNT, seed, edge_count=90).dag
    scorer = create_binary_scorer(rng.integers(2, size=(VARIABLE_COUNT, 20)), "bic")
    cache = create_family_cache(scorer, Constraints.from_limits(VARIABLE_COUNT))
    state = create_order_state(
        cache,
        order=np.array(dag.sort_topologically()),
        slots=insert_dag(cache, scorer.workspace, dag),
        is_related=np.ones((VARIABLE_COUNT, VARIABLE_COUNT), bool),
        max_evaluations=0.0,
    )
    for variable, target in rng.integers(VARIABLE_COUNT, size=(50, 2)).tolist():
        expected_order = shift_by_sorting(state.order.tolist(), dag, variable, target)
        shift_variable(cache, state, variable, target)
        positions = np.argsort(expected_order)
        assert state.order.tolist() == expected_order
        assert (state.ranks == 2 * positions).all()
        assert all(positions[parent] < positions[child] for parent, child in dag.edges)
