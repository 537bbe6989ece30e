"""The arrays that the inference kernels work on. V is the number of variables."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray, WordArray

MAX_AXES = limits.MAX_INFERENCE_CELLS.bit_length()  # of any factor within the limit
NO_INDEX = -1


class FactorGraph(NamedTuple):
    """A network's structure. The dummy variable V has one state and no family."""

    arities: IntArray
    reverse_order: IntArray  # the variables, children before parents
    family_offsets: IntArray  # of each variable's segment of `families`
    families: IntArray  # those that a variable is in: its own first, then its children's


class Factors(NamedTuple):
    """Factor v is the table of variable v, and factor V + s is the result of step s.

    A cell's index is the factor's value offset plus the sum of state times stride over its scope.
    """

    value_offsets: IntArray
    scope_offsets: IntArray  # of each factor's segment of `scopes` and `strides`
    scopes: IntArray
    strides: IntArray


class EliminationPlan(NamedTuple):
    """A query, the current row, and the elimination steps for its pattern of missing values.

    A step multiplies the factors in a variable's bucket and sums the variable out. The last step is
    that of variable V, and leaves a factor over the targets. Bucket V + 1 holds scalar factors.
    """

    targets: IntArray
    is_target: BoolArray
    is_mandatory: BoolArray  # the families that count even if independent of the targets
    states: IntArray  # 0 for a hidden variable
    is_hidden: BoolArray
    is_barren: BoolArray
    step_variables: IntArray  # the variable of each step
    variable_steps: IntArray  # the step of each variable
    bucket_heads: IntArray  # the first factor in each bucket's linked list
    next_factors: IntArray  # the next factor in the same bucket
    # Mutable scalars, each in an array of length 1.
    step_count: IntArray
    visited_cells: IntArray
    values_end: IntArray  # the offset past the last step's result
    # The connected component that is being ordered.
    members: IntArray
    member_indices: IntArray  # of each variable in `members`
    adjacency: WordArray  # each member's neighbours, itself included
    costs: FloatArray  # of eliminating each member next


def allocate_plan(
    variable_count: int, targets: IntArray, is_mandatory: BoolArray
) -> EliminationPlan:
    """Allocate an empty plan for a query on `targets`."""
    is_target = np.zeros(variable_count, np.bool_)
    is_target[targets] = True
    bucket_count = variable_count + 2
    return EliminationPlan(
        targets=targets,
        is_target=is_target,
        is_mandatory=is_mandatory,
        states=np.zeros(bucket_count, np.int64),
        is_hidden=np.zeros(variable_count, np.bool_),
        is_barren=np.zeros(variable_count, np.bool_),
        step_variables=np.zeros(bucket_count, np.int64),
        variable_steps=np.zeros(bucket_count, np.int64),
        bucket_heads=np.zeros(bucket_count, np.int64),
        next_factors=np.empty(2 * variable_count + 1, np.int64),
        step_count=np.zeros(1, np.int64),
        visited_cells=np.zeros(1, np.int64),
        values_end=np.zeros(1, np.int64),
        members=np.zeros(bucket_count, np.int64),
        member_indices=np.zeros(bucket_count, np.int64),
        adjacency=np.empty((variable_count, variable_count // 64 + 1), np.uint64),
        costs=np.empty(variable_count),
    )


class BucketWorkspace(NamedTuple):
    """The buffers of one elimination step."""

    cells: IntArray  # the current cell of each factor in the bucket
    strides: IntArray  # of each factor along each result axis, and last along the summed variable
    axis_states: IntArray  # the current state on each result axis
    variable_axes: IntArray  # the result axis of each variable
    terms: FloatArray  # one for each state of the summed variable
    uniforms: FloatArray  # the number that draws each missing variable


def allocate_workspace(graph: FactorGraph) -> BucketWorkspace:
    """Allocate buffers that suffice for any step in `graph`."""
    variable_count = len(graph.arities)
    return BucketWorkspace(
        cells=np.empty(2 * variable_count, np.int64),
        strides=np.empty((MAX_AXES + 1, 2 * variable_count), np.int64),
        axis_states=np.zeros(MAX_AXES, np.int64),
        variable_axes=np.empty(variable_count, np.int64),
        terms=np.empty(graph.arities.max()),
        uniforms=np.empty(variable_count),
    )
