"""What every result with notes shares: the diagnostics that those notes are formatted from."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass
from typing import TYPE_CHECKING

from mdlstudy._runtime.diagnostics import Diagnostic


@dataclass(frozen=True, kw_only=True)
class DiagnosedResult:
    """The base class of a result that has `diagnostics`, one for each of its `notes`.

    They are an attribute and not a field, so that `dataclasses.asdict` gives plain data that
    `json.dumps` accepts: a diagnostic holds a template.
    """

    if TYPE_CHECKING:  # mypy cannot see an attribute that has the name of an InitVar
        diagnostics: tuple[Diagnostic, ...] = ()
    else:
        diagnostics: InitVar[tuple[Diagnostic, ...]] = ()

        def __post_init__(self, diagnostics):
            object.__setattr__(self, "diagnostics", diagnostics)


def format_notes(diagnostics: Iterable[Diagnostic]) -> tuple[str, ...]:
    """Format `diagnostics` for Python, with each option as a keyword."""
    return tuple(diagnostic.format() for diagnostic in diagnostics)
