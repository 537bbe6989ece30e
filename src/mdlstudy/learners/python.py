"""A user's learner: a plain Python function from a DataFrame to a graph or a network."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import IntArray
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError, create_unknown_name_error, prefix_errors
from mdlstudy._runtime.messages import format_labels
from mdlstudy._runtime.timeouts import enforce_timeout
from mdlstudy._runtime.user_code import UserFunction
from mdlstudy.counting.cache import CountCache
from mdlstudy.data.dataset import Dataset
from mdlstudy.data.schema import BaseSchema
from mdlstudy.estimators.required_edges import bind_required_edges
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.digraph import Digraph, IndexEdge
from mdlstudy.graph.equivalence import Pdag, extend_to_dag, get_directed_edges
from mdlstudy.graph.model_string import get_parent_names
from mdlstudy.learners.base import ESTIMATOR_OPTION, Learner
from mdlstudy.learners.program import Program, ProgramError
from mdlstudy.learners.result import LearningResult
from mdlstudy.model.network import Network

LearnerFunction = Callable[..., Any]

_ACCEPTED_TYPES = (
    "a mapping from each variable to its parents, a list of edges, an adjacency matrix, "
    "or a Network"
)
_NO_EXTENSION = Diagnostic(
    "no_extension", "the learner's undirected edges could be directed only by making a new collider"
)


@dataclass(frozen=True)
class PythonLearner(Learner):
    """The learner that calls `function` with the rows, its options, and any `seed` it takes."""

    function: UserFunction
    refits_networks: bool = False  # the user named the estimator, so it replaces returned tables
    timeout: float | None = None  # seconds for one call of `function`

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def options(self) -> dict[str, str]:
        options = dict(self.function.options)
        if self.refits_networks:
            options[ESTIMATOR_OPTION] = str(self.estimator)
        return options

    def check(self, arities: Sequence[int], constraints: Constraints) -> None:
        with prefix_errors(f"learner {self}"):
            self.function.check_signature("seed")
            if isinstance(self.function.source, Program):
                self.function.source.check_executable()

    def learn(
        self, dataset: Dataset, constraints: Constraints, rng: Generator, count_cache: CountCache
    ) -> LearningResult:
        limits.check_data_shape(dataset.size, dataset.variable_count)
        with prefix_errors(f"learner {self}"):
            seed = int(rng.integers(2**31))
            output = self._call_function(dataset, _sample_row_indices(dataset, rng), seed)
            if isinstance(output, Network) and not self.refits_networks:
                result = self._adopt_network(output, count_cache)
            else:
                result = self._fit_graph(_parse_graph(output, dataset.schema), rng, count_cache)
        self.check_dag(result.dominant_dag, dataset.arities, constraints)
        return replace(result, estimator=bind_required_edges(self.estimator, constraints.required))

    def fit_dag(self, dag: Dag, rng: Generator, count_cache: CountCache) -> LearningResult:
        """Fit the `dag` that the function's output gives."""
        return LearningResult.from_dag(dag, self.estimator, count_cache)

    def _call_function(self, dataset: Dataset, row_indices: IntArray | None, seed: int) -> object:
        """Call the function on a DataFrame of the rows at `row_indices`, or else of all rows."""
        frame = dataset.to_frame()
        if row_indices is not None:
            frame = frame.take(row_indices).reset_index(drop=True)
        with enforce_timeout(self.timeout) if self.timeout else nullcontext():
            try:
                with redirect_stdout(sys.stderr):  # standard output is for results
                    output = self.function.call(frame, seed=seed)
                    return list(output) if isinstance(output, Iterator) else output
            except KeyboardInterrupt, ProgramError:
                raise
            except BaseException as error:  # even `sys.exit(0)` must not count as success
                raise InputError(f"raised {self.function.format_error(error)}") from None

    def _adopt_network(self, network: Network, count_cache: CountCache) -> LearningResult:
        """Use the user's `network`, with its own distributions, as the model."""
        schema = count_cache.dataset.schema
        _check_states_are_covered(network, schema)
        aligned_network = network.align_to_schema(schema)
        result = LearningResult.from_dag(aligned_network.dag, self.estimator, count_cache)
        return replace(result, explicit_model=aligned_network, returned_graph=aligned_network.dag)

    def _fit_graph(self, graph: Digraph, rng: Generator, count_cache: CountCache) -> LearningResult:
        """Orient the undirected edges of `graph`, and fit the resulting DAG."""
        dataset = count_cache.dataset
        directed_edges = get_directed_edges(graph)
        directed_edges.check_acyclic(dataset.schema.names)
        dag, is_consistent = extend_to_dag(graph)
        for child, parents in enumerate(
            dag.parents
        ):  # tables are fitted lazily, so check them here
            with prefix_errors(f"the variable {dataset.schema.names[child]!r}"):
                dataset.get_table_shape(child, parents)
        result = replace(self.fit_dag(dag, rng, count_cache), returned_graph=graph)
        if is_consistent:
            return result
        pdag = Pdag.from_graphs(dag, directed_edges)
        return replace(result, unextendable_pdag=pdag, diagnostics=(_NO_EXTENSION,))


