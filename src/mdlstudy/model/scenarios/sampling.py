"""Rows that are drawn given evidence."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import MISSING, FloatArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.data.dataset import NumericColumn
from mdlstudy.data.rows import Rows
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.imputation import complete_rows
from mdlstudy.model.scenarios.scenario import Scenario
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.subproblem import find_unknown_cells
from mdlstudy.preprocessing.evidence import EvidenceColumn

_PROPOSAL_COUNT = 1 << 15
_MIN_ACCEPTANCE_RATE = 1 / 256  # below it, particles are faster


def sample_scenario(scenario: Scenario[EncodedModel], row_count: int, rng: Generator) -> Rows:
    """Draw `row_count` rows of the data variables and the indicators."""
    model = scenario.joint_model
    rows = None
    if not model.mixture.has_only_tables:
        rows = _sample_by_rejection(model, scenario.cells, row_count, rng)
    if rows is None:
        rows = _complete_copies(scenario, row_count, rng)
    # A given number may have more digits than its column.
    numbers = {
        variable: model.number_formats[variable].grid.round(values)
        for variable, values in rows.numbers.items()
    }
    return Rows(np.asarray(rows.codes)[: len(scenario.model.joint_model.names)], numbers)


def _complete_copies(scenario: Scenario[EncodedModel], row_count: int, rng: Generator) -> Rows:
    """Draw the unknown cells of copies of the evidence, by variable elimination or particles."""
    cells = scenario.cells
    indices = np.zeros(row_count, np.uint8)
    evidence = replace(
        scenario.evidence,
        columns=dict(enumerate(EvidenceColumn(indices, code) for code in np.asarray(cells.codes))),
        has_unseen_label=np.zeros(row_count, np.bool_),
        numeric_columns={
            variable: NumericColumn(number, indices) for variable, number in cells.numbers.items()
        },
    )
    (rows,) = complete_rows(scenario.joint_model, evidence, int(rng.integers(1 << 62)), 1)
    return rows


def _sample_by_rejection(
    model: EncodedModel, cells: Rows, row_count: int, rng: Generator
) -> Rows | None:
    """Accept proposals in proportion to their likelihood. None if too few would be accepted.

    The largest likelihood among the first proposals stands for the supremum.
    """
    proposals, log_weights = _propose_rows(model, cells, rng)
    max_log_weight = log_weights.max()
    if max_log_weight == -np.inf:
        return None
    if np.exp(log_weights - max_log_weight).mean() < _MIN_ACCEPTANCE_RATE:
        return None
    blocks = []
    accepted_count = 0
    while True:
        is_accepted = log_weights + rng.exponential(size=len(log_weights)) > max_log_weight
        blocks.append(proposals.select_rows(rng.permutation(np.flatnonzero(is_accepted))))
        accepted_count += blocks[-1].row_count
        if accepted_count >= row_count:
            return Rows.concatenate(blocks).select_rows(slice(row_count))
        checkpoint(0.0)
        proposals, log_weights = _propose_rows(model, cells, rng)


def _propose_rows(model: EncodedModel, cells: Rows, rng: Generator) -> tuple[Rows, FloatArray]:
    """Draw rows that have the known `cells`, with the log-likelihood of those cells in each."""
    mixture = model.mixture
    counts = rng.multinomial(_PROPOSAL_COUNT, np.exp(mixture.log_weights)).tolist()
    blocks, log_weights = zip(
        *(
            _propose_network_rows(network, cells, count, rng)
            for network, count in zip(mixture.networks, counts, strict=True)
            if count
        ),
        strict=True,
    )
    return Rows.concatenate(blocks), np.concatenate(log_weights)


def _propose_network_rows(
    network: Factorization, cells: Rows, row_count: int, rng: Generator
) -> tuple[Rows, FloatArray]:
    is_unknown = find_unknown_cells(cells, network.regressions)[:, 0]
    rows = cells.select_rows(np.zeros(row_count, np.int64))
    log_weights = np.zeros(row_count)
    for child in network.order:
        family = network.distributions[child]
        if not is_unknown[child]:
            log_weights += family.compute_log_probs(rows)
            continue
        draws = family.sample(rows, row_count, rng)
        if cells.codes[child][0] != MISSING:  # only its bin is known
            log_weights[draws.codes != rows.codes[child]] = -np.inf
        rows.codes[child][:] = draws.codes
        if draws.numbers is not None:
            rows.numbers[child][:] = draws.numbers
    return rows, log_weights
