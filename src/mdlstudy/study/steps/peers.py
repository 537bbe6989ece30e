"""The step that cross-validates scikit-learn's predictors on the targets of a study's tables."""

from typing import Any

import pandas as pd

from mdlstudy._runtime.errors import InputError
from mdlstudy.evaluation.peers import PEERS, compute_peer_loss
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.scoring.table_folds import generate_folds
from mdlstudy.study.storage.results import write_result

_COLUMNS = ["truth", "sample_size", "replicate", "hypothesis", "target_bits", "target_rmse"]


def main(losses_path: OutputPath, tables: list[dict[str, Any]], fold_count: int, seed: int) -> None:
    """Write each peer's loss on each fold. These are the folds of the study's own table."""
    rows = []
    for case in generate_folds(tables, fold_count, seed):
        file, _, _, row_count, fold_index = case.identifiers
        if case.target is None or case.training.weights is not None:
            raise InputError(f"{file}: the peers need a `target`, and rows without weights")
        for peer_name in PEERS:
            loss = compute_peer_loss(peer_name, case)
            rows.append((file, row_count, fold_index, peer_name, *loss))
    write_result(pd.DataFrame(rows, columns=_COLUMNS), losses_path)


if __name__ == "__main__":
    run_step(main, reads_user_files=True)
