"""The bits of any family under `hybrid`, cheaply enough for the posterior of edges.

Tables, and the families that have been fitted, get their exact bits. Any other regression gets
those of its *anchor*, the shortest fitted regression on a subset of its parents, and a score test
of the remaining parents.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.blas import limit_blas_threads
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.equivalence import find_compelled_edges
from mdlstudy.graph.families import Families
from mdlstudy.learners.hybrid.score_tests import Response, ScoreTester
from mdlstudy.learners.hybrid.scorer import (
    CATEGORICAL_REGRESSION_PRIOR,
    MIN_REGRESSED_PARAMETERS,
    REGRESSION_PRIOR,
    FamilyRequest,
    HybridFamily,
    HybridScorer,
)
from mdlstudy.model.distributions.regression import Regression
from mdlstudy.preprocessing.schema import Schema
from mdlstudy.regression.families import MAX_REGRESSION_STATES

_MAX_REVERSAL_ROWS = 1e5  # summed over the fits of reversed edges
_MIN_FIT_ROWS = 2000  # a fit on fewer rows takes hardly less time
_SCORE_TEST_WORK = 20_000  # of one family, in rows counted
_MAX_EXCESS_BITS = 12.0  # over a fitted subset of the parents; a worse family only slows the chains
_MAX_BLOCK_CELLS = 1 << 20


class _Fits(NamedTuple):
    """The fitted families of one child. Those with a regression are the anchors."""

    has_parent: BoolArray  # by [family, variable]
    bits: FloatArray
    regressions: list[Regression | None]
    anchor_bits: FloatArray  # infinite for a table
    residual_bits: FloatArray  # `anchor_bits` without the bits that name the parents and the form


class ApproximateScorer(Scorer):
    """Approximates `scorer` around `dag`. Every parent of a regression has a term.

    A family that is negligible in every order of the variables gets infinite bits.
    """

    sampling_effort = 0.5  # longer chains would not remove the error of the approximation

    def __init__(self, scorer: HybridScorer, dag: Dag) -> None:
        dataset = scorer.table.dataset
        variable_count = dataset.variable_count
        # The samplers apply the limit on cells to these arities, and a regression has no cells.
        schema = Schema.of(dataset.schema.names, [["0"]] * variable_count)
        super().__init__(Adaptive(), Dataset(schema, np.zeros((variable_count, 1), np.uint16)))
        self._scorer = scorer
        self._arities = np.array(dataset.arities)
        self._is_numeric = np.isin(np.arange(variable_count), list(scorer.table.number_responses))
        self._log_max_cells = np.log2(scorer.constraints.compute_cell_limit(dataset.arities)) + 1e-9
        self._responses: dict[Regression, list[Response]] = {}
        scorer.score_families(_list_neighbors(scorer, dag))
        with limit_blas_threads():
            self._tester = ScoreTester(scorer.table)
            self._fits = [
                self._index_fits(child, families)
                for child, families in enumerate(scorer.list_fitted_families())
            ]

    @property
    def work_per_family(self) -> int:
        return self._scorer.table_scorer.work_per_family + _SCORE_TEST_WORK

    @limit_blas_threads()
    def score_families(self, families: Families) -> FloatArray:
        children = families.children
        word_bytes = np.ascontiguousarray(families.parent_words).view(np.uint8)
        has_parent = np.unpackbits(
            word_bytes, axis=1, count=families.variable_count, bitorder="little"
        ).view(np.bool_)
        priors = self._get_regression_priors(children, has_parent)
        log_configurations = has_parent @ np.log2(self._arities)
        arities = self._arities[children]

        bits = np.full(len(families), np.inf)
        is_table = log_configurations + np.log2(arities) <= self._log_max_cells
        if is_table.any():
            tables = Families(
                children[is_table], families.parent_words[is_table], families.variable_count
            )
            bits[is_table] = self._scorer.table_scorer.score_families(tables)
        bits -= np.log2(1 - priors)

        parameter_counts = np.rint(np.exp2(log_configurations.clip(max=60))) * (arities - 1)
        can_regress = (priors == REGRESSION_PRIOR) | (parameter_counts >= MIN_REGRESSED_PARAMETERS)
        name_bits = self._scorer.parent_set_bits[has_parent.sum(axis=1)] - np.log2(priors)
        for child in np.unique(children).tolist():
            checkpoint(0.0)
            rows = np.flatnonzero(children == child)
            bits[rows] += self._scorer.compute_within_bin_bits(child)
            fits = self._fits[child]
            if not fits.regressions:
                continue
            is_subset = (~has_parent[rows]).astype(np.float32) @ fits.has_parent.T == 0
            anchors = np.where(is_subset, fits.anchor_bits, np.inf).argmin(axis=1)
            is_regressed = can_regress[rows] & np.isfinite(fits.anchor_bits[anchors])
            regressed = rows[is_regressed]
            estimates = self._estimate_bits(fits, anchors[is_regressed], has_parent[regressed])
            bits[regressed] = np.minimum(bits[regressed], estimates + name_bits[regressed])
            required = list(self._scorer.constraints.required.get_parents(child))
            is_substitute = is_subset & fits.has_parent[:, required].all(axis=1)
            max_bits = np.where(is_substitute, fits.bits, np.inf).min(axis=1) + _MAX_EXCESS_BITS
            bits[rows[bits[rows] > max_bits]] = np.inf
            is_equal = is_subset & (has_parent[rows].sum(1)[:, None] == fits.has_parent.sum(1))
            positions, fit_indices = np.nonzero(is_equal)
            bits[rows[positions]] = fits.bits[fit_indices]
        return bits

    def _get_regression_priors(self, children: IntArray, has_parent: BoolArray) -> FloatArray:
        has_number = self._is_numeric[children] | has_parent[:, self._is_numeric].any(axis=1)
        return np.where(has_number, REGRESSION_PRIOR, CATEGORICAL_REGRESSION_PRIOR)

    def _index_fits(self, child: int, families: list[HybridFamily]) -> _Fits:
        """Keep the shortest of `families` for each parent set, and add the marginal regression."""
        scorer = self._scorer
        family_by_parents = {}
        for family in sorted(families, key=lambda family: -family.bits):
            # The criterion lets a regression ignore a parent, but that is no dependency.
            if not family.regression or family.regression.parents == family.parents:
                family_by_parents[family.parents] = family
        family_by_parents.pop((), None)
        kept = [family_by_parents[parents] for parents in sorted(family_by_parents)]
        has_parent = np.zeros((len(kept) + 1, len(self._arities)), np.bool_)
        if not (self._is_numeric[child] or 1 < self._arities[child] <= MAX_REGRESSION_STATES):
            return _Fits(has_parent[:0], np.zeros(0), [], np.zeros(0), np.zeros(0))
        (empty_family,) = scorer.score_families([(child, frozenset())])
        marginal = scorer.get_marginal(child)
        for row, family in enumerate(kept, start=1):
            has_parent[row, list(family.parents)] = True
        priors = self._get_regression_priors(np.full(len(has_parent), child), has_parent)
        name_bits = scorer.parent_set_bits[has_parent.sum(axis=1)] - np.log2(priors)
        anchor_bits = np.array(
            [marginal.bits + name_bits[0], *(f.bits if f.regression else np.inf for f in kept)]
        )
        return _Fits(
            has_parent,
            np.array([family.bits for family in (empty_family, *kept)]),
            [marginal.regression, *(family.regression for family in kept)],
            anchor_bits,
            anchor_bits - name_bits,
        )

    def _estimate_bits(self, fits: _Fits, anchors: IntArray, has_parent: BoolArray) -> FloatArray:
        """Estimate the `residual_bits` of regressions on supersets of the parents of `anchors`."""
        responses: list[Response] = []
        response_counts = np.zeros(len(fits.bits), np.int64)
        for anchor in np.unique(anchors).tolist():
            anchor_responses = self._get_responses(fits.regressions[anchor])
            responses += anchor_responses
            response_counts[anchor] = len(anchor_responses)
        # A test is one response of one family's anchor.
        counts = response_counts[anchors]
        rows = np.arange(len(anchors)).repeat(counts)
        offsets = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
        response_indices = (response_counts.cumsum() - response_counts)[anchors[rows]] + offsets
        added_bits = np.zeros(len(rows))
        for tests, size in _iterate_blocks(has_parent.sum(axis=1)[rows]):
            parents = np.nonzero(has_parent[rows[tests]])[1].reshape(-1, size)
            is_new = ~fits.has_parent[anchors[rows[tests], None], parents]
            ranking = is_new.argsort(axis=1, kind="stable")
            added_bits[tests] = self._tester.estimate_added_bits(
                responses,
                response_indices[tests],
                np.take_along_axis(parents, ranking, axis=1),
                np.sort(is_new, axis=1).astype(np.float64),
            )
        # The new parents enter each predictor that they shorten, and at least one.
        min_bits = np.full(len(anchors), np.inf)
        np.minimum.at(min_bits, rows, added_bits)
        savings = np.bincount(rows, added_bits.clip(max=0), len(anchors))
        return fits.residual_bits[anchors] + savings + min_bits.clip(min=0)

    def _get_responses(self, regression: Regression | None) -> list[Response]:
        assert regression
        if regression not in self._responses:
            self._responses[regression] = self._tester.compute_responses(regression)
        return self._responses[regression]


def _iterate_blocks(sizes: IntArray) -> Iterator[tuple[IntArray, int]]:
    """Yield blocks of indices with equal, positive `sizes`, each with that size."""
    for size in np.unique(sizes[sizes > 0]).tolist():
        indices = np.flatnonzero(sizes == size)
        for block in np.array_split(indices, 1 + len(indices) * size**2 // _MAX_BLOCK_CELLS):
            yield block, size


def _list_neighbors(scorer: HybridScorer, dag: Dag) -> list[FamilyRequest]:
    """List the families of `dag`, those that lack one parent, and those of some reversed edges."""
    parent_sets = [frozenset(parents) for parents in dag.parents]
    compelled_edges = find_compelled_edges(dag)
    fitted_families = scorer.list_fitted_families()
    reversals = [
        (parent, parent_sets[parent] | {child})
        for parent, child in dag.edges
        if not compelled_edges.has_edge(parent, child)
        and scorer.constraints.optional.has_edge(child, parent)
        and not any(child in family.parents for family in fitted_families[parent])
    ]
    max_count = int(_MAX_REVERSAL_ROWS / max(scorer.table.dataset.row_count, _MIN_FIT_ROWS))
    removals = [(child, parent_sets[child] - {parent}) for parent, child in dag.edges]
    return [*enumerate(parent_sets), *removals, *reversals[:max_count]]
