"""The text study's learning curves and its settings."""

from functools import partial
from math import inf

import numpy as np
import pandas as pd
import pytest

from mdlstudy import InputError
from mdlstudy.analysis.text import compute_markov_switches, summarize_prediction_ratios
from mdlstudy.study.config.text import check_text_settings
from mdlstudy.study.steps import text_markov
from mdlstudy.text.learning_curves import score_corpus_prefixes
from mdlstudy.text.tokenizer import tokenize


def test_each_prefix_has_its_own_vocabulary():
    stream = tokenize("a a b c d e f.", "word")
    score_prefixes = partial(
        score_corpus_prefixes, stream, stream, max_vocabulary=None, max_order=1, size_count=3
    )
    dense_scores = pd.DataFrame(score_prefixes(min_events=2)).query("code == 'dense'")
    assert dense_scores.events.tolist() == [2, 4, 8]
    assert dense_scores.symbols.tolist() == [3, 5, 8]
    with pytest.raises(InputError, match="only 8 events"):
        next(score_prefixes(min_events=8))


def test_markov_sources_switch_where_predicted(tmp_path):
    scores_path = tmp_path / "scores.csv"
    text_markov.main(
        scores_path,
        token_count=8,
        dependences=[0, 1],
        replicate_count=3,
        event_count=60_000,
        seed=0,
        max_order=2,
        min_events=20,
        size_count=20,
    )
    switches = compute_markov_switches(pd.read_csv(scores_path)).query("chooser != 'judge'")
    assert (switches.query("dependence == 0").switch == inf).all()
    dense = switches.query("dependence == 1 and chooser == 'dense'")
    assert np.allclose(dense.predicted, (10**2 * 3 * 4 - 10 * 4) / dense.gain_bits)
    assert np.allclose(dense.switch, dense.predicted, rtol=0.25)
    assert summarize_prediction_ratios(switches).set_index("chooser").compared["dense"] == 3


@pytest.mark.parametrize(
    ("corpus", "markov", "message"),
    [
        (["absent.txt"], {}, "text.corpus: absent.txt: no such file"),
        ("sotu", {"events": 100}, "greater than text.smallest"),
        ("sotu", {"max_order": 6}, "past the limit"),
    ],
)
def test_invalid_settings_are_rejected_before_any_job(corpus, markov, message):
    markov = {"tokens": [4, 25], "events": 1000, "max_order": 3} | markov
    with pytest.raises(InputError, match=message):
        check_text_settings({"corpus": corpus, "smallest": 100, "markov": markov})
