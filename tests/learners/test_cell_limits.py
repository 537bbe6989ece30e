"""No search chooses a table above the default size, and no learner one above `max_cells`."""

from itertools import product
from math import prod

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.registry import parse_criterion
from mdlstudy.search.exact.enumeration import enumerate_dags
from mdlstudy.search.exact.solvers import find_optimal_dag
from mdlstudy.search.local.iterated_search import run_local_search

from support.examples import (
    create_district_frame,
    create_random_network,
    create_scorer,
    sample_dataset,
)


def count_max_family_cells(dag, arities):
    families = map(dag.get_family, range(len(arities)))
    return max(prod(arities[member] for member in family) for family in families)


def count_max_table_cells(model):
    networks = getattr(model, "networks", [model])
    return max(table.size for network in networks for table in network.tables)


@pytest.mark.parametrize("specification", ["loglik", "k2", "aic"])
@pytest.mark.parametrize(
    ("limit_name", "limit"),
    [*product(["soft_max_cells"], [1, 6, 12, 24]), *product(["max_cells"], [4, 6, 12, 24])],
)
def test_each_search_finds_the_best_dag_within_the_limit(specification, limit_name, limit):
    arities = (2, 3, 2, 4)
    dataset = sample_dataset(create_random_network(arities, 0, edge_count=6), 2000)
    constraints = Constraints.from_limits(4, **{limit_name: limit})
    criterion = parse_criterion(specification)
    scorer = create_scorer(dataset, criterion)
    effective_limit = max(limit, *arities)
    allowed_dags = [
        dag for dag in enumerate_dags(4) if count_max_family_cells(dag, arities) <= effective_limit
    ]
    dags = [
        find_optimal_dag(scorer, constraints),
        run_local_search(scorer, constraints, np.random.default_rng(0)),
        find_optimal_dag(create_scorer(dataset, criterion, use_lattice=True), constraints),
    ]
    assert all(dag in allowed_dags for dag in dags)
    min_score = min(map(scorer.score_dag, allowed_dags))
    assert [scorer.score_dag(dag) for dag in dags] == pytest.approx([min_score] * 3)


def test_learn_keeps_tables_in_proportion_to_the_data():
    frame = create_district_frame()

    def count_bdeu_cells(**options):
        return count_max_table_cells(mdlstudy.learn(frame, criterion="bdeu", **options).network)

    assert count_bdeu_cells(max_cells=1 << 19) > 1 << 16
    assert count_bdeu_cells() <= 1 << 16
    assert count_bdeu_cells(max_cells=200, average=True) <= 200
    learned = mdlstudy.learn(
        frame, criterion="adaptive", required=[f"{parent}->7" for parent in range(4)]
    )
    assert learned.parents["7"] == [*"0123"]
    assert mdlstudy.compare(frame, criteria=["bdeu"], max_cells=12).criteria[0].edges == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_cells": 11}, "the states of '0' give its table 12 cells"),
        ({"required": ["0->2", "1->2"]}, "the required parents of '2' give its table 1,728 cells"),
        ({"criterion": "chow_liu", "max_cells": 100}, "a table of 144 cells"),
        ({"learner": lambda _: [("0", "2"), ("1", "2")]}, "a table of 1,728 cells"),
    ],
)
def test_an_explicit_limit_is_never_raised(options, message):
    with pytest.raises(mdlstudy.InputError, match=f"{message}.*`max_cells`"):
        mdlstudy.learn(create_district_frame(), **{"max_cells": 200} | options)


@pytest.mark.parametrize("criterion", ["adaptive", "mdl(round_rows=true)"])
@pytest.mark.parametrize("max_cells", [4, 9, 30])
def test_discretization_and_imputation_respect_the_limit(criterion, max_cells):
    rng = np.random.default_rng(max_cells)
    frame = pd.DataFrame(rng.normal(size=(600, 3)).cumsum(axis=1), columns=[*"abc"])
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    learned = mdlstudy.learn(frame, criterion=criterion, required=["a->b"], max_cells=max_cells)
    assert count_max_table_cells(learned.network) <= max_cells


@pytest.mark.parametrize("criterion", ["adaptive", "chow_liu"])
@pytest.mark.parametrize("max_cells", [9, 12, 20])
def test_bins_are_few_enough_to_allow_an_edge(criterion, max_cells):
    rng = np.random.default_rng(max_cells)
    frame = pd.DataFrame(rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 2)) / 10)
    learned = mdlstudy.learn(frame, criterion=criterion, max_cells=max_cells)
    assert len(learned.edges) == 1
    assert count_max_table_cells(learned.network) <= max_cells


def test_a_fold_with_more_bins_than_its_table_is_checked():
    values = [0] * 100 + [*range(1, 101)]  # the median is the last of the ties
    frame = pd.DataFrame({"a": values, "b": [*"xy"] * 100})
    options = {"bins": 4, "required": ["a->b"], "max_cells": 6}
    assert count_max_table_cells(mdlstudy.learn(frame, **options).network) == 6
    with pytest.raises(mdlstudy.LimitError, match=r"fold \d: .* 8 cells"):
        mdlstudy.compare(frame, criteria="bic", **options)


def test_two_columns_with_many_states_can_have_an_edge():
    towns = pd.Series(np.arange(3000) % 300).map("town {}".format)
    frame = pd.DataFrame({"town": towns, "office": "office in " + towns})
    assert len(mdlstudy.learn(frame).edges) == 1


@pytest.mark.parametrize("max_cells", [0, 2.5, 1e5, 1 << 25])
def test_an_invalid_limit_is_rejected(max_cells):
    with pytest.raises(mdlstudy.InputError, match="`max_cells` must be an integer"):
        mdlstudy.learn(mdlstudy.sample("asia", rows=50), max_cells=max_cells)
