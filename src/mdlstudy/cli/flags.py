"""The command line's syntax for the options that the library's messages refer to."""

import shlex
from collections.abc import Mapping

from mdlstudy._runtime.messages import Option

# Every other flag is its keyword, with hyphens for underscores.
_IRREGULAR_FLAGS = {
    "criteria": "--criterion",
    "forbidden": "--forbid",
    "learners": "--learner",
    "required": "--require",
    "tiers": "--tier",
}


def get_flag(keyword: str) -> str:
    """Return the flag that sets the Python parameter `keyword`."""
    return _IRREGULAR_FLAGS.get(keyword) or "--" + keyword.replace("_", "-")


def format_flag(option: Option) -> str:
    """Format `option` as it would be typed in a shell. A collection repeats the flag."""
    flag = get_flag(option.name)
    if option.value is None or option.value is True:
        return flag
    return " ".join(f"{flag} {shlex.quote(text)}" for text in _format_arguments(option.value))


def _format_arguments(value: object) -> list[str]:
    """Return one argument for each occurrence of the flag that gives it `value`."""
    if isinstance(value, Mapping):
        return [f"{key}={','.join(_format_arguments(item))}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    return [str(value)]
