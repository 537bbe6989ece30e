"""Factorised normalised maximum likelihood."""

from dataclasses import dataclass

from mdlstudy._runtime.jit import as_int64, kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.counts import FamilyCounts, compute_likelihood_bits
from mdlstudy.criteria.regret import RegretCache, create_regret_cache, get_count_regret
from mdlstudy.data.dataset import Dataset


@kernel
def compute_fnml_bits(counts: FamilyCounts, context: ScoringContext[RegretCache]) -> float:
    """Compute the negative log-likelihood plus the regret of each parent configuration."""
    regret_cache = dereference(context.state)
    bits = compute_likelihood_bits(counts, context)
    for configuration_total in counts.configuration_totals:
        if configuration_total:
            total = as_int64(configuration_total)
            bits += get_count_regret(total, float(counts.arity), context.log_table, regret_cache)
    return bits


@dataclass(frozen=True)
class Fnml(Criterion):
    """The criterion of Silander, Roos, Kontkanen and Myllymäki (2008)."""

    formula = compute_fnml_bits

    def create_state(self, dataset: Dataset) -> RegretCache:
        return create_regret_cache(dataset.size * max(dataset.arities))
