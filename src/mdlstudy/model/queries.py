"""Queries on evidence, in blocks of rows, so that memory does not grow with the row count."""

from collections.abc import Iterator, Sequence
from math import log, prod
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import MISSING, BoolArray, CodeArray, FloatArray
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy._runtime.messages import format_labels
from mdlstudy._runtime.progress import checkpoint
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.configurations import find_distinct_rows
from mdlstudy.data.rows import Rows
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.values import inference
from mdlstudy.model.values.question import Answer, Question
from mdlstudy.preprocessing.evidence import Evidence

_MAX_EXPLANATION_CELLS = 1 << 16  # for each inference that shrinks an impossible row's evidence
_PATTERN_PARTICLE_COUNT = 2048  # many rows share a pattern of blanks, and so its error
_LN_2 = log(2)


class RowScores(NamedTuple):
    """Each row's log₂ probability, and its standard error, which is 0 unless it was sampled."""

    log_probs: FloatArray
    standard_errors: FloatArray


def iterate_posteriors(
    model: EncodedModel, evidence: Evidence, targets: Sequence[int]
) -> Iterator[tuple[slice, FloatArray]]:
    """Yield each block of rows with its probabilities of the joint states of `targets`."""
    for rows, answer in iterate_answers(model, evidence, Question(targets)):
        yield rows, answer.estimate.probabilities


def iterate_answers(
    model: EncodedModel, evidence: Evidence, question: Question
) -> Iterator[tuple[slice, Answer]]:
    """Yield each block of rows with its answer to `question`. An impossible row is an error."""
    create_rng(question.seed)  # rejects an invalid seed, even if no row is sampled
    targets = question.targets
    evidence = observe_blanks(model, evidence, targets)
    model = model.joint_model
    output_width = prod(model.arities[target] for target in targets)
    for rows, cells in evidence.iterate_rows(model.number_formats, output_width):
        answer = _answer(model, cells, question)
        is_impossible = np.isnan(answer.estimate.probabilities[:, 0])
        if is_impossible.any():
            codes = np.asarray(cells.codes)
            codes[list(targets)] = MISSING
            raise create_impossible_row_error(model, evidence, rows, codes, is_impossible)
        yield rows, answer
        checkpoint(rows.stop / evidence.row_count)


def needs_sampling(model: EncodedModel, evidence: Evidence, question: Question) -> bool:
    """Test whether `iterate_answers` would sample any row. This only plans, so it is fast."""
    evidence = observe_blanks(model, evidence, question.targets)
    model = model.joint_model
    for _, cells in evidence.iterate_rows(model.number_formats):
        is_general = ~_find_table_rows(model, cells, question)
        if is_general.any() and inference.needs_sampling(
            model.mixture, cells.select_rows(is_general), question
        ):
            return True
    return False


def compute_log_probs(model: EncodedModel, evidence: Evidence) -> FloatArray:
    """Return log₂ P(the observed cells | which cells are blank) of each row."""
    return score_rows(model, evidence).log_probs


def score_rows(model: EncodedModel, evidence: Evidence, seed: int = 0) -> RowScores:
    """Compute `compute_log_probs` with its standard errors."""
    create_rng(seed)
    scores = RowScores(np.empty(evidence.row_count), np.zeros(evidence.row_count))
    score_block = _score_given_blanks if model.indicators else _score_block
    for rows, cells in observe_blanks(model, evidence, ()).iterate_rows(model.number_formats):
        block_scores = score_block(model, cells, Question(seed=seed))
        scores.log_probs[rows], scores.standard_errors[rows] = block_scores
        checkpoint(rows.stop / evidence.row_count)
    return scores


def _find_table_rows(model: EncodedModel, cells: Rows, question: Question) -> BoolArray:
    """Mark the rows that the model's own variable elimination answers."""
    if not model.mixture.has_only_tables:
        return np.zeros(cells.row_count, np.bool_)
    targets = question.targets
    return ~model.exceeds_inference_limit(np.asarray(cells.codes), targets, relative=bool(targets))


def _answer(model: EncodedModel, cells: Rows, question: Question) -> Answer:
    is_table_row = _find_table_rows(model, cells, question)
    if is_table_row.all():
        return _answer_from_tables(model, cells, question)
    if not is_table_row.any():
        return inference.compute_posteriors(model.mixture, cells, question)
    configuration_count = prod(model.arities[target] for target in question.targets)
    answer = Answer.allocate(cells.row_count, configuration_count, len(question.levels))
    for mask in (is_table_row, ~is_table_row):
        answer.assign(mask, _answer(model, cells.select_rows(mask), question))
    return answer


