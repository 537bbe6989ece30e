"""The Bayesian information criterion."""

import math
from dataclasses import dataclass

from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.bound import FamilyBound
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import (
    FamilyCounts,
    compute_likelihood_bits,
    count_parameters,
)
from mdlstudy.data.dataset import Dataset


@kernel
def compute_bic_bits(counts: FamilyCounts, context: ScoringContext[float]) -> float:
    """Compute L plus half of log N for each free parameter."""
    penalty = count_parameters(counts) * dereference(context.state)
    return compute_likelihood_bits(counts, context) + penalty


@dataclass(frozen=True)
class Bic(Criterion):
    """The criterion of Schwarz (1978)."""

    formula = compute_bic_bits

    def create_state(self, dataset: Dataset) -> float:
        """Compute the bits of one parameter."""
        return math.log2(dataset.size) / 2

    def compute_bound(self, dataset: Dataset, child: int) -> FamilyBound:
        bits_per_parameter = self.create_state(dataset)
        return FamilyBound(bits_per_parameter=bits_per_parameter, max_excess_per_parameter=0.0)
