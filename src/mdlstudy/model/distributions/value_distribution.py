"""The interface of a variable's distribution on exact values, which are numbers or states."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy.data.rows import Rows


class Draws(NamedTuple):
    """Values of one variable."""

    codes: CodeArray
    numbers: FloatArray | None  # None for a categorical variable


@dataclass(frozen=True, eq=False)
class ValueDistribution(ABC):
    """P(`child` | `parents`). Its methods broadcast the arrays of their `rows`."""

    child: int
    parents: tuple[int, ...]

    @abstractmethod
    def compute_log_probs(self, rows: Rows, half_widths: FloatArray | None = None) -> FloatArray:
        """Return ln P(child | parents) for each of `rows`.

        A number stands for the grid points within `half_widths` of it, which must share a bin. By
        default that is one point.
        """

    @abstractmethod
    def sample(self, rows: Rows, draw_count: int, rng: Generator) -> Draws:
        """Draw the child. Random numbers vary only along the last axis, of length `draw_count`."""
