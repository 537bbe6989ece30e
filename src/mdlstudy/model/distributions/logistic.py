"""Logistic regression of any number of classes, as a binary tree of two-way choices."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import CodeArray, FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.distributions.predictor import LinearPredictor


class Dichotomy(NamedTuple):
    """The choice between two sets of classes, given that the class is in one of them."""

    negative_classes: tuple[int, ...]
    positive_classes: tuple[int, ...]
    log_odds: LinearPredictor  # of the positive classes, in nats


@dataclass(frozen=True)
class NestedLogistic:
    """A class's probability is the product over the `dichotomies` that hold it."""

    dichotomies: tuple[Dichotomy, ...]

    @property
    def class_count(self) -> int:
        """The number of classes, which are numbered from 0."""
        return len(self.dichotomies) + 1

    @property
    def predictors(self) -> list[LinearPredictor]:
        """The log odds of each dichotomy."""
        return [dichotomy.log_odds for dichotomy in self.dichotomies]

    def compute_log_probs(self, rows: Rows) -> FloatArray:
        """Return ln P(class | row), with the class as the first axis. The rest broadcast."""
        log_probs = [np.zeros(())] * self.class_count
        for negative_classes, positive_classes, predictor in self.dichotomies:
            log_odds = predictor.evaluate(rows)
            log_negative = -compute_softplus(log_odds)
            log_positive = log_negative + log_odds
            for index in negative_classes:
                log_probs[index] = log_probs[index] + log_negative
            for index in positive_classes:
                log_probs[index] = log_probs[index] + log_positive
        return np.stack(np.broadcast_arrays(*log_probs))

    def sample(self, rows: Rows, draw_count: int, rng: np.random.Generator) -> CodeArray:
        """Draw a class for each of `rows`."""
        uniforms = rng.random(draw_count)
        classes = np.zeros(draw_count, np.uint16)
        for threshold in np.exp(self.compute_log_probs(rows)[:-1]).cumsum(axis=0):
            classes = classes + (uniforms >= threshold)
        return classes


def compute_softplus(values: FloatArray) -> FloatArray:
    """Compute ln(1 + exp(`values`)) without overflow. `np.logaddexp` is not vectorized."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
