"""Estimates and joint draws of every unknown cell of each row."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.arrays import MISSING, BoolArray, FloatArray, IntArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy._runtime.rng import create_rng
from mdlstudy.data.rows import Rows
from mdlstudy.data.variables import NumericVariable
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.queries import create_impossible_row_error, observe_blanks
from mdlstudy.model.values.completions import Completions, iterate_completions
from mdlstudy.model.values.weighted_values import normalize_log_weights
from mdlstudy.preprocessing.evidence import Evidence
from mdlstudy.preprocessing.parsing import ParseSettings
from mdlstudy.preprocessing.state_values import find_nearest_states, parse_states


def complete_rows(
    model: EncodedModel, evidence: Evidence, seed: int, draw_count: int = 0
) -> list[Rows]:
    """Fill the unknown cells of `evidence` with `draw_count` joint draws, or once with estimates.

    Only the variables that have a column are sure to be filled. An impossible row is an error.
    """
    rng = create_rng(seed)
    variables = sorted(evidence.columns)
    evidence = observe_blanks(model, evidence, ())
    model = model.joint_model
    blocks = []
    output_width = sum(model.arities) + draw_count * len(model.arities)
    for rows, cells in evidence.iterate_rows(model.number_formats, output_width):
        codes = np.asarray(cells.codes)
        if draw_count:
            filler: _Sampler | _Estimator = _Sampler(model, cells, variables, draw_count, rng)
        else:
            filler = _Estimator(model, cells, variables)
        pending_rows = np.flatnonzero((codes[variables] == MISSING).any(axis=0))
        is_possible = np.ones(cells.row_count, np.bool_)
        if model.mixture.has_only_tables and len(pending_rows):
            is_exact = ~filler.exceeds_limit(pending_rows)
            if is_exact.any():
                exact_rows = pending_rows[is_exact]
                is_possible[exact_rows] = filler.eliminate_variables(exact_rows)
            pending_rows = pending_rows[~is_exact]
        if len(pending_rows):
            rng_key = (seed, rows.start if draw_count else 0)
            log_totals = _add_completions(filler, model, cells, pending_rows, rng_key, draw_count)
            is_possible[pending_rows] = log_totals > -np.inf
        if not is_possible.all():
            raise create_impossible_row_error(model, evidence, rows, codes, ~is_possible)
        blocks.append(filler.create_rows())
        checkpoint(rows.stop / evidence.row_count)
    return [Rows.concatenate(parts) for parts in zip(*blocks, strict=True)]


@np.errstate(invalid="ignore")
def _add_completions(
    filler: _Sampler | _Estimator,
    model: EncodedModel,
    cells: Rows,
    rows: IntArray,
    rng_key: Sequence[int],
    draw_count: int,
) -> FloatArray:
    """Give `filler` each network's completions of `rows`. Return ln P(the known cells)."""
    log_totals = np.full(len(rows), -np.inf)
    for group in iterate_completions(model.mixture, cells.select_rows(rows), rng_key, draw_count):
        weights, log_sums = normalize_log_weights(group.log_weights)
        log_totals[group.rows] = np.logaddexp(log_totals[group.rows], log_sums)
        fractions = np.nan_to_num(np.exp(log_sums - log_totals[group.rows]))
        filler.add(group._replace(rows=rows[group.rows]), np.nan_to_num(weights), fractions)
    return log_totals


