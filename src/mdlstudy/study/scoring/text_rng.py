"""The keys of the text study's random number generators."""

from enum import IntEnum


class TextRngPurpose(IntEnum):
    """The first element of a generator's key in the text study."""

    SPLIT = 0
    CONTROL = 1
    SOURCE = 2
    SAMPLE = 3
