"""`score`: the description length of a table under a given structure."""

from dataclasses import dataclass
from typing import Unpack

from mdlstudy._runtime.diagnostics import log_diagnostics
from mdlstudy._runtime.progress import report_progress
from mdlstudy.api.defaults import DEFAULT_CRITERION
from mdlstudy.api.learners import format_learner_title
from mdlstudy.api.networks import NetworkSource, kl, load_network
from mdlstudy.api.results import DiagnosedResult, format_notes
from mdlstudy.api.structures import StructureSource, derive_training_schema, parse_structure
from mdlstudy.criteria.python import FamilyFunction
from mdlstudy.graph.model_string import (
    format_model_string,
)
from mdlstudy.io.tables.datasets import TableSource, read_dataset
from mdlstudy.learners.builtin.hybrid import Hybrid
from mdlstudy.learners.forms import count_parameters
from mdlstudy.learners.given_structure import fit_structure
from mdlstudy.learners.registry import parse_criterion_learner
from mdlstudy.preprocessing.options import TableOptions


@dataclass(frozen=True)
class Score(DiagnosedResult):
    """The result of `score`.

    Attributes
    ----------
    criterion : str
        The criterion that `bits` is measured by.
    structure : str
        A model string, with the variables in order of name.
    bits : float
        The description length of the table under that structure.
    parameters, edges, rows : int
        The number of parameters, as in `Learned`, the number of edges, and the sample size.
    kl_bits : float or None
        The KL divergence from the truth to the fitted network, if a truth was given.
    notes : tuple of str
        How the table was read, and where its columns were cut.
    diagnostics : tuple of Diagnostic
        The notes as data. See `Learned`.
    """

    criterion: str
    structure: str
    bits: float
    parameters: int
    edges: int
    rows: int
    kl_bits: float | None
    notes: tuple[str, ...]


def score(
    data: TableSource,
    structure: StructureSource,
    *,
    criterion: str | FamilyFunction | None = None,
    fit: str | None = None,
    truth: NetworkSource | None = None,
    **table_options: Unpack[TableOptions],
) -> Score:
    """Score a structure on a table, in bits. Lower is better.

    Parameters
    ----------
    data : DataFrame, path or Dataset
        The table, in any form that `learn` reads.
    structure : str, mapping, Network or path
        A model string such as "[A][B|A]", each variable's parents, or a network. A network
        brings its bins, though under "hybrid" its numbers stay numbers. Otherwise any cuts
        are chosen for this structure.
    criterion, fit
        The criterion, by default "hybrid", and the estimator. See `learn`. `fit` changes only the
        KL divergence.
    truth : Network, path or str, optional
        Also measure the fitted network against this one. Its states, or else those of a network
        given as `structure`, count even if no row has them.
    **table_options
        How to read the table. See `learn`.

    Returns
    -------
    Score
        The bits, with the size of the structure.

    Examples
    --------
    >>> rows = mdlstudy.sample("asia", rows=5000, seed=1)
    >>> result = mdlstudy.score(rows, "asia", criterion="bic", truth="asia")
    >>> round(result.bits), round(result.kl_bits, 4)
    (16090, 0.0046)
    """
    if criterion is None:
        criterion = DEFAULT_CRITERION
    learner = parse_criterion_learner(criterion, fit)
    true_network = None if truth is None else load_network(truth)
    named_structure = parse_structure(structure)
    schema = derive_training_schema(
        true_network or named_structure.network, keeps_numbers=isinstance(learner, Hybrid)
    )
    with report_progress(None):
        dataset, reading_diagnostics = read_dataset(
            data, table_options, schema=schema, required_columns=named_structure.column_names
        )
        dag = named_structure.build_dag(dataset.schema.names)
        result = fit_structure(learner, dag, dataset)
        log_diagnostics(result.diagnostics)
        diagnostics = (*reading_diagnostics, *result.diagnostics)
        assert result.score is not None
        return Score(
            criterion=format_learner_title(criterion, learner),
            structure=format_model_string(dag, dataset.schema.names),
            bits=result.score,
            parameters=count_parameters(result),
            edges=dag.edge_count,
            rows=dataset.size,
            kl_bits=kl(true_network, result.model) if true_network else None,
            notes=format_notes(diagnostics),
            diagnostics=diagnostics,
        )
