"""A user's criterion: a plain Python function, which the compiled searches call back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.errors import InputError, prefix_errors
from mdlstudy._runtime.jit import callback, kernel
from mdlstudy._runtime.jit.pointer import dereference
from mdlstudy._runtime.user_code import UserFunction
from mdlstudy.counting.cache import CountCache
from mdlstudy.counting.counter import FamilyCounter
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.context import ScoringContext
from mdlstudy.criteria.scorer import Scorer
from mdlstudy.data.dataset import Dataset

_scorer_by_id: WeakValueDictionary[int, _PythonScorer] = WeakValueDictionary()


@dataclass(frozen=True)
class Family:
    """The argument of a criterion that you write, which returns the family's bits.

    Attributes
    ----------
    counts : array of int
        The count of each configuration, with an axis for each parent and the child's last.
        Under sampling weights the counts are fractional.
    sample_size : int
        N, the number of rows.
    variables : int
        n, the number of variables.

    Examples
    --------
    >>> def count_cells(family):
    ...     return family.counts.size
    >>> rows = pd.DataFrame({"a": [0, 1], "b": [0, 1]})
    >>> mdlstudy.score(rows, "[a][b|a]", criterion=count_cells).bits
    6.0
    """

    counts: IntArray | FloatArray
    sample_size: int
    variables: int


FamilyFunction = Callable[[Family], float]


class _CallbackState(NamedTuple):
    """The arguments for Python. A callback takes only one float, so the rest go through memory."""

    scorer_id: float
    parent_count_buffer: IntArray  # of length 1


@callback
def _call_python_scorer(scorer_id: float) -> float:
    return _scorer_by_id[int(scorer_id)].score_pending_family()


@kernel
def _compute_python_bits(
    counter: FamilyCounter, parent_count: int, context: ScoringContext[_CallbackState]
) -> float:
    state = dereference(context.state)
    state.parent_count_buffer[0] = parent_count
    return _call_python_scorer(state.scorer_id)


@dataclass(frozen=True)
class PythonCriterion(Criterion):
    """A criterion that calls `function` with each `Family`.

    Infinity forbids a family that has parents. Any other invalid result or error ends the search.
    """

    function: UserFunction

    formula = _compute_python_bits
    has_custom_counting = True
    nanoseconds_per_cell = 1000

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def options(self) -> dict[str, str]:
        return dict(self.function.options)

    def check(self) -> None:
        with prefix_errors(f"criterion {self}"):
            self.function.check_signature()

    def bind(self, dataset: Dataset, count_cache: CountCache | None = None) -> Scorer:
        self.check()
        return _PythonScorer(self, dataset, count_cache)


class _PythonScorer(Scorer):
    criterion: PythonCriterion

    def _create_state(self) -> _CallbackState:
        _scorer_by_id[id(self)] = self
        return _CallbackState(float(id(self)), np.zeros(1, dtype=np.int64))

    def score_pending_family(self) -> float:
        """Call the user's function on the family that the formula has been given."""
        function = self.criterion.function
        dataset = self.dataset
        parent_count = self.state.parent_count_buffer[0]
        *parents, child = self.workspace.counter.family[: parent_count + 1].tolist()
        try:
            family = Family(dataset.counts(child, parents), dataset.size, dataset.variable_count)
            bits = float(function.call(family))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # even `sys.exit(0)` must not pass for success
            problem = f"raised {function.format_error(error)}"
        else:
            if abs(bits) <= limits.MAX_FAMILY_BITS or (bits == math.inf and parents):
                return bits
            problem = _describe_invalid_bits(bits)
        family_text = _format_family(dataset.schema.names, child, parents)
        raise InputError(f"criterion {function}, on the family {family_text}, {problem}")


def _describe_invalid_bits(bits: float) -> str:
    if math.isnan(bits):
        return "returned NaN"
    if math.isinf(bits):
        return f"returned {bits}"
    return (
        f"returned {bits}, and the limit is {limits.MAX_FAMILY_BITS:g} bits in magnitude "
        "(infinity forbids a family that has parents)"
    )


def _format_family(names: Sequence[str], child: int, parents: Sequence[int]) -> str:
    """Format a family as in a model string: `[C|A:B]`."""
    if not parents:
        return f"[{names[child]}]"
    return f"[{names[child]}|{':'.join(names[parent] for parent in parents)}]"
