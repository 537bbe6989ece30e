"""Akaike's information criterion."""

from dataclasses import dataclass

from mdlstudy._runtime.jit import kernel
from mdlstudy.counting.logarithms import LOG2_E
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.bound import FamilyBound
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import FamilyCounts, compute_likelihood_bits, count_parameters
from mdlstudy.data.dataset import Dataset


@kernel
def compute_aic_bits(counts: FamilyCounts, context: ScoringContext[None]) -> float:
    """Compute L plus one nat for each free parameter."""
    return compute_likelihood_bits(counts, context) + count_parameters(counts) * LOG2_E


@dataclass(frozen=True)
class Aic(Criterion):
    """The criterion of Akaike (1974)."""

    formula = compute_aic_bits

    def compute_bound(self, dataset: Dataset, child: int) -> FamilyBound:
        return FamilyBound(bits_per_parameter=LOG2_E, max_excess_per_parameter=0.0)
