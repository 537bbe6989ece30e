"""The seven scores that R's bnlearn also has."""

import shutil
import subprocess
from math import log

import numpy as np
import pandas as pd
import pytest

from mdlstudy.graph.model_string import format_model_string
from mdlstudy.learners.registry import parse_criterion

from support.examples import create_random_network, sample_dataset

BNLEARN_TYPE_BY_CRITERION = {
    "loglik": "loglik",
    "bic": "bic",
    "aic": "aic",
    "k2": "k2",
    "fnml": "fnml",
    "qnml": "qnml",
    "bdeu": "bde",
}
R_SCRIPT = """
suppressMessages(library(bnlearn))
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1], colClasses = "factor")
dag <- model2network(arguments[2])
for (type in arguments[-(1:2)]) cat(sprintf("%.12f ", score(dag, data, type = type)))
"""


def has_bnlearn():
    if not shutil.which("Rscript"):
        return False
    process = subprocess.run(["Rscript", "-e", "library(bnlearn)"], capture_output=True)
    return process.returncode == 0


# Past 1,000 rows or 100 cells bnlearn approximates the regret.
@pytest.mark.skipif(
    not has_bnlearn(), reason="needs Rscript with bnlearn (conda-forge's r-bnlearn)"
)
@pytest.mark.parametrize(("row_count", "edge_count"), [(150, 0), (400, 4), (1000, 6)])
def test_scores_agree_with_bnlearn(tmp_path, row_count, edge_count):
    truth = create_random_network((3, 2, 4, 3), seed=5, edge_count=6)
    dataset = sample_dataset(truth, row_count)
    for column, arity in zip(dataset.codes, truth.arities, strict=True):
        column[:4] = np.arange(4) % arity  # R knows only the states that occur
    dag = create_random_network((2,) * 4, seed=row_count, edge_count=edge_count).dag
    data_path = tmp_path / "data.csv"
    pd.DataFrame(dataset.codes.T, columns=truth.names).to_csv(data_path, index=False)

    model_string = format_model_string(dag, truth.names)
    output = subprocess.check_output(
        ["Rscript", "-e", R_SCRIPT, data_path, model_string, *BNLEARN_TYPE_BY_CRITERION.values()]
    )
    expected_log_scores = [float(text) for text in output.split()]
    log_scores = [
        -parse_criterion(name).bind(dataset).score_dag(dag) * log(2)
        for name in BNLEARN_TYPE_BY_CRITERION
    ]
    assert log_scores == pytest.approx(expected_log_scores, abs=1e-6, rel=0)
