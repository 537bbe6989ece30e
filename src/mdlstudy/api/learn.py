"""`learn`: read a table, fit a model to it, and describe the result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

from mdlstudy._runtime.diagnostics import Diagnostic, log_diagnostics
from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_count
from mdlstudy._runtime.progress import (
    ProgressCallback,
    checkpoint,
    report_progress,
    scale_progress,
    suppress_progress,
)
from mdlstudy._runtime.rng import create_rng
from mdlstudy._runtime.threads import use_threads
from mdlstudy._runtime.user_code import contains_user_code
from mdlstudy.api.constraints import NamedEdges, build_constraints
from mdlstudy.api.defaults import DEFAULT_TABLE_CRITERION, SearchName, select_default_criterion
from mdlstudy.api.edges import Edge, describe_edges, diagnose_convergence
from mdlstudy.api.learners import create_search_strategy, format_learner_title
from mdlstudy.api.report.wording import GIVEN_STRUCTURE_TITLE
from mdlstudy.api.results import DiagnosedResult, format_notes
from mdlstudy.api.structures import (
    NamedStructure,
    StructureSource,
    derive_training_schema,
    parse_structure,
)
from mdlstudy.api.tiers import Tiers
from mdlstudy.criteria.builtin.adaptive import Adaptive
from mdlstudy.criteria.python import FamilyFunction
from mdlstudy.data.dataset import Dataset
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.digraph import IndexEdge
from mdlstudy.graph.model_string import format_model_string, get_parent_names
from mdlstudy.io.tables.datasets import TableSource, read_dataset
from mdlstudy.learners.averaging import resolve_averaging
from mdlstudy.learners.base import Learner, describe_violation
from mdlstudy.learners.discretization.views import compute_min_arities
from mdlstudy.learners.forms import Form, count_parameters, list_forms
from mdlstudy.learners.given_structure import CriterionLearner, fit_structure
from mdlstudy.learners.hybrid.result import HybridResult
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.learners.python import LearnerFunction
from mdlstudy.learners.registry import parse_criterion_learner, parse_learner, parse_user_learner
from mdlstudy.learners.result import LearningResult
from mdlstudy.learners.score_based import ScoreBasedLearner
from mdlstudy.learners.table_limit import check_table_limit
from mdlstudy.learners.uncertainty import create_reported_model
from mdlstudy.model.average import Average
from mdlstudy.model.network import Network
from mdlstudy.posterior.edges import EdgeProbabilities, compute_edge_probabilities
from mdlstudy.preprocessing.options import TableOptions
from mdlstudy.search.strategies import SearchStrategy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POSTERIOR_COST = 1  # of the edge probabilities, in the units of `Learner.relative_cost`


@dataclass(frozen=True)
class Learned(DiagnosedResult):
    """The result of `learn`. A notebook shows its graph, with each variable's distribution.

    Attributes
    ----------
    learner : str
        The learner or criterion that chose the structure, or "given" for a structure of your own.
    criterion : str
        The criterion that `bits` is measured by. For a baseline, it is "adaptive".
    structure : str
        A model string such as "[A][B|A][C|A:B]", with the variables in order of name.
    parents : dict
        Each variable's parents.
    forms : dict
        Each variable's form: "table" or "regression". Only the criterion "hybrid" has regressions.
    bits : float
        The structure's score. Fewer bits are better.
    optimal : bool
        Whether the structure is proven to have the lowest score within the constraints, given the
        bins. It is False if missing values were estimated, or if a table past the limit on cells
        was found to save bits.
    lower_bound : float or None
        No structure within the constraints has fewer bits, given the bins. It is `bits` if that is
        optimal, and None if the search proved nothing.
    discretized : tuple of str
        The columns whose cuts were chosen along with the structure. `network.schema` has them.
    parameters, rows : int
        The number of free probabilities in full tables and of coefficients in regressions, and
        the sample size.
    edges : tuple of Edge
        In descending order of the bits saved. For an average: every pair whose probability is above
        1%, the most probable first.
    probability_error : float or None
        The largest estimated sampling error of any pair's probability: 0 if nothing was sampled,
        and None if they were not requested. It omits the error of the approximate scores that
        "hybrid" uses for numbers and regressions, so there 0 does not mean exact.
    notes : tuple of str
        How the table was read, and where its columns were cut.
    diagnostics : tuple of Diagnostic
        The notes as data: each has a `kind`, and the `columns`, `values` and `parameters` that it
        concerns.
    network : Network or Average
        The structure with its fitted tables; or the average, if one was requested. The fields from
        `structure` to `parameters` are then those of the best single network.
    """

    learner: str
    criterion: str
    structure: str
    parents: dict[str, list[str]]
    forms: dict[str, Form]
    bits: float
    optimal: bool
    lower_bound: float | None
    discretized: tuple[str, ...]
    parameters: int
    rows: int
    edges: tuple[Edge, ...]
    probability_error: float | None
    notes: tuple[str, ...]
    network: Network | Average = field(compare=False)

    def __repr__(self) -> str:
        variables = format_count(len(self.parents), "variable")
        edges = format_count(sum(map(len, self.parents.values())), "edge")
        return f"<Learned: {variables}, {edges}, {self.bits:,.1f} bits under {self.criterion}>"

    def _repr_svg_(self) -> str | None:
        # The modules that draw are imported on use, so that `learn` starts without them.
        from mdlstudy.api.report.graphs import draw_notebook_graph

        return draw_notebook_graph(self)

    def plot(self) -> "Figure":
        """Draw the graph, with the probabilities of its edges.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> learned = mdlstudy.learn(mdlstudy.sample("asia", rows=500), criterion="bic")
        >>> learned.plot().savefig("asia.png", dpi=200)
        """
        from mdlstudy.api.report.graphs import plot_result

        return plot_result(self)

    def write_report(
        self, path: str | Path, *, title: str = "Bayesian network", overwrite: bool = False
    ) -> None:
        """Write an HTML page: the graph, its edges, each family, and the notes.

        Parameters
        ----------
        path : str or Path
            It ends in `.html`. The page is self-contained, and holds no training rows.
        title : str
            The page's heading.
        overwrite : bool
            Whether to replace an existing file. If not, that is a FileExistsError.

        Examples
        --------
        >>> learned = mdlstudy.learn(mdlstudy.sample("asia", rows=500), criterion="bic")
        >>> learned.write_report("asia.html", title="Chest clinic")
        """
        from mdlstudy.api.report.document import write_report

        write_report(self, Path(path), title=title, notes=self.notes, overwrite=overwrite)


def learn(
    data: TableSource,
    *,
    criterion: str | FamilyFunction | None = None,
    learner: str | LearnerFunction | None = None,
    structure: StructureSource | None = None,
    fit: str | None = None,
    average: bool = False,
    probabilities: bool = True,
    search: SearchName = "auto",
    required: NamedEdges = (),
    forbidden: NamedEdges = (),
    tiers: Tiers = (),
    max_parents: int | None = None,
    max_cells: int | None = None,
    effort: float = 1.0,
    seed: int = 0,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    **table_options: Unpack[TableOptions],
) -> Learned:
    """Find the structure that describes a table in the fewest bits, and fit it.

    By default each variable is a table or a regression on its parents. Other criteria cut numbers
    and dates into bins where that saves most bits. Missing values are estimated, and identifiers
    and free text are left out. The result's `notes` say what was done, and are logged to the logger
    "mdlstudy". The order of rows and columns never changes the result.

    Parameters
    ----------
    data : DataFrame, path or Dataset
        A row for each case and a column for each variable. A file may be delimited text, a
        workbook, Parquet or ARFF, and a standard name such as "zoo" stands for that table. A
        DataFrame's index is ignored.
    criterion : str or function, optional
        What to minimise: "adaptive", "aic", "bdeu", "bic", "fnml", "hybrid", "k2", "loglik",
        "loo", "mdl", "mdl_default", "mdl_tree" or "qnml", with any options, as in "bdeu(ess=10)".
        Under "hybrid" each family is a table or a regression; under the others it is a table. Your
        own is a function from a `Family` to its bits, or "FILE.py:FUNCTION". The learners
        "chow_liu", "complete", "independent" and "mixture" work too. The default is "hybrid", or
        "adaptive" with `search="exact"` or a `learner`.
    learner : str or function, optional
        In place of a search, a function of your own from a DataFrame to a graph or a network, or
        "FILE.py:FUNCTION". The criterion then only scores the result.
    structure : str, mapping, Network or path, optional
        In place of a search, fit this structure, in any form that `score` takes. Its edges are
        fitted as required ones, so their effects are not shrunk.
    fit : str, optional
        The estimator of the tables, unless the criterion names one: "laplace", "kt", "bdeu", "snml"
        or "adaptive". By default "adaptive" for that criterion and "hybrid", and else "laplace".
    average : bool
        Learn an average of many networks, which usually predicts better than one.
    probabilities : bool
        Give each edge its posterior probability under `hybrid`, or else under `adaptive`.
    search : {"auto", "exact", "local"}
        "exact" proves the structure optimal, or stops at a limit. "local" is quick and proves
        nothing. "auto" is exact where that takes a few seconds at most. "hybrid" has no exact
        search.
    required, forbidden : list of edges
        Edges that the network must have, and must not have. An edge is `(parent, child)` or
        "parent->child", and "*" stands for every variable.
    tiers : list of lists of str
        The variables in time order, as in `[["sex", "age"], ["drug"], ["*"]]`. No edge goes from a
        later tier to an earlier one. "*" stands for every other variable; without it, a variable
        in no tier is unconstrained.
    max_parents : int, optional
        The maximum number of parents of any variable.
    max_cells : int, optional
        The maximum number of probabilities in any variable's table, up to 16,777,216. Without it,
        searches keep to 65,536, or 16 for each row of the data, or what one edge or the required
        edges need, whichever is largest.
    effort : float
        Scales the work of local search, of a proof past 25 variables, and of sampling the edges'
        probabilities. 0 is plain hill climbing.
    seed : int
        Fixes every random choice.
    threads : int, optional
        By default one for each core, and at most `OMP_NUM_THREADS`. It never changes the result.
    progress : function, optional
        Called with the completed fraction. An exception that it raises ends the search.
    **table_options
        How to read the table: any of the other parameters below.

    Returns
    -------
    Learned
        The structure, its score and its edges. Its `network` is the fitted model.

    Other Parameters
    ----------------
    ignore : list of str
        Columns to leave out.
    keep : list of str
        Columns to use with each label as a state, even if they look like numbers, identifiers or
        free text.
    cut : mapping or list of str
        Where to cut some columns, as `{"age": [12, 18]}` or `["age=12,18"]`. A cut belongs to the
        bin below it.
    bins : int
        Cut the other numbers and dates at quantiles, into this many bins. 0 cuts nothing.
    missing : {"estimate", "state", "drop"}
        Estimate a missing value from the rest of its row, which is the default; make it a state of
        its own; or drop its row.
    na : list
        More markers of a missing value, such as -99. "" among them turns off the default markers.
    weights : str
        The column of each row's weight. "" says that there is none.
    weight_type : {"frequency", "sampling"}
        Whether a weight is a number of observations, or one respondent's survey weight. By default,
        fractions are sampling weights, and integers on distinct rows are frequencies.
    case : {"stop", "merge", "keep"}
        For labels that differ only in case: raise an error that names them, which is the default;
        merge them; or keep them apart.
    decimal : {"point", "comma"}
        The decimal mark, where a number such as "1.234" is ambiguous.
    percent : {"fraction", "points"}
        Whether 50% is 0.5 or 50 when it is written without the sign, where both fit.
    date_order : {"dmy", "mdy", "ymd"}
        The order of day, month and year, where a date such as "01/02/24" is ambiguous.
    latest_year : int
        The latest year that two digits can stand for. With 2030, 31 means 1931.
    time_format : {"h:mm", "mm:ss"}
        Whether a time such as 58:12 has hours and minutes, or minutes and seconds.
    duration_unit : {"day", "hour", "minute", "second"}
        The unit of plain numbers, where either a model or its new rows have durations.
    no_header : bool
        The file's first row is data. The columns are named V1, V2 and so on.
    header_row : int
        The file's row that names the columns, from 1. Every row below it is read as data.
    delimiter, encoding, sheet : str
        The file's delimiter, its encoding or its sheet, if that is not detected.

    Raises
    ------
    InputError
        If the table or an option is invalid, or if the table is ambiguous.
    LimitError
        If the table or the search is past a limit.

    Examples
    --------
    >>> rows = mdlstudy.sample("asia", rows=5000, seed=1)
    >>> learned = mdlstudy.learn(rows, criterion="bic(fit=kt)", forbidden=["*->smoke"])
    >>> learned.parents["lung"], learned.optimal
    (['smoke'], True)
    """
    strategy = create_search_strategy(search, effort, thorough=True)
    if criterion is None:
        criterion = select_default_criterion(search, has_user_learner=learner is not None)
    rng = create_rng(seed)
    named_structure = None if structure is None else parse_structure(structure)
    if named_structure:
        resolved = _resolve_structure_learner(criterion, learner, fit=fit, average=average)
    else:
        resolved = _resolve_learner(criterion, learner, strategy, fit=fit, average=average)
    serial = contains_user_code(resolved.learner)
    with report_progress(progress), use_threads(threads, serial=serial):
        dataset, reading_diagnostics = _read_training_dataset(
            data, table_options, named_structure, resolved.learner
        )
        constraints = build_constraints(
            dataset,
            required=required,
            forbidden=forbidden,
            tiers=tiers,
            max_parents=max_parents,
            max_cells=max_cells,
        )
        fitting_fraction = _estimate_fitting_fraction(resolved.learner, probabilities)
        with scale_progress(0, fitting_fraction):
            if named_structure:
                result = _fit_named_structure(named_structure, resolved, dataset, constraints, seed)
            else:
                resolved.learner.check(compute_min_arities(dataset), constraints)
                result = fit_model(resolved.learner, dataset, constraints, rng)
                result = check_table_limit(result, constraints)
        posterior = None
        if probabilities:
            with scale_progress(fitting_fraction, 1):
                posterior = _compute_edge_posterior(result, constraints, seed, effort)
        checkpoint(1.0)
        fitting_diagnostics = (*result.diagnostics, *diagnose_convergence(posterior))
        log_diagnostics(fitting_diagnostics)
        diagnostics = (*reading_diagnostics, *fitting_diagnostics)
        with suppress_progress():
            score = _score_result(result, resolved, dataset, seed)
            return _describe_result(
                result, dataset, resolved, score, constraints, posterior, diagnostics
            )


class _ResolvedLearner(NamedTuple):
    """The learner that the keywords of `learn` select, and how its result is scored and named."""

    learner: Learner
    title: str
    scoring_learner: CriterionLearner  # scores a structure that no criterion chose
    has_given_structure: bool = False


def _resolve_learner(
    criterion: str | FamilyFunction,
    user_learner: str | LearnerFunction | None,
    strategy: SearchStrategy,
    *,
    fit: str | None,
    average: bool,
) -> _ResolvedLearner:
    """Parse `user_learner` if there is one, or else `criterion`, and apply `average` to it."""
    if user_learner is None:
        scoring_learner = parse_criterion_learner(DEFAULT_TABLE_CRITERION)
        base_learner = parse_learner(criterion, strategy, fit)
        title = format_learner_title(criterion, base_learner)
    else:
        scoring_learner = parse_criterion_learner(criterion)
        base_learner = parse_user_learner(user_learner, fit)
        title = format_learner_title(user_learner, base_learner)
    learner = resolve_averaging(base_learner, average, strategy, fit)
    if learner is not base_learner:
        title = str(learner)
    return _ResolvedLearner(learner, title, scoring_learner)


def _resolve_structure_learner(
    criterion: str | FamilyFunction,
    user_learner: str | LearnerFunction | None,
    *,
    fit: str | None,
    average: bool,
) -> _ResolvedLearner:
    """Parse the `criterion` that fits a given structure, and reject options that choose one."""
    if user_learner is not None or average:
        conflicting_option = Option("average") if average else Option("learner")
        raise InputError(t"pass {Option('structure')} or {conflicting_option}, not both")
    learner = parse_criterion_learner(criterion, fit)
    return _ResolvedLearner(learner, format_learner_title(criterion, learner), learner, True)


def _read_training_dataset(
    data: TableSource, options: TableOptions, structure: NamedStructure | None, learner: Learner
) -> tuple[Dataset, tuple[Diagnostic, ...]]:
    """Read `data`, with the variables of `structure` if there is one."""
    if structure is None:
        return read_dataset(data, options)
    schema = derive_training_schema(structure.network, keeps_numbers=learner.accepts_raw_data)
    return read_dataset(data, options, schema=schema, required_columns=structure.column_names)


def _fit_named_structure(
    structure: NamedStructure,
    resolved: _ResolvedLearner,
    dataset: Dataset,
    constraints: Constraints,
    seed: int,
) -> LearningResult:
    """Fit `structure`, which must satisfy `constraints`, without shrinking its edges."""
    dag = structure.build_dag(dataset.schema.names)
    if violation := describe_violation(dag, compute_min_arities(dataset), constraints):
        raise InputError(t"{Option('structure')} {violation}")
    return fit_structure(resolved.scoring_learner, dag, dataset, seed, requires_edges=True)


def _estimate_fitting_fraction(learner: Learner, has_posterior: bool) -> float:
    """Estimate the fraction of the progress that fitting `learner` takes."""
    if not has_posterior:
        return 1.0
    return learner.relative_cost / (learner.relative_cost + _POSTERIOR_COST)


def _compute_edge_posterior(
    result: LearningResult, constraints: Constraints, seed: int, effort: float
) -> EdgeProbabilities:
    """Compute edge probabilities on the completed rows of `result`."""
    assert result.dag is not None
    scorer = result.create_posterior_scorer()
    return compute_edge_probabilities(scorer, constraints, result.dag, create_rng(seed), effort)


class _StructureScore(NamedTuple):
    """The bits of a result's DAG under `criterion`, and what each of its edges saves."""

    criterion: str
    bits: float
    edge_savings: dict[IndexEdge, float]


