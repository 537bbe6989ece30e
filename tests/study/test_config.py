"""The validation of a config, and the studies that it defines."""

import pytest

from mdlstudy import InputError
from mdlstudy.study.config.feasibility import check_feasibility
from mdlstudy.study.config.loading import load_studies
from mdlstudy.study.config.messages import format_input_error
from mdlstudy.study.config.roles import AuditRoles
from mdlstudy.study.planning.titles import format_study_title

from support.run_directory import create_study_config


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load_study_entry(entry):
    return load_studies({"seed": 1, "studies": {"s": entry}})


def check_study(**overrides):
    return check_feasibility(load_study_entry(create_study_config(**overrides))["s"])


def create_truths_config(variable_count, **settings):
    return {"variables": variable_count, "count": 2} | settings


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"replicate": 3}, "studies.s: unknown key 'replicate': did you mean 'replicates'"),
        ({"truths": {"variable": 3, "count": 1}}, "truths: unknown key 'variable'"),
        ({"truths": {"variables": 3}}, "studies.s.truths: expected"),
        ({"truths": {"networks": ["alarn"]}}, "did you mean 'alarm'"),
        ({"criteria": ["complete(fit=kt)"], "max_parents": 1}, "the parent limit"),
        ({"sample_sizes": [8, 0]}, "sample_sizes.1: expected a whole number from 1"),
        ({"sample_sizes": [8, 8]}, "distinct"),
        ({"replicates": 2.0}, "replicates: expected a whole number"),
        ({"candidates": "al"}, "candidates: expected `all`, `local`, `auto` or"),
        ({"candidates": 544}, "only 543 DAGs"),
        ({"max_cells": 100, "candidates": "all"}, "max_cells needs `data`"),
        ({"max_cells": 1, "candidates": "local"}, "2 states, and max_cells is 1"),
        ({"candidate_sets": 2}, "needs a number of sampled candidates"),
        ({"shakes": 2}, "shakes needs `candidates: local`"),
        ({"folds": 2}, "folds needs `data`"),
        ({"criteria": ["mld"]}, "unknown criterion 'mld'"),
        ({"learners": ["mdl"]}, "mdl is both a criterion and a learner"),
        ({"truths": create_truths_config(4, edges=7)}, "4 variables have at most 6 edges"),
        ({"truths": create_truths_config(4, states=[3, 2])}, "states must be"),
        ({"truths": {"networks": ["nowhere/*.bif"]}}, "no file matches"),
        ({"data": ["car"]}, "a study of `data` has no truths"),
        ({"baselines": ["true_structur"]}, "did you mean 'true_structure'"),
        ({"baselines": ["chow_liu(fit=k)"]}, "unknown estimator"),
        ({"baselines": ["min(fit=kt)"]}, "as plain min"),
        ({"learners": ["bic"]}, "write it as FILE.py:FUNCTION"),
        ({"criteria": ["bdeu(ess=[])"]}, "must give from 1"),
        ({"sweep": {"truths.edge": [1]}}, "unknown key 'edge': did you mean 'edges'"),
        ({"sweep": {"replicates": 3}}, "a list of distinct values"),
        ({"sweep": {"seed": list(range(1001))}}, "at most 1000 points"),
        (
            {"sweep": {"truths": [create_truths_config(3), {"networks": ["asia"]}]}},
            "the kind of truths",
        ),
        ({"truths": create_truths_config(64)}, "at most 63 variables"),
        (
            {"truths": create_truths_config(21), "criteria": ["qnml"]},
            "qnml: this criterion has no pruning bound",
        ),
        (
            {"truths": create_truths_config(6), "criteria": ["mdl(round_rows=true)"]},
            "on at most 5 variables",
        ),
        ({"candidates": "local", "criteria": ["mdl(round_rows=true)"]}, "not a sum over families"),
        ({"truths": create_truths_config(21), "criteria": ["mixture"]}, "mixture needs a joint"),
        (
            {"truths": create_truths_config(30, count=400), "candidates": "local"},
            r"truth \d+ has a table",
        ),
        ({"truths": {"networks": ["alarm"]}, "candidates": 10}, "set or lower .*max_parents"),
    ],
)
def test_an_invalid_study_is_rejected_with_its_cause(overrides, expected_message):
    with pytest.raises(InputError, match=expected_message):
        check_study(**overrides)


def test_a_misspelt_user_function_is_rejected(tmp_path):
    (tmp_path / "mine.py").write_text("def hannan_quinn(family): ...")
    with pytest.raises(InputError, match="did you mean 'hannan_quinn'"):
        check_study(criteria=["mine.py:hanan_quinn"])


def test_an_invalid_table_option_is_named_as_a_config_key():
    table = {"file": "car", "no_header": True, "header_row": 2}
    with pytest.raises(InputError) as raised:
        load_study_entry({"data": [table], "criteria": ["bic"]})
    message = format_input_error(raised.value)
    assert message.startswith("Error: in the config, studies.s: ")
    assert "`no_header" in message
    assert "--" not in message


def test_each_omitted_baseline_gets_a_note():
    assert check_study(truths=create_truths_config(12)) == []
    assert check_study(candidates="local") == []
    notes = check_study(
        truths={"networks": ["asia", "alarm"]}, candidates="local", baselines=["complete", "min"]
    )
    assert [note.split(" left out")[0] for note in notes] == [
        "s (asia, alarm): `min` and `max` are",
        "s (alarm): `complete` is",
    ]


def test_a_sweep_has_a_study_for_each_combination_of_values():
    studies = load_study_entry(create_study_config(sweep={"truths.edges": [1, 2], "seed": [5]}))
    assert list(studies) == ["s", "s@truths.edges=1,seed=5", "s@truths.edges=2,seed=5"]
    assert [study.is_sweep_point for study in studies.values()] == [False, True, True]
    assert [point.inputs.random_truths.edges for point in studies["s"].points] == [1, 2]
    assert studies["s"].swept_keys == ["truths.edges", "seed"]


def test_the_batches_partition_the_truths():
    study = load_study_entry(create_study_config(batch_size=3))["s"]
    batches = [list(study.get_batch_range(index)) for index in study.batch_indices]
    assert batches == [[0, 1, 2], [3, 4, 5], [6]]


def test_a_title_has_only_the_settings_that_all_points_share():
    entry = create_study_config(max_parents=2, sweep={"truths.variables": [3, 4]})
    titles = [format_study_title(study) for study in load_study_entry(entry).values()]
    assert titles[:2] == ["all DAGs, parent limit 2", "3 variables, all DAGs, parent limit 2"]


def test_a_role_has_its_default_study_unless_the_config_names_another():
    study_names = ["mine", "audit_five", "audit_exact", "variables_3", "variables_x"]
    roles = AuditRoles({"as_read": {"five": "mine"}}, study_names)
    assert roles.get_group("as_read") == {"five": "mine", "exact": "audit_exact"}
    assert roles.get_studies("variables_sweep") == ["variables_3"]
    assert "audit_sampled (audit.as_read.sampled)" in roles.list_missing_studies()
    assert not AuditRoles(None, ["exhaustive"]).has_audit
