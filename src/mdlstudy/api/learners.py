"""Search strategies and titles for the learners that `learn`, `score` and `compare` are given."""

from math import ceil
from typing import get_args

from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.messages import Option
from mdlstudy.api.defaults import SearchName
from mdlstudy.learners.base import Learner
from mdlstudy.search.strategies import (
    DEFAULT_PERTURBATION_COUNT,
    AutoSearch,
    ExactSearch,
    LocalSearch,
    SearchStrategy,
)

_MAX_EFFORT = 1000


def create_search_strategy(
    name: SearchName, effort: float, *, thorough: bool = False
) -> SearchStrategy:
    """Create the strategy `name`, scaled by `effort`. `thorough` applies only to "auto"."""
    if name not in get_args(SearchName):
        raise create_unknown_name_error("search", name, get_args(SearchName))
    if not 0 <= effort <= _MAX_EFFORT:
        raise InputError(t"{Option('effort')} must be from 0 to {_MAX_EFFORT}; got {effort}")
    perturbation_count = ceil(DEFAULT_PERTURBATION_COUNT * effort)
    if name == "exact":
        return ExactSearch(perturbation_count)
    if name == "local":
        return LocalSearch(perturbation_count)
    return AutoSearch(perturbation_count, thorough)


def format_learner_title(specification: object, learner: Learner) -> str:
    """Return the name of `learner` in a result: the user's `specification`, if that is complete.

    It is incomplete if it is a function, or if it omits an estimator that is not the default.
    """
    if isinstance(specification, str) and ("fit" in specification or "fit" not in learner.options):
        return specification
    return str(learner)
