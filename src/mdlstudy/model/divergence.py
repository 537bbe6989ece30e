"""Exact KL divergence from a true network, in bits."""

from collections.abc import Sequence
from functools import cached_property
from math import fsum

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy.model.base import Model
from mdlstudy.model.network import Network

_MAX_CACHED_CELLS = 1 << 25
_ENTRY_OVERHEAD_CELLS = 64  # the memory that a cache entry takes besides its cells


@np.errstate(divide="ignore")
def compute_cross_entropy(true_probabilities: FloatArray, model_probabilities: FloatArray) -> float:
    """Return −Σ p·log₂ q, which is infinite if the model rules out a possible outcome."""
    is_possible = true_probabilities > 0
    terms = true_probabilities[is_possible] * np.log2(model_probabilities[is_possible])
    return -float(np.add.reduce(terms))


def _require_exact_tables(network: Network) -> Network:
    table_network, _ = network.convert_to_tables()
    if table_network.parents != network.parents:
        raise LimitError(
            f"exact KL needs a regression as a table of more than "
            f"{limits.MAX_BINNED_TABLE_CELLS:,} cells"
        )
    return table_network


class TrueDistribution:
    """A true network, with a cache of its marginals."""

    def __init__(self, network: Network, max_cells: int = limits.MAX_FACTOR_CELLS) -> None:
        """A marginal that needs a factor of more than `max_cells` cells raises LimitError."""
        self.network = network
        self._max_cells = max_cells
        self._family_marginals: dict[tuple[int, ...], FloatArray] = {}
        self._cached_cells = 0

    @cached_property
    def entropy(self) -> float:
        """H(truth)."""
        return self.compute_model_cross_entropy(self.network)

    @cached_property
    def joint(self) -> FloatArray:
        """The whole distribution, flat, with the last variable changing fastest."""
        all_variables = range(len(self.network.names))
        return self.network.marginal_calculator.compute_marginal(all_variables).ravel()

    def get_family_marginal(self, child: int, parents: Sequence[int]) -> FloatArray:
        """Return the true P(parents, child), shaped like a conditional probability table."""
        family = (*parents, child)
        if family not in self._family_marginals:
            if self._cached_cells > _MAX_CACHED_CELLS:
                self._family_marginals = {}
                self._cached_cells = 0
            marginal = self.network.marginal_calculator.compute_marginal(family, self._max_cells)
            self._family_marginals[family] = marginal.reshape(-1, self.network.arities[child])
            self._cached_cells += marginal.size + _ENTRY_OVERHEAD_CELLS
        return self._family_marginals[family]

    def compute_kl(self, model: Model) -> float:
        """Return KL(truth ‖ `model`), for a model over the same variables and states."""
        return max(self.compute_model_cross_entropy(model) - self.entropy, 0.0)

    def compute_conditional_entropy(self, child: int, parents: Sequence[int]) -> float:
        """Return H(`child` | `parents`): the minimum cross-entropy of any table for the family."""
        family_marginal = self.get_family_marginal(child, parents)
        parent_marginal = family_marginal.sum(axis=1)
        family_entropy = compute_cross_entropy(family_marginal, family_marginal)
        return family_entropy - compute_cross_entropy(parent_marginal, parent_marginal)

    def compute_model_cross_entropy(self, model: Model) -> float:
        """Return the mean code length of a row from the truth under `model`."""
        if isinstance(model, Network):
            model = _require_exact_tables(model)
            families = enumerate(zip(model.parents, model.tables, strict=True))
            return fsum(
                compute_cross_entropy(self.get_family_marginal(child, parents), table)
                for child, (parents, table) in families
            )
        # An average does not factorise into families, so every row is enumerated.
        limits.check_joint_size("exact KL of an average", model.arities)
        all_rows = np.indices(model.arities, np.uint16).reshape(len(model.arities), -1)
        return compute_cross_entropy(self.joint, np.exp2(model.compute_log_joint(all_rows)[:, 0]))
