"""Choices and defaults that the command line reads without importing NumPy."""

from typing import Literal

SearchName = Literal["auto", "exact", "local"]

DEFAULT_CRITERION = "hybrid"  # it won the trial in docs/hybrid.md
DEFAULT_TABLE_CRITERION = "adaptive"  # it won the trial in docs/adaptive.md
DEFAULT_FOLD_COUNT = 5
# Ties keep this order. `loglik` is omitted: it takes every edge that it can, and predicts worst.
DEFAULT_COMPARED_CRITERIA = (
    "mdl",
    "bic",
    "aic",
    "k2",
    "bdeu",
    "fnml",
    "qnml",
    "loo",
    "mdl_tree",
    "mdl_default",
    "mdl(data_weight=2)",
    "adaptive",
    "hybrid",
)


def select_default_criterion(search: SearchName, *, has_user_learner: bool) -> str:
    """Return the criterion of `learn` for `criterion=None`.

    `DEFAULT_CRITERION` has no exact search, and a user's learner is fitted with tables only.
    """
    if search == "exact" or has_user_learner:
        return DEFAULT_TABLE_CRITERION
    return DEFAULT_CRITERION
