"""Streams with a text's frequencies and no dependence, on which every code must pick unigrams."""

import numpy as np

from mdlstudy.text.stream import TokenStream, Vocabulary


def create_controls(stream: TokenStream, rng: np.random.Generator) -> dict[str, TokenStream]:
    """Shuffle the events, and resample them i.i.d. End markers move too; empty sentences stay."""
    resampled = TokenStream(rng.choice(stream.events, len(stream)), stream.symbol_count)
    return {
        "shuffled": TokenStream(rng.permutation(stream.events), stream.symbol_count),
        "iid": Vocabulary.from_stream(resampled).encode(resampled),
    }
