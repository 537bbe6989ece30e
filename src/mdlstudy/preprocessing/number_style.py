"""Formatting numbers like the other cells of a column: marks, digit groups, decimals and units."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import product
from typing import NamedTuple

_NUMERAL = re.compile(r"[.,]?\d(?:[\d.,]|[ '’](?=\d))*+(?:[eE][+-]?\d++)?")
_GROUP_SEPARATORS = ("", ",", ".", " ", "'", "’")
_DECIMAL_SHIFTS = (0, 2, -2)  # between a percentage and a fraction

type Affixes = tuple[str, str]  # the text before and after a numeral


class NumberStyle(NamedTuple):
    """How a column writes its numbers."""

    decimal_mark: str
    group_separator: str
    decimal_shift: int
    min_decimal_count: int
    positive_affixes: Affixes
    negative_affixes: Affixes

    def format(self, number: float) -> str:
        """Format `number` with all its digits."""
        magnitude = abs(Decimal(repr(number))).scaleb(self.decimal_shift).normalize()
        whole, _, fraction = f"{magnitude:,f}".partition(".")
        whole = whole.replace(",", self.group_separator)
        fraction = fraction.ljust(self.min_decimal_count, "0")
        prefix, suffix = self.negative_affixes if number < 0 else self.positive_affixes
        return f"{prefix}{whole}{self.decimal_mark if fraction else ''}{fraction}{suffix}"


def infer_number_style(
    labels: Sequence[str], numbers: Sequence[float], *, prefers_comma: bool
) -> NumberStyle | None:
    """Find the style that reproduces most `labels` from their `numbers`, if they have numerals."""
    matches = [*map(_NUMERAL.search, labels)]
    affix_counts = {False: Counter[Affixes](), True: Counter[Affixes]()}  # by whether negative
    numerals = []
    for label, number, match in zip(labels, numbers, matches, strict=True):
        if match:
            affix_counts[number < 0][label[: match.start()], label[match.end() :]] += 1
            numerals.append(match[0])
    if not numerals:
        return None
    affixes = _choose_affixes(affix_counts[False], affix_counts[True])
    marks = ",." if prefers_comma else ".,"
    styles = [
        NumberStyle(mark, separator, shift, _count_min_decimals(numerals, mark), *affixes)
        for mark, separator, shift in product(marks, _GROUP_SEPARATORS, _DECIMAL_SHIFTS)
        if mark != separator
    ]

    def count_matches(style: NumberStyle) -> int:
        return sum(map(str.__eq__, map(style.format, numbers), labels, strict=True))

    return max(styles, key=count_matches)


def _count_min_decimals(numerals: Sequence[str], decimal_mark: str) -> int:
    return min(
        len(numeral.lower().split("e")[0].partition(decimal_mark)[2]) for numeral in numerals
    )


def _choose_affixes(
    positive_counts: Counter[Affixes], negative_counts: Counter[Affixes]
) -> tuple[Affixes, Affixes]:
    """Return the most common affixes of each sign. A sign without any gets those of the other."""
    [((prefix, suffix), _)] = (negative_counts or positive_counts).most_common(1)
    if not negative_counts:
        return (prefix, suffix), (f"-{prefix.replace('+', '')}", suffix)
    if not positive_counts:
        return (re.sub("[-−(]", "", prefix), re.sub("[-)]", "", suffix)), (prefix, suffix)
    return positive_counts.most_common(1)[0][0], (prefix, suffix)
