"""Evaluation cases: training rows, with a truth or held-out rows to measure a model against."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from time import perf_counter

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray
from mdlstudy._runtime.rng import create_rng
from mdlstudy.counting.cache import CountCache
from mdlstudy.counting.lattice import LaplaceCrossEntropies
from mdlstudy.criteria.builtin.mdl import Mdl
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.evaluation.truth import BaseTruth, Truth
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.families import Families
from mdlstudy.learners.base import Learner
from mdlstudy.learners.discretization.views import compute_min_arities
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.learners.result import LearningResult
from mdlstudy.model.divergence import compute_cross_entropy

_MDL = Mdl()
_LAPLACE = Laplace()


class EvaluationCase:
    """Training rows, with their truth or with held-out rows.

    `identifiers` are the leading cells of the case's rows in a result table. `rng_key` is the seed
    and key of the generator that each learner gets.
    """

    def __init__(
        self,
        training: Dataset,
        *,
        truth: BaseTruth | None = None,
        held_out: Dataset | None = None,
        target: int | None = None,
        identifiers: tuple[object, ...] = (),
        rng_key: tuple[int, ...] = (0,),
    ) -> None:
        self.training = training
        self.truth = truth
        self.held_out = held_out
        self.target = target  # the variable whose held-out values a study also predicts
        self.identifiers = identifiers
        self._rng_key = rng_key
        self.count_cache = CountCache(training)
        self.cross_entropies: LaplaceCrossEntropies | None = None
        self.lattice_seconds = 0.0  # spent here, on behalf of the learners that use the lattice
        if truth and truth.lattice and not training.nullable_variables:
            start = perf_counter()
            count_lattice = self.count_cache.build_lattice()
            self.lattice_seconds = perf_counter() - start
            self.cross_entropies = LaplaceCrossEntropies(truth.lattice, count_lattice)

    @cached_property
    def min_arities(self) -> tuple[int, ...]:
        """The fewest states that each variable of a model can have."""
        return compute_min_arities(self.training)

    @property
    def is_complete(self) -> bool:
        """Whether every training cell is a state: none is missing, or a number without a bin."""
        return not (self.training.nullable_variables or self.training.schema.unbinned_variables)

    @property
    def soft_max_cells(self) -> int:
        """The largest table that a search chooses by default. A truth's own tables may be large."""
        return limits.MAX_TABLE_CELLS

    @property
    def is_lattice_pending(self) -> bool:
        """Whether a learner may yet build the lattice of `count_cache`, which later ones use."""
        if self.count_cache.lattice or not self.is_complete:
            return False
        return limits.can_build_lattice(self.training.arities)

    @cached_property
    def mdl_scorer(self) -> Scorer:
        """The paper's criterion, by which every DAG of a study is also scored."""
        return _MDL.bind(self.training, self.count_cache)

    def create_rng(self) -> Generator:
        """Create a generator in the same state at each call, so that no learner affects another."""
        return create_rng(*self._rng_key)

    def fit_model(
        self, learner: Learner, constraints: Constraints, rng: Generator
    ) -> LearningResult:
        """Learn a model of the training rows.

        Copies are not pruned: in a tiny sample many columns coincide by chance, and a study
        measures the DAG that the criterion itself chooses.
        """
        return fit_model(
            learner, self.training, constraints, rng, self.count_cache, prune_copies=False
        )

    def compute_laplace_cross_entropies(self, families: Families) -> FloatArray:
        """Compute each family's cross-entropy under Laplace's rule. KL is their sum − H(truth)."""
        if self.cross_entropies:
            return self.cross_entropies.compute(families)
        assert isinstance(self.truth, Truth)
        cross_entropies = np.empty(len(families))
        for index, (child, parents) in enumerate(families):
            true_marginal = self.truth.get_family_marginal(child, parents)
            counts = self.training.counts(child, parents)
            table = _LAPLACE.fit_distribution(counts, child, parents).to_table()
            cross_entropies[index] = compute_cross_entropy(true_marginal, table)
        return cross_entropies


class CaseSource(ABC):
    """A source of cases: the samples of true networks, or the folds of a table."""

    @abstractmethod
    def generate_cases(self, seed: int) -> Iterator[EvaluationCase]:
        """Yield the cases, which depend only on `seed`."""
