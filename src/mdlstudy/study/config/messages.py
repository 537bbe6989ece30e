"""Messages for the user of a study, who sets an option as a key of the config."""

from math import inf
from string.templatelib import Template

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.messages import Option, format_message


def format_config_key(option: Option) -> str:
    """Format `option` as a YAML key, with its value if it has one."""
    if option.value is None:
        return f"`{option.name}`"
    import yaml  # most steps format no value, and need not load it

    mapping = {option.name: option.value}
    flow_mapping = yaml.safe_dump(mapping, default_flow_style=True, allow_unicode=True, width=inf)
    return f"`{flow_mapping.strip().removeprefix('{').removesuffix('}')}`"


def format_input_error(error: InputError) -> str:
    """Format `error` as the line with which a run or a step exits."""
    return f"Error: {format_message(error.message, format_config_key)}"


def contains_option(message: object) -> bool:
    """Test whether `message`, or a template nested in it, refers to an `Option`."""
    if isinstance(message, Template):
        return any(map(contains_option, message.values))
    return isinstance(message, Option)
