"""Diagnostics: what the library decided about an input, as data that an interface formats."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from mdlstudy._runtime.messages import (
    Message,
    Option,
    OptionFormatter,
    format_keyword,
    format_message,
    join_messages,
)

_logger = logging.getLogger("mdlstudy")


@dataclass(frozen=True)
class Diagnostic:
    """One decision or observation. Code reads the fields; only users read the `message`."""

    kind: str  # a stable identifier, such as "identifier_dropped"
    message: Message = field(compare=False, repr=False)
    columns: tuple[str, ...] = ()  # the columns that it concerns
    values: tuple[object, ...] = ()  # the labels or counts that it concerns
    parameters: tuple[str, ...] = ()  # the keywords of the options that change the decision
    level: int = field(default=logging.WARNING, repr=False)

    def format(self, format_option: OptionFormatter = format_keyword) -> str:
        """Render the message, followed by a reference to its `parameters`."""
        message = self.message
        if self.parameters:
            *leading_options, last_option = map(Option, self.parameters)
            conjunction = " and " if leading_options else ""
            options = t"{join_messages(', ', leading_options)}{conjunction}{last_option}"
            message = t"{message} (see {options})"
        return format_message(message, format_option)

    def __str__(self) -> str:
        return self.format()


def log_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    """Log each diagnostic as a record's `msg`, so that a handler can format it differently."""
    for diagnostic in diagnostics:
        _logger.log(diagnostic.level, diagnostic)
