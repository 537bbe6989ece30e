"""The leave-one-out error of Laplace's rule."""

from dataclasses import dataclass

from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import FamilyCounts, compute_code_length


@kernel
def compute_loo_bits(counts: FamilyCounts, context: ScoringContext[None]) -> float:
    """Compute the code length of each row under the Laplace table of the other rows."""
    return compute_code_length(counts, as_int64(0), counts.arity - 1, context.log_table)


@dataclass(frozen=True)
class Loo(Criterion):
    """Cross-validation with a fold for each row, in closed form."""

    formula = compute_loo_bits
