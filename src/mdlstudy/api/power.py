"""`power`: what a sample of a given size would reveal of a known network."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

from mdlstudy._runtime import limits
from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.messages import Option
from mdlstudy._runtime.progress import ProgressCallback, report_progress
from mdlstudy.analysis.required_sizes import find_required_sizes
from mdlstudy.api.learners import format_learner_title
from mdlstudy.api.networks import NetworkSource, load_network
from mdlstudy.api.results import DiagnosedResult, format_notes
from mdlstudy.criteria.python import FamilyFunction
from mdlstudy.evaluation.law.prediction import Law
from mdlstudy.evaluation.power import predict_power, simulate_power
from mdlstudy.learners.builtin.hybrid import Hybrid
from mdlstudy.learners.registry import parse_learner
from mdlstudy.model.distributions.regression import Regression
from mdlstudy.model.network import Network

_MAX_REPLICATES = 10_000
_DEFAULT_REPLICATES = 20
_DEFAULT_VALUE_REPLICATES = 5  # for samples with exact values, whose regressions are slow to fit
_ASSUMED_TRUTH = Diagnostic(
    "model_assumed_true",
    t"the model is taken as the truth. A learned one knows nothing of the edges that it missed "
    t"and may overstate those that it found, so real data may need more rows",
)


@dataclass(frozen=True)
class EdgePower:
    """One edge of the network in a `Power`. It is detected if it is learned in either direction.

    Attributes
    ----------
    parent, child : str
        The variables that it joins.
    detection_probability : float
        The probability that it is detected in a sample of `Power.rows`.
    required_rows : int or None
        The sample size from which that probability is 80% or more, to two digits. It is None if
        that is more than `Power.max_rows`.
    """

    parent: str
    child: str
    detection_probability: float
    required_rows: int | None


@dataclass(frozen=True)
class Power(DiagnosedResult):
    """The result of `power`.

    Attributes
    ----------
    criterion : str
        What learns from the sample.
    method : "law" or "simulation"
        The source of the figures.
    rows : int
        The sample size.
    expected_kl_bits : float
        The expected KL divergence of the learned network from the given one.
    standard_error : float
        The sampling error of that. It is 0 for the law, which is an approximation all the same.
    edges : tuple of EdgePower
        The network's edges, from the one that needs the fewest rows.
    max_rows : int
        The largest sample size that was tried for `required_rows`.
    kl_bits_by_rows : dict
        The expected KL divergence at some smaller and larger sample sizes too.
    notes : tuple of str
        What the figures assume.
    diagnostics : tuple of Diagnostic
        The notes as data. See `Learned`.
    """

    criterion: str
    method: Literal["law", "simulation"]
    rows: int
    expected_kl_bits: float
    standard_error: float
    edges: tuple[EdgePower, ...]
    max_rows: int
    kl_bits_by_rows: dict[int, float]
    notes: tuple[str, ...]


def power(
    model: NetworkSource,
    *,
    rows: int,
    criterion: str | FamilyFunction | None = None,
    simulate: bool = False,
    replicates: int | None = None,
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Power:
    """Estimate the error of a network learned from a sample of `model`, and the edges it finds.

    Under "mdl" the figures come from a formula, and no sample is drawn. Any other criterion is
    simulated, at sizes that double up to four times `rows`. So is a network whose marginals are too
    large for the formula. Numbers keep their values under "hybrid", and else the model's bins.

    Parameters
    ----------
    model : Network, path or str
        The network that is taken as the truth, its file, or a standard name such as "alarm".
    rows : int
        The sample size.
    criterion : str or callable, optional
        As for `learn`. By default it is "hybrid" if `model` has a regression, and else "mdl".
    simulate : bool
        Simulate "mdl" too.
    replicates : int, optional
        The number of samples of each size in a simulation. By default it is 20, or 5 where "hybrid"
        learns from a model with numbers or regressions.
    seed : int
        Fixes the samples of a simulation.
    progress : callable, optional
        Receives the completed fraction.

    Returns
    -------
    Power

    Examples
    --------
    >>> result = mdlstudy.power("cancer", rows=1000)
    >>> edge = result.edges[-1]
    >>> edge.parent, edge.child, edge.required_rows
    ('Pollution', 'Cancer', 7200)
    """
    _check_count("rows", rows, 1, limits.MAX_SAMPLE_SIZE)
    if replicates is not None:
        _check_count("replicates", replicates, 2, _MAX_REPLICATES)
    rows = int(rows)
    network = load_network(model)
    diagnostics: tuple[Diagnostic, ...]
    if criterion is None:
        has_regression = any(isinstance(family, Regression) for family in network.families)
        criterion = "hybrid" if has_regression else "mdl"
    learner = parse_learner(criterion)
    if isinstance(learner, Hybrid) and not network.is_tabular:
        replicates = replicates or _DEFAULT_VALUE_REPLICATES
        diagnostics = (_describe_replicates(replicates), _ASSUMED_TRUTH)
    else:
        replicates = replicates or _DEFAULT_REPLICATES
        source, binning_diagnostics = network.convert_to_tables()
        diagnostics = (*binning_diagnostics, _ASSUMED_TRUTH)
        network = Network(source.names, source.states, source.parents, source.tables)
    law = None
    with report_progress(progress):
        if str(learner) == "mdl" and not simulate:
            with suppress(LimitError):
                law = Law(network)
        if law:
            curves = predict_power(law, rows)
        else:
            limits.check_data_shape(rows, len(network.names))
            curves = simulate_power(network, learner, rows, replicates, seed)
    names = network.names
    required_sizes = find_required_sizes(curves.probabilities_by_size)
    edges = [
        EdgePower(names[parent], names[child], float(probability), required_size)
        for (parent, child), probability, required_size in zip(
            network.dag.edges, curves.detection_probabilities, required_sizes, strict=True
        )
    ]
    edges.sort(key=lambda edge: (edge.required_rows or float("inf"), -edge.detection_probability))
    return Power(
        criterion=format_learner_title(criterion, learner),
        method="law" if law else "simulation",
        rows=rows,
        expected_kl_bits=curves.kl_bits[rows],
        standard_error=curves.kl_standard_error,
        edges=tuple(edges),
        max_rows=max(curves.probabilities_by_size),
        kl_bits_by_rows=curves.kl_bits,
        notes=format_notes(diagnostics),
        diagnostics=diagnostics,
    )


def _describe_replicates(replicate_count: int) -> Diagnostic:
    max_error = 0.5 / replicate_count**0.5
    message = (
        t"simulated with {replicate_count:,} samples of each size, so a probability has a standard "
        t"error of up to {max_error:.0%}; more {Option('replicates')} reduce it"
    )
    return Diagnostic("replicate_count", message, values=(replicate_count,))


def _check_count(name: str, value: int, minimum: int, maximum: int) -> None:
    if not isinstance(value, Integral) or not minimum <= value <= maximum:
        raise InputError(
            t"{Option(name)} must be an integer from {minimum} to {maximum:,}; got {value!r}"
        )
