"""Quotient normalised maximum likelihood."""

from dataclasses import dataclass

from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import FamilyCounts, compute_likelihood_bits
from mdlstudy.criteria.regret import RegretCache, create_regret_cache, get_count_regret
from mdlstudy.data.dataset import Dataset


@kernel
def compute_qnml_bits(counts: FamilyCounts, context: ScoringContext[RegretCache]) -> float:
    """Compute L plus the regret of the family's joint, minus that of the parents' joint."""
    regret_cache = dereference(context.state)
    cell_count = counts.configuration_count * counts.arity
    family_regret = get_count_regret(
        context.total_count, cell_count, context.log_table, regret_cache
    )
    parents_regret = get_count_regret(
        context.total_count, counts.configuration_count, context.log_table, regret_cache
    )
    return compute_likelihood_bits(counts, context) + (family_regret - parents_regret)


@dataclass(frozen=True)
class Qnml(Criterion):
    """The criterion of Silander, Leppä-aho, Jääsaari and Roos (2018)."""

    formula = compute_qnml_bits

    def create_state(self, dataset: Dataset) -> RegretCache:
        return create_regret_cache(dataset.size * max(dataset.arities))
