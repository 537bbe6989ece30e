"""Inference on codes, against enumeration of the joint distribution."""

from itertools import product

import numpy as np
import pytest

from mdlstudy import Average, InputError, LimitError, Network
from mdlstudy._runtime import limits
from mdlstudy._runtime.arrays import MISSING


def create_network(arities, parents, tables):
    names = tuple(f"v{index}" for index in range(len(arities)))
    states = tuple(tuple(f"s{index}" for index in range(arity)) for arity in arities)
    return Network(names, states, tuple(map(tuple, parents)), tuple(map(np.array, tables)))


def draw_tables(rng, arities, parents, zero_fraction=0.0):
    tables = []
    for arity, child_parents in zip(arities, parents, strict=True):
        row_count = np.prod([arities[parent] for parent in child_parents], dtype=int)
        table = rng.dirichlet(np.ones(arity), row_count)
        is_below_maximum = table < table.max(axis=1, keepdims=True)
        table[(rng.random(table.shape) < zero_fraction) & is_below_maximum] = 0
        tables.append(table / table.sum(axis=1, keepdims=True))
    return tables


def draw_network(rng, arities, zero_fraction):
    order = rng.permutation(len(arities)).tolist()
    density = rng.random()
    parents = [
        [parent for parent in order[: order.index(child)] if rng.random() < density]
        for child in range(len(arities))
    ]
    return create_network(arities, parents, draw_tables(rng, arities, parents, zero_fraction))


def draw_model(rng, max_variables=7):
    arities = rng.choice([1, 2, 2, 2, 3, 3, 4], rng.integers(1, max_variables + 1)).tolist()
    zero_fraction = rng.choice([0, 0.02, 0.3])
    if rng.random() < 0.7:
        return draw_network(rng, arities, zero_fraction)
    networks = [draw_network(rng, arities, zero_fraction) for _ in range(3)]
    return Average(networks, rng.random(3).tolist())


def enumerate_joint(model):
    if isinstance(model, Average):
        components = zip(model.networks, model.weights, strict=True)
        return sum(weight * enumerate_joint(network) for network, weight in components)
    joint = np.ones(model.arities)
    for row in product(*map(range, model.arities)):
        for child, (parents, table) in enumerate(zip(model.parents, model.tables, strict=True)):
            configuration = 0
            for parent in parents:
                configuration = configuration * model.arities[parent] + row[parent]
            joint[row] *= table[configuration, row[child]]
    return joint


def apply_evidence(joint, row, targets=()):
    """Return `joint` with zero wherever it contradicts the observed cells of `row`."""
    joint = joint.copy()
    for variable, code in enumerate(row):
        if code != MISSING and variable not in targets:
            np.moveaxis(joint, variable, 0)[np.arange(joint.shape[variable]) != code] = 0
    return joint


def draw_incomplete_rows(rng, arities, row_count):
    codes = np.array([rng.integers(arity, size=row_count) for arity in arities], np.uint16)
    codes[rng.random(codes.shape) < rng.random(row_count)] = MISSING
    return codes


def count_missing_values(codes):
    return np.count_nonzero(codes == MISSING)


@pytest.mark.parametrize("seed", range(80))
def test_joint_and_posterior_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = draw_model(rng)
    joint = enumerate_joint(model)
    codes = draw_incomplete_rows(rng, model.arities, 25).repeat(2, axis=1)
    axes = list(range(joint.ndim))
    for target_count in range(min(joint.ndim, 3) + 1):
        targets = rng.permutation(joint.ndim)[:target_count].tolist()
        row_joints = (apply_evidence(joint, row, targets) for row in codes.T)
        expected = np.array(
            [np.einsum(row_joint, axes, targets).ravel() for row_joint in row_joints]
        )
        log_joint = model.compute_log_joint(codes, targets)
        np.testing.assert_allclose(np.exp2(log_joint), expected, rtol=1e-12)
        with np.errstate(invalid="ignore"):
            expected /= expected.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(model.compute_posterior(codes, targets), expected, rtol=1e-12)


@pytest.mark.parametrize("seed", range(40))
def test_draws_follow_the_joint_posterior_of_the_missing_values(seed):
    rng = np.random.default_rng(seed)
    draw_count = 20_000
    model = draw_model(rng, max_variables=5)
    joint = enumerate_joint(model)
    row = model.sample_codes(1, rng)
    row[rng.random(row.shape) < 0.7] = MISSING
    codes = row.repeat(draw_count, axis=1)
    expected = apply_evidence(joint, row[:, 0]).ravel()
    completed_codes, log_probs = model.sample_missing(
        codes, rng.random(count_missing_values(codes))
    )
    np.testing.assert_allclose(np.exp2(log_probs), expected.sum(), rtol=1e-12)
    expected *= draw_count / expected.sum()
    observed = np.bincount(np.ravel_multi_index(completed_codes, joint.shape), minlength=joint.size)
    assert not observed[expected == 0].any()
    assert (abs(observed - expected) <= 5 * np.sqrt(expected) + 3).all()


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("uniform", [0.0, np.nextafter(1, 0)])
def test_extreme_uniforms_draw_nothing_impossible(seed, uniform):
    rng = np.random.default_rng(seed)
    model = draw_model(rng)
    codes = model.sample_codes(50, rng)
    codes[rng.random(codes.shape) < 0.5] = MISSING
    completed_codes, _ = model.sample_missing(codes, np.full(count_missing_values(codes), uniform))
    assert np.isfinite(model.compute_log_joint(completed_codes)).all()


