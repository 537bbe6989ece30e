"""The posterior of some targets in one scenario."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, LimitError
from mdlstudy.model.encoded import EncodedModel
from mdlstudy.model.queries import iterate_answers
from mdlstudy.model.scenarios.conditions import ConditionSource
from mdlstudy.model.scenarios.scenario import Scenario, create_scenario
from mdlstudy.model.values.question import Answer, Question
from mdlstudy.preprocessing.matching import find_variable
from mdlstudy.preprocessing.options import TableOptions

QUERY_LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)

_QUERY_SAMPLING = Question(particle_count=4096, min_replicates=8, max_replicates=32)


class QueryResult(NamedTuple):
    """The `answer` to `question`, which has one row."""

    scenario: Scenario[EncodedModel]
    question: Question
    answer: Answer


def run_query(
    model: EncodedModel,
    target_names: Sequence[str],
    given: ConditionSource,
    do: ConditionSource,
    options: TableOptions,
    seed: int,
) -> QueryResult:
    """Compute the joint posterior of `target_names`, and log the diagnostics."""
    targets = [find_variable(name, model.schema) for name in target_names]
    if not targets:
        raise InputError("name one or more targets")
    if prod(model.arities[target] for target in targets) > limits.MAX_JOINT_CELLS:
        raise LimitError(f"the targets have more than {limits.MAX_JOINT_CELLS:,} joint states")
    scenario = create_scenario(model, given, do, options, targets)
    question = _QUERY_SAMPLING._replace(targets=targets, levels=QUERY_LEVELS, seed=seed)
    ((_, answer),) = iterate_answers(scenario.joint_model, scenario.evidence, question)
    return QueryResult(scenario, question, answer)
