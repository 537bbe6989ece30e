"""Views of a dataset with unbinned variables."""

import numpy as np
import pytest

from mdlstudy._runtime.arrays import MISSING
from mdlstudy.io.tables.datasets import read_dataset
from mdlstudy.learners.discretization.ranks import RankedDataset
from mdlstudy.learners.discretization.views import compute_min_arities, get_grid_variables

from support.learning import create_numeric_chain, mask_at_random


@pytest.mark.parametrize(
    ("options", "expected_arities", "expected_grid_variables"),
    [
        ({}, (2, 3, 2, 2), (1, 2, 3)),
        ({"bins": 4}, (2, 5, 4, 4), ()),
        ({"cut": {"y": [-1, 0, 1]}}, (2, 3, 4, 2), (1, 3)),
    ],
)
def test_min_arities_count_bins_and_labels(options, expected_arities, expected_grid_variables):
    frame = create_numeric_chain(300)
    frame["x"] = frame.x.astype(str).where(frame.x > -1.5, "<LOD")
    dataset, _ = read_dataset(mask_at_random(frame, 0.1), options)
    assert compute_min_arities(dataset) == expected_arities
    assert get_grid_variables(dataset.schema) == expected_grid_variables


def test_a_subset_with_one_number_needs_only_one_bin():
    dataset, _ = read_dataset(create_numeric_chain(300), {})
    assert compute_min_arities(dataset.select_rows(np.array([0, 0]))) == (2, 1, 1, 1)


def test_a_missing_value_is_a_last_level_only_in_the_level_dataset():
    dataset, _ = read_dataset(mask_at_random(create_numeric_chain(300), 0.1), {})
    ranked = RankedDataset(dataset)
    cuts = ranked.compute_even_cuts(3)
    rank_dataset = ranked.to_rank_dataset(cuts)
    level_dataset = ranked.to_level_dataset(cuts)
    assert rank_dataset.arities == (2, 3, 3, 3)
    assert level_dataset.arities == (3, 4, 4, 4)
    is_missing = ranked.dataset.codes == MISSING
    assert ((rank_dataset.codes == MISSING) == is_missing).all()
    last_levels = np.array(rank_dataset.arities)[:, None]
    assert (level_dataset.codes == np.where(is_missing, last_levels, rank_dataset.codes)).all()
