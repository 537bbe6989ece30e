"""Simulated samples of a network with regressions, in which numbers keep their exact values."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mdlstudy._runtime.rng import RngPurpose, create_rng
from mdlstudy.data.dataset import Dataset, NumericColumn
from mdlstudy.evaluation.cases import CaseSource, EvaluationCase
from mdlstudy.evaluation.densities import compute_log_densities
from mdlstudy.evaluation.truth import BaseTruth, KlEstimate
from mdlstudy.model.base import Model
from mdlstudy.model.network import Network

_REFERENCE_SIZE = 20_000


class ValueTruth(BaseTruth):
    """A `network` on exact values. `seed` fixes the sample on which KL is estimated."""

    def __init__(self, network: Network, seed: int) -> None:
        self.network = network
        self.dag = network.dag
        rng = create_rng(seed, RngPurpose.EVALUATION)
        self._rows = sample_dataset(network, _REFERENCE_SIZE, rng)
        self._log_densities = compute_log_densities(network, self._rows, self._rows)

    def estimate_kl(self, model: Model) -> KlEstimate:
        """Estimate the error of a `model` that has its own distribution of each number."""
        log_densities = compute_log_densities(model, self._rows, self._rows)
        return KlEstimate.from_log_ratios(self._log_densities - log_densities)


class ValueSampleSource(CaseSource):
    """`replicate_count` samples of `truth`, each of `sample_size` rows."""

    def __init__(self, truth: ValueTruth, sample_size: int, replicate_count: int) -> None:
        self.truth = truth
        self.sample_size = sample_size
        self.replicate_count = replicate_count

    def generate_cases(self, seed: int) -> Iterator[EvaluationCase]:
        for replicate in range(self.replicate_count):
            sample_key = (self.sample_size, replicate)
            rng = create_rng(seed, RngPurpose.SAMPLE, *sample_key)
            yield EvaluationCase(
                sample_dataset(self.truth.network, self.sample_size, rng),
                truth=self.truth,
                rng_key=(seed, RngPurpose.SEARCH, *sample_key),
            )


def sample_dataset(network: Network, row_count: int, rng: Generator) -> Dataset:
    """Draw rows as a table would give them to a learner: with numbers, and without their bins."""
    rows = network.sample_values(row_count, rng)
    codes = np.array(rows.codes)
    variables = list(network.schema.variables)
    numeric_columns = {}
    for index, number_format in network.number_formats.items():
        variable = number_format.variable.remove_bins()
        state_codes = [
            variable.states.index(state if state in variable.states else variable.bin_labels[0])
            for state in number_format.variable.states
        ]
        variables[index] = variable
        codes[index] = np.take(state_codes, codes[index])
        numbers = number_format.trim_digits(rows.numbers[index])
        numeric_columns[index] = NumericColumn(*np.unique(numbers, return_inverse=True))
    schema = network.schema.replace_variables(variables)
    return Dataset(schema, codes, numeric_columns=numeric_columns)
