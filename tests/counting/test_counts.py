"""Counters, lattices and the count cache, against NumPy's counts."""

import numpy as np
import pytest

from mdlstudy import Dataset
from mdlstudy._runtime.arrays import MISSING
from mdlstudy._runtime.errors import InputError
from mdlstudy.counting.cache import CountCache
from mdlstudy.counting.counter import count_family, create_counter
from mdlstudy.counting.lattice import CountLattice
from mdlstudy.graph.bit_sets import get_set_bits

from support.examples import create_dataset


def create_uniform_dataset(arities, row_count, is_weighted=False):
    rng = np.random.default_rng(0)
    codes = np.array([rng.integers(arity, size=row_count) for arity in arities])
    weights = rng.integers(1, 9, row_count) if is_weighted else None
    return create_dataset(codes, arities, weights)


def count_last_variable(dataset):
    """Count the last variable given all the others, and return the counter and the layout."""
    counter = create_counter(dataset)
    counter.family[:] = range(dataset.variable_count)
    return counter, count_family(counter, dataset.variable_count - 1)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("arities", [(3,), (2, 1, 3, 2), (16, 2, 2), (17, 3, 2)])
def test_a_dense_table_has_every_cell_in_order(arities, is_weighted):
    dataset = create_uniform_dataset(arities, 2001, is_weighted)
    counter, layout = count_last_variable(dataset)
    expected = dataset.counts(len(arities) - 1, range(len(arities) - 1))
    assert layout.is_dense
    assert np.array_equal(counter.cell_counts[: layout.cell_count], expected.ravel())
    totals = counter.configuration_totals[: layout.configuration_count]
    assert np.array_equal(totals, expected.sum(axis=-1).ravel())


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_sparse_table_has_the_observed_cells(is_weighted):
    dataset = create_uniform_dataset((20, 20, 9), 300, is_weighted)
    counter, layout = count_last_variable(dataset)
    expected = dataset.counts(2, (0, 1))
    assert not layout.is_dense
    assert layout.cell_count == np.count_nonzero(expected)
    cells = slice(layout.cell_count)
    *parent_states, child_states = dataset.codes[:, counter.first_row_by_cell[cells]]
    assert np.array_equal(counter.cell_counts[cells], expected[*parent_states, child_states])
    assert np.array_equal(counter.child_state_by_cell[cells], child_states)
    totals = counter.configuration_totals[counter.configuration_by_cell[cells]]
    assert np.array_equal(totals, expected.sum(axis=-1)[*parent_states])


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_lattice_has_every_marginal(is_weighted):
    dataset = create_uniform_dataset((2, 3, 1, 4), 200, is_weighted)
    lattice = CountLattice(dataset)
    assert lattice.counts[0] == dataset.size
    for subset in range(1, 16):
        *parents, child = get_set_bits(subset)
        marginal = lattice.counts[lattice.offsets[subset] : lattice.offsets[subset + 1]]
        assert np.array_equal(marginal, dataset.counts(child, parents).ravel())


def test_a_cache_builds_its_lattice_once_and_on_request():
    count_cache = CountCache(create_uniform_dataset((2, 3), 10))
    assert count_cache.lattice is None
    lattice = count_cache.build_lattice()
    assert count_cache.lattice is lattice
    assert count_cache.build_lattice() is lattice


@pytest.mark.parametrize("create_counts", [create_counter, CountLattice])
@pytest.mark.parametrize("last_code", [0, MISSING])
def test_a_nullable_dataset_is_rejected(create_counts, last_code):
    schema = create_uniform_dataset((2, 2), 1).schema
    dataset = Dataset(schema, [[0, 1], [1, last_code]], nullable_variables=[1])
    with pytest.raises(InputError, match="needs a complete dataset, but 'B' may have missing"):
        create_counts(dataset)
