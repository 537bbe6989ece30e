"""The step that draws every replicate of one sample size from a batch of truths."""

from pathlib import Path

from mdlstudy.simulate.samples import sample_replicates
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.samples import write_sample
from mdlstudy.study.storage.truths import read_categorical_truths


def main(
    truths_path: Path, samples_path: OutputPath, sample_size: int, replicate_count: int, seed: int
) -> None:
    """Write the samples to `samples_path`, ordered by truth and then by replicate.

    Numbers take 64 times the space of a binary value, so each job draws those again instead.
    """
    with samples_path.open("wb") as file:
        for label, truth in read_categorical_truths(truths_path):
            for codes in sample_replicates(label, truth, sample_size, range(replicate_count), seed):
                write_sample(file, truth.arities, codes)


if __name__ == "__main__":
    run_step(main)
