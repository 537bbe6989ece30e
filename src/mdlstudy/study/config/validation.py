"""Validation of a config's sections against the JSON schemas in workflow/schemas/."""

from functools import cache
from typing import Any

import jsonschema
import yaml

from mdlstudy._runtime.errors import InputError, create_unknown_name_error
from mdlstudy._runtime.installation import PROJECT_DIRECTORY


def validate_section(section: Any, schema_name: str, key_path: tuple[str, ...] = ()) -> None:
    """Reject a `section`, found at `key_path` in the config, that violates its schema."""
    errors = list(_load_validator(schema_name).iter_errors(section))
    if not errors:
        return
    # A misspelt key is also a missing one, and the misspelling is the cause.
    error = next(filter(_is_unknown_key, errors), errors[0])
    dotted_path = ".".join(map(str, (*key_path, *error.absolute_path)))
    location = f"in the config, {dotted_path}" if dotted_path else "in the config"
    raise InputError(f"{location}: {_format_violation(error)}")


@cache
def _load_validator(schema_name: str) -> Any:
    base_class = jsonschema.Draft202012Validator
    # By default 10.0 is accepted as an integer.
    type_checker = base_class.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    validator_class = jsonschema.validators.extend(base_class, type_checker=type_checker)
    schema_path = PROJECT_DIRECTORY / f"workflow/schemas/{schema_name}.yaml"
    return validator_class(yaml.safe_load(schema_path.read_text("utf-8")))


def _is_unknown_key(error: Any) -> bool:
    return bool(error.validator == "additionalProperties")


def _format_violation(error: Any) -> str:
    if _is_unknown_key(error):
        valid_keys = error.schema["properties"]
        unknown_key = next(key for key in error.instance if key not in valid_keys)
        return str(create_unknown_name_error("key", str(unknown_key), valid_keys))
    if error.validator != "required" and "description" in error.schema:
        return f"expected {error.schema['description']}, not {error.instance!r}"
    return error.message
