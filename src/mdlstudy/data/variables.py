"""The two types of variable: categorical and numeric."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from mdlstudy.data.bins import Bins

NumericKind = Literal["number", "date"]

ANY_NUMBER = "(-inf, inf)"  # the state of every number, in a variable that has no bins


@dataclass(frozen=True, slots=True)
class CategoricalVariable:
    """A variable whose values are labels."""

    name: str
    states: tuple[str, ...]
    # The states ascend, as an ordered categorical declared. Codes mean the same without the flag.
    is_ordered: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class NumericVariable:
    """A variable whose values are numbers or dates, and perhaps a few labels such as `refused`.

    Its `states` are those labels and the labels of its `bins`, or `ANY_NUMBER` if it has no bins.
    """

    name: str
    states: tuple[str, ...] = (ANY_NUMBER,)
    kind: NumericKind = "number"
    bins: Bins | None = None
    quantile_count: int | None = None  # the user asked for this many quantile bins

    @property
    def bin_labels(self) -> tuple[str, ...]:
        """The states that stand for numbers."""
        return self.bins.labels if self.bins else (ANY_NUMBER,)

    @property
    def label_states(self) -> list[int]:
        """The indices of the states that are not numbers."""
        bin_labels = set(self.bin_labels)
        return [index for index, state in enumerate(self.states) if state not in bin_labels]

    def replace_bins(self, bins: Bins) -> NumericVariable:
        """Return a copy whose states have the labels of `bins` where the current ones start."""
        replaced_labels = set(self.bin_labels)
        start = next(index for index, state in enumerate(self.states) if state in replaced_labels)
        replaced_labels.update(bins.labels)  # a label that equals a new bin's joins that bin
        leading = [state for state in self.states[:start] if state not in replaced_labels]
        trailing = [state for state in self.states[start:] if state not in replaced_labels]
        states = (*leading, *bins.labels, *trailing)
        return replace(self, states=states, bins=bins, quantile_count=None)

    def remove_bins(self) -> NumericVariable:
        """Return a copy that has `ANY_NUMBER` in place of the labels of its bins."""
        bin_labels = set(self.bin_labels)
        states = dict.fromkeys(
            ANY_NUMBER if state in bin_labels else state for state in self.states
        )
        return replace(self, states=tuple(states), bins=None)


type Variable = CategoricalVariable | NumericVariable


def create_variable(name: str, states: Sequence[str], bins: Bins | None) -> Variable:
    """Create a numeric variable if there are `bins`, and otherwise a categorical one."""
    if bins is None:
        return CategoricalVariable(name, tuple(states))
    return NumericVariable(name, tuple(states), "date" if bins.is_date else "number", bins)


def is_ordered(variable: Variable) -> bool:
    """Test whether `variable` is an ordered categorical."""
    return isinstance(variable, CategoricalVariable) and variable.is_ordered


def get_sort_key(label: str) -> tuple[str, str]:
    """Return the key that orders the names of variables, and of states."""
    return label.casefold(), label
