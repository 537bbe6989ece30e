"""Escaping of text for LaTeX, so that pdflatex compiles it without any package."""

import re
import unicodedata
from string import ascii_letters

_TEXT_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "[": "{[}",
    "*": "{*}",
}
_MATH_SYMBOLS = {"−": "-", "′": "'", "ο": "o", "ς": r"\varsigma"} | {
    symbol: f"\\{command}"
    for symbols, commands in (
        ("≈≤≥≠∞→←↔∈∑∂∼", "approx leq geq neq infty to gets leftrightarrow in sum partial sim"),
        ("αβγδεζηθικλμ", "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu"),
        ("νξπρστυφχψω", "nu xi pi rho sigma tau upsilon phi chi psi omega"),
        ("ΓΔΘΛΞΠΣΥΦΨΩ", "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"),
    )
    for symbol, command in zip(symbols, commands.split(), strict=True)
}
# What LaTeX's UTF-8 support can set in the default font encoding, and what it needs T1 for.
_SUPPORTED_CHARACTERS = "ßÆæØøŁłŒœı¡¿£¥€§¶©®°±²³¹µ·×÷¼½¾–—‘’“”…‰"
_T1_CHARACTERS = "ĄąĘęĮįŲųÐðĐđÞþŊŋ«»„"
_ACCENTS = {
    unicodedata.lookup(f"COMBINING {name}"): command
    for name, command in {
        "GRAVE ACCENT": "`",
        "ACUTE ACCENT": "'",
        "CIRCUMFLEX ACCENT": "^",
        "TILDE": "~",
        "MACRON": "=",
        "BREVE": "u",
        "DOT ABOVE": ".",
        "DIAERESIS": '"',
        "RING ABOVE": "r",
        "DOUBLE ACUTE ACCENT": "H",
        "CARON": "v",
        "DOT BELOW": "d",
        "CEDILLA": "c",
    }.items()
}
_LIGATURE = re.compile(r"([-',])(?=\1)")  # `--` would become a dash


def escape_latex(text: str) -> str:
    """Escape `text`. pdflatex shows a character that it has no glyph for as its code point."""
    pieces = _LIGATURE.split(unicodedata.normalize("NFC", text))
    return "".join(
        f"{piece}{{}}" if index % 2 else "".join(map(_escape_character, piece))
        for index, piece in enumerate(pieces)
    )


def _escape_character(character: str) -> str:
    if character.isspace():
        return " "
    if character in _TEXT_ESCAPES:
        return _TEXT_ESCAPES[character]
    if character in _MATH_SYMBOLS:
        return f"${_MATH_SYMBOLS[character]}$"
    if " " <= character <= "~" or character in _SUPPORTED_CHARACTERS:
        return character
    if character in _T1_CHARACTERS:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    decomposed = unicodedata.normalize("NFD", character)
    if decomposed[0] in ascii_letters and (accent := _ACCENTS.get(decomposed[1:])):
        return f"\\{accent}{{{decomposed[0]}}}"
    code_point = f"{{[}}U+{ord(character):04X}]"
    if not character.isprintable():
        return code_point
    # Only XeTeX and LuaTeX, which read any character, define this primitive.
    return rf"{{\ifdefined\Umathcode {character}\else{code_point}\fi}}"
