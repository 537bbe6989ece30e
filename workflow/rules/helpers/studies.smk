# The studies of the config, the settings of their jobs, and the paths of their tables.

import json
import re
import sys
from contextlib import contextmanager
from functools import cache

import yaml

from mdlstudy._runtime.errors import InputError
from mdlstudy.study.config.feasibility import check_feasibility
from mdlstudy.study.config.loading import load_studies
from mdlstudy.study.config.messages import format_input_error
from mdlstudy.study.planning import snakemake_internals
from mdlstudy.study.planning.jobs import (
    get_batch_settings,
    get_hypotheses,
    get_mdl_weights,
    get_summary_settings,
)
from mdlstudy.study.planning.resources import StudyResources
from mdlstudy.study.planning.titles import format_study_title


@contextmanager
def exit_on_input_error():
    """Print the message of an `InputError` in the block, without a traceback, and exit."""
    try:
        yield
    except InputError as error:
        print(format_input_error(error), file=sys.stderr, flush=True)
        raise SystemExit(1) from None


with exit_on_input_error():
    STUDIES = load_studies(config)
SAMPLED_STUDY_NAMES = [
    name for name, study in STUDIES.items() if isinstance(study.candidates, int) and not study.sweep
]
REQUIRED_STUDIES = {}  # those that the targets of this run need


def require_study(name):
    """Return a study that a target needs. The first call checks it against the limits."""
    study = STUDIES[name]
    if name not in REQUIRED_STUDIES:
        if snakemake_internals.is_main_process(workflow) and not study.sweep:
            with exit_on_input_error():
                notes = check_feasibility(study)
            for note in notes:
                logger.warning(f"Note on {note}.")
        REQUIRED_STUDIES[name] = study
    return study


@cache
def get_resources(study_name):
    """Return the estimates of memory and time for the jobs of a study."""
    return StudyResources(require_study(study_name))


@cache
def get_study_hypotheses(study_name):
    """Map each value of the wildcard `hypothesis` in a study to what its jobs run."""
    return get_hypotheses(require_study(study_name))


def get_job_hypothesis(wildcards):
    """Return what a scoring job runs."""
    return get_study_hypotheses(wildcards.study)[wildcards.hypothesis]


def get_study_settings(wildcards, *field_names):
    """Return some fields of a job's study, as settings of its step."""
    study = require_study(wildcards.study)
    return {name: getattr(study, name) for name in field_names}


def get_sample_settings(wildcards):
    """Return the settings that identify the samples of a job."""
    settings = get_study_settings(wildcards, "replicate_count", "seed")
    return settings | {"sample_size": int(wildcards.sample_size)}


def get_learner_settings(wildcards):
    """Return the settings that define the learners of a job, and their search."""
    search_settings = get_study_settings(
        wildcards, "candidates", "perturbation_count", "max_parents", "max_cells", "on_error"
    )
    hypothesis = get_job_hypothesis(wildcards)
    if hypothesis.config_key == "learners":
        search_settings |= get_study_settings(wildcards, "timeout")
    return search_settings | {"hypothesis": hypothesis.to_setting()}


def get_scores_settings(wildcards):
    """Return the settings of the step `scores`."""
    return (
        get_sample_settings(wildcards)
        | get_learner_settings(wildcards)
        | get_study_settings(wildcards, "candidate_set_count", "swept_values", "corruption")
    )


def get_folds_settings(wildcards):
    """Return the settings of the step `folds`."""
    return (
        get_batch_settings(require_study(wildcards.study), int(wildcards.batch))
        | get_learner_settings(wildcards)
        | get_study_settings(wildcards, "fold_count", "seed", "swept_values")
    )


def get_candidates_settings(wildcards):
    """Return the settings of the step `candidates`, which scores every variant of MDL."""
    study = require_study(wildcards.study)
    return get_sample_settings(wildcards) | dict(
        criteria=list(dict.fromkeys(["mdl", *get_mdl_weights(study)])),
        candidate_count=study.candidates,
        candidate_set_count=study.candidate_set_count,
        max_parents=study.max_parents,
    )


def get_part_paths(wildcards, output_name):
    """List one output of every job that scores a study, in the order of the table's rows."""
    paths = []
    for point in STUDIES[wildcards.study].points:
        scoring_rule = rules.folds if point.inputs.tables else rules.scores
        paths += expand(
            scoring_rule.output[output_name],
            study=point.name,
            sample_size=sorted(point.sample_sizes) or [None],
            hypothesis=get_study_hypotheses(point.name),
            batch=point.batch_indices,
        )
    return paths


def get_row_order(wildcards):
    """List the points of a study with their hypotheses, in the order of the table's rows."""
    points = STUDIES[wildcards.study].points
    return [(point.name, *get_study_hypotheses(point.name)) for point in points]


def has_studies(*names):
    """Test whether the config has a study for each of `names`."""
    return all(name in STUDIES for name in names)


def get_table_path(study_name, table_name):
    """Return the path of a study's derived table, or None if `study_name` is None."""
    return study_name and f"results/tables/{study_name}/{table_name}.csv"


def get_markup_paths(study_name, table_name):
    """Return the paths of a study's derived table as Markdown and as LaTeX."""
    return [f"results/tables/{study_name}/{table_name}.{suffix}" for suffix in ("md", "tex")]


def format_alternatives(names):
    """Format a wildcard constraint that matches exactly the `names`, which may be empty."""
    return "|".join(map(re.escape, names)) or "(?!)"
