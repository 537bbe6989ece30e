"""A source of cases that reads the samples that an earlier job drew."""

from collections.abc import Iterator
from pathlib import Path

from mdlstudy._runtime.arrays import CodeArray
from mdlstudy.evaluation.cases import EvaluationCase
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.model.network import Network
from mdlstudy.simulate.corruption import NO_CORRUPTION, Corruption
from mdlstudy.simulate.samples import TruthLabel
from mdlstudy.study.storage.samples import read_sample
from mdlstudy.study.storage.truths import read_truths


class StoredSampleSource(SampleSource):
    """The cases of a `SampleSource`, limited to the first `max_replicates` of each truth."""

    def __init__(
        self,
        truths_path: Path,
        samples_path: Path,
        sample_size: int,
        replicate_count: int,
        max_replicates: int | None = None,
        corruption: Corruption = NO_CORRUPTION,
    ) -> None:
        replicates = range(replicate_count)[:max_replicates]
        super().__init__(read_truths(truths_path), sample_size, replicates, corruption)
        self._samples_path = samples_path
        self._stored_replicate_count = replicate_count

    def generate_cases(self, seed: int) -> Iterator[EvaluationCase]:
        with self._samples_path.open("rb") as self._samples_file:
            yield from super().generate_cases(seed)

    def generate_replicates(
        self, label: TruthLabel, network: Network, seed: int
    ) -> Iterator[CodeArray]:
        for replicate in range(self._stored_replicate_count):
            codes = read_sample(self._samples_file, network.arities, self.sample_size)
            if replicate in self.replicates:
                yield codes
