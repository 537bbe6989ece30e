"""Simulated samples of true networks, as cases."""

from collections.abc import Iterable, Iterator, Sequence

from mdlstudy._runtime.arrays import CodeArray
from mdlstudy._runtime.rng import RngPurpose, create_rng
from mdlstudy.data.dataset import Dataset
from mdlstudy.evaluation.cases import CaseSource, EvaluationCase
from mdlstudy.evaluation.truth import BaseTruth, Complexity, Truth
from mdlstudy.evaluation.truth_views import MarginalTruth, NumericTruth, ReorderedTruth
from mdlstudy.graph.dag import Dag
from mdlstudy.model.network import Network
from mdlstudy.simulate.corruption import NO_CORRUPTION, Corruption
from mdlstudy.simulate.gaussian import GaussianNetwork
from mdlstudy.simulate.samples import TruthLabel, compute_truth_key, sample_replicates
from mdlstudy.simulate.truths import TrueNetwork

IDENTIFIER_COLUMNS = ("truth", "truth_bits", "truth_parameters", "sample_size", "replicate")


class SampleSource(CaseSource):
    """The `replicates` of one `sample_size`, from each of `truths`.

    A named network's file often lists causes first, so each of its samples has its columns in a
    random order. A random truth's variables are in a random order already.
    """

    def __init__(
        self,
        truths: Iterable[tuple[TruthLabel, TrueNetwork]],
        sample_size: int,
        replicates: Sequence[int],
        corruption: Corruption = NO_CORRUPTION,
    ) -> None:
        self.truths = truths
        self.sample_size = sample_size
        self.replicates = replicates
        self.corruption = corruption

    def generate_cases(self, seed: int) -> Iterator[EvaluationCase]:
        for label, network in self.truths:
            if isinstance(network, GaussianNetwork):
                yield from self._generate_numeric_cases(label, network, seed)
            else:
                yield from self._generate_categorical_cases(label, network, seed)

    def generate_replicates(
        self, label: TruthLabel, network: Network, seed: int
    ) -> Iterable[CodeArray]:
        """Yield the codes of each replicate of one truth."""
        return sample_replicates(label, network, self.sample_size, self.replicates, seed)

    def _generate_categorical_cases(
        self, label: TruthLabel, network: Network, seed: int
    ) -> Iterator[EvaluationCase]:
        truth_key = compute_truth_key(label, len(network.names))
        keeps_columns = isinstance(label, int) and not self.corruption.hidden
        rng_key = (seed, RngPurpose.EVALUATION, *truth_key)
        source = Truth(network, use_lattice=not self.corruption.hidden, rng_key=rng_key)
        samples = self.generate_replicates(label, network, seed)
        for replicate, codes in zip(self.replicates, samples, strict=True):
            sample_key = (*truth_key, self.sample_size, replicate)
            training = Dataset(network.schema, codes)
            truth: BaseTruth = source
            if not keeps_columns:
                columns = self._choose_columns(label, network.dag, seed, sample_key)
                training = training.select_variables(columns)
                view = MarginalTruth if self.corruption.hidden else ReorderedTruth
                truth = view(source, columns)
            yield EvaluationCase(
                self._corrupt_cells(training, seed, sample_key),
                truth=truth,
                identifiers=(label, *source.complexity, self.sample_size, replicate),
                rng_key=(seed, RngPurpose.SEARCH, *sample_key),
            )

    def _generate_numeric_cases(
        self, label: TruthLabel, network: GaussianNetwork, seed: int
    ) -> Iterator[EvaluationCase]:
        truth_key = compute_truth_key(label, len(network.names))
        complexity = Complexity.from_counts(network.dag, network.parameter_count)
        rng_key = (seed, RngPurpose.EVALUATION, *truth_key)
        for replicate in self.replicates:
            sample_key = (*truth_key, self.sample_size, replicate)
            rng = create_rng(seed, RngPurpose.SAMPLE, *sample_key)
            sample = network.to_dataset(network.sample_values(self.sample_size, rng))
            columns = self._choose_columns(label, network.dag, seed, sample_key)
            training = self._corrupt_cells(sample.select_variables(columns), seed, sample_key)
            yield EvaluationCase(
                training,
                truth=NumericTruth(network, columns, training, rng_key),
                identifiers=(label, *complexity, self.sample_size, replicate),
                rng_key=(seed, RngPurpose.SEARCH, *sample_key),
            )

    def _choose_columns(
        self, label: TruthLabel, dag: Dag, seed: int, sample_key: tuple[int, ...]
    ) -> list[int]:
        """List the variable of each column of one sample."""
        columns = list(range(dag.variable_count))
        if self.corruption.hidden:
            rng = create_rng(seed, RngPurpose.HIDDEN_VARIABLES, *sample_key)
            columns = self.corruption.choose_observed_variables(dag, rng)
        if isinstance(label, str):
            create_rng(seed, RngPurpose.COLUMN_ORDER, *sample_key).shuffle(columns)
        return columns

    def _corrupt_cells(self, sample: Dataset, seed: int, sample_key: tuple[int, ...]) -> Dataset:
        if not (self.corruption.missing or self.corruption.noise):
            return sample
        rng = create_rng(seed, RngPurpose.CORRUPTION, *sample_key)
        return self.corruption.corrupt_cells(sample, rng)
