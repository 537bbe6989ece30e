"""The values of categorical states that are numbers, dates or booleans."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.errors import InputError
from mdlstudy.preprocessing.notation import Notation, ValueType
from mdlstudy.preprocessing.parsing import ParsedValues, ParseSettings
from mdlstudy.preprocessing.value_parsing import infer_values

MAX_EXACT_INTEGER = 2**53  # above it, two different codes can be the same float

_BOOLEAN_BY_WORD = {"false": False, "true": True}
_BOOLEAN_BY_LABEL = _BOOLEAN_BY_WORD | {"0": False, "1": True, "0.0": False, "1.0": True}
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.\d+)?(?:e[+-]?\d+)?")
_DIGIT = re.compile(r"\d")


def parse_boolean(label: str) -> bool | None:
    """Parse `label` as true or false in any case, or as 1 or 0. Return None for any other."""
    return _BOOLEAN_BY_LABEL.get(label.casefold())


def infer_value_type(states: Sequence[str], notation: Notation) -> ValueType | None:
    """Return the type that all non-empty `states` have, or None if they are text."""
    labels = [*filter(None, states)]
    if not labels:
        return None
    if all(label.casefold() in _BOOLEAN_BY_WORD for label in labels):
        return "boolean"
    if notation.decimal_mark and not notation.unit:
        return "number"
    return "number" if all(map(_PLAIN_NUMBER.fullmatch, labels)) else None


@lru_cache(maxsize=32)  # the columns of a wide table mostly have the same states
def parse_states(states: tuple[str, ...], settings: ParseSettings) -> ParsedValues | None:
    """Parse `states` as distinct numbers or dates, beside which there may be words.

    Return None if they have two readings, or if one such as `5+` stands for a range of numbers.
    """
    word_indices = [index for index, state in enumerate(states) if not _DIGIT.search(state)]
    if len(word_indices) == len(states):
        return None
    labels = list(states)
    for index in word_indices:
        labels[index] = ""
    try:
        parsed = infer_values(labels, settings)
    except InputError:
        return None
    if parsed is None:
        return None
    distinct_values = {value for value in parsed.values.tolist() if value == value}
    return parsed if len(distinct_values) + len(word_indices) == len(states) else None


def is_scale(state_values: FloatArray) -> bool:
    """Test that `state_values` are not a constant, a 0/1 flag or long codes."""
    numbers = {value for value in state_values.tolist() if value == value}
    return len(numbers) > 1 and numbers != {0, 1} and max(map(abs, numbers)) < MAX_EXACT_INTEGER


def find_nearest_states(values: FloatArray, state_values: FloatArray) -> IntArray:
    """Return the code of the state that is nearest each of `values`. A tie goes to the lower."""
    state_count = np.count_nonzero(~np.isnan(state_values))
    ascending_codes = state_values.argsort()[:state_count]
    halves = state_values[ascending_codes] / 2
    return ascending_codes[np.searchsorted(halves[:-1] + halves[1:], values)]
