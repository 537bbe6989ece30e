"""The step that tokenizes the corpus."""

import pandas as pd

from mdlstudy._runtime.errors import InputError
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.token_streams import write_token_stream
from mdlstudy.text.corpus import load_state_of_the_union, read_corpus
from mdlstudy.text.options import SentenceMode, TokenUnit
from mdlstudy.text.tokenizer import tokenize


def main(
    corpus_path: OutputPath,
    summary_path: OutputPath,
    *,
    text_files: list[str],
    unit: TokenUnit,
    sentence_mode: SentenceMode = "auto",
) -> None:
    """Tokenize `text_files`, or the State of the Union addresses if there are none."""
    text = read_corpus(text_files, sentence_mode).text if text_files else load_state_of_the_union()
    stream = tokenize(text, unit)
    if stream.sentence_count < 2:
        raise InputError(
            f"{', '.join(text_files)}: one sentence is too few, since some are held out"
        )
    write_token_stream(corpus_path, stream)
    summary = {
        "unit": unit,
        "files": len(text_files),
        "sentences": stream.sentence_count,
        "events": len(stream),
        "symbols": stream.symbol_count,
    }
    pd.DataFrame([summary]).to_csv(summary_path, index=False)


if __name__ == "__main__":
    run_step(main, reads_user_files=True)
