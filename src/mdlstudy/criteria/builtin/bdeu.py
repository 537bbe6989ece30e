"""The marginal likelihood under the BDeu prior."""

import math
from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.counting.logarithms import sum_log_rising_factorials
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.bound import FamilyBound
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import (
    FamilyCounts,
)
from mdlstudy.data.dataset import Dataset


@kernel
def compute_bdeu_bits(counts: FamilyCounts, context: ScoringContext[float]) -> float:
    """Compute −log of the marginal likelihood, with a Dirichlet prior of ess/(q·r) on each cell."""
    equivalent_sample_size = dereference(context.state)
    total_pseudocount = equivalent_sample_size / counts.configuration_count
    cell_pseudocount = total_pseudocount / counts.arity
    unit = context.log_table.count_unit
    total_bits = sum_log_rising_factorials(counts.configuration_totals, unit, total_pseudocount)
    return total_bits - sum_log_rising_factorials(counts.cell_counts, unit, cell_pseudocount)


@dataclass(frozen=True)
class Bdeu(Criterion):
    """The Bayesian Dirichlet equivalent uniform score, with the equivalent sample size `ess`."""

    ess: float = 1.0

    formula = compute_bdeu_bits
    nanoseconds_per_cell = 10

    def create_state(self, dataset: Dataset) -> float:
        return float(self.ess)

    def compute_bound(self, dataset: Dataset, child: int) -> FamilyBound:
        """Bound each cell by its first observation, whose probability is at most 1/r."""
        return FamilyBound(cell_bits=np.array([0, math.log2(dataset.arities[child])]))
