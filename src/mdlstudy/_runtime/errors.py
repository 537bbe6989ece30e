"""The exceptions that report bad input to users."""

from collections.abc import Iterable
from difflib import get_close_matches

from mdlstudy._runtime.messages import Message, format_message

_MAX_LISTED_CHOICES = 30


class InputError(ValueError):
    """A `ValueError` for bad input. The message names the location and the cause."""

    def __init__(self, message: Message = "") -> None:
        super().__init__(format_message(message))
        self.message = message  # unformatted, so that an interface can use its own option syntax

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        return type(self), (str(self),)  # a template may refer to objects that cannot be pickled


class LimitError(InputError):
    """An `InputError` for valid input that is past a stated limit, which the message gives."""


def create_unknown_name_error(kind: str, name: str, valid_names: Iterable[str]) -> InputError:
    """Create the error for a `name` that is not in `valid_names`, with the closest as a hint."""
    choices = list(valid_names)
    choice_by_casefold = {choice.casefold(): choice for choice in choices}
    if matches := get_close_matches(name.casefold(), choice_by_casefold, n=1):
        hint = f"did you mean {choice_by_casefold[matches[0]]!r}?"
    else:
        hint = "choose from " + (", ".join(choices[:_MAX_LISTED_CHOICES]) or "none")
        if len(choices) > _MAX_LISTED_CHOICES:
            hint += ", ..."
    return InputError(f"unknown {kind} {name!r}: {hint}")


class prefix_errors:
    """Prefix the message of any `InputError` that the block raises with `location`.

    It is a class because it runs for every column, and a generator would cost more.
    """

    def __init__(self, location: Message) -> None:
        self._location = location

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            raise type(error)(t"{self._location}: {error.message}") from None
