"""Bins: the intervals that serve as the states of a numeric variable."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import floor

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray

MICROSECONDS_PER_DAY = 86_400_000_000

_BIN_LABEL = re.compile(r"\((\S+), \S+[\])]")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+)?")


@dataclass(frozen=True)
class Bins:
    """Right-closed intervals that cover all numbers."""

    cuts: tuple[float, ...]  # ascending
    is_date: bool = False  # the numbers are days since 1970-01-01, with the time as a fraction

    @classmethod
    def from_states(cls, states: Sequence[str]) -> Bins | None:
        """Recover the bins whose `labels` are all among `states`, if there are any."""
        lower_bounds = {match[1] for match in map(_BIN_LABEL.fullmatch, states) if match} - {"-inf"}
        if not lower_bounds:
            return None
        for is_date in (False, True):
            with suppress(ValueError, OverflowError):
                cuts = sorted(map(_parse_date if is_date else float, lower_bounds))
                bins = cls(tuple(cuts), is_date)
                if set(bins.labels) <= set(states):
                    return bins
        return None

    @property
    def cut_labels(self) -> list[str]:
        """The cuts as text: `3.5`, or `2024-03-01`."""
        return [*map(_format_date if self.is_date else _format_number, self.cuts)]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The name of each bin: `(-inf, 2]`, `(2, 3.5]`, `(3.5, inf)`."""
        bounds = ["-inf", *self.cut_labels, "inf"]
        return tuple(
            f"({lower}, {upper}{')' if upper == 'inf' else ']'}"
            for lower, upper in pairwise(bounds)
        )

    def find_indices(self, values: FloatArray) -> IntArray:
        """Return the index of the bin that holds each of `values`."""
        return np.searchsorted(self.cuts, values)


def convert_to_days(timestamp: np.datetime64) -> float:
    """Convert `timestamp` to days since 1970-01-01."""
    return int(timestamp.astype("datetime64[us]").astype(np.int64)) / MICROSECONDS_PER_DAY


def _parse_date(text: str) -> float:
    if not _ISO_DATE.fullmatch(text):
        raise ValueError(text)
    return convert_to_days(np.datetime64(text))


def _format_number(value: float) -> str:
    return str(value + 0.0).removesuffix(".0")  # adding zero turns −0 into 0


def _format_date(days: float) -> str:
    whole_days = floor(days)  # split from the fraction, so that the product keeps microseconds
    microseconds = whole_days * MICROSECONDS_PER_DAY
    microseconds += round((days - whole_days) * MICROSECONDS_PER_DAY)
    return str(np.datetime_as_string(np.datetime64(microseconds, "us"), unit="auto"))
