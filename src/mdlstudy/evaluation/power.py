"""The error and the edges to expect from a sample of a known network: by the law, or simulated."""

from typing import NamedTuple

import numpy as np

from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import BoolArray, FloatArray
from mdlstudy._runtime.progress import checkpoint, suppress_progress
from mdlstudy.evaluation.cases import CaseSource
from mdlstudy.evaluation.law.prediction import Law
from mdlstudy.evaluation.metrics import compute_kl
from mdlstudy.evaluation.samples import SampleSource
from mdlstudy.evaluation.value_samples import ValueSampleSource, ValueTruth
from mdlstudy.graph.constraints import Constraints
from mdlstudy.graph.dag import Dag
from mdlstudy.learners.base import Learner
from mdlstudy.model.network import Network

_MIN_SAMPLE_SIZE = 8  # of a curve

# The cost of a parameter steps up after each power of two, so edges are hardest to find there.
_LAW_SAMPLE_SIZES = (*(2**exponent + 1 for exponent in range(3, 27)), limits.MAX_SAMPLE_SIZE)
_LAW_CURVE_FACTORS = (1 / 64, 1 / 16, 1 / 4, 1, 4, 16)
_SIMULATED_FACTORS = tuple(2.0**exponent for exponent in range(-26, 3))
_SETTLED_PROBABILITY = 0.99  # larger samples are not tried once every edge has this


class PowerCurves(NamedTuple):
    """Expectations at the requested sample size, and at others in ascending order."""

    kl_bits: dict[int, float]
    kl_standard_error: float  # at the requested size
    detection_probabilities: FloatArray  # of each of the network's edges, at the requested size
    probabilities_by_size: dict[int, FloatArray]


def detect_edges(true_dag: Dag, dag: Dag) -> BoolArray:
    """Test whether `dag` has each edge of `true_dag`, in either direction."""
    is_joined = [dag.has_edge(*edge) or dag.has_edge(*edge[::-1]) for edge in true_dag.edges]
    return np.array(is_joined, np.bool_)


def predict_power(law: Law, sample_size: int) -> PowerCurves:
    """Predict the curves of the paper's MDL."""
    probabilities_by_size = {}
    for index, size in enumerate(_LAW_SAMPLE_SIZES):
        probabilities_by_size[size] = law.predict_detection(size)
        checkpoint(0.6 * index / len(_LAW_SAMPLE_SIZES))
        if (probabilities_by_size[size] >= _SETTLED_PROBABILITY).all():
            break
    predictions = {size: law.predict(size) for size in _scale_size(sample_size, _LAW_CURVE_FACTORS)}
    return PowerCurves(
        kl_bits={size: prediction.kl_bits for size, prediction in predictions.items()},
        kl_standard_error=0.0,
        detection_probabilities=predictions[sample_size].detection_probabilities,
        probabilities_by_size=probabilities_by_size,
    )


def simulate_power(
    network: Network, learner: Learner, sample_size: int, replicate_count: int, seed: int
) -> PowerCurves:
    """Run `learner` on samples of `network`, at sizes that double up to 4·`sample_size`."""
    sizes = _scale_size(sample_size, _SIMULATED_FACTORS, len(network.names))
    value_truth = None if network.is_tabular else ValueTruth(network, seed)
    errors_by_size = {}
    probabilities_by_size = {}
    for size_index, size in enumerate(sizes):
        max_cells = limits.compute_default_max_cells(size, network.arities)
        constraints = Constraints.from_limits(len(network.names), soft_max_cells=max_cells)
        learner.check(network.arities, constraints)
        errors = []
        detections = []
        source: CaseSource = SampleSource([(0, network)], size, range(replicate_count))
        if value_truth:
            source = ValueSampleSource(value_truth, size, replicate_count)
        for case in source.generate_cases(seed):
            with suppress_progress():
                result = case.fit_model(learner, constraints, case.create_rng())
                errors.append(compute_kl(result, case).bits)
            detections.append(detect_edges(network.dag, result.dominant_dag))
            checkpoint((size_index + len(errors) / replicate_count) / len(sizes))
        errors_by_size[size] = np.array(errors)
        probabilities_by_size[size] = np.mean(detections, axis=0)
    return PowerCurves(
        kl_bits={size: float(errors.mean()) for size, errors in errors_by_size.items()},
        kl_standard_error=float(errors_by_size[sample_size].std(ddof=1) / replicate_count**0.5),
        detection_probabilities=probabilities_by_size[sample_size],
        probabilities_by_size=probabilities_by_size,
    )


def _scale_size(sample_size: int, factors: tuple[float, ...], variable_count: int = 1) -> list[int]:
    """List `sample_size` and those of its multiples that are within the limits, ascending."""
    max_size = min(limits.MAX_SAMPLE_SIZE, limits.MAX_DATA_CELLS // variable_count)
    sizes = (round(sample_size * factor) for factor in factors)
    return sorted({sample_size, *(size for size in sizes if _MIN_SAMPLE_SIZE <= size <= max_size)})
