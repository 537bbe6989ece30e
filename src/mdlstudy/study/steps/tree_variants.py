"""The step that tests which tree behaves as the paper says that Chow and Liu's did."""

from pathlib import Path

import pandas as pd

from mdlstudy.analysis.bootstrap import BAND_QUANTILES
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.evaluation.tree_variants import compute_variant_errors
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.results import read_result, write_result
from mdlstudy.study.storage.truths import read_categorical_truths

_KEYS = ["truth", "sample_size"]


def main(
    truths_paths: list[Path],
    means_path: Path,
    variants_path: OutputPath,
    replicate_count: int,
    seed: int,
) -> None:
    """Write how often each tree beats MDL, and its position from MIN to MAX on complex truths."""
    means = read_result(means_path)
    truths = [truth for path in truths_paths for truth in read_categorical_truths(path)]
    variant_errors = pd.DataFrame(
        {"truth": str(case.identifiers[0]), "sample_size": size} | compute_variant_errors(case)
        for size in means.sample_size.unique().tolist()
        for case in SampleSource(truths, size, range(replicate_count)).generate_cases(seed)
    )
    variant_means = variant_errors.groupby(_KEYS).mean()
    errors = means.pivot_table("kl_bits", _KEYS, "hypothesis").join(variant_means)
    complexities = means.groupby("truth").truth_bits.first()
    quantiles = (complexities.rank() - 0.5) / len(complexities)
    complex_truths = quantiles.index[quantiles >= BAND_QUANTILES["complex"][0]]
    rows = []
    for variant in ["chow_liu", *variant_means]:
        for sample_size, size_errors in errors.groupby("sample_size"):
            complex_means = size_errors.loc[complex_truths].mean()
            excess = complex_means - complex_means["min"]
            rows.append(
                {
                    "variant": variant,
                    "sample_size": sample_size,
                    "win_rate": (size_errors[variant] < size_errors.mdl).mean(),
                    "position": excess[variant] / excess["max"],
                }
            )
    write_result(pd.DataFrame(rows), variants_path)


if __name__ == "__main__":
    run_step(main)
