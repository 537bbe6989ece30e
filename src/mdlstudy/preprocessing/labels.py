"""Labels: the normalized text of a cell, or of a column's name."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

# No-break spaces become plain spaces. NUL, zero-width spaces and byte-order marks are deleted.
_INVISIBLE_CHARACTERS = str.maketrans("\xa0\u2007\u202f", "   ", "\0\u200b\ufeff")
# Spreadsheets, and `sample`, put an apostrophe before text that would be parsed as a formula.
_ESCAPED_FORMULA = re.compile("'[=+@-]")


def normalize_label(text: str) -> str:
    """Remove the invisible differences from `text`: padding, Unicode form and formula escapes."""
    if not text.isascii() or not text.isprintable():
        text = text.translate(_INVISIBLE_CHARACTERS).replace("\r\n", "\n")
        text = unicodedata.normalize("NFC", text)
    text = text.strip()
    return text[1:] if _ESCAPED_FORMULA.match(text) else text


def normalize_labels(texts: Sequence[str]) -> list[str]:
    """Apply `normalize_label` to all `texts`, unless one scan shows that none would change."""
    joined = "".join(texts)
    if joined.isascii() and joined.isprintable() and " " not in joined and "'" not in joined:
        return list(texts)
    return [*map(normalize_label, texts)]


def format_value(value: object) -> str:
    """Format a typed cell as text. A float that is an integer loses its `.0`, and −0 is 0."""
    text = str(value)
    if isinstance(value, np.float32):  # its shortest digits, in the notation of a float64
        text = str(float(text))
    if not isinstance(value, float | np.floating):
        return text
    return "0" if text == "-0.0" else text.removesuffix(".0")


def split_words(name: str) -> list[str]:
    """Split a column's `name` into lower-case words: `storeID` gives `store` and `id`."""
    spaced_name = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+|#", spaced_name.lower())
