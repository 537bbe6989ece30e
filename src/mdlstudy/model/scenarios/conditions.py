"""The syntax of evidence and interventions: values, ranges and likelihoods."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option
from mdlstudy.data.schema import BaseSchema
from mdlstudy.preprocessing.matching import find_variable

type ConditionSource = Mapping[str, object] | Sequence[str] | None

EQUALS = "="
LIKELIHOOD = "~"

_OPERATOR = re.compile(r"[<>]=?|=|~")
_COMPARISON = re.compile(r"\s*([<>]=?)(.+)", re.DOTALL)
# A state may hold commas and colons, so an entry ends only at a number.
_LIKELIHOOD_END = re.compile(r":\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(?:,|\Z)")


class Condition(NamedTuple):
    """A statement about `variable`. The `value` of a likelihood is a list of (state, number)."""

    variable: int
    operator: str  # `EQUALS`, `LIKELIHOOD`, or a comparison such as ">="
    value: object


def parse_conditions(source: ConditionSource, schema: BaseSchema, keyword: str) -> list[Condition]:
    """Parse `source`, the value of the option `keyword`."""
    if isinstance(source, str):
        raise InputError(t"{Option(keyword)} takes a mapping or a list, such as [{source!r}]")
    if isinstance(source, Mapping):
        return [_parse_item(name, value, schema) for name, value in source.items()]
    return [_parse_text(text, schema, keyword) for text in source or ()]


def _parse_item(name: str, value: object, schema: BaseSchema) -> Condition:
    variable = find_variable(name, schema)
    if isinstance(value, Mapping):
        return Condition(variable, LIKELIHOOD, list(value.items()))
    is_free_text = isinstance(value, str) and value not in schema.states[variable]
    if is_free_text and (match := _COMPARISON.fullmatch(str(value))):
        return Condition(variable, match[1], match[2].strip())
    return Condition(variable, EQUALS, value)


def _parse_text(text: str, schema: BaseSchema, keyword: str) -> Condition:
    """Split `text` after the longest variable name, since either side may contain an operator."""
    matches = list(_OPERATOR.finditer(text)) if isinstance(text, str) else []
    if not matches:
        raise InputError(t"write each {Option(keyword)} as VARIABLE=VALUE; got {text!r}")
    named_matches = (match for match in matches if text[: match.start()].strip() in schema.names)
    match = max(named_matches, key=re.Match.start, default=matches[0])
    variable = find_variable(text[: match.start()].strip(), schema)
    value = text[match.end() :]
    if match[0] == LIKELIHOOD:
        return Condition(variable, LIKELIHOOD, _parse_likelihoods(value))
    return Condition(variable, match[0], value if match[0] == EQUALS else value.strip())


def _parse_likelihoods(text: str) -> list[tuple[str, float]]:
    *parts, remainder = _LIKELIHOOD_END.split(text)
    if remainder.strip() or not parts:
        raise InputError(f"write likelihoods as VARIABLE~STATE:NUMBER,STATE:NUMBER; got {text!r}")
    return list(zip(map(str.strip, parts[::2]), map(float, parts[1::2]), strict=True))
