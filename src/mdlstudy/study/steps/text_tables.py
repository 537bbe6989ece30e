"""The step that concatenates the text study's scores, and summarizes them."""

from pathlib import Path

from mdlstudy.analysis import text, text_models
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_stacked_result


def main(
    corpus_score_paths: list[Path],
    capped_score_paths: list[Path],
    markov_score_paths: list[Path],
    model_score_paths: list[Path],
    **output_paths: OutputPath,
) -> None:
    """Write each table to the entry of `output_paths` that has its name."""
    corpus_scores = read_stacked_result(corpus_score_paths).drop(columns="cap")
    capped_scores = read_stacked_result(capped_score_paths)
    markov_scores = read_stacked_result(markov_score_paths)
    model_scores = read_stacked_result(model_score_paths)
    markov_switches = text.compute_markov_switches(markov_scores)
    tables = {
        "scores": corpus_scores,
        "bits": text.compute_bits_per_event(corpus_scores),
        "picks": text.compute_selected_orders(corpus_scores),
        "switches": text.compute_switches(corpus_scores, by="unit"),
        "cost_ratios": text.compute_cost_ratios(corpus_scores),
        "extrapolations": text.compute_extrapolations(corpus_scores),
        "extrapolation_check": text.validate_extrapolations(
            {
                "corpus": (corpus_scores, ["unit", "replicate"]),
                "capped": (capped_scores, ["cap", "replicate"]),
                "markov": (markov_scores, ["tokens", "dependence", "replicate"]),
            }
        ),
        "vocabulary": text.compute_switches(capped_scores, by="cap"),
        "markov": markov_switches,
        "agreement": text.summarize_prediction_ratios(markov_switches),
        "verdicts": text.compute_verdicts(corpus_scores),
        "pruning": text_models.compare_with_best_order(model_scores),
        "smoothing": text_models.compare_picks_by_smoothing(corpus_scores, model_scores),
    }
    for name, path in output_paths.items():
        tables[name].to_csv(path, index=False)


if __name__ == "__main__":
    run_step(main)
