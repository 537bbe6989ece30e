"""Trees that a program could return in place of Chow and Liu's, and their true errors."""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.criteria.builtin.loglik import LogLik
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.truth import Truth
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.families import Families
from mdlstudy.model.divergence import compute_cross_entropy


def compute_variant_errors(case: EvaluationCase) -> dict[str, float]:
    """Compute the error of three trees, on a sample of a truth whose joint distribution is small.

    They are Chow and Liu's with `unsmoothed` tables, a `random` one, and that of `least`
    information.
    """
    assert isinstance(case.truth, Truth)
    information = _compute_pair_information(case)
    random_costs = case.create_rng().random(information.shape)
    cross_entropies = {"unsmoothed": _compute_unsmoothed_bits(find_min_tree(-information), case)}
    for variant, costs in {"random": random_costs, "least": information}.items():
        families = Families.from_graph(find_min_tree(costs))
        cross_entropies[variant] = case.compute_laplace_cross_entropies(families).sum()
    return {variant: bits - case.truth.entropy for variant, bits in cross_entropies.items()}


def find_min_tree(costs: FloatArray) -> Dag:
    """Find the spanning tree with the least `costs` above the diagonal, rooted at variable 0."""
    positive_costs = np.triu(costs - costs.min() + 1, 1)  # SciPy reads a zero as no edge
    _, parents = breadth_first_order(minimum_spanning_tree(positive_costs), 0, directed=False)
    return Dag.from_edges(len(costs), zip(parents[1:].tolist(), range(1, len(costs)), strict=True))


def _compute_pair_information(case: EvaluationCase) -> FloatArray:
    """Compute N times the empirical mutual information of each pair, above the diagonal."""
    variable_count = case.training.variable_count
    scorer = LogLik().bind(case.training, case.count_cache)
    parentless_bits = scorer.score_families(Families.from_graph(Dag.empty(variable_count)))
    children, parents = np.triu_indices(variable_count, 1)
    pair_bits = scorer.score_families(Families.from_masks(children, 1 << parents, variable_count))
    information = np.zeros((variable_count, variable_count))
    information[children, parents] = parentless_bits[children] - pair_bits
    return information


def _compute_unsmoothed_bits(tree: Dag, case: EvaluationCase) -> float:
    """Compute the cross-entropy of maximum-likelihood tables, which may be infinite."""
    assert isinstance(case.truth, Truth)
    joint = case.truth.joint.reshape(case.training.arities)
    bits = 0.0
    for child, parents in enumerate(tree.parents):
        marginal = np.einsum(joint, range(joint.ndim), [*parents, child])
        counts = case.training.counts(child, parents)
        counts = counts + (counts.sum(axis=-1, keepdims=True) == 0)  # an unseen row is uniform
        bits += compute_cross_entropy(marginal, counts / counts.sum(axis=-1, keepdims=True))
    return bits
