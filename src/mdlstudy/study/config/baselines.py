"""The learners that the key `baselines` selects."""

from collections.abc import Sequence
from contextlib import suppress

from mdlstudy._runtime.errors import InputError, LimitError, create_unknown_name_error
from mdlstudy._runtime.specification import parse_specification
from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.base import Learner
from mdlstudy.learners.registry import parse_learner
from mdlstudy.study.config.searches import is_exhaustive

ORACLE_NAMES = ("min", "max")
_TRUE_STRUCTURE = "true_structure"
_DATA_ONLY_NAMES = ("independent", "complete", "chow_liu")  # these need no truth
_BASELINE_NAMES = (*_DATA_ONLY_NAMES, _TRUE_STRUCTURE, *ORACLE_NAMES)


def get_default_baselines(candidates: int | str, *, has_truth: bool) -> list[str]:
    """Return the baselines of a study that has no key `baselines`."""
    if not has_truth:
        return ["independent", "chow_liu"]
    if is_exhaustive(candidates):
        return [*_DATA_ONLY_NAMES, *ORACLE_NAMES]
    return [*_DATA_ONLY_NAMES]


def check_baselines(specifications: Sequence[str], *, has_truth: bool) -> None:
    """Reject a baseline that is invalid, or that needs a truth when the study has none."""
    for specification in specifications:
        name, _ = parse_specification(specification)
        if name not in _BASELINE_NAMES:
            raise create_unknown_name_error("baseline", name, _BASELINE_NAMES)
        if name not in _DATA_ONLY_NAMES and not has_truth:
            raise InputError(f"the baseline {name} needs a truth, and real tables have none")
        if name in ORACLE_NAMES and specification != name:
            raise InputError(
                f"write {specification} as plain {name}: it always uses Laplace's rule"
            )
    _parse_baselines(specifications)  # this rejects invalid options


def is_true_structure(specification: str) -> bool:
    """Test whether `specification` names the baseline `true_structure`, with any options."""
    return specification.strip().lower().startswith(_TRUE_STRUCTURE)


def create_feasible_baselines(
    specifications: Sequence[str], arities: Sequence[int]
) -> dict[str, Learner]:
    """Create each baseline that is within the limits for `arities`, except for the oracles.

    A study's parent limit does not apply to them. The learner of `true_structure` is `independent`,
    so the caller must pass it constraints that require the edges of the truth.
    """
    constraints = Constraints.from_limits(len(arities))
    feasible_baselines = {}
    for specification, learner in _parse_baselines(specifications).items():
        with suppress(LimitError):
            learner.check(arities, constraints)
            feasible_baselines[specification] = learner
    return feasible_baselines


def _parse_baselines(specifications: Sequence[str]) -> dict[str, Learner]:
    return {
        specification: parse_learner(specification.lower().replace(_TRUE_STRUCTURE, "independent"))
        for specification in specifications
        if specification not in ORACLE_NAMES
    }
