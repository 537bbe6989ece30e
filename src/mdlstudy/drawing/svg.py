"""SVG elements, and text that is measured, truncated and escaped for them. Lengths are pixels."""

import html
import re
import unicodedata
from collections.abc import Iterable

FONT_SIZE = 11
TEXT_COLOR = "#1F2933"
MUTED_COLOR = "#616E7C"
GRID_COLOR = "#E4E7EB"
# Okabe and Ito's palette, safe for colour-blind readers.
SERIES_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")

# Characters that XML or UTF-8 cannot hold, and those that would reorder the text around them.
_UNSAFE_CHARACTER = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_NARROW_CHARACTERS = frozenset(" !'(),-./:;I[]fijlrt|")
_WIDE_CHARACTERS = frozenset("%@MWmw…")


def escape_text(text: str) -> str:
    """Escape `text` for the content or a quoted attribute of an SVG or HTML element."""
    return html.escape(reveal_controls(text))


def reveal_controls(text: str) -> str:
    """Replace each control character of `text` by its Python escape sequence."""
    return _UNSAFE_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def estimate_width(text: str, font_size: float = FONT_SIZE) -> float:
    """Estimate the width of `text`, generously, since the viewer chooses the font."""
    return font_size * sum(map(_estimate_character_width, reveal_controls(text)))


def _estimate_character_width(character: str) -> float:
    if character in _NARROW_CHARACTERS:
        return 0.38
    if character in _WIDE_CHARACTERS or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.74 if character.isupper() else 0.62


def truncate_text(text: str, max_width: float, font_size: float = FONT_SIZE) -> str:
    """Replace the middle of `text` by an ellipsis if it is wider than `max_width`.

    Both ends stay, since similar names often differ only in a suffix.
    """
    length = min(len(text), int(max_width / font_size * 3))
    while True:
        tail_length = length // 3
        head = text[: length - tail_length]
        shortened = text if length == len(text) else f"{head}…{text[len(text) - tail_length :]}"
        if length == 0 or estimate_width(shortened, font_size) <= max_width + 1e-6:
            return shortened
        length -= 1


def format_length(length: float) -> str:
    """Format a coordinate or a length to a tenth of a pixel."""
    return f"{length:.1f}".removesuffix(".0")


def format_points(x: Iterable[float], y: Iterable[float]) -> str:
    """Format coordinates for the `points` of a polyline, or for a path."""
    return " ".join(map("{},{}".format, map(format_length, x), map(format_length, y), strict=True))


def create_element(tag: str, *children: str, **attributes: str | float | None) -> str:
    """Create an element from markup. In an attribute's name, `_` stands for `-`."""
    parts = [tag]
    for name, value in attributes.items():
        if value is not None:
            text = escape_text(value) if isinstance(value, str) else format_length(value)
            parts.append(f'{name.rstrip("_").replace("_", "-")}="{text}"')
    start = " ".join(parts)
    return f"<{start}>{''.join(children)}</{tag}>" if children else f"<{start}/>"


def create_text(text: str, x: float, y: float, **attributes: str | float | None) -> str:
    """Create a line of `text` with its baseline at `y`."""
    return create_element("text", escape_text(text), x=x, y=y, **attributes)


def create_tooltip(text: str) -> str:
    """Create the tooltip of the enclosing element."""
    return create_element("title", escape_text(text))


def create_svg(children: Iterable[str], width: float, height: float, label: str) -> str:
    """Create an image that is valid both as a file and inside HTML. `label` describes it."""
    return create_element(
        "svg",
        *children,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {format_length(width)} {format_length(height)}",
        width=width,
        height=height,
        font_family="Helvetica,Arial,sans-serif",
        font_size=FONT_SIZE,
        fill=TEXT_COLOR,
        aria_label=label,
    )
