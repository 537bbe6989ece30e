"""The validated settings of one study."""

from dataclasses import dataclass, field
from math import ceil
from typing import Any

from mdlstudy.learners.base import Learner
from mdlstudy.search.strategies import SearchStrategy
from mdlstudy.simulate.truths import RandomTruths
from mdlstudy.study.config.methods import Entry


@dataclass(frozen=True)
class Inputs:
    """What a study learns from: exactly one of `random_truths`, `networks` and `tables`."""

    count: int  # of truths or tables
    random_truths: RandomTruths | None = None
    networks: list[str] = field(default_factory=list)
    tables: list[dict[str, Any]] = field(default_factory=list)  # `file`, and its table options
    patterns: list[str] = field(default_factory=list)  # the networks or tables before globbing


@dataclass(frozen=True, kw_only=True)
class Study:
    """An entry of `studies:`, or one point of its sweep."""

    name: str
    seed: int
    inputs: Inputs
    batch_size: int
    sample_sizes: list[int]
    replicate_count: int
    fold_count: int | None
    corruption: dict[str, Any] | None  # the fields of a `Corruption`
    criteria: dict[str, Learner]  # by display name, or else by specification as written
    user_learners: dict[str, Learner]
    entries: dict[str, Entry]  # of both, by the same names
    baselines: list[str]
    candidates: int | str
    candidate_set_count: int
    search: SearchStrategy  # of the first candidate set
    perturbation_count: int | None
    max_parents: int | None
    max_cells: int | None
    timeout: float | None
    on_error: str
    metric: str | None  # None for the default
    ties: str
    swept_values: dict[str, str]  # of a point, as text by swept key
    # An entry with a sweep has its points here. Its other fields are those of the first point.
    sweep: tuple[Study, ...] = ()

    @property
    def points(self) -> tuple[Study, ...]:
        """The studies whose rows its table holds."""
        return self.sweep or (self,)

    @property
    def is_sweep_point(self) -> bool:
        """Whether it is one point of another study's sweep."""
        return bool(self.swept_values) and not self.sweep

    @property
    def swept_keys(self) -> list[str]:
        """The keys that its sweep varies, which are columns of its tables."""
        return list(self.swept_values)

    @property
    def learners(self) -> dict[str, Learner]:
        """Its criteria and the user's learners, by name."""
        return self.criteria | self.user_learners

    @property
    def variable_count(self) -> int | None:
        """The number of variables of its random truths, if every point has the same number."""
        random_truths = (point.inputs.random_truths for point in self.points)
        counts = {truths.variables if truths else None for truths in random_truths}
        return counts.pop() if len(counts) == 1 else None

    @property
    def batch_indices(self) -> range:
        """The index of each batch."""
        return range(ceil(self.inputs.count / self.batch_size))

    def get_batch_range(self, batch_index: int) -> range:
        """Return the indices of the truths or tables in one batch."""
        start = batch_index * self.batch_size
        return range(start, min(start + self.batch_size, self.inputs.count))