@pytest.mark.parametrize("seed", range(10))
def test_complete_rows_get_the_same_bits_beside_an_incomplete_row(seed):
    rng = np.random.default_rng(seed)
    model = draw_model(rng)
    codes = model.sample_codes(30, rng)
    codes[0, 0] = MISSING
    expected = model.compute_log_joint(codes[:, 1:])
    assert model.compute_log_joint(codes)[1:].tolist() == expected.tolist()


def draw_dense_network(rng, root_count):
    """Give each pair of roots a child, so the roots are one clique if the children are observed."""
    root_pairs = [[first, second] for first in range(root_count) for second in range(first)]
    parents = [[]] * root_count + root_pairs
    arities = [2] * len(parents)
    return create_network(arities, parents, draw_tables(rng, arities, parents))


@pytest.mark.parametrize("is_average", [False, True])
def test_draws_of_a_row_do_not_depend_on_the_other_rows(is_average):
    rng = np.random.default_rng(0)
    model = draw_dense_network(rng, 17)
    if is_average:
        model = Average([model, draw_dense_network(rng, 17)], [1, 1])
    codes = model.sample_codes(12, rng)
    codes[rng.random(codes.shape) < 0.05] = MISSING
    codes[:17, 5] = MISSING  # needs a larger buffer than the rows before it
    original_codes = codes.copy()
    missing_counts = (codes == MISSING).sum(axis=0)
    uniforms = rng.random(missing_counts.sum())
    completed_codes, log_probs = model.sample_missing(codes, uniforms)
    assert (codes == original_codes).all()
    assert (completed_codes == codes)[codes != MISSING].all()
    for row, row_uniforms in enumerate(np.split(uniforms, missing_counts.cumsum()[:-1])):
        row_codes, row_log_probs = model.sample_missing(codes[:, [row]], row_uniforms)
        assert (row_codes[:, 0] == completed_codes[:, row]).all()
        assert row_log_probs[0] == log_probs[row]


def test_only_rows_with_a_large_hidden_clique_exceed_the_limit():
    rng = np.random.default_rng(0)
    network = draw_dense_network(rng, 40)
    codes = network.sample_codes(4, rng)
    codes[:8, 0] = codes[40:, 1] = codes[:40, 2] = codes[:, 3] = MISSING
    assert network.exceeds_inference_limit(codes).tolist() == [False, False, True, False]
    exceeds_lower_limit = network.exceeds_inference_limit(codes, max_cells=256)
    assert exceeds_lower_limit.tolist() == [True, False, True, False]
    assert np.isfinite(network.compute_log_joint(codes[:, [0, 1, 3]])).all()
    with pytest.raises(LimitError, match=f"row 3: .*{limits.MAX_INFERENCE_CELLS:,}"):
        network.sample_missing(codes, rng.random(count_missing_values(codes)))
    with pytest.raises(LimitError):
        network.compute_log_joint(codes)
    with pytest.raises(LimitError):
        network.compute_log_joint(codes[:, :1], range(70))


def test_intermediate_odds_may_exceed_the_range_of_floats():
    child_count = 1200
    tables = [[[0.25, 0.75]]] + [[[0.99, 0.01], [0.01, 0.99]]] * child_count
    network = create_network([2] * (child_count + 1), [[]] + [[0]] * child_count, tables)
    codes = np.array([[MISSING] + [0] * 600 + [1] * 600], np.uint16).T
    expected = 600 * np.log2(0.99 * 0.01)
    assert network.compute_log_joint(codes)[0, 0] == pytest.approx(expected, rel=1e-12)
    assert network.compute_posterior(codes, [0])[0] == pytest.approx([0.25, 0.75], abs=1e-9)


def test_long_hidden_chain_matches_the_forward_algorithm():
    rng = np.random.default_rng(0)
    length = 700
    hidden_parents = [[]] + [[step] for step in range(length - 1)]
    parents = hidden_parents + [[step] for step in range(length)]
    tables = draw_tables(rng, [3] * 2 * length, parents)
    network = create_network([3] * 2 * length, parents, tables)
    codes = network.sample_codes(1, rng)
    codes[:length] = MISSING
    belief = np.ones(1)
    log_prob = 0.0
    for step in range(length):
        belief = belief @ tables[step] * tables[length + step][:, codes[length + step, 0]]
        log_prob += np.log2(belief.sum())
        belief /= belief.sum()
    assert network.compute_log_joint(codes)[0, 0] == pytest.approx(log_prob, rel=1e-12)
    assert network.compute_posterior(codes, [length - 1])[0] == pytest.approx(belief, abs=1e-12)


def test_input_that_would_be_read_out_of_bounds_is_rejected():
    network = create_network([2, 2], [[], [0]], [[[0.5, 0.5]], [[1.0, 0.0], [0.5, 0.5]]])
    codes = np.array([[0], [MISSING]], np.uint16)
    with pytest.raises(InputError, match="uniforms must"):
        network.sample_missing(codes, np.empty(0))
    with pytest.raises(InputError, match="codes must"):
        network.compute_log_joint(codes[1:])
    with pytest.raises(InputError, match="targets must"):
        network.compute_log_joint(codes, [0, 0])
    with pytest.raises(InputError, match="does not fit its parents"):
        create_network([2, 2], [[], [0]], [[[0.5, 0.5]]] * 2).compute_log_joint(codes)
    with pytest.raises(InputError, match="row 2 is impossible"):
        network.sample_missing(np.array([[0, 0], [MISSING, 1]], np.uint16), np.zeros(1))
