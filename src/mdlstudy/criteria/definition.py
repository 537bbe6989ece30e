"""The properties of a criterion that scorers and searches read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from mdlstudy._runtime.specification import Configurable
from mdlstudy.counting.counter import FamilyCounter
from mdlstudy.criteria.bound import FamilyBound
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.local_structure import LocalStructure
from mdlstudy.data.dataset import Dataset


@dataclass(frozen=True)
class CriterionDefinition(Configurable):
    """A formula with its state and bounds. The subclass `Criterion` can also create a scorer."""

    # A kernel from a `FamilyCounts` and a `ScoringContext` to the family's bits.
    formula: ClassVar[Callable[..., float]]
    # If true, the formula counts for itself: it takes a `FamilyCounter` that holds the family, the
    # number of parents and the `ScoringContext`.
    has_custom_counting: ClassVar[bool] = False
    # If true, parent configurations may share a distribution, in the score and in the fit.
    has_local_structure: ClassVar[bool] = False
    default_estimator: ClassVar[str] = "laplace"
    nanoseconds_per_cell: ClassVar[float] = 1  # a rough scoring time, for a job's resources

    @property
    def is_decomposable(self) -> bool:
        """Whether a DAG's score is the sum of its families'. If not, search must list the DAGs."""
        return True

    @property
    def has_bound(self) -> bool:
        """Whether `compute_bound` is overridden. If not, exact search scores every family."""
        return type(self).compute_bound is not CriterionDefinition.compute_bound

    def create_state(self, dataset: Dataset) -> object:
        """Create the constants, tables and scratch buffers that the formula needs for `dataset`.

        The result is None, a number, an array, or a named tuple of numbers and arrays. Each scorer
        calls this once, so the formula may write to any array that is allocated here.
        """
        return None

    def get_likelihood_weight(self, sample_size: int) -> float:
        """Return w, the factor on L in a `FamilyBound`."""
        return 1.0

    def compute_bound(self, dataset: Dataset, child: int) -> FamilyBound | None:
        """Compute bounds on the scores of the families of `child`, or None if none are known."""
        return None

    def find_local_structure(
        self, counter: FamilyCounter, parent_count: int, context: ScoringContext, state: Any
    ) -> LocalStructure:
        """Find the local structure with which the formula scores the family in `counter`.

        A criterion that `has_local_structure` overrides this. `state` is from `create_state`.
        """
        raise NotImplementedError
