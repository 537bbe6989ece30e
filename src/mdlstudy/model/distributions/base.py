"""The interface of a variable's distribution given its parents."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy._runtime.errors import LimitError
from mdlstudy.inference.compact_tables import StoredTable


@dataclass(frozen=True, eq=False)
class ConditionalDistribution(ABC):
    """P(`child` | `parents`). Its methods take complete `codes`, with one row for each variable."""

    child: int
    parents: tuple[int, ...]
    # The training rows behind each probability vector, if the model has intervals.
    row_counts: FloatArray | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def parameter_count(self) -> int:
        """The number of free parameters."""

    @abstractmethod
    def to_table(self) -> FloatArray:
        """Return a row of probabilities for each parent configuration, the last parent fastest."""

    def to_stored_table(self) -> StoredTable:
        """Return the table in the form that inference reads."""
        return self.to_table()

    def count_expanded_cells(self) -> int:
        """Count the cells that `to_table` allocates for a compact form."""
        return 0

    @abstractmethod
    def log_prob(self, codes: CodeArray, arities: Sequence[int]) -> FloatArray:
        """Return log₂ P(child | parents) for each observation in `codes`."""

    @abstractmethod
    def sample(self, codes: CodeArray, arities: Sequence[int], uniforms: FloatArray) -> CodeArray:
        """Draw the child given the parents in `codes`, with one number in [0, 1) for each draw."""


def expand_tables(distributions: Sequence[ConditionalDistribution]) -> tuple[FloatArray, ...]:
    """Return each of `distributions` as a full, read-only table."""
    cell_count = sum([distribution.count_expanded_cells() for distribution in distributions])
    if cell_count > limits.MAX_EXPANDED_CELLS:
        raise LimitError(
            f"this needs full tables, and the network's trees and sparse tables expand to "
            f"{cell_count:,} cells; the limit is {limits.MAX_EXPANDED_CELLS:,}"
        )
    tables = tuple([distribution.to_table() for distribution in distributions])
    for table in tables:
        table.setflags(write=False)
    return tables
