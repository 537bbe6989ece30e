"""Metrics of a learned model on an evaluation case."""

from contextlib import suppress
from math import fsum
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.errors import LimitError
from mdlstudy.data.binning import apply_bins
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.grid_code import compute_within_bin_bits
from mdlstudy.evaluation.truth import KlEstimate, Truth
from mdlstudy.evaluation.within_cells import compute_within_cell_bits
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.equivalence import Pdag, compute_cpdag
from mdlstudy.graph.families import Families
from mdlstudy.learners.discretization.views import get_bins
from mdlstudy.learners.result import LearningResult
from mdlstudy.model.average import Average
from mdlstudy.model.base import Model
from mdlstudy.model.network import Network


class EdgeErrors(NamedTuple):
    """A comparison of two equivalence classes. A ratio is None if its denominator is zero."""

    shd: int
    skeleton_precision: float | None
    skeleton_recall: float | None
    arrow_precision: float | None
    skeleton_f1: float | None
    arrow_recall: float | None


def compute_kl(result: LearningResult, case: EvaluationCase) -> KlEstimate:
    """Compute the true error, KL(truth ‖ model), or estimate it if that is past a limit."""
    assert case.truth
    if not isinstance(case.truth, Truth):
        return case.truth.estimate_kl(result.model)
    if case.cross_entropies and _is_plain_laplace_fit(result, case):
        terms = case.cross_entropies.compute(Families.from_graph(result.dominant_dag))
        return KlEstimate(max(fsum(terms.tolist()) - case.truth.entropy, 0.0), standard_error=0.0)
    model = result.model
    with suppress(LimitError):
        # The table of a large regression omits some parents, and so has another error.
        if not isinstance(model, Network) or model.table_parents == model.parents:
            return KlEstimate(case.truth.compute_kl(model), standard_error=0.0)
    return case.truth.estimate_kl(model)


def _is_plain_laplace_fit(result: LearningResult, case: EvaluationCase) -> bool:
    """Test whether the model has the full Laplace tables of the case's training rows."""
    return (
        type(result) is LearningResult
        and result.explicit_model is None
        and type(result.estimator) is Laplace
        and result.dataset is case.training
        and not (result.scorer and result.scorer.has_local_structure)
    )


def compute_held_out_bits(model: Model, case: EvaluationCase) -> float:
    """Compute the mean bits of a held-out row's observed cells, with numbers on the fine grids."""
    assert case.held_out
    learned_bins = get_bins(model.schema, case.held_out.schema.unbinned_variables)
    held_out = apply_bins(case.held_out, learned_bins)
    numeric_variables = model.number_formats
    coded_bins = {key: bins for key, bins in learned_bins.items() if key not in numeric_variables}
    bits = compute_within_bin_bits(case.training, case.held_out, coded_bins)
    bits -= model.log_prob(held_out)
    for variable in numeric_variables:
        bits -= compute_within_cell_bits(model, case.training, held_out, variable)
    return float(np.average(bits, weights=held_out.weights))


def count_edges(result: LearningResult) -> float:
    """Count the model's edges. For an average, take the weighted mean over its networks."""
    model = result.explicit_model
    if isinstance(model, Average):
        return float(model.weights @ [network.dag.edge_count for network in model.networks])
    return result.dominant_dag.edge_count


def compute_edge_errors(result: LearningResult, case: EvaluationCase) -> EdgeErrors:
    """Compare the learned equivalence class with the true one.

    With hidden variables only adjacencies are compared, since no DAG need represent the truth.
    """
    assert case.truth and result.dag
    learned = result.unextendable_pdag or compute_cpdag(result.dag)
    true = compute_cpdag(case.truth.dag)
    if case.truth.has_hidden_variables:
        learned = Pdag(learned.adjacent_pairs, 0, 0)
        true = Pdag(true.adjacent_pairs, 0, 0)
    correct = learned.intersect(true)
    return EdgeErrors(
        shd=learned.compute_shd(true),
        skeleton_precision=_divide_counts(correct.adjacency_count, learned.adjacency_count),
        skeleton_recall=_divide_counts(correct.adjacency_count, true.adjacency_count),
        arrow_precision=_divide_counts(correct.arrow_count, learned.arrow_count),
        skeleton_f1=_divide_counts(
            2 * correct.adjacency_count, learned.adjacency_count + true.adjacency_count
        ),
        arrow_recall=_divide_counts(correct.arrow_count, true.arrow_count),
    )


def _divide_counts(numerator: int, denominator: int) -> float | None:
    return numerator / denominator if denominator else None


def compute_structure_kl_bits(dag: Dag, case: EvaluationCase) -> float | None:
    """Compute the KL that remains with the best tables for `dag`, or None if that is not exact."""
    truth = case.truth
    if not isinstance(truth, Truth):
        return None
    if truth.lattice:
        entropies = truth.lattice.entropies  # indexed by the bit set of the variables
        conditional_entropies = [
            entropies[parent_mask | 1 << child] - entropies[parent_mask]
            for child, parent_mask in enumerate(dag.parent_masks)
        ]
        return max(fsum(conditional_entropies) - truth.entropy, 0.0)
    try:
        conditional_entropies = [
            truth.compute_conditional_entropy(child, parents)
            for child, parents in enumerate(dag.parents)
        ]
        return max(fsum(conditional_entropies) - truth.entropy, 0.0)
    except LimitError:
        return None


def compute_mdl_bits(dag: Dag, case: EvaluationCase) -> float:
    """Compute the paper's score of `dag` on the training rows."""
    return case.mdl_scorer.score_dag(dag)
