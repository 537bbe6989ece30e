"""The format of the library's diagnostics in a step's log."""

import logging

from mdlstudy._runtime.diagnostics import Diagnostic
from mdlstudy.study.config.messages import format_config_key


def log_options_as_config_keys() -> None:
    """Format each option in a diagnostic that this process logs as a key of the config."""
    logging.getLogger("mdlstudy").addFilter(_format_diagnostic)


def _format_diagnostic(record: logging.LogRecord) -> bool:
    if isinstance(record.msg, Diagnostic):
        record.msg = record.msg.format(format_config_key)
    return True  # as a filter, it accepts every record
