"""A tokenized corpus, as a NumPy archive."""

from pathlib import Path

import numpy as np

from mdlstudy.text.stream import TokenStream


def write_token_stream(path: Path, stream: TokenStream) -> None:
    """Write `stream` to `path`, with its events in the narrowest dtype that holds them."""
    events = stream.events.astype(np.min_scalar_type(stream.symbol_count))
    np.savez(path, events=events, symbols=stream.symbol_count)


def read_token_stream(path: Path) -> TokenStream:
    """Read the stream in `path`."""
    with np.load(path) as archive:
        return TokenStream(archive["events"].astype(np.uint32), int(archive["symbols"]))
