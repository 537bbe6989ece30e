"""The score of a DAG on the observed cells alone (Cheeseman and Stutz, 1996).

That is the criterion's bits for a completed dataset, minus the cost of the imputed cells. So cells
that were sampled under an edge are no evidence for it, whatever the criterion.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, CodeArray, FloatArray
from mdlstudy._runtime.rng import create_rng
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.configurations import compute_configurations
from mdlstudy.data.sparse_counts import Counts, SparseCounts
from mdlstudy.estimators.base import FittedTable
from mdlstudy.graph.digraph import IndexEdge
from mdlstudy.learners.imputation.em import EmEstimate
from mdlstudy.learners.imputation.incomplete import find_expensive_rows
from mdlstudy.learners.statistics import DagStatistics


@dataclass(frozen=True, eq=False)
class ObservedScore:
    """The score of one `estimate`, with the terms that an edit to one family can reuse."""

    estimate: EmEstimate
    scorer: Scorer  # bound to the estimate's completed dataset
    evidence_codes: CodeArray  # the incomplete rows, clamped where inference would be expensive
    row_log_probs: FloatArray  # of `evidence_codes`, under the estimate's network
    family_corrections: FloatArray  # by child; see `_compute_family_correction`

    @classmethod
    def from_estimate(cls, estimate: EmEstimate, scorer: Scorer) -> ObservedScore:
        """Score `estimate` with a `scorer` of its completed dataset."""
        network = estimate.network
        codes = estimate.data.clamp_expensive_rows(network, estimate.completion, create_rng(0))
        row_log_probs = network.compute_log_joint(codes)[:, 0]
        children = range(estimate.dag.variable_count)
        corrections = [_compute_family_correction(estimate, child) for child in children]
        return cls(estimate, scorer, codes, row_log_probs, np.array(corrections))

    @property
    def is_exact(self) -> bool:
        """Whether every missing value is summed out, and none is clamped to a sampled state."""
        return self.evidence_codes is self.estimate.data.codes

    @cached_property
    def bits(self) -> float:
        """The score."""
        incomplete_log_prob = self.row_log_probs @ self.estimate.data.weights
        correction = float(self.family_corrections.sum() - incomplete_log_prob)
        return self.scorer.score_dag(self.estimate.dag) + self._likelihood_weight * correction

    @property
    def _likelihood_weight(self) -> float:
        return self.scorer.criterion.get_likelihood_weight(self.estimate.data.size)

    def add_edge(self, parent: int, child: int) -> ObservedScore | None:
        """Return the score with this edge, or None if that makes inference in a row expensive."""
        estimate = self.estimate.add_edge(parent, child)
        is_observed = estimate.data.find_observed_rows(estimate.dag.get_family(child))
        other_codes = self.evidence_codes.compress(~is_observed, axis=1)
        if find_expensive_rows(estimate.network, other_codes).any():
            return None
        return self._update_family(estimate, child, is_observed)

    def remove_edge(self, parent: int, child: int) -> ObservedScore:
        """Return the score without the edge `parent` → `child`."""
        is_observed = self.estimate.data.find_observed_rows(self.estimate.dag.get_family(child))
        return self._update_family(self.estimate.remove_edge(parent, child), child, is_observed)

    def _update_family(
        self, estimate: EmEstimate, child: int, is_observed: BoolArray
    ) -> ObservedScore:
        """Score an `estimate` that differs from this one only in the family of `child`.

        Rows in which both versions of the family are observed (`is_observed`) need no inference.
        """
        row_log_probs = self.row_log_probs.copy()
        new_log_probs = _compute_family_log_probs(estimate, child)
        old_log_probs = _compute_family_log_probs(self.estimate, child)
        row_log_probs[is_observed] += (new_log_probs - old_log_probs)[is_observed]
        other_codes = self.evidence_codes.compress(~is_observed, axis=1)
        row_log_probs[~is_observed] = estimate.network.compute_log_joint(other_codes)[:, 0]
        corrections = self.family_corrections.copy()
        corrections[child] = _compute_family_correction(estimate, child)
        return replace(
            self, estimate=estimate, row_log_probs=row_log_probs, family_corrections=corrections
        )

    def compute_saving(self, without_edge: ObservedScore, parent: int, child: int) -> float:
        """Compute the bits that an edge saves, excluding rows that lack a sparse endpoint."""
        data = self.estimate.data
        sparse_endpoints = [endpoint for endpoint in (parent, child) if data.is_sparse[endpoint]]
        is_excluded = ~data.find_observed_rows(sparse_endpoints)
        row_gains = (self.row_log_probs - without_edge.row_log_probs) * data.weights
        excluded_gain = max(float(row_gains[is_excluded].sum()), 0)
        return without_edge.bits - self.bits - self._likelihood_weight * excluded_gain

    def compute_complete_case_saving(self, parent: int, child: int) -> float:
        """Compute the bits that an edge saves in just the rows in which its family is observed."""
        estimate = self.estimate
        data = estimate.data
        if data.is_sparse[[parent, child]].any():
            return -inf  # the noise of so many sampled values would look like evidence
        reduced_estimate = estimate.remove_edge(parent, child)
        log_probs = _compute_family_log_probs(estimate, child)
        reduced_log_probs = _compute_family_log_probs(reduced_estimate, child)
        row_gains = (log_probs - reduced_log_probs) * data.weights
        is_imputed = ~data.find_observed_rows(estimate.dag.get_family(child))
        imputed_gain = max(row_gains[is_imputed].sum(), 0)
        saving = self.scorer.score_dag(reduced_estimate.dag) - self.scorer.score_dag(estimate.dag)
        return float(saving - self._likelihood_weight * imputed_gain)


class ExpectedStatistics(DagStatistics):
    """The expected counts of an EM estimate, which are scored on the observed cells."""

    def __init__(self, estimate: EmEstimate) -> None:
        self.dag = estimate.dag
        self._estimate = estimate

    def count_family(self, child: int) -> Counts:
        return self._estimate.counts[child]

    def compute_score(self, scorer: Scorer) -> float:
        return ObservedScore.from_estimate(self._estimate, scorer).bits

    def compute_edge_savings(self, scorer: Scorer) -> dict[IndexEdge, float]:
        score = ObservedScore.from_estimate(self._estimate, scorer)
        # Pruning keeps an edge if either saving is positive. The first is too low for a table with
        # few observations in each row.
        return {
            edge: max(
                score.compute_saving(score.remove_edge(*edge), *edge),
                score.compute_complete_case_saving(*edge),
            )
            for edge in self.dag.edges
        }


def _compute_family_correction(estimate: EmEstimate, child: int) -> float:
    """Compute log P(the completed column) − log P(its complete rows | the estimate's table)."""
    family = estimate.dag.get_family(child)
    completed_counts = estimate.data.count_completed(estimate.completion, family)
    complete_counts = estimate.data.count_complete_rows(family)
    completed_table = estimate.fit_table(child, completed_counts)
    completed_log_prob = _compute_log_likelihood(completed_counts, completed_table)
    return completed_log_prob - _compute_log_likelihood(complete_counts, estimate.get_table(child))


def _compute_log_likelihood(counts: Counts, table: FittedTable) -> float:
    if isinstance(counts, SparseCounts):
        return float((counts.values * np.log2(table.take(counts.cells))).sum())
    assert isinstance(table, np.ndarray)
    return float((counts * np.log2(table)).sum())


def _compute_family_log_probs(estimate: EmEstimate, child: int) -> FloatArray:
    """Compute log₂ θ(child | parents) in each row of the completion."""
    family = estimate.dag.get_family(child)
    cells = compute_configurations(estimate.completion, estimate.data.arities, family)
    return np.log2(estimate.get_table(child).take(cells))
