"""Compare the MDL pruning of each text with whole orders, count cut-offs and entropy pruning.

Usage: ./run python benchmarks/pruning.py TEXT...
"""

import sys

import numpy as np
import pandas as pd

from mdlstudy.analysis.text_models import compare_with_best_order
from mdlstudy.text.corpus import read_corpus
from mdlstudy.text.model_comparison import compare_models
from mdlstudy.text.options import MAX_ORDER, TOKEN_UNITS
from mdlstudy.text.stream import split_sentences
from mdlstudy.text.tokenizer import tokenize

TEST_FRACTION = 0.1
SEED = 0


def main(paths):
    print("| text | unit | events | n-grams kept | MDL pruning | cut-offs | entropy pruning |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for path in paths:
        text = read_corpus([path]).text
        for unit in TOKEN_UNITS:
            rng = np.random.default_rng(SEED)
            training, test = split_sentences(tokenize(text, unit), TEST_FRACTION, rng)
            scores = pd.DataFrame(compare_models(training, test, MAX_ORDER))
            table = compare_with_best_order(scores.assign(unit=unit, replicate=0, step=0))
            models = table[table.model != "whole"].set_index("model")
            cells = [path, unit, f"{len(training):,}", f"{models.size_ratio['mdl']:.0%}"]
            cells += [f"{excess:+.2%}" for excess in models.excess]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
