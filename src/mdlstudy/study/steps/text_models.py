"""The step that compares pruned models and kinds of smoothing on the first split of the corpus."""

from pathlib import Path

import pandas as pd

from mdlstudy._runtime.rng import create_rng
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.scoring.text_rng import TextRngPurpose
from mdlstudy.study.storage.token_streams import read_token_stream
from mdlstudy.text.learning_curves import list_prefixes
from mdlstudy.text.model_comparison import compare_models
from mdlstudy.text.stream import split_sentences

_REPLICATE = 0


def main(
    corpus_path: Path,
    scores_path: OutputPath,
    *,
    unit: str,
    test_fraction: float,
    seed: int,
    max_order: int,
    min_events: int,
    size_count: int,
) -> None:
    """Write the scores at every second size of the step `text_scores`, ending with the largest."""
    rng = create_rng(seed, TextRngPurpose.SPLIT, _REPLICATE)
    training, test = split_sentences(read_token_stream(corpus_path), test_fraction, rng)
    prefixes = list_prefixes(training, min_events, size_count)
    rows = [
        {"unit": unit, "replicate": _REPLICATE, "step": step, "events": len(prefixes[step]), **row}
        for step in range((size_count - 1) % 2, size_count, 2)
        for row in compare_models(prefixes[step], test, max_order)
    ]
    pd.DataFrame(rows).to_csv(scores_path, index=False)


if __name__ == "__main__":
    run_step(main)
