"""A text as an array of events: its tokens, with an end marker after each sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import CountArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import checkpoint

# Symbol ids.
END = 0
UNKNOWN = 1
FIRST_TOKEN = 2

BLOCK_SIZE = 1 << 21  # loop steps between two checkpoints


@dataclass(frozen=True)
class TokenStream:
    """Symbol ids below `symbol_count`. The last sentence may be truncated, without its marker."""

    events: CountArray
    symbol_count: int

    def __len__(self) -> int:
        return len(self.events)

    @property
    def sentence_count(self) -> int:
        """The number of end markers."""
        return len(self) - int(np.count_nonzero(self.events))

    def get_prefix(self, event_count: int) -> TokenStream:
        """Return the first `event_count` events."""
        return TokenStream(self.events[:event_count], self.symbol_count)


@dataclass(frozen=True)
class Vocabulary:
    """The symbols of one text. Any other token is unknown."""

    new_ids: CountArray  # indexed by the id in the original stream
    symbol_count: int

    @classmethod
    def from_stream(cls, stream: TokenStream, max_size: int | None = None) -> Vocabulary:
        """Keep the tokens of `stream`, or the `max_size` most frequent. Ties go to the lower id."""
        counts = np.bincount(stream.events, minlength=stream.symbol_count)[FIRST_TOKEN:]
        by_frequency = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        kept_tokens = by_frequency[:max_size]
        new_ids = np.full(stream.symbol_count, UNKNOWN, np.uint32)
        new_ids[END] = END
        new_ids[FIRST_TOKEN + kept_tokens] = FIRST_TOKEN + np.arange(len(kept_tokens))
        return cls(new_ids, FIRST_TOKEN + len(kept_tokens))

    def encode(self, stream: TokenStream) -> TokenStream:
        """Convert `stream` to this vocabulary's ids."""
        return TokenStream(self.new_ids[stream.events], self.symbol_count)

    def select_tokens(self, original_tokens: Sequence[str]) -> list[str]:
        """Return the kept ones of the original stream's tokens, in the order of their new ids."""
        new_ids = self.new_ids[FIRST_TOKEN:]
        unknown_count = np.count_nonzero(new_ids == UNKNOWN)
        return [original_tokens[index] for index in np.argsort(new_ids)[unknown_count:]]


def split_sentences(
    stream: TokenStream, test_fraction: float, rng: np.random.Generator
) -> tuple[TokenStream, TokenStream]:
    """Shuffle two or more sentences into a training and a test stream. Neither is empty."""
    offsets = find_segment_offsets(stream.events, END)
    order = rng.permutation(stream.sentence_count)
    test_count = min(max(round(test_fraction * len(order)), 1), len(order) - 1)
    training_events = concatenate_segments(stream.events, offsets, order[test_count:])
    test_events = concatenate_segments(stream.events, offsets, order[:test_count])
    return (
        TokenStream(training_events, stream.symbol_count),
        TokenStream(test_events, stream.symbol_count),
    )


def find_segment_offsets(values: CountArray, terminator: int) -> IntArray:
    """Return 0 and the offset after each `terminator` in `values`."""
    return np.append(0, np.flatnonzero(values == terminator) + 1)


def concatenate_segments(
    values: CountArray, offsets: IntArray, segments: IntArray | CountArray
) -> CountArray:
    """Concatenate `values[offsets[i] : offsets[i + 1]]` for each i in `segments`."""
    output = np.empty(np.diff(offsets)[segments].sum(), np.uint32)
    segments = segments.astype(np.uint32, copy=False)
    length = 0
    for block in iterate_blocks(len(segments)):
        length += _copy_segments(values, offsets, segments[block], output[length:])
    return output


def gather_values(values: CountArray, indices: CountArray) -> CountArray:
    """Return `values[indices]`. NumPy would first widen the indices."""
    output = np.empty_like(indices)
    for block in iterate_blocks(len(indices)):
        _gather_block(values, indices[block], output[block])
    return output


def iterate_blocks(length: int, max_size: int | None = None) -> Iterator[slice]:
    """Split a long loop at checkpoints. Polling in each step would double a kernel's time."""
    block_size = max_size or BLOCK_SIZE
    for start in range(0, length, block_size):
        checkpoint(0.0)
        yield slice(start, start + block_size)


@kernel
def _gather_block(values: CountArray, indices: CountArray, output: CountArray) -> None:
    for output_index, index in enumerate(indices):
        output[output_index] = values[index]


@kernel
def _copy_segments(
    values: CountArray, offsets: IntArray, segments: CountArray, output: CountArray
) -> int:
    length = 0
    for segment in segments:
        for index in range(offsets[segment], offsets[segment + 1]):
            output[length] = values[index]
            length += 1
    return length
