"""The learner that a specification stands for, in a config, on the command line or in Python."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, cast

from mdlstudy._runtime.errors import InputError, create_unknown_name_error, prefix_errors
from mdlstudy._runtime.specification import list_builtins, load_builtin, parse_specification
from mdlstudy._runtime.user_code import UserFunction
from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.python import FamilyFunction, PythonCriterion
from mdlstudy.estimators.base import Estimator
from mdlstudy.estimators.builtin.laplace import Laplace
from mdlstudy.learners.base import ESTIMATOR_OPTION, Learner
from mdlstudy.learners.python import LearnerFunction, PythonLearner
from mdlstudy.learners.score_based import ScoreBasedLearner
from mdlstudy.search.strategies import AutoSearch, SearchStrategy

if TYPE_CHECKING:
    from mdlstudy.learners.given_structure import CriterionLearner


def parse_learner(
    specification: str | FamilyFunction,
    search: SearchStrategy | None = None,
    fit: str | None = None,
) -> Learner:
    """Parse `bic`, `mdl(data_weight=4, fit=kt)`, `chow_liu`, `mine.py:penalty` or a function.

    A criterion uses `search`. `fit` specifies the estimator, unless `specification` does. If
    neither does, the criterion's default is used.
    """
    search = search or AutoSearch()
    if callable(specification):
        return _create_user_criterion_learner(UserFunction(specification), search, fit)
    if not isinstance(specification, str):
        raise TypeError(f"a criterion is a name or a function, not {type(specification).__name__}")
    with prefix_errors(f"criterion {specification!r}"):
        name, options = parse_specification(specification)
        fit = options.pop(ESTIMATOR_OPTION, fit)
        if ":" in name:
            function = UserFunction(name, tuple(options.items()))
            return _create_user_criterion_learner(function, search, fit)
        if name in list_builtins("criteria"):
            criterion = load_builtin("criteria", name).from_options(options)
            estimator = _parse_estimator(fit or criterion.default_estimator, options)
            return ScoreBasedLearner(criterion, search, estimator=estimator)
        if name in list_builtins("learners"):
            return _create_builtin_learner(name, options, search, fit)
    valid_names = (*list_builtins("criteria"), *list_builtins("learners"))
    raise create_unknown_name_error("criterion", name, valid_names)


def parse_user_learner(specification: str | LearnerFunction, fit: str | None = None) -> Learner:
    """Parse `mine.py:pc(alpha=0.01)` or a function. `fit` specifies the default estimator."""
    if callable(specification):
        return _create_python_learner(UserFunction(specification), fit)
    if not isinstance(specification, str):
        raise TypeError(f"a learner is a name or a function, not {type(specification).__name__}")
    with prefix_errors(f"learner {specification!r}"):
        name, options = parse_specification(specification)
        if ":" not in name:
            raise InputError("write it as FILE.py:FUNCTION; a built-in one goes with the criteria")
        fit = options.pop(ESTIMATOR_OPTION, fit)
        return _create_python_learner(UserFunction(name, tuple(options.items())), fit)


def parse_score_based_learner(
    specification: str | FamilyFunction, fit: str | None = None
) -> ScoreBasedLearner:
    """Parse a criterion that scores tables of counts, with `fit` as the default estimator."""
    learner = parse_criterion_learner(specification, fit)
    if not isinstance(learner, ScoreBasedLearner):
        raise InputError(f"{learner} does not score tables alone: name a criterion such as k2")
    return learner


def parse_criterion_learner(
    specification: str | FamilyFunction, fit: str | None = None
) -> CriterionLearner:
    """Parse a `specification` that scores a given structure: any criterion, `hybrid` included."""
    learner = parse_learner(specification, fit=fit)
    if not learner.is_criterion:
        raise InputError(f"{learner} is a learner and not a score: name a criterion, such as k2")
    return cast("CriterionLearner", learner)


def parse_criterion(specification: str) -> Criterion:
    """Parse a criterion, and discard any estimator that `specification` names."""
    return parse_score_based_learner(specification).criterion


def canonicalize_specification(specification: str) -> str:
    """Return the unique form of `specification`: `MDL(data_weight=2.0)` is `mdl(data_weight=2)`."""
    return str(parse_learner(specification))


def _create_user_criterion_learner(
    function: UserFunction, search: SearchStrategy, fit: str | None
) -> Learner:
    return ScoreBasedLearner(PythonCriterion(function), search, estimator=_parse_estimator(fit, {}))


def _create_python_learner(function: UserFunction, fit: str | None) -> Learner:
    estimator = _parse_estimator(fit, {})
    return PythonLearner(function, refits_networks=fit is not None, estimator=estimator)


def _create_builtin_learner(
    name: str, options: dict[str, str], search: SearchStrategy, fit: str | None
) -> Learner:
    learner_class = load_builtin("learners", name)
    if name == "mixture" and "of" in options:  # `fit` then applies to the averaged learner
        averaged_learner = replace(parse_criterion_learner(options.pop("of"), fit), search=search)
        if not isinstance(averaged_learner, ScoreBasedLearner):
            from mdlstudy.learners.hybrid_average.mixture import HybridMixture

            learner_class = HybridMixture
        return learner_class.from_options(options, of=averaged_learner, estimator=Laplace())
    if name == "hybrid":
        estimator = _parse_estimator(fit or "adaptive", options)
        return learner_class.from_options(options, estimator=estimator, search=search)
    return learner_class.from_options(options, estimator=_parse_estimator(fit, options))


def _parse_estimator(specification: str | None, criterion_options: Mapping[str, str]) -> Estimator:
    """Parse an estimator. An option that it omits defaults to that in `criterion_options`."""
    name, options = parse_specification(specification or "laplace")
    if name not in list_builtins("estimators"):
        raise create_unknown_name_error("estimator", name, list_builtins("estimators"))
    estimator_class = load_builtin("estimators", name)
    inherited_options = {
        field.name: criterion_options[field.name]
        for field in fields(estimator_class)
        if field.name in criterion_options
    }
    return estimator_class.from_options(inherited_options | options)
