"""Synthetic result tables of a study, and their summaries."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from mdlstudy.analysis.means import METRIC_COLUMNS, StudyDesign, TruthMeans
from mdlstudy.analysis.summaries import SummaryAccumulator

# Criterion `b` has the lower error on the first three truths, and `a` on all others.
TWO_CRITERIA = {
    "a": lambda truth, size, replicate: truth + replicate,
    "b": lambda truth, size, replicate: truth + replicate + (-1 if truth < 3 else 2),
}


def create_results(error_functions, truth_count=12, sample_sizes=(10, 100), replicate_count=3):
    """Create a raw table. Each hypothesis has a function of (truth, size, replicate)."""
    cases = product(sample_sizes, error_functions, range(truth_count), range(replicate_count))
    return pd.DataFrame(
        {
            "truth": str(truth),
            "truth_bits": 10 + truth,
            "truth_parameters": truth,
            "sample_size": size,
            "replicate": replicate,
            "candidate_set": 0,
            "hypothesis": hypothesis,
            "kl_bits": error_functions[hypothesis](truth, size, replicate),
            "edges": replicate,
            "structure_kl_bits": 0.5 if hypothesis == "independent" else 0.0,
            "mdl_bits": 1,
            "score_bits": np.nan,
            "parameters": 110 if hypothesis == "complete" else 10,
            "shd": 0,
        }
        for size, hypothesis, truth, replicate in cases
    )


def summarize_results(results, chunk_size=10**6, **design_options):
    """Return a filled SummaryAccumulator. By default, `min` is the only baseline."""
    design = StudyDesign(**{"baselines": ["min"]} | design_options)
    with _open_truth_means(results, design, chunk_size) as means:
        accumulator = SummaryAccumulator(design, means.complexity_counts)
        for batch in means:
            accumulator.add_batch(batch)
    return accumulator


def compute_means_by_truth(results):
    with _open_truth_means(results, StudyDesign(), chunk_size=len(results)) as means:
        return pd.concat(batch.by_truth for batch in means)


def _open_truth_means(results, design, chunk_size):
    table = results.reindex(columns=list(dict.fromkeys([*results, *METRIC_COLUMNS])))
    chunks = (table.iloc[start : start + chunk_size] for start in range(0, len(table), chunk_size))
    return TruthMeans(chunks, design, scratch_directory=Path(tempfile.gettempdir()))
