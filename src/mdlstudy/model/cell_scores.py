"""The code length of each cell, given the rest of its row."""

from dataclasses import replace

import numpy as np

from mdlstudy._runtime.arrays import MISSING, FloatArray, IndexArray
from mdlstudy._runtime.progress import checkpoint, suppress_progress
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.queries import iterate_answers, observe_blanks, score_rows
from mdlstudy.model.values.question import Question
from mdlstudy.preprocessing.evidence import Evidence, EvidenceColumn


def compute_cell_bits(model: EncodedModel, evidence: Evidence, seed: int) -> dict[str, FloatArray]:
    """Return −log₂ P(cell | the row's other cells and blanks), by the name of each column.

    A cell that is missing, or has an unseen label, gets NaN.
    """
    variables = sorted(evidence.columns)
    evidence = observe_blanks(model, evidence, ())
    model = model.joint_model
    row_log_probs = None
    bits_by_name = {}
    for variable in variables:
        codes = _get_state_codes(evidence.columns[variable])
        with suppress_progress():
            if variable not in model.number_formats:
                log_probs = _score_states(model, evidence, variable, codes, seed)
            else:
                if row_log_probs is None:
                    row_log_probs = score_rows(model, evidence, seed).log_probs
                other_cells = _remove_column(evidence, variable)
                log_probs = row_log_probs - score_rows(model, other_cells, seed).log_probs
        bits = np.abs(np.minimum(log_probs, 0.0))  # sampling error may exceed a small code length
        bits_by_name[model.names[variable]] = np.where(codes == MISSING, np.nan, bits)
        checkpoint(len(bits_by_name) / len(variables))
    return bits_by_name


def _get_state_codes(column: EvidenceColumn) -> IndexArray:
    return column.cells if column.state_codes is None else column.state_codes.take(column.cells)


@np.errstate(divide="ignore")
def _score_states(
    model: EncodedModel, evidence: Evidence, variable: int, codes: IndexArray, seed: int
) -> FloatArray:
    """Read each of `codes` from its posterior, which needs only the variable's Markov blanket."""
    log_probs = np.empty(evidence.row_count)
    for rows, answer in iterate_answers(model, evidence, Question([variable], seed=seed)):
        states = np.where(codes[rows] == MISSING, 0, codes[rows])
        log_probs[rows] = np.log2(answer.estimate.probabilities[np.arange(len(states)), states])
    return log_probs


def _remove_column(evidence: Evidence, variable: int) -> Evidence:
    columns = dict(evidence.columns)
    numeric_columns = dict(evidence.numeric_columns)
    del columns[variable]
    numeric_columns.pop(variable, None)
    return replace(evidence, columns=columns, numeric_columns=numeric_columns)