def _score_result(
    result: LearningResult, resolved: _ResolvedLearner, dataset: Dataset, seed: int
) -> _StructureScore:
    """Score `result` by the criterion that chose it, or else by `resolved.scoring_learner`."""
    scoring_learner = resolved.scoring_learner
    criterion = result.criterion
    if criterion is None and not isinstance(result, HybridResult):
        if isinstance(scoring_learner, ScoreBasedLearner):
            criterion = scoring_learner.criterion
        else:
            result = fit_structure(scoring_learner, result.dominant_dag, dataset, seed)
    title = str(criterion or "hybrid")
    criterion = criterion or Adaptive()  # a `HybridResult` does not read it
    # Unlike `result.score`, this uses no lattice, so it agrees with `score` to the last digit.
    bits = result.compute_score(criterion)
    return _StructureScore(title, bits, result.compute_edge_savings(criterion))


def _describe_result(
    result: LearningResult,
    dataset: Dataset,
    resolved: _ResolvedLearner,
    score: _StructureScore,
    constraints: Constraints,
    posterior: EdgeProbabilities | None,
    diagnostics: tuple[Diagnostic, ...],
) -> Learned:
    """Convert `result` to the public type, which names variables and holds no training data."""
    assert result.dag is not None
    names = result.dataset.schema.names
    return Learned(
        learner=GIVEN_STRUCTURE_TITLE if resolved.has_given_structure else resolved.title,
        criterion=resolved.title if resolved.learner.is_criterion else score.criterion,
        structure=format_model_string(result.dag, names),
        parents=get_parent_names(result.dag, names),
        forms=dict(zip(names, list_forms(result), strict=True)),
        bits=score.bits,
        optimal=result.is_optimal,
        lower_bound=score.bits if result.is_optimal else result.lower_bound,
        discretized=tuple(names[variable] for variable in result.discretized_variables),
        parameters=count_parameters(result),
        rows=result.dataset.size,
        edges=describe_edges(result, score.edge_savings, constraints, posterior),
        probability_error=(posterior.standard_error or 0.0) if posterior else None,
        notes=format_notes(diagnostics),
        network=create_reported_model(result, dataset),
        diagnostics=diagnostics,
    )
