"""Random networks that serve as the truths of a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from string import ascii_uppercase
from typing import Literal, NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import FloatArray, IntArray
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.rng import RngPurpose, create_rng
from mdlstudy.graph.dag import Dag
from mdlstudy.model.network import Network
from mdlstudy.simulate.dags import count_max_edges, sample_dag
from mdlstudy.simulate.gaussian import (
    GAUSSIAN_NETWORKS,
    GaussianFamily,
    GaussianNetwork,
    read_gaussian_network,
    sample_numeric_family,
)

type TrueNetwork = Network | GaussianNetwork

PROBABILITY_STEPS = 32  # the probabilities of the paper's truths are multiples of 1/32
_PILOT_ROWS = 2000  # on which the numeric variables of a random truth are standardized


def read_true_network(source: str) -> TrueNetwork:
    """Read the file or standard network `source`, which may be Gaussian."""
    if source in GAUSSIAN_NETWORKS:
        return read_gaussian_network(source)
    from mdlstudy.io.networks.files import read_single_network

    return read_single_network(source)


class TruthShape(NamedTuple):
    """A truth without its tables."""

    dag: Dag
    arities: list[int]  # 1 for a numeric variable
    rng: np.random.Generator  # in the state from which the tables are drawn


@dataclass(frozen=True)
class RandomTruths:
    """A distribution over networks, by default the paper's.

    Its fields are keys of a study's config, which docs/method.md defines.
    """

    variables: int
    states: int | Sequence[int] = 2  # or the minimum and the maximum
    edges: int | None = None  # by default, successive truths cycle through every edge count
    max_parents: int | None = None
    concentration: float | None = None
    tables: Literal["full", "tree"] = "full"
    distribution: Literal["categorical", "gaussian", "mixed"] = "categorical"

    def __post_init__(self) -> None:
        max_edge_count = count_max_edges(self.variables, self.max_parents)
        if self.edges is not None and self.edges > max_edge_count:
            subject = f"{self.variables} variables"
            if self.max_parents is not None:
                subject += f" with at most {self.max_parents} parents"
            raise InputError(f"{subject} have at most {max_edge_count} edges")
        if self.min_arity > self.max_arity:
            raise InputError(
                f"states must be [minimum, maximum]; got [{self.min_arity}, {self.max_arity}]"
            )

    @property
    def cycle_length(self) -> int:
        """The number of possible edge counts."""
        return count_max_edges(self.variables, self.max_parents) + 1

    @property
    def min_arity(self) -> int:
        """The smallest number of states that a variable can have."""
        return self.states if isinstance(self.states, int) else self.states[0]

    @property
    def max_arity(self) -> int:
        """The largest number of states that a variable can have."""
        return self.states if isinstance(self.states, int) else self.states[1]

    def generate_shape(self, truth_index: int, seed: int) -> TruthShape:
        """Generate the DAG and arities of one truth, or reject a table that is past the limit."""
        rng = create_rng(seed, RngPurpose.TRUTH, self.variables, truth_index)
        edge_count = truth_index % self.cycle_length if self.edges is None else self.edges
        dag = sample_dag(self.variables, edge_count, rng, self.max_parents)
        arities = [self.max_arity] * self.variables
        if self.min_arity < self.max_arity:
            arities = rng.integers(self.min_arity, self.max_arity + 1, self.variables).tolist()
        if self.distribution != "categorical":
            categorical_count = self.variables // 2 if self.distribution == "mixed" else 0
            for variable in _sample_topological_order(dag, rng)[categorical_count:]:
                arities[variable] = 1
        if dag.find_largest_table(arities).cell_count > limits.MAX_TABLE_CELLS:
            raise self._create_table_limit_error(truth_index)
        return TruthShape(dag, arities, rng)

    def _create_table_limit_error(self, truth_index: int) -> LimitError:
        hint = "set max_parents among the truths' keys"
        if self.edges is None:
            hint = f"later ones have more edges, so set a count of at most {truth_index}, or {hint}"
        return LimitError(
            f"truth {truth_index} has a table of more than {limits.MAX_TABLE_CELLS:,} cells: {hint}"
        )

    def generate_network(self, truth_index: int, seed: int) -> Network:
        """Generate the categorical truth with this `truth_index`. It depends on no other truth."""
        dag, arities, rng = self.generate_shape(truth_index, seed)
        tables = tuple(
            self._sample_table([arities[parent] for parent in parents], arity, rng)
            for arity, parents in zip(arities, dag.parents, strict=True)
        )
        states = tuple(tuple(map(str, range(arity))) for arity in arities)
        return Network(_create_names(self.variables), states, dag.parents, tables)

    def generate_truth(self, truth_index: int, seed: int) -> TrueNetwork:
        """Generate the truth with this `truth_index`, with any numeric variables."""
        if self.distribution == "categorical":
            return self.generate_network(truth_index, seed)
        dag, arities, rng = self.generate_shape(truth_index, seed)
        names = _create_names(self.variables)
        pilot = np.zeros((self.variables, _PILOT_ROWS))
        families = {}
        for child in dag.sort_topologically():
            parents = dag.get_parents(child)
            if arities[child] == 1:
                family = sample_numeric_family(names[child], parents, arities, pilot, rng)
            else:
                parent_arities = [arities[parent] for parent in parents]
                table = self._sample_table(parent_arities, arities[child], rng)
                family = GaussianFamily(names[child], parents, table.tolist())
            pilot[child] = family.sample(pilot, arities, rng)
            families[child] = family
        return GaussianNetwork([families[child] for child in range(self.variables)])

    def _sample_table(
        self, parent_arities: Sequence[int], arity: int, rng: np.random.Generator
    ) -> FloatArray:
        if self.tables == "full":
            return self._sample_table_rows(prod(parent_arities), arity, rng)
        leaf_indices = _sample_leaf_indices(parent_arities, rng)
        leaf_count = int(leaf_indices.max()) + 1
        return self._sample_table_rows(leaf_count, arity, rng)[leaf_indices]

    def _sample_table_rows(
        self, row_count: int, arity: int, rng: np.random.Generator
    ) -> FloatArray:
        if self.concentration is not None or self.max_arity != 2:
            return rng.dirichlet([self.concentration or 1.0] * arity, row_count)
        numerators = rng.integers(0, PROBABILITY_STEPS + 1, size=row_count)
        probabilities_of_one = numerators / PROBABILITY_STEPS
        return np.column_stack([1 - probabilities_of_one, probabilities_of_one])


def _sample_topological_order(dag: Dag, rng: np.random.Generator) -> list[int]:
    """Order the variables with parents before children, and without regard to their indices."""
    variables = rng.permutation(dag.variable_count).tolist()
    return sorted(variables, key=lambda variable: len(dag.get_ancestral_set([variable])))


def _sample_leaf_indices(parent_arities: Sequence[int], rng: np.random.Generator) -> IntArray:
    """Draw a tree by splitting a random leaf on each parent, and return each table row's leaf."""
    leaf_indices = np.zeros(parent_arities, np.int64)
    leaf_count = 1
    for position in rng.permutation(len(parent_arities)).tolist():
        split_leaf = rng.integers(leaf_count)
        leaves_by_state = leaf_indices.swapaxes(0, position)
        for state in range(1, parent_arities[position]):
            branch = leaves_by_state[state : state + 1]  # a slice, so that it is always a view
            branch[branch == split_leaf] = leaf_count
            leaf_count += 1
    return leaf_indices.ravel()


def _create_names(variable_count: int) -> tuple[str, ...]:
    """Create variable names whose alphabetical order is their index order."""
    if variable_count <= len(ascii_uppercase):
        return tuple(ascii_uppercase[:variable_count])
    digit_count = len(str(variable_count))
    return tuple(f"X{index:0{digit_count}}" for index in range(variable_count))
