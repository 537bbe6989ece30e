"""The step that sets the law's predictions beside what MDL did in a study."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdlstudy.evaluation.law.prediction import Law
from mdlstudy.evaluation.power import detect_edges
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.model_string import build_dag, parse_model_string
from mdlstudy.model.network import Network
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result
from mdlstudy.study.storage.truths import read_categorical_truths


def main(
    truths_paths: list[Path],
    table_path: Path,
    points_path: OutputPath,
    edges_path: OutputPath,
    study: str,
) -> None:
    """Write a row for each truth and sample size, and a row for each of its edges at each size."""
    table = read_result(table_path)
    points = []
    edges = []
    for path in truths_paths:
        for label, network in read_categorical_truths(path):
            for point, probabilities in _compare_truth(network, table[table.truth == str(label)]):
                keys = {"study": study, "truth": label, "sample_size": point["sample_size"]}
                points.append(keys | point)
                edges.append(probabilities.assign(**keys)[[*keys, *probabilities]])
    write_result(pd.DataFrame(points), points_path)
    write_result(pd.concat(edges), edges_path)


def _compare_truth(
    network: Network, rows: pd.DataFrame
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yield the errors and the detection probabilities at each sample size of `rows`."""
    law = Law(network)
    names = network.names
    for sample_size, size_rows in rows.groupby("sample_size"):
        mdl_rows = size_rows[size_rows.hypothesis == "mdl"]
        prediction = law.predict(int(sample_size))
        point = {
            "sample_size": sample_size,
            "truth_parameters": mdl_rows.truth_parameters.iloc[0],
            "fixed_bits": prediction.fixed_kl_bits,
            "predicted_bits": prediction.kl_bits,
            "simulated_bits": mdl_rows.kl_bits.mean(),
            "standard_error": mdl_rows.kl_bits.sem(),
            "complete_predicted_bits": law.compute_fixed_kl(
                Dag.complete(len(names)), int(sample_size)
            ),
            "complete_simulated_bits": size_rows.kl_bits[size_rows.hypothesis == "complete"].mean(),
        }
        dags = (build_dag(parse_model_string(text), names) for text in mdl_rows.structure)
        probabilities = {
            "parent": [names[parent] for parent, _ in network.dag.edges],
            "child": [names[child] for _, child in network.dag.edges],
            "predicted": prediction.detection_probabilities,
            "simulated": np.mean([detect_edges(network.dag, dag) for dag in dags], axis=0),
        }
        yield point, pd.DataFrame(probabilities)


if __name__ == "__main__":
    run_step(main)
