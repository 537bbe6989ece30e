"""The names of hypotheses in result tables."""

import re
from typing import NamedTuple

ORACLES = ("min", "max")  # always fitted by Laplace's rule
BASELINES = ("independent", "complete", "chow_liu", "true_structure", *ORACLES)
# The hypotheses that the paper compares, which its claims call "the four". MDL is last, so that a
# stable sort gives a tie to one of the baselines.
PAPER_HYPOTHESES = ("independent", "complete", "chow_liu", "mdl")

_FIT_OPTION_PATTERN = re.compile(r"(?:, ?)?fit=(\w+)(?:\(ess=1(?:\.0)?\))?(?=\)$)")


class HypothesisParts(NamedTuple):
    """A hypothesis name, split into what selects the structure and what fits its tables."""

    criterion: str  # or the name of a baseline
    estimator: str


def split_estimator(hypothesis: str) -> HypothesisParts:
    """Split the `fit` option off a canonical name: `bic(fit=kt)` gives `bic` and `kt`."""
    fit_option = _FIT_OPTION_PATTERN.search(hypothesis)
    return HypothesisParts(
        criterion=_FIT_OPTION_PATTERN.sub("", hypothesis).removesuffix("()"),
        estimator=fit_option[1] if fit_option else "laplace",
    )
