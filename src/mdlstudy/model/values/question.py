"""What is asked of a model in each row, and its answer."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray


class Question(NamedTuple):
    """What to infer, and how to sample where that is needed. The defaults suit many rows."""

    targets: Sequence[int] = ()
    levels: Sequence[float] = ()  # of the quantiles of a single numeric target
    seed: int = 0
    particle_count: int = 256  # in each replicate, which is an independent run of the sampler
    min_replicates: int = 4
    max_replicates: int = 4


class Summary(NamedTuple):
    """The posterior of each row. An impossible row has NaN for its probabilities."""

    log_evidence: FloatArray  # in nats
    probabilities: FloatArray  # by row and configuration of the targets
    means: FloatArray  # of a single numeric target, given that it is a number; else NaN
    quantiles: FloatArray  # by row and level

    def select_rows(self, rows: Any) -> Summary:
        """Return the summary of `rows`, which are indices or a mask."""
        return Summary(*(values[rows] for values in self))


class Answer(NamedTuple):
    """The posterior of each row, with standard errors that are 0 unless the row was sampled."""

    estimate: Summary
    is_sampled: BoolArray
    log_evidence_errors: FloatArray
    probability_errors: FloatArray  # the largest of each row
    mean_errors: FloatArray

    @classmethod
    def from_exact(cls, summary: Summary) -> Answer:
        """Create the answer that is `summary`, without error."""
        row_count = len(summary.means)
        return cls(summary, np.zeros(row_count, np.bool_), *np.zeros((3, row_count)))

    @classmethod
    def allocate(cls, row_count: int, configuration_count: int, level_count: int) -> Answer:
        """Create an exact answer whose estimates are NaN until they are assigned."""
        shapes = [(), (configuration_count,), (), (level_count,)]
        return cls.from_exact(Summary(*(np.full((row_count, *shape), np.nan) for shape in shapes)))

    @classmethod
    @np.errstate(invalid="ignore")
    def from_replicates(cls, replicates: Sequence[Summary]) -> Answer:
        """Average `replicates`. One in which no particle fits the evidence has no posterior."""
        log_evidence, probabilities, means, quantiles = map(np.array, zip(*replicates, strict=True))
        # The sampler estimates the evidence without bias, and not its logarithm.
        mean_log_evidence = np.logaddexp.reduce(log_evidence) - np.log(len(replicates))
        ratios = np.exp(log_evidence - mean_log_evidence)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all are NaN
            estimates = [np.nanmean(values, axis=0) for values in (probabilities, means, quantiles)]
            return cls(
                Summary(mean_log_evidence, *estimates),
                np.ones(len(mean_log_evidence), np.bool_),
                _compute_standard_errors(ratios),
                _compute_standard_errors(probabilities).max(axis=1),
                _compute_standard_errors(means),
            )

    @classmethod
    def concatenate(cls, parts: Sequence[Answer]) -> Answer:
        """Join the rows of `parts`."""
        summaries, *others = zip(*parts, strict=True)
        estimate = Summary(*map(np.concatenate, zip(*summaries, strict=True)))
        return cls(estimate, *map(np.concatenate, others))

    def assign(self, rows: Any, source: Answer) -> None:
        """Overwrite `rows`, which are indices or a mask, with those of `source`."""
        for array, values in zip(self._list_arrays(), source._list_arrays(), strict=True):
            array[rows] = values

    def _list_arrays(self) -> list[Any]:
        return [*self.estimate, *self[1:]]


def _compute_standard_errors(samples: FloatArray) -> FloatArray:
    sample_counts = np.count_nonzero(~np.isnan(samples), axis=0)
    return np.nanstd(samples, axis=0, ddof=1) / np.sqrt(sample_counts)
