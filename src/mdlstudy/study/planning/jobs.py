"""The division of a study into jobs, and the settings of those jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mdlstudy.criteria.base import Criterion
from mdlstudy.criteria.builtin.mdl import Mdl
from mdlstudy.criteria.python import PythonCriterion
from mdlstudy.learners.base import Learner
from mdlstudy.learners.python import PythonLearner
from mdlstudy.learners.score_based import ScoreBasedLearner
from mdlstudy.study.config.methods import Entry
from mdlstudy.study.config.paths import to_file_name
from mdlstudy.study.config.study import Study


class Hypothesis(NamedTuple):
    """What one scoring job runs: a criterion, a user's learner, or all the baselines."""

    config_key: Literal["baselines", "criteria", "learners"]
    entries: Sequence[Entry]
    learner: Learner | None = None

    @property
    def criterion(self) -> Criterion | None:
        """The criterion that its search optimizes, if it has one."""
        return self.learner.criterion if isinstance(self.learner, ScoreBasedLearner) else None

    def to_setting(self) -> dict[str, Sequence[Entry]]:
        """Convert it to the parameter `hypothesis` of a scoring step."""
        return {self.config_key: self.entries}


def get_hypotheses(study: Study) -> dict[str, Hypothesis]:
    """Map the directory name of each hypothesis of `study` to it, in the order of the table."""
    hypotheses = {}
    if study.baselines:
        hypotheses["baselines"] = Hypothesis("baselines", study.baselines)
    for name, learner in study.learners.items():
        entry = study.entries[name]
        if entry == name and (name in study.baselines or str(learner) in study.baselines):
            continue
        config_key: Literal["criteria", "learners"]
        config_key = "learners" if name in study.user_learners else "criteria"
        hypotheses[to_file_name(name)] = Hypothesis(config_key, [entry], learner)
    return hypotheses


def get_batch_settings(study: Study, batch_index: int) -> dict[str, Any]:
    """Return the settings that define one batch of truths or tables.

    They omit the rest of `study`, so that a change there does not rerun the batch.
    """
    inputs = study.inputs
    indices = study.get_batch_range(batch_index)
    if inputs.random_truths:
        return {
            "random_truths": asdict(inputs.random_truths),
            "index_range": [indices.start, indices.stop],
            "seed": study.seed,
        }
    if inputs.tables:
        return {"tables": inputs.tables[indices.start : indices.stop]}
    return {"networks": inputs.networks[indices.start : indices.stop]}


def get_summary_settings(study: Study) -> dict[str, Any]:
    """Return the settings of the job that summarizes the table of `study`."""
    return {
        "swept_keys": study.swept_keys,
        "baselines": sorted({name for point in study.points for name in point.baselines}),
        "patterns": sorted({name for point in study.points for name in point.inputs.patterns}),
        "fold_count": study.fold_count,
        "metric": study.metric,
        "ties": study.ties,
        "study_columns": {
            "study": study.name,
            "variables": study.variable_count,
            "candidates": study.candidates,
        },
    }


def get_mdl_weights(study: Study) -> dict[str, float]:
    """Map the canonical specification of each variant of MDL in `study` to its data weight."""
    return {
        str(criterion): criterion.data_weight
        for criterion in _iterate_criteria(study)
        if isinstance(criterion, Mdl)
    }


def list_user_scripts(study: Study) -> list[Path]:
    """List the files that define the user's criteria and learners in `study`."""
    components = (*_iterate_criteria(study), *study.learners.values())
    return [
        component.function.script_path
        for component in components
        if isinstance(component, PythonCriterion | PythonLearner) and component.function.script_path
    ]


def _iterate_criteria(study: Study) -> Iterator[Criterion]:
    for learner in study.learners.values():
        if isinstance(learner, ScoreBasedLearner):
            yield learner.criterion