def _sample_row_indices(dataset: Dataset, rng: Generator) -> IntArray | None:
    """Select an unweighted sample of the population, or return None if there are no weights."""
    weights = dataset.weights
    if weights is None:
        return None
    if not dataset.has_sampling_weights:
        return np.arange(dataset.row_count).repeat(weights.astype(np.int64))
    # Rejection sampling, since a repeated row would look like independent evidence.
    return np.flatnonzero(rng.random(dataset.row_count) * weights.max() < weights)


def _check_states_are_covered(network: Network, schema: BaseSchema) -> None:
    """Reject a `network` that lacks a state which its variable has in `schema`."""
    data_states_by_name = dict(zip(schema.names, schema.states, strict=True))
    for name, states in zip(network.names, network.states, strict=True):
        if absent_states := set(data_states_by_name.get(name, ())) - set(states):
            raise InputError(
                f"its network lacks the state {format_labels(sorted(absent_states))} of {name!r}, "
                "which would get probability 0: keep every category, or add fit=laplace"
            )


def _parse_graph(output: object, schema: BaseSchema) -> Digraph:
    """Convert a function's `output` to a graph, in which an undirected edge points both ways."""
    edges = [_parse_edge(edge, schema) for edge in _extract_edges(output, schema)]
    return Digraph.from_edges(len(schema.names), edges)


def _parse_edge(edge: Any, schema: BaseSchema) -> IndexEdge:
    is_sequence = isinstance(edge, Sequence | np.ndarray) and not isinstance(edge, str)
    if not is_sequence or len(edge) != 2:
        raise InputError(
            f"returned the edge {edge!r}, which is not a pair: expected {_ACCEPTED_TYPES}"
        )
    for name in edge:
        if not isinstance(name, str) or name not in schema.index_by_name:
            raise create_unknown_name_error("variable", str(name), schema.names)
    parent_name, child_name = edge
    if parent_name == child_name:
        raise InputError(f"returned an edge from {parent_name!r} to itself")
    return schema.index_by_name[parent_name], schema.index_by_name[child_name]


def _extract_edges(output: Any, schema: BaseSchema) -> Iterable[Any]:
    if isinstance(output, Network):
        return _convert_parent_mapping(get_parent_names(output.dag, output.names), schema)
    if (matrix_edges := _convert_matrix(output, schema)) is not None:
        return matrix_edges
    if callable(getattr(output, "is_directed", None)) and output.is_directed():
        return list(output.edges())
    # NetworkX's edge view, which pgmpy returns, is a mapping whose keys are the edges.
    if isinstance(output, Mapping) and not all(isinstance(key, tuple) for key in output):
        return _convert_parent_mapping(output, schema)
    if isinstance(output, str) or not isinstance(output, Iterable):
        raise InputError(f"returned a {type(output).__name__}: expected {_ACCEPTED_TYPES}")
    return output


def _convert_matrix(output: Any, schema: BaseSchema) -> list[tuple[Any, Any]] | None:
    """List the edges from rows to columns, or return None if `output` is no matrix of numbers."""
    import pandas as pd

    if not isinstance(output, list | np.ndarray | pd.DataFrame):
        return None
    try:
        matrix = np.asarray(output)
    except ValueError:  # a ragged list
        return None
    variable_count = len(schema.names)
    if matrix.dtype.kind not in "biuf" or matrix.shape != (variable_count, variable_count):
        return None
    if not np.isin(matrix, (0, 1)).all():
        raise InputError("returned an adjacency matrix with values other than 0 and 1")
    parent_names = child_names = schema.names
    if isinstance(output, pd.DataFrame) and not isinstance(output.columns, pd.RangeIndex):
        child_names = tuple(output.columns)
        has_row_names = not isinstance(output.index, pd.RangeIndex)
        parent_names = tuple(output.index) if has_row_names else child_names
    return [(parent_names[row], child_names[column]) for row, column in np.argwhere(matrix)]


def _convert_parent_mapping(
    parents_by_child: Mapping[Any, Any], schema: BaseSchema
) -> list[tuple[Any, Any]]:
    """Convert a mapping that must have the parents of every variable to a list of edges."""
    variable_names = schema.index_by_name.keys()
    if unknown_names := sorted(map(str, parents_by_child.keys() - variable_names)):
        raise create_unknown_name_error("variable", unknown_names[0], schema.names)
    if absent_names := sorted(variable_names - parents_by_child.keys()):
        raise InputError(
            f"returned a mapping that lacks {format_labels(absent_names)}: a variable without "
            "parents needs an empty list"
        )
    edges: list[tuple[Any, Any]] = []
    for child, parents in parents_by_child.items():
        if isinstance(parents, str) or not isinstance(parents, Iterable):
            raise InputError(f"returned {parents!r} as the parents of {child!r}, and not a list")
        edges.extend((parent, child) for parent in parents)
    return edges
