"""The expected score and the expected error of every family that the law considers."""

from functools import cache
from math import log
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.criteria.two_part_code import compute_model_costs
from mdlstudy.evaluation.law.binomial import compute_expected_log_ratios
from mdlstudy.evaluation.law.subsets import list_submasks, tabulate_subsets
from mdlstudy.graph.bit_sets import get_set_bits
from mdlstudy.graph.dag import Dag
from mdlstudy.model.network import Network

NATS_PER_BIT = log(2)


class Expectations(NamedTuple):
    """Expectations over samples of one size, in bits."""

    data_bits: FloatArray  # by family, times the data weight
    model_bits: FloatArray  # by family
    cross_entropies: FloatArray  # by family, of its Laplace fit under the truth
    degrees_of_freedom: FloatArray  # by interaction: its parameters, if every cell is well observed


class FamilyTable:
    """Each subset of `subsets` with each of its members as the child, sorted by child."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.subsets = tabulate_subsets(network)
        index_by_mask = self.subsets.index_by_mask
        self.keys = sorted(
            (child, mask ^ 1 << child) for mask in index_by_mask for child in get_set_bits(mask)
        )
        self.index_by_key = {key: index for index, key in enumerate(self.keys)}
        self.children = np.array([child for child, _ in self.keys])
        self._parent_subsets = np.array([index_by_mask[mask] for _, mask in self.keys])
        self._family_subsets = np.array(
            [index_by_mask[mask | 1 << child] for child, mask in self.keys]
        )

        variable_count = len(network.names)
        child_starts = np.searchsorted(self.children, range(1, variable_count))
        self._indices_by_child = np.split(np.arange(len(self.keys)), child_starts)

        # Rows are padded with `variable_count`, an extra variable that has one state.
        width = max(1, max(mask.bit_count() for _, mask in self.keys))
        self.parents = np.full((len(self.keys), width), variable_count)
        self.subfamilies = np.zeros_like(self.parents)  # the family without each of its parents
        for index, (child, mask) in enumerate(self.keys):
            parents = get_set_bits(mask)
            self.parents[index, : len(parents)] = parents
            self.subfamilies[index, : len(parents)] = [
                self.index_by_key[child, mask ^ 1 << parent] for parent in parents
            ]
        self.has_parent = self.parents < variable_count

        arities = np.array([*network.arities, 1])
        self._child_arities = arities[self.children]
        self._parameter_counts = arities[self.parents].prod(axis=1) * (self._child_arities - 1)
        entropies = self.subsets.entropies
        self.entropies = entropies[self._family_subsets] - entropies[self._parent_subsets]
        self.information = -self._invert_subset_sums(entropies)  # by interaction, in bits a row
        self.get_interactions = cache(self._list_interactions)

    def _list_interactions(self, index: int) -> frozenset[int]:
        """List the subsets of a family that have its child. Equivalent DAGs have the same ones."""
        child, parent_mask = self.keys[index]
        masks = list_submasks(parent_mask)
        return frozenset(self.subsets.index_by_mask[mask | 1 << child] for mask in masks)

    def get_indices(self, dag: Dag) -> list[int]:
        """Return the index of each family of `dag`, all of which must be in the table."""
        return [self.index_by_key[key] for key in enumerate(dag.parent_masks)]

    def compute_expectations(self, sample_size: int, data_weight: float = 1.0) -> Expectations:
        """Compute the expectations for the paper's score with this `data_weight`."""
        pseudocounts = np.unique([0, 1, *self.network.arities])
        total_columns = np.searchsorted(pseudocounts, self._child_arities)
        histograms = self.subsets.histograms
        # E[c·f(c)] = N·p·E[f(c' + 1)], where c' has N − 1 trials.
        in_sample = histograms @ compute_expected_log_ratios(
            sample_size, sample_size - 1, pseudocounts + 1.0
        )
        out_of_sample = histograms @ compute_expected_log_ratios(
            sample_size, sample_size, np.maximum(pseudocounts, 1.0)
        )

        def compute_code_lengths(sums: FloatArray) -> FloatArray:
            excess = sums[self._parent_subsets, total_columns] - sums[self._family_subsets, 1]
            return sample_size * self.entropies + excess

        costs = compute_model_costs(len(self.network.names), sample_size)
        parent_bits = costs.bits_per_parent * self.has_parent.sum(axis=1)
        return Expectations(
            data_bits=data_weight * compute_code_lengths(in_sample),
            model_bits=parent_bits + costs.bits_per_parameter * self._parameter_counts,
            cross_entropies=compute_code_lengths(out_of_sample) / sample_size,
            degrees_of_freedom=self._invert_subset_sums(2 * NATS_PER_BIT * in_sample[:, 0]),
        )

    def _invert_subset_sums(self, sums: FloatArray) -> FloatArray:
        """Find the terms whose sums over each subset's own subsets are `sums`: Möbius inversion."""
        terms = sums.copy()
        for families in self._indices_by_child:
            terms[self._family_subsets[families]] -= terms[self._parent_subsets[families]]
        return terms
