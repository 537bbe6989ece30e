"""The options in a library's message, as keys of the config."""

import pytest
import yaml

from mdlstudy._runtime.messages import Option
from mdlstudy.study.config.messages import contains_option, format_config_key


def test_an_option_without_a_value_is_formatted_as_its_key():
    assert format_config_key(Option("max_parents")) == "`max_parents`"


@pytest.mark.parametrize("value", ["comma", "no", "null", "-99", "a: b", "", ["NA", "é"], 3, True])
def test_an_option_with_a_value_is_formatted_as_yaml_for_that_value(value):
    assert yaml.safe_load(format_config_key(Option("key", value)).strip("`")) == {"key": value}


def test_a_plain_word_is_not_quoted():
    assert format_config_key(Option("decimal", "comma")) == "`decimal: comma`"


def test_an_option_is_detected_by_its_type_and_not_by_the_text():
    inner_message = t"pass {Option('na')}"
    assert contains_option(t"a.csv: {inner_message}")
    assert not contains_option(t"{'--na.csv'}: no such file")
    assert not contains_option("pass `na`")