def _answer_from_tables(model: EncodedModel, cells: Rows, question: Question) -> Answer:
    """Eliminate variables. Given its bin, a number says nothing about any other variable."""
    targets = question.targets
    probabilities = model.compute_posterior(np.asarray(cells.codes), targets)
    answer = Answer.allocate(cells.row_count, 0, len(question.levels))
    estimate = answer.estimate._replace(probabilities=probabilities)
    within_bins = model.mixture.networks[0].within_bins
    if question.levels and len(targets) == 1 and targets[0] in within_bins:
        means, quantiles = within_bins[targets[0]].summarize(probabilities, question.levels)
        estimate = estimate._replace(means=means, quantiles=quantiles)
    return answer._replace(estimate=estimate)


def _score_block(model: EncodedModel, cells: Rows, question: Question) -> RowScores:
    scores = RowScores(*np.zeros((2, cells.row_count)))
    is_table_row = _find_table_rows(model, cells, question)
    if is_table_row.any():
        table_cells = cells if is_table_row.all() else cells.select_rows(is_table_row)
        log_probs = model.compute_log_joint(np.asarray(table_cells.codes))[:, 0]
        for within_bins in model.mixture.networks[0].within_bins.values():
            log_probs += within_bins.compute_log_probs(table_cells) / _LN_2
        scores.log_probs[is_table_row] = log_probs
    if not is_table_row.all():
        other_cells = cells.select_rows(~is_table_row)
        answer = inference.compute_posteriors(model.mixture, other_cells, question)
        scores.log_probs[~is_table_row] = answer.estimate.log_evidence / _LN_2
        scores.standard_errors[~is_table_row] = answer.log_evidence_errors / _LN_2
    return scores


def observe_blanks(model: EncodedModel, evidence: Evidence, targets: Sequence[int]) -> Evidence:
    """Convert `evidence` to that of `model.joint_model`. A target's own blank is no evidence."""
    if not model.indicators:
        return evidence
    return evidence.append_indicators(model.joint_model.schema, model.indicators.variables, targets)


def _score_given_blanks(model: EncodedModel, joint_cells: Rows, question: Question) -> RowScores:
    """Score P(data variables | indicators), so that a blank itself costs no bits.

    Among tables, a pattern of blanks that exceeds the inference limit is not used. That is still a
    valid code.
    """
    joint_model = model.joint_model
    joint_codes = np.asarray(joint_cells.codes)
    data_count = len(model.names)
    first_rows, pattern_indices = find_distinct_rows(joint_codes[data_count:])
    patterns = joint_codes.take(first_rows, axis=1)
    patterns[:data_count] = MISSING
    if joint_model.mixture.has_only_tables:
        patterns[:, joint_model.exceeds_inference_limit(patterns)] = MISSING
        joint_codes[data_count:] = patterns[data_count:, pattern_indices]
    pattern_cells = Rows(
        patterns, dict.fromkeys(joint_cells.numbers, np.full(len(first_rows), np.nan))
    )
    pattern_question = question._replace(particle_count=_PATTERN_PARTICLE_COUNT)
    pattern_scores = _score_block(joint_model, pattern_cells, pattern_question)
    joint_scores = _score_block(joint_model, joint_cells, question)
    return RowScores(
        joint_scores.log_probs - pattern_scores.log_probs[pattern_indices],
        np.hypot(joint_scores.standard_errors, pattern_scores.standard_errors[pattern_indices]),
    )


def create_impossible_row_error(
    model: EncodedModel, evidence: Evidence, rows: slice, codes: CodeArray, is_impossible: BoolArray
) -> InputError:
    """Create an error that names a block's first impossible row, and its conflicting cells."""
    row_index = int(is_impossible.argmax())
    row_name = evidence.format_row(rows.start + row_index)
    conflict = codes[:, [row_index]]
    if model.exceeds_inference_limit(conflict)[0]:
        return LimitError(
            t"{row_name} fits none of the sampled values, and "
            t"{limits.create_inference_limit_error().message}"
        )
    for variable in np.flatnonzero(conflict != MISSING):
        subset = conflict.copy()
        subset[variable] = MISSING
        if model.exceeds_inference_limit(subset, max_cells=_MAX_EXPLANATION_CELLS)[0]:
            continue
        if model.compute_log_joint(subset)[0, 0] == -np.inf:
            conflict = subset
    cells = (f"{name}={state}" for name, state in evidence.decode_row(conflict[:, 0]).items())
    return InputError(
        f"{row_name} is impossible: the model gives probability 0 to any row with "
        f"{format_labels(cells)}"
    )
