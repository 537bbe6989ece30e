"""The marginal likelihood under a uniform prior."""

from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.counting.logarithms import (
    compute_max_tabulated_count,
    get_log_factorial_table,
    sum_log_rising_factorials,
)
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.bound import BOUNDED_CELL_COUNTS, FamilyBound
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import FamilyCounts
from mdlstudy.data.dataset import Dataset


@kernel
def compute_k2_bits(counts: FamilyCounts, context: ScoringContext[FloatArray]) -> float:
    """Compute Σ_u log((c(u) + r − 1)! / (r − 1)!) − Σ log c(u,x)!."""
    if not context.log_table.is_complete:
        unit = context.log_table.count_unit
        bits = sum_log_rising_factorials(counts.configuration_totals, unit, float(counts.arity))
        return bits - sum_log_rising_factorials(counts.cell_counts, unit, 1.0)
    log_factorials = dereference(context.state)
    free_state_count = counts.arity - 1
    bits = 0.0
    for total in counts.configuration_totals:
        bits += log_factorials[total + free_state_count] - log_factorials[free_state_count]
    for count in counts.cell_counts:
        bits -= log_factorials[count]
    return bits


@dataclass(frozen=True)
class K2(Criterion):
    """The criterion of Cooper and Herskovits (1992)."""

    formula = compute_k2_bits

    def create_state(self, dataset: Dataset) -> FloatArray:
        return get_log_factorial_table(compute_max_tabulated_count(dataset) + max(dataset.arities))

    def compute_bound(self, dataset: Dataset, child: int) -> FamilyBound:
        """Bound each cell by its cost when no other cell of its configuration is observed."""
        previous_counts = BOUNDED_CELL_COUNTS[: dataset.size]
        arity = dataset.arities[child]
        observation_bits = np.log2((previous_counts + arity) / (previous_counts + 1))
        return FamilyBound(cell_bits=np.append(0, observation_bits.cumsum()))
