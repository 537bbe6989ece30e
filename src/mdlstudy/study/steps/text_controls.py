"""The step that finds the order that each code selects for controls, which have no dependence."""

from pathlib import Path

import pandas as pd

from mdlstudy._runtime.rng import create_rng
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.scoring.text_rng import TextRngPurpose
from mdlstudy.study.storage.token_streams import read_token_stream
from mdlstudy.text.codes import compute_code_lengths, select_order
from mdlstudy.text.controls import create_controls


def main(
    corpus_path: Path, controls_path: OutputPath, *, unit: str, max_order: int, seed: int
) -> None:
    """Write a row for each control of the corpus and each code."""
    rng = create_rng(seed, TextRngPurpose.CONTROL)
    controls = create_controls(read_token_stream(corpus_path), rng)
    rows = (
        {"unit": unit, "control": control_name, "code": code_name, "order": select_order(lengths)}
        for control_name, stream in controls.items()
        for code_name, lengths in compute_code_lengths(stream, max_order).items()
    )
    pd.DataFrame(rows).to_csv(controls_path, index=False)


if __name__ == "__main__":
    run_step(main)
