"""Conversion of a config into validated studies."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from typing import Any

from mdlstudy._runtime.errors import InputError, create_unknown_name_error, prefix_errors
from mdlstudy.analysis.metrics import HELD_OUT_METRICS, LABEL_BY_METRIC, SIZE_METRICS
from mdlstudy.study.config.baselines import ORACLE_NAMES, check_baselines, get_default_baselines
from mdlstudy.study.config.inputs import parse_tables, parse_truths
from mdlstudy.study.config.methods import (
    Entry,
    create_criterion_learner,
    create_user_learner,
    expand_entries,
)
from mdlstudy.study.config.searches import create_searches, is_exhaustive
from mdlstudy.study.config.study import Inputs, Study
from mdlstudy.study.config.sweeps import SweepPoint, iterate_sweep_points
from mdlstudy.study.config.validation import validate_section

_SIMULATION_KEYS = ("truths", "sample_sizes", "replicates")
_DEFAULT_FOLD_COUNT = 5
_NETWORKS_PER_BATCH = 10
_MAX_DEFAULT_BATCH_COUNT = 200  # planning takes time in proportion to the number of jobs


def load_studies(config: Mapping[str, Any]) -> dict[str, Study]:
    """Validate `config`, and return each study and each point of a sweep by name."""
    validate_section(config, "config")
    if "text" in config:
        validate_section(config["text"], "text", ("text",))
    studies = {}
    for name, entry in config["studies"].items():
        points = _load_points(name, entry, config["seed"])
        if "sweep" in entry:
            studies[name] = replace(points[0], name=name, sweep=tuple(points))
        studies |= {point.name: point for point in points}
    return studies


def _load_points(study_name: str, entry: Mapping[str, Any], default_seed: int) -> list[Study]:
    points = []
    for sweep_point in iterate_sweep_points(study_name, entry):
        validate_section(sweep_point.settings, "study", ("studies", study_name))
        with prefix_errors(f"in the config, studies.{study_name}"):
            points.append(_create_study(sweep_point, default_seed))
            _check_same_design(points[0], points[-1])
    return points


def _check_same_design(first: Study, second: Study) -> None:
    has_same_truth_kind = bool(first.inputs.random_truths) == bool(second.inputs.random_truths)
    if first.fold_count != second.fold_count or not has_same_truth_kind:
        raise InputError("a sweep cannot change the folds, or the kind of truths")
    if (first.metric, first.ties) != (second.metric, second.ties):
        raise InputError("a sweep cannot change the metric, or the ties")


def _create_study(point: SweepPoint, default_seed: int) -> Study:
    settings: dict[str, Any] = {"seed": default_seed, "candidates": "auto"} | point.settings
    has_truth = "data" not in settings
    settings.setdefault(
        "baselines", get_default_baselines(settings["candidates"], has_truth=has_truth)
    )
    criteria = expand_entries(settings.get("criteria", ()))
    user_learners = expand_entries(settings.get("learners", ()))
    baselines = list(expand_entries(settings["baselines"]))

    _check_learner_keys(criteria, user_learners, baselines)
    _check_search_keys(settings, criteria)
    _check_input_keys(settings)
    _check_metric(settings.get("metric"), has_truth=has_truth)
    check_baselines(baselines, has_truth=has_truth)

    inputs = parse_truths(settings["truths"]) if has_truth else parse_tables(settings["data"])
    replicate_count = settings.get("replicates", 1)
    (search,) = create_searches(
        settings["candidates"], settings["seed"], perturbation_count=settings.get("shakes")
    )
    return Study(
        name=point.name,
        seed=settings["seed"],
        inputs=inputs,
        batch_size=settings.get("batch_size") or _choose_batch_size(inputs, replicate_count),
        sample_sizes=settings.get("sample_sizes", []),
        replicate_count=replicate_count,
        fold_count=None if has_truth else settings.get("folds", _DEFAULT_FOLD_COUNT),
        corruption=settings.get("corruption") or None,
        criteria={
            name: create_criterion_learner(entry, search) for name, entry in criteria.items()
        },
        user_learners={name: create_user_learner(entry) for name, entry in user_learners.items()},
        entries=criteria | user_learners,
        baselines=baselines,
        candidates=settings["candidates"],
        candidate_set_count=settings.get("candidate_sets", 1),
        search=search,
        perturbation_count=settings.get("shakes"),
        max_parents=settings.get("max_parents"),
        max_cells=settings.get("max_cells"),
        timeout=settings.get("timeout"),
        on_error=settings.get("on_error", "stop"),
        metric=settings.get("metric"),
        ties=settings.get("ties", "average"),
        swept_values=point.swept_values,
    )


def _check_learner_keys(
    criteria: Mapping[str, Entry], user_learners: Mapping[str, Entry], baselines: list[str]
) -> None:
    if not (criteria or user_learners):
        raise InputError("name some criteria or learners")
    for name in criteria:
        if name in user_learners:
            raise InputError(f"{name} is both a criterion and a learner")
    for name, entry in {**criteria, **user_learners}.items():
        if not isinstance(entry, str) and name in (*baselines, *ORACLE_NAMES, "baselines"):
            raise InputError(f"the name {name!r} is reserved for the baselines")


def _check_search_keys(settings: Mapping[str, Any], criteria: Mapping[str, Entry]) -> None:
    candidates = settings["candidates"]
    is_sampled = isinstance(candidates, int)
    if "candidate_sets" in settings and not is_sampled:
        raise InputError("candidate_sets needs a number of sampled candidates")
    names = (create_criterion_learner(entry).name for entry in criteria.values())
    if is_exhaustive(candidates) and "hybrid" in names:
        raise InputError(
            "hybrid needs `candidates: local` or `auto`, since it chooses its terms greedily"
        )
    if "shakes" in settings and candidates != "local":
        raise InputError("shakes needs `candidates: local`")
    # The oracles, which such a search has, ignore max_cells.
    if settings.get("max_cells") and "data" not in settings and is_exhaustive(candidates):
        raise InputError("max_cells needs `data`, or `candidates: local` or `auto`")
    if "data" in settings and is_sampled:
        raise InputError("real tables need `candidates: all`, `local` or `auto`")


def _check_input_keys(settings: Mapping[str, Any]) -> None:
    has_data = "data" in settings
    for key in _SIMULATION_KEYS:
        if has_data and key in settings:
            raise InputError(f"a study of `data` has no {key}")
        if not has_data and key not in settings:
            raise InputError(f"{key!r} is required, unless the study has `data`")
    if "corruption" in settings and has_data:
        raise InputError("corruption needs `truths`")
    if "folds" in settings and not has_data:
        raise InputError("folds needs `data`")


def _check_metric(metric: str | None, *, has_truth: bool) -> None:
    valid_metrics = [name for name in LABEL_BY_METRIC if name not in HELD_OUT_METRICS]
    if not has_truth:
        valid_metrics = [*HELD_OUT_METRICS, *SIZE_METRICS]
    if metric is not None and metric not in valid_metrics:
        raise create_unknown_name_error("metric", metric, valid_metrics)


def _choose_batch_size(inputs: Inputs, replicate_count: int) -> int:
    preferred_size = 1.0
    if inputs.networks:
        preferred_size = _NETWORKS_PER_BATCH
    elif inputs.random_truths:
        # About ten seconds of exact search, whose cost triples with each variable above ten.
        variable_count = inputs.random_truths.variables
        preferred_size = 10_000 * 3.0 ** min(10 - variable_count, 0) / replicate_count
    return ceil(max(preferred_size, inputs.count / _MAX_DEFAULT_BATCH_COUNT, 1))
