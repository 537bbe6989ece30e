"""Weighted completions of all the unknown cells of each row, from one run of inference."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdlstudy._runtime.arrays import BoolArray, FloatArray, IntArray
from mdlstudy._runtime.progress import checkpoint
from mdlstudy.data.rows import Rows
from mdlstudy.model.values.exact import enumerate_completions, integrate_number
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.mixture import Mixture
from mdlstudy.model.values.particles import ParticleSampler
from mdlstudy.model.values.subproblem import Subproblem, find_unknown_cells

_PARTICLE_COUNT = 256  # the networks of an average share them
_MIN_NETWORK_PARTICLES = 32
_PARTICLES_PER_DRAW = 8  # so that few draws of a row repeat a particle
_MAX_ENUMERATED_CONFIGURATIONS = 1024
_INTERVAL_COUNT = 256  # typical of quadrature
_CHUNK_VALUES = 1 << 22  # bounds the memory
# The rows of a chunk share their random numbers. Draws must be nearly independent between rows.
_DRAW_CHUNK_ROWS = 32


class Completions(NamedTuple):
    """Completions of some rows. A row's weights sum to the probability of its known cells."""

    rows: IntArray
    cells: Rows  # each variable's broadcast to the shape of `log_weights`
    log_weights: FloatArray  # by row and completion


def iterate_completions(
    mixture: Mixture, evidence: Rows, rng_key: Sequence[int], draw_count: int = 0
) -> Iterator[Completions]:
    """Yield completions of each row of `evidence`, once for each network of `mixture`.

    They suit `draw_count` draws of each row, or means if that is 0. `rng_key` starts with the seed.
    """
    particle_count = max(_PARTICLE_COUNT, _PARTICLES_PER_DRAW * draw_count)
    particle_count = max(particle_count // len(mixture.networks), _MIN_NETWORK_PARTICLES)
    for index, network in enumerate(mixture.networks):
        subproblem = _create_subproblem(network, evidence)
        groups = _complete_rows(
            network, subproblem, particle_count, (*rng_key, index), is_drawn=draw_count > 0
        )
        for rows, cells, log_weights in groups:
            selection = subproblem.select_rows(rows)
            log_constants = selection.sum_log_probs(
                selection.get_cells(), network.order, selection.is_constant
            )
            yield Completions(rows, cells, log_weights + log_constants + mixture.log_weights[index])
            checkpoint(0.0)


def _create_subproblem(network: Factorization, evidence: Rows) -> Subproblem:
    """Create the subproblem in which every unknown cell is relevant."""
    families = network.distributions
    is_unknown = find_unknown_cells(evidence, network.regressions)
    is_active = np.array(
        [is_unknown[[*family.parents, family.child]].any(axis=0) for family in families]
    )
    codes = np.asarray(evidence.codes)
    return Subproblem(
        families, network.order, codes, evidence.numbers, is_unknown, is_active, ~is_active
    )


def _complete_rows(
    network: Factorization,
    subproblem: Subproblem,
    particle_count: int,
    rng_key: Sequence[int],
    *,
    is_drawn: bool,
) -> Iterator[Completions]:
    """Enumerate a few states, integrate over one number, or else sample. Omit constant families."""
    is_unknown = subproblem.is_unknown
    has_unknown_number = is_unknown[list(network.regressions)].any(axis=0)
    configuration_bits = np.log2(network.arities) @ is_unknown
    is_enumerated = ~has_unknown_number & (
        configuration_bits <= np.log2(_MAX_ENUMERATED_CONFIGURATIONS)
    )
    # Quadrature gives the midpoints of intervals, which are no draws.
    is_integrated = has_unknown_number & (is_unknown.sum(axis=0) == 1) & (not is_drawn)
    max_values = _CHUNK_VALUES // (len(network.arities) + 16)  # with the temporaries of a family
    size_classes = np.ceil(configuration_bits / 2)  # keeps the padding small
    for size_class in np.unique(size_classes[is_enumerated]):
        is_selected = is_enumerated & (size_classes == size_class)
        for rows in _split_rows(is_selected, max_values // int(4**size_class)):
            selection = subproblem.select_rows(rows)
            yield Completions(rows, *enumerate_completions(selection, network.arities))
    for variable in network.regressions:
        is_selected = is_integrated & is_unknown[variable]
        for rows in _split_rows(is_selected, max_values // _INTERVAL_COUNT):
            selection = subproblem.select_rows(rows)
            values = integrate_number(selection, variable, network.arities, [variable])
            codes = values.configurations.astype(np.uint16)
            cells = selection.get_cells().replace(variable, codes, values.numbers)
            yield Completions(rows, cells, values.log_weights)
    chunk_rows = max_values // particle_count
    if is_drawn:
        chunk_rows = min(chunk_rows, _DRAW_CHUNK_ROWS)
    for rows in _split_rows(~is_enumerated & ~is_integrated, chunk_rows):
        chunk_key = (*rng_key, rows[0]) if is_drawn else rng_key
        sampler = ParticleSampler(subproblem.select_rows(rows), particle_count, chunk_key)
        log_weights = sampler.run(network.arities, ()).log_weights
        yield Completions(rows, sampler.cells, log_weights)


def _split_rows(mask: BoolArray, chunk_rows: int) -> list[IntArray]:
    rows = np.flatnonzero(mask)
    chunk_rows = max(chunk_rows, 1)
    return [rows[start : start + chunk_rows] for start in range(0, len(rows), chunk_rows)]
