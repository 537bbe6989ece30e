"""Scorers: their memory, their count cache, and the state of their formulas."""

import gc
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
import pytest

from mdlstudy._runtime.arrays import MISSING
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.compiler import get_dispatcher
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.counting.cache import CountCache
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.criteria.builtin.bic import Bic
from mdlstudy.criteria.builtin.loglik import LogLik
from mdlstudy.criteria.builtin.mdl_tree import MdlTree
from mdlstudy.criteria.workspace import score_by_counting, score_family
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families, enumerate_families
from mdlstudy.learners.registry import parse_criterion

from support.examples import (
    CRITERION_NAMES,
    create_dataset,
    create_random_network,
    sample_dataset,
)


@pytest.fixture
def dataset():
    return sample_dataset(create_random_network((2, 3, 4), seed=1), 100)


@pytest.mark.parametrize("name", CRITERION_NAMES)
def test_memory_follows_the_rows_and_not_the_configurations(name):
    codes = np.random.default_rng(7).integers(20, size=(7, 500), dtype=np.uint16)
    dataset = create_dataset(codes, (20,) * 7)
    criterion = parse_criterion(name)
    criterion.bind(dataset).score_dag(Dag.empty(7))  # compile before measuring
    tracemalloc.start()
    bits = criterion.bind(dataset).score_dag(Dag.empty(7).replace_parents(6, range(6)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.isfinite(bits)
    assert peak_bytes < 20**6 / 4


def test_configurations_may_outnumber_a_machine_word():
    codes = np.tile(np.random.default_rng(8).integers(3, size=(70, 20), dtype=np.uint16), 2)
    codes[69] = [0] * 20 + [1] * 20  # each configuration occurs twice, with different outcomes
    scorer = LogLik().bind(create_dataset(codes, (3,) * 70))
    families = Families.from_parent_sets([(69, range(69))], 70)
    assert scorer.score_families(families) == pytest.approx([40])


def test_configurations_that_would_overflow_a_formula_are_rejected():
    scorer = Bic().bind(create_dataset(np.zeros((102, 1), np.uint16), (100,) * 102))
    with pytest.raises(LimitError, match=r"over 1e\+200 parent configurations"):
        scorer.score_families(Families.from_parent_sets([(101, range(101))], 102))


@pytest.mark.parametrize("name", ["fnml", "qnml"])
def test_scorers_share_no_regret_cache(name):
    dataset = sample_dataset(create_random_network((2, 3, 4, 5, 2, 3, 4), seed=1), 3000)
    families = enumerate_families(7)
    criterion = parse_criterion(name)
    scorers = [criterion.bind(dataset) for _ in range(8)]
    assert not np.shares_memory(scorers[0].state, scorers[1].state)
    with ThreadPoolExecutor(4) as executor:
        scores = list(executor.map(lambda scorer: scorer.score_families(families), scorers))
    assert (scores == criterion.bind(dataset).score_families(families)).all()


@pytest.mark.parametrize("name", CRITERION_NAMES)
def test_a_dataset_with_missing_values_is_rejected(name):
    with pytest.raises(InputError, match="'B' may have missing values"):
        parse_criterion(name).bind(create_dataset([[0, 1], [1, MISSING]], (2, 2)))


def test_a_lattice_reaches_exactly_the_scorers_that_share_its_cache(dataset):
    count_cache = CountCache(dataset)
    scorer = Bic().bind(dataset, count_cache)
    assert scorer.lattice is None
    lattice = count_cache.build_lattice()
    assert scorer.lattice is lattice
    assert Bic().bind(dataset).lattice is None
    assert scorer.rebind(dataset).lattice is None
    assert MdlTree().bind(dataset, count_cache).lattice is None  # its formula counts for itself


def test_the_count_cache_of_another_dataset_is_rejected(dataset):
    with pytest.raises(ValueError, match="count_cache belongs to another dataset"):
        Bic().bind(dataset.select_rows(np.arange(10)), CountCache(dataset))


def test_one_compiled_kernel_serves_every_criterion(dataset):
    for name in CRITERION_NAMES:
        parse_criterion(name).bind(dataset).score_dag(Dag.complete(3))
    assert len(get_dispatcher(score_by_counting).signatures) == 1


def test_a_workspace_keeps_the_state_alive_after_its_scorer(dataset):
    scorer = Adaptive().bind(dataset)
    families = Families.from_parent_sets([(2, (0, 1))], 3)
    (expected,) = scorer.score_families(families)
    table_reference = weakref.ref(scorer.state.rising_factorials.logs_by_count)
    workspace = scorer.workspace
    del scorer
    gc.collect()
    assert table_reference() is not None
    assert score_family(workspace, 2, families.parent_words[0], inf) == expected
    del workspace
    assert table_reference() is None


class EdgeCostState(NamedTuple):
    bits_per_parent: float
    call_counts: np.ndarray


@kernel
def compute_edge_cost_bits(counts, context):
    state = dereference(context.state)
    state.call_counts[counts.child] += 1
    return float(state.bits_per_parent * counts.parent_count)


@dataclass(frozen=True)
class EdgeCost(Criterion):
    bits_per_parent: float

    formula = compute_edge_cost_bits

    def create_state(self, dataset):
        return EdgeCostState(self.bits_per_parent, np.zeros(dataset.variable_count, np.int64))


def test_a_formula_reads_and_writes_its_own_state_whatever_the_types(dataset):
    for bits_per_parent in (2.5, 2):
        scorer = EdgeCost(bits_per_parent).bind(dataset)
        assert scorer.score_dag(Dag.complete(3)) == 3 * bits_per_parent
        assert scorer.state.call_counts.tolist() == [1, 1, 1]
