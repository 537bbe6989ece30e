"""The step that scores increasing prefixes of one random split of the corpus."""

from pathlib import Path

import pandas as pd

from mdlstudy._runtime.rng import create_rng
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.scoring.text_rng import TextRngPurpose
from mdlstudy.study.storage.token_streams import read_token_stream
from mdlstudy.text.learning_curves import score_corpus_prefixes
from mdlstudy.text.stream import split_sentences


def main(
    corpus_path: Path,
    scores_path: OutputPath,
    *,
    unit: str,
    vocabulary_caps: list[int | None],
    replicate: int,
    test_fraction: float,
    seed: int,
    max_order: int,
    min_events: int,
    size_count: int,
) -> None:
    """Write the scores under each cap. The split depends only on `seed` and `replicate`."""
    rng = create_rng(seed, TextRngPurpose.SPLIT, replicate)
    training, test = split_sentences(read_token_stream(corpus_path), test_fraction, rng)
    rows = []
    for cap in vocabulary_caps:
        scores = score_corpus_prefixes(
            training,
            test,
            max_vocabulary=cap,
            max_order=max_order,
            min_events=min_events,
            size_count=size_count,
        )
        rows += [{"unit": unit, "cap": cap, "replicate": replicate, **row} for row in scores]
    pd.DataFrame(rows).to_csv(scores_path, index=False)


if __name__ == "__main__":
    run_step(main)
