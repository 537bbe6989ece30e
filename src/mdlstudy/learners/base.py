"""The abstract learners."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Message, Option
from mdlstudy._runtime.specification import Configurable
from mdlstudy.counting.cache import CountCache
from mdlstudy.data.dataset import Dataset
from mdlstudy.estimators.base import Estimator
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.estimators.required_edges import bind_required_edges
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.result import LearningResult

ESTIMATOR_OPTION = "fit"  # the name of the `estimator` field in a specification


@dataclass(frozen=True)
class Learner(Configurable, ABC):
    """A method that turns a dataset into a model. Run it with `pipeline.fit_model`."""

    estimator: Estimator = field(default=Laplace(), kw_only=True)

    # If false, `fit_model` bins the numeric variables and imputes missing values for `learn`.
    accepts_raw_data: ClassVar[bool] = False
    # If true, its name is a criterion's, and its result's score is under that criterion.
    is_criterion: ClassVar[bool] = False
    learns_indicators: ClassVar[bool] = True  # of the blanks that depend on other cells
    relative_cost: ClassVar[int] = 1  # in units of one search, for a progress bar

    @property
    def options(self) -> dict[str, str]:
        field_options = super().options.items()
        return {
            ESTIMATOR_OPTION if key == "estimator" else key: text for key, text in field_options
        }

    @property
    def has_criterion(self) -> bool:
        """Whether it chooses its edges by a score. A baseline's edges are its definition."""
        return False

    @property
    def accepts_any_variable_order(self) -> bool:
        """Whether `fit_model` may permute the variables, and renumber the resulting tables."""
        return self.has_criterion and not self.accepts_raw_data

    def to_draft(self, variable_count: int) -> Learner:
        """Return a faster, less accurate variant, for rounds whose model only guides the next."""
        return self

    def to_heuristic(self, variable_count: int) -> Learner:
        """Return a variant that does not prove optimality, for data where that means little."""
        return self

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        """Reject, from `arities` and `constraints` alone, what `learn` would reject later."""

    @abstractmethod
    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        """Learn a model that satisfies `constraints`. `count_cache` belongs to `dataset`."""

    def check_dag(self, dag: Dag, arities: Sequence[int], constraints: Constraints) -> None:
        """Reject a `dag` that violates `constraints`."""
        if violation := describe_violation(dag, arities, constraints):
            raise InputError(t"learner {self!s}: its structure {violation}")


def describe_violation(
    dag: Dag, arities: Sequence[int], constraints: Constraints
) -> Message | None:
    """Describe how `dag` violates `constraints`, as the predicate of a sentence, if it does."""
    max_cells = constraints.max_cells
    if max_cells < limits.MAX_SPARSE_TABLE_CELLS:  # fitting a table enforces the global limit
        cell_count = dag.find_largest_table(arities).cell_count
        if cell_count > max_cells:
            return (
                t"has a table of {cell_count:,} cells, and {Option('max_cells')} is {max_cells:,}"
            )
    if constraints.is_satisfied_by(dag):
        return None
    if dag.max_parent_count > constraints.parent_limit:
        return (
            f"breaks the parent limit of {constraints.parent_limit}: a variable has "
            f"{dag.max_parent_count} parents"
        )
    if any(constraints.forbidden.has_edge(*edge) for edge in dag.edges):
        return "has an edge that is forbidden"
    return "lacks an edge that is required"


@dataclass(frozen=True)
class StructureLearner(Learner):
    """A learner that chooses one DAG without a criterion. A subclass needs only `choose_dag`."""

    @abstractmethod
    def choose_dag(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> Dag:
        """Choose the DAG to fit. One that violates `constraints` is an error."""

    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        dag = self.choose_dag(dataset, constraints, rng, count_cache)
        self.check_dag(dag, dataset.arities, constraints)
        estimator = bind_required_edges(self.estimator, constraints.required)
        return LearningResult.from_dag(dag, estimator, count_cache)


@dataclass(frozen=True)
class LearnerWrapper(Learner):
    """A learner that delegates to `learner`, and has its name and options."""

    learner: Learner

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def options(self) -> dict[str, str]:
        return self.learner.options

    @property
    def has_criterion(self) -> bool:
        return self.learner.has_criterion

    @property
    def accepts_any_variable_order(self) -> bool:
        return self.learner.accepts_any_variable_order

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        self.learner.check(arities, constraints)
