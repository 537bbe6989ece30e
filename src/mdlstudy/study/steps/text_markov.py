"""The step that draws the Markov sources of one alphabet, and scores increasing samples of each."""

from itertools import product

import pandas as pd

from mdlstudy._runtime.rng import create_rng
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.scoring.text_rng import TextRngPurpose
from mdlstudy.text.learning_curves import score_markov_prefixes
from mdlstudy.text.markov import MarkovSource


def main(
    scores_path: OutputPath,
    *,
    token_count: int,
    dependences: list[float],
    replicate_count: int,
    event_count: int,
    seed: int,
    max_order: int,
    min_events: int,
    size_count: int,
) -> None:
    """Write the scores. The sources of one replicate mix the same rows, by their `dependences`."""
    rows = []
    for dependence, replicate in product(dependences, range(replicate_count)):
        source_rng = create_rng(seed, TextRngPurpose.SOURCE, token_count, replicate)
        sample_rng = create_rng(seed, TextRngPurpose.SAMPLE, token_count, replicate)
        source = MarkovSource.create_random(token_count, dependence, source_rng)
        sample = source.sample(event_count, sample_rng)
        source_cells = {
            "tokens": token_count,
            "dependence": dependence,
            "replicate": replicate,
            "gain_bits": source.bigram_gain,
        }
        scores = score_markov_prefixes(
            source, sample, max_order=max_order, min_events=min_events, size_count=size_count
        )
        rows += [{**source_cells, **row} for row in scores]
    pd.DataFrame(rows).to_csv(scores_path, index=False)


if __name__ == "__main__":
    run_step(main)
