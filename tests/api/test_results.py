"""The notes and diagnostics of results, and their serialisation."""

import copy
import json
import logging
import pickle
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

import mdlstudy


@pytest.fixture(scope="module")
def frame():
    """A table with an identifier, a numeric column and a missing value."""
    ages = np.random.default_rng(0).uniform(20, 90, 200).round(1)
    groups = [None, *np.where(ages[1:] > 55, "old", "young")]
    return pd.DataFrame({"id": range(200), "age": ages, "group": groups})


@pytest.fixture(scope="module")
def results(frame):
    """A result of each function that has diagnostics, by the function's name."""
    learned = mdlstudy.learn(frame)
    return {
        "learn": learned,
        "score": mdlstudy.score(frame, learned.structure),
        "compare": mdlstudy.compare(frame, criteria=["bic"], folds=2),
        "query": mdlstudy.query(learned.network, "age", {"group": "?"}),
        "evaluate": mdlstudy.evaluate(learned.network, frame),
    }


@pytest.fixture(params=["learn", "score", "compare", "query", "evaluate"])
def result(request, results):
    return results[request.param]


def copy_by_pickling(value):
    return pickle.loads(pickle.dumps(value))


def test_notes_are_the_formatted_diagnostics(result):
    assert result.notes
    assert result.notes == tuple(map(str, result.diagnostics))
    assert "diagnostics" not in repr(result)


@pytest.mark.parametrize("copy_result", [copy_by_pickling, copy.deepcopy, replace])
def test_a_copy_keeps_its_diagnostics(result, copy_result):
    copied_result = copy_result(result)
    assert copied_result == result
    assert copied_result.diagnostics == result.diagnostics
    assert tuple(map(str, copied_result.diagnostics)) == result.notes


def test_asdict_gives_plain_data(result):
    document = asdict(result)
    for name in ("network", "bits", "unseen"):  # a model, and arrays
        document.pop(name, None)
    assert json.loads(json.dumps(document))["notes"] == list(result.notes)


def test_a_fitted_classifier_can_be_pickled(frame):
    features = frame[["id", "age"]]
    classifier = mdlstudy.NetworkClassifier().fit(features, frame.age > 55)
    restored = copy_by_pickling(classifier)
    assert tuple(map(str, restored.learned_.diagnostics)) == classifier.learned_.notes
    assert restored.predict(features).tolist() == classifier.predict(features).tolist()


def test_learn_logs_each_diagnostic_once(frame, caplog):
    with caplog.at_level(logging.INFO, logger="mdlstudy"):
        learned = mdlstudy.learn(frame, criterion="adaptive")
    assert tuple(record.msg for record in caplog.records) == learned.diagnostics
    columns_by_kind = {diagnostic.kind: diagnostic.columns for diagnostic in learned.diagnostics}
    assert columns_by_kind["learned_bins"] == ("age",)
