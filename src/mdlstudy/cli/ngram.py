"""The `ngram` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import argument, option

import mdlstudy
from mdlstudy.cli import options
from mdlstudy.cli.json_output import print_json
from mdlstudy.cli.outputs import check_output_path
from mdlstudy.cli.terminal import print_line, print_note, print_table, show_progress
from mdlstudy.reporting.terminal import TableColumn
from mdlstudy.text.options import ARPA_SUFFIX, MAX_ORDER, CodeName, SentenceMode, TokenUnit

if TYPE_CHECKING:
    from mdlstudy.text.selection import OrderSelection, PrunedLength

_BOUNDARY_DESCRIPTIONS = {
    "lines": "line breaks",
    "marks": "<s> marks",
    "punctuation": "punctuation and empty lines",
}
_MIN_SCIENTIFIC_BITS = 1e11  # a length from here on is printed with an exponent


@options.create_command(example="book.txt --unit char --max-order 5")
@argument("text_paths", metavar="TEXT...", type=Path, nargs=-1, required=True)
@option(
    "--unit",
    type=options.create_choice_type(TokenUnit),
    default="word",
    help="Model words or characters.",
)
@option("--max-order", metavar="K", default=3, help=f"Try orders 1 to K, at most {MAX_ORDER}.")
@option(
    "--code",
    type=options.create_choice_type(CodeName),
    default="dense",
    help="The code whose lengths are shown. dense lists a count for every possible n-gram.",
)
@option("--vocabulary", type=int, metavar="N", help="Keep only the N most frequent tokens.")
@option("--held-out", metavar="X", default=0.1, help="The fraction of sentences to test on.")
@option(
    "--sentences",
    type=options.create_choice_type(SentenceMode),
    default="auto",
    help="What ends a sentence. auto detects that for each file, including <s> markers.",
)
@option("--prune", is_flag=True, help="Also choose the contexts one by one, up to --max-order.")
@option(
    "--test",
    "test_path",
    type=Path,
    metavar="TEXT",
    help="Test on this file, and hold out no sentences.",
)
@option(
    "--out",
    "output_path",
    type=Path,
    metavar="MODEL.arpa",
    help="Write the model of the whole text: the pruned one, or else that of --max-order.",
)
@options.add_force_option
@options.add_seed_option
@options.add_json_option("the attributes of the result of mdlstudy.ngram")
def ngram(
    *,
    text_paths: tuple[Path, ...],
    test_path: Path | None,
    output_path: Path | None,
    force: bool,
    as_json: bool,
    **keywords: Any,
) -> None:
    """Pick the order of an n-gram model for a text, by description length.

    TEXT is one or more plain text files, which may be gzipped.

    Each order costs bits for the model, and bits for the text given the model. The order with the
    fewest in all is picked. Held-out sentences show which order really predicts best.

    With --prune, each context is kept only if it shortens the text's description. That gives a much
    smaller model, which predicts almost as well if the text is long.
    """
    input_paths = [*text_paths, test_path] if test_path else text_paths
    check_output_path(output_path, [ARPA_SUFFIX], inputs=input_paths, force=force)
    with show_progress("Counting") as progress:
        result = mdlstudy.ngram(
            text_paths,
            test=test_path,
            out=output_path,
            overwrite=force,
            progress=progress,
            **keywords,
        )
    if output_path:
        model = result.pruned or result.orders[-1]
        label = "the pruned model" if result.pruned else f"order {model.order}"
        print_note(f"wrote {label}, with {model.ngram_count:,} n-grams, to {output_path}")
    if result.held_out_bits is None:
        print_note("the text is one sentence, so none can be held out (see --sentences)")
    if as_json:
        print_json(result.to_dict())
        return
    _print_corpus_summary(result, text_paths)
    _print_length_table(result)
    _print_selected_orders(result)
    if result.pruned:
        _print_pruned_length(result.pruned)


def _print_corpus_summary(result: "OrderSelection", text_paths: Sequence[Path]) -> None:
    print_line(
        f"Events: {result.events:,}  Sentences: {result.sentences:,}  Symbols: {result.symbols:,}"
    )
    boundaries = [_BOUNDARY_DESCRIPTIONS[delimiter] for delimiter in result.split_by]
    if len(set(boundaries)) == 1:
        print_line(f"Sentences end at {boundaries[0]} (see --sentences).")
        return
    for path, boundary in zip(text_paths, boundaries, strict=True):
        print_line(f"In {path}, sentences end at {boundary} (see --sentences).")


def _print_length_table(result: "OrderSelection") -> None:
    lengths = result.orders
    held_out_cells = [
        f"{result.held_out_bits[length.order - 1]:.3f}" if result.held_out_bits else ""
        for length in lengths
    ]
    columns = [
        TableColumn("order", [str(length.order) for length in lengths]),
        TableColumn("n-grams", [f"{length.ngram_count:,}" for length in lengths]),
        TableColumn("model bits", [_format_bits(length.model_bits) for length in lengths]),
        TableColumn("data bits", [_format_bits(length.data_bits) for length in lengths]),
        TableColumn("total bits", [_format_bits(length.total_bits) for length in lengths]),
        TableColumn("held-out bits/event", held_out_cells),
    ]
    print_table(columns)


def _format_bits(bits: float) -> str:
    return f"{bits:,.1f}" if bits < _MIN_SCIENTIFIC_BITS else f"{bits:.3e}"


def _print_selected_orders(result: "OrderSelection") -> None:
    other_selections = ", ".join(
        f"{code} {order}" for code, order in result.selected_by.items() if code != result.code
    )
    print_line(f"The {result.code} code picks order {result.selected} ({other_selections}).")
    if result.predicts_best:
        print_line(f"Order {result.predicts_best} predicts held-out sentences best.")


def _print_pruned_length(pruned: "PrunedLength") -> None:
    # Not a row of the table, whose bits are those of another code.
    held_out_clause = ""
    if pruned.held_out_bits is not None:
        held_out_clause = f", with {pruned.held_out_bits:.3f} held-out bits/event"
    print_line(
        f"Pruning keeps {pruned.ngram_count:,} n-grams up to order {pruned.order}{held_out_clause}."
    )
    model_bits = _format_bits(pruned.model_bits)
    data_bits = _format_bits(pruned.data_bits)
    print_line(f"Its own code takes {model_bits} model bits and {data_bits} data bits.")
