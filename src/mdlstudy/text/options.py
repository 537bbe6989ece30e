"""The values of the text options. The command line reads them without importing NumPy."""

from typing import Literal, get_args

TokenUnit = Literal["word", "char"]
CodeName = Literal["dense", "sparse", "compressed", "parametric", "prequential"]
SentenceMode = Literal["auto", "lines", "punctuation"]
SentenceDelimiter = Literal["lines", "marks", "punctuation"]  # what "auto" can detect

TOKEN_UNITS: tuple[TokenUnit, ...] = get_args(TokenUnit)
CODE_NAMES: tuple[CodeName, ...] = get_args(CodeName)
SENTENCE_MODES: tuple[SentenceMode, ...] = get_args(SentenceMode)
MAX_ORDER = 6
ARPA_SUFFIX = ".arpa"
