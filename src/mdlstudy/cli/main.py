"""The `mdlstudy` program. A command imports slow modules only when it runs."""

import atexit
import gc
import logging
import sys

import click

from mdlstudy._runtime.errors import InputError
from mdlstudy._runtime.interrupts import track_interrupts
from mdlstudy.cli.compare import compare
from mdlstudy.cli.effect import effect
from mdlstudy.cli.evaluate import evaluate
from mdlstudy.cli.export import export
from mdlstudy.cli.impute import impute
from mdlstudy.cli.init import init
from mdlstudy.cli.kl import kl
from mdlstudy.cli.learn import learn
from mdlstudy.cli.ngram import ngram
from mdlstudy.cli.power import power
from mdlstudy.cli.predict import predict
from mdlstudy.cli.query import query
from mdlstudy.cli.sample import sample
from mdlstudy.cli.score import score
from mdlstudy.cli.standard_output import open_standard_output
from mdlstudy.cli.terminal import NoteHandler, print_error

_EXIT_FAILURE = 1
_EXIT_INTERRUPTED = 130  # 128 + SIGINT, as in a shell


class _OrderedGroup(click.Group):
    """A group that lists its commands in insertion order, and not by name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands]


app = _OrderedGroup(
    "mdlstudy",
    [
        learn,
        compare,
        score,
        query,
        effect,
        predict,
        impute,
        evaluate,
        kl,
        power,
        sample,
        ngram,
        init,
        export,
    ],
    help="Learn, score and compare Bayesian networks by description length, in bits.",
    epilog="'mdlstudy COMMAND --help' explains a command and its options.",
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
click.version_option(package_name="mdlstudy", prog_name="mdlstudy")(app)


def main() -> None:
    """Run the command in `sys.argv`, print what the library logs, and exit."""
    # Imports create many objects and no garbage. Scanning them takes a tenth of a short run while
    # they load, and a fifth at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("mdlstudy")
    logger.setLevel(logging.INFO)
    handler = NoteHandler()
    logger.addHandler(handler)
    try:
        sys.exit(_run_app())
    finally:
        logger.removeHandler(handler)


def _run_app() -> int:
    """Run `app` and return its exit code. Bad input prints a short message, not a traceback."""
    try:
        with open_standard_output(), track_interrupts():
            return app.main(standalone_mode=False) or 0
    except KeyboardInterrupt, click.Abort:
        return _EXIT_INTERRUPTED
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except InputError as error:
        print_error(error.message)
    except BrokenPipeError:  # the reader, such as `head`, needs no more
        pass
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        print_error("there is not enough memory for this input")
    return _EXIT_FAILURE
