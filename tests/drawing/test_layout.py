"""The layered layout of a graph."""

from itertools import combinations

import numpy as np
import pytest

from mdlstudy.drawing.layout import compute_layout


@pytest.mark.parametrize("node_count", [1, 2, 8, 20])
def test_boxes_do_not_overlap_and_edges_run_down_from_parent_to_child(node_count):
    rng = np.random.default_rng(node_count)
    pairs = list(combinations(range(node_count), 2))
    edges = [pair for pair in pairs if rng.random() < 3 / node_count]
    box_sizes = rng.uniform(10, 80, size=(node_count, 2))
    centers, routes = compute_layout(box_sizes, edges, min_layer_spacing=30)
    for first, second in pairs:
        distances = np.abs(centers[first] - centers[second])
        assert (distances > (box_sizes[first] + box_sizes[second]) / 2).any()
    for (parent, child), route in zip(edges, routes, strict=True):
        assert (np.diff(route[:, 1]) < 0).all()
        assert route[0, 1] == pytest.approx(centers[parent, 1] - box_sizes[parent, 1] / 2)
        assert route[-1, 1] == pytest.approx(centers[child, 1] + box_sizes[child, 1] / 2)
