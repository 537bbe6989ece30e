"""A true network, with the quantities that a study computes for it once."""

from abc import ABC, abstractmethod
from functools import cached_property
from math import inf, log
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy._runtime.rng import create_rng
from mdlstudy.counting.lattice import ProbabilityLattice
from mdlstudy.counting.logarithms import ceil_log2
from mdlstudy.data.rows import Rows
from mdlstudy.graph.dag import Dag
from mdlstudy.model.base import Model
from mdlstudy.model.divergence import TrueDistribution
from mdlstudy.model.network import Network
from mdlstudy.simulate.truths import PROBABILITY_STEPS

KL_SAMPLE_SIZE = 100_000


class KlEstimate(NamedTuple):
    """KL(truth ‖ model) in bits, with a standard error of 0 if it is exact."""

    bits: float
    standard_error: float

    @classmethod
    def from_log_ratios(cls, log_ratios: FloatArray) -> KlEstimate:
        """Estimate KL from log₂(truth / model) on independent rows of the truth."""
        mean = float(log_ratios.mean())
        if mean == inf:
            return cls(inf, standard_error=0.0)  # one impossible row proves it
        standard_error = float(log_ratios.std(ddof=1) / len(log_ratios) ** 0.5)
        return cls(max(mean, 0.0), standard_error)


def compute_row_log_probs(model: Model, rows: Rows) -> FloatArray:
    """Compute the base-2 log-probability of complete `rows`, without tabulating a regression."""
    if model.is_tabular or not isinstance(model, Network):
        return model.compute_log_joint(np.asarray(rows.codes))[:, 0]
    log_probs = sum(family.compute_log_probs(rows) for family in model.factorization.distributions)
    return np.asarray(log_probs / log(2))


class Complexity(NamedTuple):
    """The size of a true network."""

    model_bits: int  # as in the paper, with d = ⌈log 33⌉ bits for each of its 33 probabilities
    parameter_count: int

    @classmethod
    def from_counts(cls, dag: Dag, parameter_count: int) -> Complexity:
        """Measure a network with this `dag` and `parameter_count`."""
        structure_bits = ceil_log2(dag.variable_count) * dag.edge_count
        parameter_bits = ceil_log2(PROBABILITY_STEPS + 1) * parameter_count
        return cls(structure_bits + parameter_bits, parameter_count)


class ReferenceSample(NamedTuple):
    """Rows of a truth that all models share and none was fitted to."""

    codes: CodeArray
    log_probs: FloatArray  # under the truth

    def estimate_kl(self, model: Model) -> KlEstimate:
        """Estimate KL(truth ‖ `model`) on these rows."""
        model_log_probs = compute_row_log_probs(model, Rows(self.codes, {}))
        return KlEstimate.from_log_ratios(self.log_probs - model_log_probs)


class BaseTruth(ABC):
    """What a learned model is measured against. Only a `Truth` gives exact errors."""

    dag: Dag
    has_hidden_variables = False  # if so, only the adjacencies of `dag` are true
    lattice: ProbabilityLattice | None = None

    @abstractmethod
    def estimate_kl(self, model: Model) -> KlEstimate:
        """Estimate KL(truth ‖ `model`) on a reference sample."""


class Truth(TrueDistribution, BaseTruth):
    """A true distribution, with a lattice of all its marginals if it is small and `use_lattice`.

    `rng_key` is the seed and key of the sample on which KL is estimated.
    """

    def __init__(
        self, network: Network, *, use_lattice: bool = True, rng_key: tuple[int, ...] = (0,)
    ) -> None:
        super().__init__(network, limits.MAX_STUDY_FACTOR_CELLS)
        self._rng_key = rng_key
        self.dag = network.dag
        if use_lattice and limits.can_build_lattice(network.arities):
            self.lattice = ProbabilityLattice(self.joint, network.arities)

    @cached_property
    def entropy(self) -> float:
        """H(truth)."""
        return self.lattice.entropies[-1] if self.lattice else super().entropy

    @cached_property
    def complexity(self) -> Complexity:
        """The network's description length and number of parameters."""
        return Complexity.from_counts(self.dag, self.dag.count_parameters(self.network.arities))

    def estimate_kl(self, model: Model) -> KlEstimate:
        return self.reference_sample.estimate_kl(model)

    @cached_property
    def reference_sample(self) -> ReferenceSample:
        """The rows on which KL is estimated."""
        codes = self.network.sample_codes(KL_SAMPLE_SIZE, create_rng(*self._rng_key))
        return ReferenceSample(codes, self.network.compute_log_joint(codes)[:, 0])
