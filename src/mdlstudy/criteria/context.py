"""The inputs of a formula that are the same for every family of a dataset."""

from typing import Any, NamedTuple

from mdlstudy._runtime.jit.pointer import Pointer
from mdlstudy.counting.logarithms import LogTable


class ScoringContext[State = Any](NamedTuple):
    """The second input of a formula, after the family's counts."""

    total_count: int  # the sum of a family's counts: N, in units of `log_table.count_unit`
    log_table: LogTable
    # The result of the criterion's `create_state`, which its formula reads with `dereference`.
    # Every other kernel gets an opaque pointer, and so is compiled once for all criteria.
    state: Pointer[State]
