"""The raw tables of a run, as arrays with the axes [candidate set, truth, sample size]."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml
from scipy import stats

BAND_QUANTILES = {
    "all": (0, 1),
    "very simple": (0, 0.1),
    "simple": (0.1, 1 / 3),
    "medium": (1 / 3, 2 / 3),
    "complex": (2 / 3, 1),
    "middle half": (0.25, 0.75),
    "not very simple": (0.1, 1),
}
MIN_ERROR = 1e-6
TIE_TOLERANCE = 1e-7
_RESAMPLE_COUNT = 2000
_CELL_KEYS = ["candidate_set", "truth", "sample_size"]
_SCORE_ONLY_STATISTICS = ("lowest quarter", "below mean")
_RATE_MAGNITUDES = np.geomspace(0.005, 50, 160)
_EXPONENTIAL_RATES = np.concatenate([-_RATE_MAGNITUDES, _RATE_MAGNITUDES])


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class StudyRun:
    """The config and the tables in a run directory."""

    def __init__(self, run_directory):
        self.config = yaml.safe_load((run_directory / "config.yaml").read_text("utf-8"))
        self.roles = self.config["audit"]
        self._results_directory = run_directory / "results"
        self._studies = {}

    def get_study(self, name):
        if name not in self._studies:
            self._studies[name] = Study(self._results_directory / "tables", name)
        return self._studies[name]

    def read_reported_table(self, relative_path):
        return pd.read_csv(self._results_directory / relative_path, dtype={"sizes": str})


class Study:
    """The raw table of one study, with its truths sorted by complexity, and its resamples."""

    def __init__(self, tables_directory, name):
        self._table_path = tables_directory / f"{name}.csv"
        self._candidates_path = tables_directory / name / "candidates.csv"
        self._means = {}
        table = pd.read_csv(self._table_path, usecols=lambda column: column != "structure")
        hypotheses = table.hypothesis.str.lower().str.replace(" ", "")
        self.rows = table.assign(
            criterion=hypotheses.str.replace(r",?fit=\w+", "", regex=True).str.removesuffix("()"),
            estimator=hypotheses.str.extract(r"fit=(\w+)")[0].fillna("laplace"),
            empty=(table.edges == 0).astype(float),
        )
        truths = table.drop_duplicates("truth").sort_values("truth_bits", kind="stable")
        self.truths = list(truths.truth)
        self.truth_bits = truths.truth_bits.to_numpy()
        self.sample_sizes = sorted(set(table.sample_size))
        rng = np.random.default_rng(0)
        self.truth_multiplicities = _draw_multiplicities(len(truths), rng)
        self.set_multiplicities = _draw_multiplicities(table.candidate_set.nunique(), rng)

    @cached_property
    def variable_count(self):
        return pd.read_csv(self._table_path, nrows=1).structure[0].count("[")

    @cached_property
    def candidates(self):
        return pd.read_csv(self._candidates_path)

    @cached_property
    def candidate_statistics(self):
        """An array for each statistic of a sample's candidates, by the statistic's name."""
        if "mdl" not in self.candidates:
            raise LookupError("no candidate is scored by mdl")
        statistics_by_cell = {
            cell: _compute_candidate_statistics(rows.mdl.to_numpy(), rows.kl_bits.to_numpy())
            for cell, rows in self.candidates.groupby(_CELL_KEYS)
        }
        table = pd.DataFrame.from_dict(statistics_by_cell, orient="index").fillna(0)
        return {name: self._to_array(table[name]) for name in table}

    def get_means(self, criterion, estimator, column):
        """Return the means of `column` over replicates, or raise LookupError if there are none."""
        key = (criterion, estimator, column)
        if key not in self._means:
            rows = self.rows.query("criterion == @criterion and estimator == @estimator")
            if rows.empty:
                raise LookupError(f"no rows for {criterion} with fit={estimator}")
            self._means[key] = self._to_array(rows.groupby(_CELL_KEYS)[column].mean())
        return self._means[key]

    def _to_array(self, values_by_cell):
        candidate_sets = sorted(set(values_by_cell.index.get_level_values(0)))
        axes = [candidate_sets, self.truths, self.sample_sizes]
        values = values_by_cell.reindex(pd.MultiIndex.from_product(axes))
        return values.to_numpy(float).reshape([len(axis) for axis in axes])


class Subset:
    """One `band` of the truths of a `study`, at some `sample_sizes` and under one `estimator`.

    `exact_study` has the same samples, with every DAG as a candidate.
    """

    def __init__(self, study, band, sample_sizes, estimator="laplace", exact_study=None):
        self._study = study
        self._exact_study = exact_study
        self._estimator = estimator
        quantiles = (stats.rankdata(study.truth_bits) - 0.5) / len(study.truth_bits)
        low, high = BAND_QUANTILES[band]
        self._in_band = (low <= quantiles) & (quantiles < high)
        self._size_indices = [study.sample_sizes.index(size) for size in sample_sizes]
        self.size_count = len(sample_sizes)
        self.truth_bits = study.truth_bits[self._in_band]
        self.truth_multiplicities = study.truth_multiplicities[:, self._in_band]

    def get_values(self, hypothesis, column, *, exact=False):
        study = self._exact_study if exact else self._study
        if study is None:
            raise LookupError("exact_study is None")
        estimator = "laplace" if hypothesis in ("min", "max") else self._estimator
        return self._select(study.get_means(hypothesis, estimator, column))

    def get_errors(self, hypothesis, *, exact=False):
        return self.get_values(hypothesis, "kl_bits", exact=exact)

    def get_log_errors(self, hypothesis):
        return np.log2(self.get_errors(hypothesis).clip(MIN_ERROR))

    def get_candidate_statistic(self, name):
        if self._estimator != "laplace" and name not in _SCORE_ONLY_STATISTICS:
            raise LookupError("candidates are fitted only by Laplace's rule")
        return self._select(self._study.candidate_statistics[name])

    def has_lower_error(self, hypothesis, rival):
        return self.get_errors(rival) - self.get_errors(hypothesis) > TIE_TOLERANCE

    def compute_mean(self, values):
        """Compute the mean of `values` over all axes: the estimate, then one for each resample."""
        by_truth = values if values.ndim == 2 else values.mean(axis=2)
        set_multiplicities = self._study.set_multiplicities
        by_set = np.broadcast_to(by_truth, (set_multiplicities.shape[1], len(self.truth_bits)))
        totals = sum(
            set_multiplicities[:, set_index] * (self.truth_multiplicities @ set_values)
            for set_index, set_values in enumerate(by_set)
        )
        return totals / (set_multiplicities.sum(axis=1) * self.truth_multiplicities.sum(axis=1))

    def compute_mean_error(self, hypothesis):
        return self.compute_mean(self.get_errors(hypothesis))

    def _select(self, values):
        return values[:, self._in_band][..., self._size_indices]


def compute_bootstrap_interval(values):
    """Compute the interval of an estimate that is followed by its value in each resample."""
    resampled = values[1:]
    return Interval(values[0], *np.percentile(resampled[np.isfinite(resampled)], [2.5, 97.5]))


def _draw_multiplicities(unit_count, rng):
    """Draw how often each resample has each unit, below a row of ones for the estimate."""
    draws = rng.multinomial(unit_count, [1 / unit_count] * unit_count, _RESAMPLE_COUNT)
    return np.vstack([np.ones(unit_count), draws])


def _compute_candidate_statistics(scores, errors):
    scaled_scores = (scores - scores.min()) / np.ptp(scores)
    _, line_residual = _fit_line(scaled_scores, errors)
    log_slope, log_residual = _fit_line(np.log(scores / scores.min()), errors)
    exp_rate, exp_residual = _fit_exponential(scaled_scores, errors)
    return {
        "rank": np.corrcoef(stats.rankdata(scores), stats.rankdata(errors))[0, 1],
        "linear": np.corrcoef(scores, errors)[0, 1],
        "log best": log_slope > 0 and log_residual < min(line_residual, exp_residual),
        "log over line": log_slope > 0 and log_residual < line_residual,
        "exp best": exp_rate < 0 and exp_residual < min(line_residual, log_residual),
        "exp over line": exp_rate < 0 and exp_residual < line_residual,
        "lowest quarter": np.mean(scores - scores.min() < np.ptp(scores) / 4),
        "below mean": np.mean(scores < scores.mean()),
    }


def _fit_line(x, y):
    """Return the slope and the residual sum of squares."""
    (slope, _), (residual,), *_ = np.polyfit(x, y, 1, full=True)
    return slope, residual


def _fit_exponential(x, y):
    """Return the best of `_EXPONENTIAL_RATES` and its residual sum of squares."""
    curves = np.exp(np.outer(_EXPONENTIAL_RATES, x))
    amplitudes = curves @ y / (curves**2).sum(axis=1)
    residuals = ((y - curves * amplitudes[:, None]) ** 2).sum(axis=1)
    return _EXPONENTIAL_RATES[residuals.argmin()], residuals.min()
