"""The wording of the text study's conclusion follows its results."""

import re

import pandas as pd
import pytest

from mdlstudy.analysis import text as analysis
from mdlstudy.analysis import text_models
from mdlstudy.reporting.plots.style import save_figure
from mdlstudy.reporting.plots.text import plot_cost_ratios, plot_pruning
from mdlstudy.study.steps import findings
from mdlstudy.text.learning_curves import score_corpus_prefixes
from mdlstudy.text.model_comparison import compare_models
from mdlstudy.text.tokenizer import tokenize

from support.text_curves import (
    RISING,
    create_power_law,
    create_scores,
    validate_corpus_extrapolations,
)

NON_FINITE_NUMBER = re.compile(r"\b(nan|inf)\b")


def render_findings(scores, stream, directory):
    """Return the conclusion and the appendix on one line each. The figure must be drawable too."""
    model_scores = pd.DataFrame(compare_models(stream, stream, max_order=2))
    model_scores = model_scores.assign(unit="word", replicate=0, step=1, events=len(stream))
    switches = analysis.compute_switches(scores, by="unit")
    markov_scores = scores.assign(tokens=4, dependence=1, gain_bits=1)
    corpus_summary = {"unit": "word", "files": 1, "sentences": 2, "events": 9, "symbols": 9}
    tables = {
        "corpus": pd.DataFrame([corpus_summary]),
        "controls": pd.DataFrame({"order": [1]}),
        "switches": switches,
        "vocabulary": switches,
        "verdicts": analysis.compute_verdicts(scores),
        "picks": analysis.compute_selected_orders(scores),
        "extrapolations": analysis.compute_extrapolations(scores),
        "extrapolation_check": validate_corpus_extrapolations(scores),
        "pruning": text_models.compare_with_best_order(model_scores),
        "smoothing": text_models.compare_picks_by_smoothing(scores, model_scores),
        "agreement": analysis.summarize_prediction_ratios(
            analysis.compute_markov_switches(markov_scores)
        ),
    }
    figure = plot_cost_ratios(analysis.compute_cost_ratios(scores), switches)
    save_figure(figure, [directory / "cost_ratios.svg"])
    for name, table in tables.items():
        table.to_csv(directory / name, index=False)
    table_paths = {name: [directory / name] for name in tables}
    sections = []
    for template in ("text_conclusion.md.jinja", "text.md.jinja"):
        findings.main(directory / "section.md", template, {}, **table_paths)
        sections.append(" ".join((directory / "section.md").read_text("utf-8").split()))
    return sections


@pytest.mark.parametrize(
    ("ratios_by_code", "conclusion_phrases", "appendix_phrase"),
    [
        ({"dense": [create_power_law(1e4)]}, ["under every code", "1 of 1 codes"], "| 10,000 |"),
        (
            {
                "dense": [create_power_law(4e9), create_power_law(9e9)],
                "compressed": [create_power_law(1e5)] * 2,
            },
            ["whether this corpus is enough", "1 of 2 codes"],
            "| 63 million |",
        ),
        ({"dense": [RISING]}, ["does not move", "0 of 1 codes"], "No known switch"),
        ({"dense": [create_power_law(1e4), RISING]}, ["does not show"], "unclear (1/2)"),
        ({"dense": [create_power_law(1)]}, ["does not choose"], "fails (0/1)"),
        (
            {"dense": [create_power_law(1e4)], "sparse": [create_power_law(1)]},
            ["some codes only"],
            "holds (1/1)",
        ),
    ],
)
def test_wording_follows_the_result(ratios_by_code, conclusion_phrases, appendix_phrase, tmp_path):
    stream = tokenize("a b c. a b d. " * 20, "word")
    conclusion, appendix = render_findings(create_scores(**ratios_by_code), stream, tmp_path)
    assert [phrase for phrase in conclusion_phrases if phrase not in conclusion] == []
    assert appendix_phrase in appendix
    assert not NON_FINITE_NUMBER.search(conclusion + appendix)


@pytest.mark.parametrize("text", ["a. a.", "a a a a a a a a.", "a b c d e f g h i j k l."])
@pytest.mark.parametrize("size_count", [2, 30])
def test_findings_render_for_a_tiny_text(text, size_count, tmp_path):
    stream = tokenize(text, "word")
    rows = score_corpus_prefixes(
        stream, stream, max_vocabulary=None, max_order=2, min_events=2, size_count=size_count
    )
    scores = pd.DataFrame(rows).assign(unit="word", replicate=0)
    conclusion, appendix = render_findings(scores, stream, tmp_path)
    assert conclusion.startswith("### ")
    assert len(conclusion.split()) <= 150
    assert not NON_FINITE_NUMBER.search(conclusion + appendix)


def test_pruning_figure_is_drawn_for_one_size(tmp_path):
    stream = tokenize("a. a.", "word")
    scores = pd.DataFrame(compare_models(stream, stream, max_order=2))
    scores = scores.assign(unit="word", replicate=0, step=0, events=len(stream))
    figure = plot_pruning(text_models.compare_with_best_order(scores))
    save_figure(figure, [tmp_path / "pruning.svg"])
    assert [len(axes.texts) for axes in figure.axes] == [2, 2]  # the numbers of the orders
