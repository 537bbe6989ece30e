"""`evaluate`: the code length of every row of a table under a fitted model."""

from dataclasses import dataclass, field
from typing import Unpack

import numpy as np

from mdlstudy._runtime.arrays import MISSING, BoolArray, FloatArray
from mdlstudy._runtime.progress import ProgressCallback, report_progress, scale_progress
from mdlstudy.api.evidence import read_evidence
from mdlstudy.api.networks import ModelSource, load_model
from mdlstudy.api.results import DiagnosedResult, format_notes
from mdlstudy.io.tables.datasets import TableSource
from mdlstudy.model.base import Model
from mdlstudy.model.cell_scores import compute_cell_bits
from mdlstudy.model.queries import create_impossible_row_error, score_rows
from mdlstudy.preprocessing.evidence import Evidence
from mdlstudy.preprocessing.options import TableOptions


@dataclass(frozen=True)
class Evaluation(DiagnosedResult):
    """The result of `evaluate`.

    A number is coded at the resolution of its training column.
    A missing value is summed out, and costs no bits. So is a label that the model has never seen.
    That would lower the model's mean, so the rows that hold such a label are reported separately.

    Attributes
    ----------
    bits_per_row : float or None
        The mean of −log₂ P(a row's observed cells), over `rows`. None if there are none.
    standard_error : float
        An upper bound on the standard error that sampling adds to that mean. It is 0 where
        inference is exact.
    rows : int
        The number of rows that hold no unseen label.
    gaps : int
        The number of those rows' cells that were summed out, absent columns included.
    unseen_bits_per_row : float or None
        The mean over the rows that hold an unseen label. None if there are none.
    unseen_rows : int
        The number of rows that hold an unseen label.
    notes : tuple of str
        How the table was read.
    diagnostics : tuple of Diagnostic
        The notes as data. See `Learned`.
    bits, unseen : array
        Each row's bits and whether it holds an unseen label, in the table's order.
    cell_bits : dict or None
        With `by_cell`, an array for each column: the bits of its cell in each row, given the rest
        of that row. A cell that was summed out has NaN.
    """

    bits_per_row: float | None
    standard_error: float
    rows: int
    gaps: int
    unseen_bits_per_row: float | None
    unseen_rows: int
    notes: tuple[str, ...]
    bits: FloatArray = field(repr=False, compare=False)
    unseen: BoolArray = field(repr=False, compare=False)
    cell_bits: dict[str, FloatArray] | None = field(default=None, repr=False, compare=False)


def evaluate(
    model: ModelSource,
    data: TableSource,
    *,
    by_cell: bool = False,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **table_options: Unpack[TableOptions],
) -> Evaluation:
    """Measure the bits that a fitted model needs to code each row. Lower is better.

    Parameters
    ----------
    model, data, seed, progress, **table_options
        The model, the rows and how to read them. See `predict`.
    by_cell : bool
        Also compute `cell_bits`, which takes one more pass over the rows for each column.

    Returns
    -------
    Evaluation
        The mean, and the bits of each row.

    Raises
    ------
    InputError
        If a row is impossible under the model. `Model.log_prob` gives −inf for it instead.

    Examples
    --------
    >>> result = mdlstudy.evaluate("asia", pd.DataFrame({"smoke": ["yes", "no", "pipe"]}))
    >>> result.bits_per_row, result.rows, result.unseen_rows
    (1.0, 2, 1)
    """
    model = load_model(model)
    with report_progress(progress):
        evidence = read_evidence(data, model.schema, table_options)
        row_fraction = 1 / (1 + by_cell * len(evidence.columns))
        with scale_progress(0, row_fraction):
            log_probs, standard_errors = score_rows(model, evidence, seed)
        # Not negated: rounding can make the logarithm of a certain row slightly positive.
        row_bits = np.abs(log_probs, out=log_probs)
        _check_rows_possible(model, evidence, row_bits)
        with scale_progress(row_fraction, 1):
            cell_bits = compute_cell_bits(model, evidence, seed) if by_cell else None
    return _summarize_row_bits(evidence, row_bits, standard_errors, cell_bits)


def _check_rows_possible(model: Model, evidence: Evidence, row_bits: FloatArray) -> None:
    """Reject the first row of `evidence` whose entry of `row_bits` is infinite."""
    if not np.isinf(row_bits).any():
        return
    for rows, codes in evidence.iterate_blocks():
        is_impossible = np.isinf(row_bits[rows])
        if is_impossible.any():
            raise create_impossible_row_error(model, evidence, rows, codes, is_impossible)


def _summarize_row_bits(
    evidence: Evidence,
    row_bits: FloatArray,
    standard_errors: FloatArray,
    cell_bits: dict[str, FloatArray] | None,
) -> Evaluation:
    """Average `row_bits` separately over the rows without and with an unseen label."""
    weight_sums = np.zeros(2)  # indexed by whether a row has an unseen label
    bit_sums = np.zeros(2)
    row_counts = np.zeros(2)
    missing_cell_count = 0
    error_sum = 0.0  # rows share their random numbers, so their errors need not cancel
    for rows, codes in evidence.iterate_blocks():
        has_unseen_label = evidence.has_unseen_label[rows]
        weights = np.ones(codes.shape[1]) if evidence.weights is None else evidence.weights[rows]
        weight_sums += np.bincount(has_unseen_label, weights, minlength=2)
        bit_sums += np.bincount(has_unseen_label, weights * row_bits[rows], minlength=2)
        error_sum += float((weights * standard_errors[rows])[~has_unseen_label].sum())
        # A row with a sampling weight, which is a float, is one observation.
        frequencies = weights > 0 if weights.dtype.kind == "f" else weights
        row_counts += np.bincount(has_unseen_label, frequencies, minlength=2)
        missing_counts = np.count_nonzero(codes == MISSING, axis=0) * frequencies
        missing_cell_count += int(missing_counts[~has_unseen_label].sum())
    seen_weight, unseen_weight = weight_sums.tolist()
    seen_bits, unseen_bits = bit_sums.tolist()
    return Evaluation(
        bits_per_row=seen_bits / seen_weight if seen_weight else None,
        standard_error=error_sum / seen_weight if seen_weight else 0.0,
        rows=int(row_counts[0]),
        gaps=missing_cell_count,
        unseen_bits_per_row=unseen_bits / unseen_weight if unseen_weight else None,
        unseen_rows=int(row_counts[1]),
        notes=format_notes(evidence.diagnostics),
        bits=row_bits,
        unseen=evidence.has_unseen_label,
        cell_bits=cell_bits,
        diagnostics=evidence.diagnostics,
    )