class _Estimator:
    """The posterior of each unknown cell of `variables`, and the estimate that it gives."""

    def __init__(self, model: EncodedModel, cells: Rows, variables: Sequence[int]) -> None:
        self._model = model
        self._cells = cells
        self._codes = np.asarray(cells.codes)
        self._is_missing = self._codes == MISSING
        self._probabilities = {
            variable: np.zeros((cells.row_count, model.arities[variable]))
            for variable in variables
            if self._is_missing[variable].any()
        }
        # The expectation of a number, in which a label counts as 0.
        self._number_sums = {variable: np.zeros(cells.row_count) for variable in cells.numbers}

    def exceeds_limit(self, rows: IntArray) -> BoolArray:
        """Test which of `rows` are too large for `eliminate_variables`."""
        exceeds_limit = np.zeros(len(rows), np.bool_)
        for variable in self._probabilities:
            if (is_missing := self._is_missing[variable, rows]).any():
                codes = self._codes.take(rows[is_missing], axis=1)
                exceeds_limit[is_missing] |= self._model.exceeds_inference_limit(
                    codes, [variable], relative=True
                )
        return exceeds_limit

    def eliminate_variables(self, rows: IntArray) -> BoolArray:
        """Compute the exact posteriors in `rows`, and test which rows have them.

        Only the unknown cells that are connected to a cell cost work, so it gets its own query.
        """
        is_possible = np.ones(self._cells.row_count, np.bool_)
        within_bins = self._model.mixture.networks[0].within_bins
        for variable, probabilities in self._probabilities.items():
            missing_rows = rows[self._is_missing[variable, rows]]
            if not len(missing_rows):
                continue
            codes = self._codes.take(missing_rows, axis=1)
            posteriors = self._model.compute_posterior(codes, [variable])
            probabilities[missing_rows] = posteriors
            is_possible[missing_rows] &= ~np.isnan(posteriors[:, 0])
            if variable in within_bins:
                means, _ = within_bins[variable].summarize(posteriors, [0.5])
                fractions = self._sum_bin_probabilities(variable, posteriors)
                self._number_sums[variable][missing_rows] = np.nan_to_num(means) * fractions
        return is_possible[rows]

    def add(self, group: Completions, weights: FloatArray, fractions: FloatArray) -> None:
        """Mix in `group`, whose normalized `weights` are `fractions` of each row's so far."""
        for variable, probabilities in self._probabilities.items():
            indices = np.flatnonzero(self._is_missing[variable, group.rows])
            if not len(indices):
                continue
            rows = group.rows[indices]
            row_weights = weights[indices] * fractions[indices, np.newaxis]
            remainders = 1 - fractions[indices]
            arity = probabilities.shape[1]
            codes = np.broadcast_to(group.cells.codes[variable], weights.shape)[indices]
            bins = codes + arity * np.arange(len(rows))[:, np.newaxis]
            totals = np.bincount(bins.ravel(), row_weights.ravel(), len(rows) * arity)
            probabilities[rows] *= remainders[:, np.newaxis]
            probabilities[rows] += totals.reshape(-1, arity)
            if variable in self._number_sums:
                numbers = np.nan_to_num(group.cells.numbers[variable][indices])
                self._number_sums[variable][rows] *= remainders
                self._number_sums[variable][rows] += (row_weights * numbers).sum(axis=1)

    def create_rows(self) -> list[Rows]:
        """Return the cells, with an estimate for each unknown one."""
        codes = self._codes.copy()
        numbers = {variable: values.copy() for variable, values in self._cells.numbers.items()}
        for variable, all_probabilities in self._probabilities.items():
            rows = np.flatnonzero(self._is_missing[variable])
            probabilities = all_probabilities[rows]
            if variable in numbers:
                estimates = self._estimate_numbers(variable, rows, probabilities)
                codes[variable, rows], numbers[variable][rows] = estimates
            else:
                codes[variable, rows] = self._estimate_states(variable, probabilities)
        return [Rows(codes, numbers)]

    def _get_label_states(self, variable: int) -> list[int]:
        definition = self._model.schema.variables[variable]
        assert isinstance(definition, NumericVariable)
        return definition.label_states

    def _sum_bin_probabilities(self, variable: int, probabilities: FloatArray) -> FloatArray:
        return np.delete(probabilities, self._get_label_states(variable), axis=1).sum(axis=1)

    @np.errstate(invalid="ignore", divide="ignore")
    def _estimate_numbers(
        self, variable: int, rows: IntArray, probabilities: FloatArray
    ) -> tuple[IntArray, FloatArray]:
        """Return the state and the mean, which is NaN where a label is more probable."""
        regression = self._model.mixture.networks[0].regressions[variable]
        number_probabilities = self._sum_bin_probabilities(variable, probabilities)
        means = self._number_sums[variable][rows] / number_probabilities
        means = regression.number.grid.round(means)
        is_label = probabilities.max(axis=1) > number_probabilities * (1 + 1e-9)
        codes = np.where(is_label, probabilities.argmax(axis=1), regression.find_states(means))
        return codes, np.where(is_label, np.nan, means)

    @np.errstate(invalid="ignore", divide="ignore")
    def _estimate_states(self, variable: int, probabilities: FloatArray) -> IntArray:
        """Return the most probable state, or for measurements the one nearest to the mean."""
        codes = probabilities.argmax(axis=1)
        notation = self._model.schema.notations.get(self._model.names[variable])
        if not (notation and notation.is_measurement):
            return codes
        parsed = parse_states(self._model.states[variable], ParseSettings.from_notation(notation))
        if parsed is None:
            return codes
        is_number = ~np.isnan(parsed.values)
        number_probabilities = probabilities[:, is_number].sum(axis=1)
        means = probabilities[:, is_number] @ parsed.values[is_number] / number_probabilities
        is_label = probabilities.max(axis=1) > number_probabilities
        return np.where(is_label, codes, find_nearest_states(means, parsed.values))


