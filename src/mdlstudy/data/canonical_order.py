"""Orders of variables and of states that depend on a dataset's content, and on no name.

States are hashed by colour refinement: a row's hash combines those of its cells, and a state's
hash those of its rows. Only what the data cannot distinguish keeps its order in the schema.
"""

from functools import cached_property

import numpy as np

from mdlstudy._runtime.arrays import MISSING, CodeArray, IntArray, WordArray
from mdlstudy.data.binning import apply_bins, compute_initial_bins
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.schema import BaseSchema
from mdlstudy.data.variables import CategoricalVariable, NumericVariable, Variable

_REFINEMENT_ROUNDS = 3
_WEIGHT_SCALE = 1 << 12  # weights are rounded to multiples of its inverse, so that sums are exact


class CanonicalOrder:
    """The variables of a dataset and their states, in an order that mirroring does not change.

    An unbinned variable counts by its initial bins, but only codes of a binned dataset convert.
    """

    def __init__(self, dataset: Dataset) -> None:
        dataset = apply_bins(dataset, compute_initial_bins(dataset))
        level_hashes = _hash_levels(dataset)
        variable_hashes = [hashes.sum() for hashes in level_hashes]
        self.variables: list[int] = np.argsort(variable_hashes, kind="stable").tolist()
        self._states = [hashes[:-1].argsort(kind="stable") for hashes in level_hashes]
        self._source_schema = dataset.schema

    @cached_property
    def schema(self) -> BaseSchema:
        """The variables in this order, as categorical ones with their states in this order."""
        source = self._source_schema
        return source.replace_variables(
            CategoricalVariable(
                source.names[variable],
                tuple([source.states[variable][state] for state in self._states[variable]]),
            )
            for variable in self.variables
        )

    def rank_states(self, variable: int, codes: CodeArray) -> CodeArray:
        """Convert the `codes` of one `variable` of the dataset to indices in this order."""
        return _map_states(codes, self._states[variable].argsort())

    def to_canonical_codes(self, codes: CodeArray) -> CodeArray:
        """Convert the dataset's `codes` to those of `schema`."""
        canonical_codes = np.empty_like(codes)
        for index, variable in enumerate(self.variables):
            canonical_codes[index] = self.rank_states(variable, codes[variable])
        return canonical_codes

    def to_source_codes(self, canonical_codes: CodeArray) -> CodeArray:
        """Undo `to_canonical_codes`."""
        codes = np.empty_like(canonical_codes)
        for index, variable in enumerate(self.variables):
            codes[variable] = _map_states(canonical_codes[index], self._states[variable])
        return codes


def _map_states(codes: CodeArray, new_codes: IntArray) -> CodeArray:
    lookup = np.full(len(new_codes) + 1, MISSING, np.uint16)
    lookup[:-1] = new_codes
    return lookup.take(codes, mode="clip")


def _hash_levels(dataset: Dataset) -> list[WordArray]:
    """Hash the states of each variable, followed by its missing value."""
    level_hashes = list(map(_create_initial_hashes, dataset.schema.variables))
    weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights
    integer_weights = np.rint(weights * float(_WEIGHT_SCALE)).astype(np.uint64)
    row_hashes = np.ones(dataset.row_count, np.uint64)
    for _ in range(_REFINEMENT_ROUNDS):
        weighted_hashes = row_hashes * integer_weights
        row_hashes = np.zeros(dataset.row_count, np.uint64)
        for variable, codes in enumerate(dataset.codes):
            hashes = _refine_hashes(level_hashes[variable], codes, weighted_hashes)
            level_hashes[variable] = hashes
            row_hashes += hashes.take(codes, mode="clip")
        row_hashes = mix_bits(row_hashes)
    return level_hashes


def _create_initial_hashes(variable: Variable) -> WordArray:
    """Mark a label by 0, a missing value by 1, and a bin by its distance from the nearer end."""
    hashes = np.zeros(len(variable.states) + 1, np.uint64)
    hashes[-1] = 1
    if isinstance(variable, NumericVariable):
        index_by_state = {state: index for index, state in enumerate(variable.states)}
        bin_indices = [index_by_state[label] for label in variable.bin_labels]
        ranks = np.arange(len(bin_indices))
        hashes[bin_indices] = 2 + np.minimum(ranks, ranks[::-1])
    return hashes


def _refine_hashes(hashes: WordArray, codes: CodeArray, row_hashes: WordArray) -> WordArray:
    """Combine one variable's level `hashes` with those of their rows, and of the whole variable."""
    sums = mix_bits(hashes)
    np.add.at(sums, np.minimum(codes, len(hashes) - 1), row_hashes)
    sums = mix_bits(sums)
    return mix_bits(sums + sums.sum(dtype=np.uint64))


def mix_bits(values: WordArray) -> WordArray:
    """Hash each of `values`, so that every bit of it affects every bit of its result."""
    values = (values ^ values >> 32) * np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ values >> 29) * np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> 32
    return values
