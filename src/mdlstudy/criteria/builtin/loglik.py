"""Maximum likelihood, with no penalty."""

from dataclasses import dataclass

from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.counts import compute_likelihood_bits


@dataclass(frozen=True)
class LogLik(Criterion):
    """L, the negative log-likelihood under the maximum-likelihood tables."""

    formula = compute_likelihood_bits