class _Sampler:
    """`draw_count` joint draws of the unknown cells of `variables`."""

    def __init__(
        self,
        model: EncodedModel,
        cells: Rows,
        variables: Sequence[int],
        draw_count: int,
        rng: Generator,
    ) -> None:
        self._model = model
        self._known_codes = np.asarray(cells.codes)
        self._variables = variables
        self._draw_count = draw_count
        self._rng = rng
        self._codes = self._known_codes[..., np.newaxis].repeat(draw_count, axis=2)
        self._numbers = {
            variable: values[:, np.newaxis].repeat(draw_count, axis=1)
            for variable, values in cells.numbers.items()
        }

    def exceeds_limit(self, rows: IntArray) -> BoolArray:
        """Test which of `rows` are too large for `eliminate_variables`."""
        return self._model.exceeds_inference_limit(self._known_codes.take(rows, axis=1))

    def eliminate_variables(self, rows: IntArray) -> BoolArray:
        """Draw `rows` from their exact posterior, and test which rows have one."""
        model = self._model
        codes = self._known_codes.take(rows, axis=1)
        is_possible = model.compute_log_joint(codes)[:, 0] > -np.inf
        if not is_possible.all():
            return is_possible
        is_missing = codes == MISSING
        for draw in range(self._draw_count):
            uniforms = self._rng.random(np.count_nonzero(is_missing))
            self._codes[:, rows, draw], _ = model.sample_missing(codes, uniforms)
        for variable, within_bins in model.mixture.networks[0].within_bins.items():
            missing_rows = rows[is_missing[variable]]
            bins = self._codes[variable, missing_rows]
            levels = self._rng.random(bins.shape)
            self._numbers[variable][missing_rows] = within_bins.compute_quantiles(bins, levels)
        return is_possible

    def add(self, group: Completions, weights: FloatArray, fractions: FloatArray) -> None:
        """Replace each draw by one from `group`, with the probability in `fractions`."""
        shape = (len(group.rows), self._draw_count)
        levels = 1 - self._rng.random(shape)
        cumulative_weights = weights.cumsum(axis=1)
        choices = np.array(
            [
                row.searchsorted(row_levels * row[-1])
                for row, row_levels in zip(cumulative_weights, levels, strict=True)
            ]
        )
        indices, draws = np.nonzero(self._rng.random(shape) < fractions[:, np.newaxis])
        source = (indices, choices[indices, draws])
        destination = (group.rows[indices], draws)
        for variable in self._variables:
            codes = np.broadcast_to(group.cells.codes[variable], weights.shape)
            self._codes[variable][destination] = codes[source]
            if variable in self._numbers:
                numbers = np.broadcast_to(group.cells.numbers[variable], weights.shape)
                self._numbers[variable][destination] = numbers[source]

    def create_rows(self) -> list[Rows]:
        """Return the cells of each draw."""
        return [
            Rows(
                self._codes[..., draw],
                {variable: values[:, draw] for variable, values in self._numbers.items()},
            )
            for draw in range(self._draw_count)
        ]
