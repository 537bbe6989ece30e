"""The posterior probabilities of edges."""

from typing import NamedTuple

from numpy.random import Generator

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.progress import scale_progress
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.posterior.exact import ExactPosterior, is_exact_posterior_affordable
from mdlstudy.posterior.order_mcmc import OrderMcmc


class EdgeProbabilities(NamedTuple):
    """The posterior probability of each directed edge."""

    matrix: FloatArray  # by [parent, child]
    standard_error: float | None  # the largest for any adjacency; None if `matrix` is exact

    def get_adjacency_probability(self, first: int, second: int) -> float:
        """Return the probability of an edge between `first` and `second`, in either direction."""
        return min(float(self.matrix[first, second] + self.matrix[second, first]), 1.0)

    def get_direction_probability(self, parent: int, child: int) -> float | None:
        """Return P(`parent` → `child` | they are adjacent), or None if they never are."""
        adjacency_probability = self.matrix[parent, child] + self.matrix[child, parent]
        if not adjacency_probability:
            return None
        return float(self.matrix[parent, child] / adjacency_probability)


def compute_edge_probabilities(
    scorer: Scorer, constraints: Constraints, initial_dag: Dag, rng: Generator, effort: float = 1.0
) -> EdgeProbabilities:
    """Compute the probabilities exactly if that is fast, or else by MCMC from `initial_dag`."""
    if is_exact_posterior_affordable(scorer, constraints):
        posterior = ExactPosterior(scorer, constraints)
        return EdgeProbabilities(posterior.compute_edge_probabilities(), standard_error=None)
    effort = max(effort, 1.0) * scorer.sampling_effort
    with scale_progress(0, 0.7):
        sampler = OrderMcmc(scorer, constraints, initial_dag, rng, effort)
    with scale_progress(0.7, 1):
        matrix, standard_error = sampler.estimate_edge_probabilities()
    return EdgeProbabilities(matrix, standard_error)
