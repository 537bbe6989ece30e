"""The `tree` field of a JSON document: a decision tree as nested nodes.

A leaf is a list with a probability for each state of the child. An inner node is
`{"split": parent, "branches": {state: node, ...}}`, with a branch for each state of that parent.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import prod

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.messages import format_count, format_labels
from mdlstudy.io.networks.probabilities import normalize_rows
from mdlstudy.io.networks.schema_fields import JsonObject
from mdlstudy.model.distributions.tree import LEAF, DecisionTree, TreeDistribution
from mdlstudy.preprocessing.schema import Schema

type TreeNode = JsonObject | list[float]
type _TreePath = dict[str, str]  # the state of each parent that is split on the way from the root


def serialize_tree(distribution: TreeDistribution, schema: Schema) -> TreeNode:
    """Convert the preorder lists of `distribution` to nested nodes, with the names in `schema`."""
    splits = iter(distribution.tree.splits)
    leaves: Iterator[list[float]] = iter(distribution.probabilities.tolist())

    def serialize_next_node() -> TreeNode:
        position = next(splits)
        if position == LEAF:
            return next(leaves)
        parent = distribution.parents[position]
        branches = {state: serialize_next_node() for state in schema.states[parent]}
        return {"split": schema.names[parent], "branches": branches}

    return serialize_next_node()


def parse_tree(
    root: object, child: int, parents: tuple[int, ...], schema: Schema
) -> TreeDistribution:
    """Validate the nodes under `root`, and create the distribution of `child` given `parents`."""
    _check_tree_size(child, parents, schema)
    parser = _TreeParser(child, parents, schema)
    parser.add_node(root, path={})
    probabilities = normalize_rows(np.array(parser.leaves), parser.describe_leaf)
    parent_arities = tuple(schema.arities[parent] for parent in parents)
    tree = DecisionTree(parent_arities, tuple(parser.splits))
    return TreeDistribution(child, parents, tree, probabilities)


def _check_tree_size(child: int, parents: tuple[int, ...], schema: Schema) -> None:
    """Reject a tree that cannot be expanded to a table."""
    name = schema.names[child]
    # A path splits on each parent at most once, so this also bounds the depth of the recursion.
    if len(parents) > limits.MAX_TABLE_PARENTS:
        raise LimitError(
            f"the tree of {name!r} has {len(parents):,} parents; "
            f"the limit on its parents, and so on its depth, is {limits.MAX_TABLE_PARENTS}"
        )
    cell_count = prod(schema.arities[member] for member in (*parents, child))
    if cell_count > limits.MAX_SPARSE_TABLE_CELLS:
        raise LimitError(
            f"the tree of {name!r} expands to a table that is past the limit of "
            f"{limits.MAX_SPARSE_TABLE_CELLS:,} cells"
        )


class _TreeParser:
    """A preorder traversal that validates nodes, and collects their splits and their leaves."""

    def __init__(self, child: int, parents: tuple[int, ...], schema: Schema) -> None:
        self.splits: list[int] = []
        self.leaves: list[list[float]] = []
        self._leaf_paths: list[_TreePath] = []
        self._child_name = schema.names[child]
        self._state_count = schema.arities[child]
        self._parent_names = [schema.names[parent] for parent in parents]
        self._parent_states = [schema.states[parent] for parent in parents]

    def add_node(self, node: object, path: _TreePath) -> None:
        """Add `node`, which `path` leads to, and all its descendants."""
        match node:
            case list():
                self._add_leaf(node, path)
            case {"split": str(parent_name), "branches": dict(branches)}:
                self._add_split(parent_name, branches, path)
            case _:
                raise InputError(
                    f"{self._describe_node(path)} must be a list of probabilities, or "
                    '{"split": PARENT, "branches": {STATE: ...}}'
                )

    def describe_leaf(self, leaf_index: int) -> str:
        """Describe the location of the leaf with this `leaf_index`, for an error message."""
        return self._describe_node(self._leaf_paths[leaf_index])

    def _add_leaf(self, values: list[float], path: _TreePath) -> None:
        probabilities = []
        if all(type(value) in (int, float) for value in values):
            with suppress(OverflowError):  # an integer is too large for a float
                probabilities = list(map(float, values))
        if len(probabilities) != self._state_count:
            raise InputError(
                f"{self._describe_node(path)} must list "
                f"{format_count(self._state_count, 'number')}: a probability for each state"
            )
        self.splits.append(LEAF)
        self.leaves.append(probabilities)
        self._leaf_paths.append(path)

    def _add_split(self, parent_name: str, branches: JsonObject, path: _TreePath) -> None:
        if parent_name not in self._parent_names:
            raise InputError(
                f'{self._describe_node(path)} splits on {parent_name!r}, which is not in "parents"'
            )
        if parent_name in path:
            raise InputError(f"{self._describe_node(path)} splits on {parent_name!r} a second time")
        position = self._parent_names.index(parent_name)
        states = self._parent_states[position]
        if branches.keys() != set(states):
            raise InputError(
                f"{self._describe_node(path)} needs a branch for each state of {parent_name!r} "
                f"({format_labels(states)}); got {format_labels(branches) or 'none'}"
            )
        self.splits.append(position)
        for state in states:
            self.add_node(branches[state], path | {parent_name: state})

    def _describe_node(self, path: _TreePath) -> str:
        if not path:
            return f"the root of the tree of {self._child_name!r}"
        conditions = ", ".join(f"{name!r} = {state!r}" for name, state in path.items())
        return f"the node at {conditions} in the tree of {self._child_name!r}"
