"""Messages as templates, so that each interface can format an option in its own syntax.

In `t"pass {Option('decimal', 'comma')}"`, Python shows `decimal='comma'` and the command line shows
its flag.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from string.templatelib import Interpolation, Template, convert

type Message = str | Template

_MAX_LABEL_COUNT = 8
_MAX_LABEL_LENGTH = 60


@dataclass(frozen=True)
class Option:
    """A reference to a user's option by its Python keyword, with a value unless that is None."""

    name: str
    value: object = None


type OptionFormatter = Callable[[Option], str]


def format_keyword(option: Option) -> str:
    """Format `option` as a Python keyword argument."""
    if option.value is None:
        return f"`{option.name}`"
    return f"{option.name}={option.value!r}"


def format_message(message: Message, format_option: OptionFormatter = format_keyword) -> str:
    """Render `message`, and any template nested in it, with `format_option` for each `Option`."""
    if isinstance(message, str):
        return message
    return "".join(
        part if isinstance(part, str) else _format_interpolation(part, format_option)
        for part in message
    )


def _format_interpolation(interpolation: Interpolation[object], formatter: OptionFormatter) -> str:
    value = interpolation.value
    if isinstance(value, Option):
        return formatter(value)
    if isinstance(value, Template):
        return format_message(value, formatter)
    return format(convert(value, interpolation.conversion), interpolation.format_spec)


def join_messages(separator: str, messages: Iterable[Message | Option]) -> Template:
    """Concatenate `messages` with `separator` between them, as `str.join` does."""
    joined = t""
    for index, message in enumerate(messages):
        joined += t"{separator if index else ''}{message}"
    return joined


def format_labels(labels: Iterable[str]) -> str:
    """Format the first few `labels` as a quoted list, followed by the count of the rest."""
    quoted_labels = [repr(_truncate_label(label)) for label in labels]
    text = ", ".join(quoted_labels[:_MAX_LABEL_COUNT])
    omitted_count = len(quoted_labels) - _MAX_LABEL_COUNT
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text


def _truncate_label(label: str) -> str:
    if len(label) <= _MAX_LABEL_LENGTH:
        return label
    return label[: _MAX_LABEL_LENGTH - 3] + "..."


def format_count(count: int, noun: str) -> str:
    """Format `count` with `noun` in the singular or plural: `1 row`, `2,000 rows`."""
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"
