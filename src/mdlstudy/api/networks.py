"""`kl` and `sample`, and the loading of a model argument. Nothing here loads numba."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from mdlstudy._runtime.diagnostics import log_diagnostics
from mdlstudy.io.networks.files import read_network, read_single_network
from mdlstudy.model.average import Average, require_model, require_network
from mdlstudy.model.base import Model
from mdlstudy.model.divergence import TrueDistribution
from mdlstudy.model.network import Network
from mdlstudy.preprocessing.notation import (
    DateOrder,
    DecimalMark,
    DurationUnit,
    PercentScale,
    TimeFormat,
)
from mdlstudy.preprocessing.options import TableOptions, validate_options

if TYPE_CHECKING:
    from pandas import DataFrame

    from mdlstudy.model.scenarios.conditions import ConditionSource

type NetworkSource = Network | str | os.PathLike[str]
type ModelSource = Model | str | os.PathLike[str]


def load_model(source: ModelSource) -> Network | Average:
    """Return `source` if it is a model, or else read it as a path or a standard name."""
    if isinstance(source, str | os.PathLike):
        return read_network(os.fspath(source))
    return require_model(source)


def load_network(source: NetworkSource) -> Network:
    """Return the network that `source` is or names, and reject an average."""
    if isinstance(source, str | os.PathLike):
        return read_single_network(Path(source))
    return require_network(source)


def convert_to_tables(network: Network) -> Network:
    """Return `network` as tables of bins, and log what they approximate."""
    table_network, diagnostics = network.convert_to_tables()
    log_diagnostics(diagnostics)
    return table_network


def kl(true: NetworkSource, other: ModelSource) -> float:
    """Compute the exact Kullback–Leibler divergence KL(true ‖ other), in bits.

    Variables and states are matched by name. The result is infinite if `other` rules out
    something that can happen, which includes lacking a state that `true` can produce. Numbers count
    only by their bins, and regressions are converted to tables.

    Parameters
    ----------
    true, other : Network, path or str
        Each is a network, its file, or a standard name such as "alarm". `other` may be an average,
        if the joint distribution has at most 2²⁰ cells.

    Returns
    -------
    float
        The bits per row that are lost by coding rows from `true` with `other`.

    Examples
    --------
    >>> learned = mdlstudy.learn(mdlstudy.sample("asia", rows=5000, seed=1), criterion="bic")
    >>> round(mdlstudy.kl("asia", learned.network), 3)
    0.005
    """
    true_network = convert_to_tables(load_network(true))
    true_distribution = TrueDistribution(true_network)
    aligned_model = load_model(other).align_to_schema(true_network.schema)
    return true_distribution.compute_kl(aligned_model)


def sample(
    network: ModelSource,
    *,
    rows: int,
    seed: int = 0,
    given: "ConditionSource" = None,
    do: "ConditionSource" = None,
    decimal: DecimalMark | None = None,
    percent: PercentScale | None = None,
    date_order: DateOrder | None = None,
    latest_year: int | None = None,
    time_format: TimeFormat | None = None,
    duration_unit: DurationUnit | None = None,
) -> "DataFrame":
    """Draw independent rows from a network.

    Parameters
    ----------
    network : Model, path or str
        A network or an average, its file, or a standard name such as "alarm".
    rows : int
        The number of rows to draw.
    seed : int
        Fixes the draws.
    given, do : mapping or list of str, optional
        Evidence and interventions, as for `query`.
    decimal, percent, date_order, latest_year, time_format, duration_unit : optional
        How to read a number, a date or a time among those that is ambiguous. See `learn`.

    Returns
    -------
    DataFrame
        A column for each variable. See `Model.sample`.

    Examples
    --------
    >>> mdlstudy.sample("asia", rows=3, seed=1)[["smoke", "dysp"]].to_numpy().tolist()
    [['yes', 'yes'], ['no', 'no'], ['yes', 'no']]
    """
    options = create_notation_options(
        decimal, percent, date_order, latest_year, time_format, duration_unit
    )
    model = load_model(network)
    return model.create_sample_frame(model.sample_in_blocks(rows, seed, given, do, options))


def create_notation_options(
    decimal: DecimalMark | None,
    percent: PercentScale | None,
    date_order: DateOrder | None,
    latest_year: int | None,
    time_format: TimeFormat | None,
    duration_unit: DurationUnit | None,
) -> TableOptions:
    """Validate the options that say how to read single values."""
    options = TableOptions(
        decimal=decimal,
        percent=percent,
        date_order=date_order,
        latest_year=latest_year,
        time_format=time_format,
        duration_unit=duration_unit,
    )
    return validate_options(options)
