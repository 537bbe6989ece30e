"""Cuts that are learned along with the network."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mdlstudy
from mdlstudy import Network, compare, read_network
from mdlstudy.io.tables.datasets import read_dataset

from support.learning import create_numeric_chain, fit_unconstrained, get_adjacencies

# The default criterion learns no cuts.
learn = partial(mdlstudy.learn, criterion="adaptive")
score = partial(mdlstudy.score, criterion="adaptive")

# Each maps three independent normal columns to columns that form a tree.
NONMONOTONE_SHAPES = {
    "parabola": lambda x, y, z: (x, x * x + y / 5),
    "sine": lambda x, y, z: (x, np.sin(6 * x) + y / 3),
    "ring": lambda x, y, z: (np.cos(9 * x) + y / 20, np.sin(9 * x) + z / 20),
    "fan": lambda x, y, z: (x, x * y),
    "band": lambda x, y, z: (x, np.abs(x - 0.3) < 0.1),
    "xor": lambda x, y, z: (x, y, np.sign(x * y) + z / 3),
}


def get_cuts(learned, name):
    schema = learned.network.schema
    return schema.bins[schema.index_by_name[name]].cuts


def compute_bin_log_probs(network, frame):
    """Compute `log_prob` without the density within each bin, which a transformation changes."""
    table_network = Network.from_distributions(network.schema, network.distributions)
    return table_network.log_prob(frame)


def test_a_threshold_is_found_as_a_round_number():
    weight = np.random.default_rng(0).integers(400, 1200, 300) / 10
    weight = weight[np.abs(weight - 70) > 0.25]
    learned = learn(pd.DataFrame({"weight": weight, "heavy": weight > 70}))
    assert get_cuts(learned, "weight") == (70,)
    assert "cut 'weight' into the bins (-inf, 70], (70, inf)" in learned.notes[-1]


def test_a_column_has_as_many_bins_as_a_neighbor_needs():
    days = np.random.default_rng(0).integers(360, size=3000)
    learned = learn(pd.DataFrame({"day": days + 0.5, "month": [f"m{day // 30}" for day in days]}))
    assert len(get_cuts(learned, "day")) >= 11


def test_a_narrow_interaction_gets_a_bin():
    """Few passengers are under 13, and their effect shows only beside two other parents."""
    rng = np.random.default_rng(0)
    age = np.where(rng.random(1500) < 0.08, rng.integers(1, 13, 1500), rng.integers(13, 70, 1500))
    is_male = rng.random(1500) < 0.6
    deck = rng.integers(3, size=1500)
    survival_probability = np.where(
        deck == 2, np.where(is_male, 0.15, 0.5), np.where(is_male & (age > 12), 0.2, 0.95)
    )
    has_lived = rng.random(1500) < survival_probability
    learned = learn(pd.DataFrame({"age": age, "male": is_male, "deck": deck, "lived": has_lived}))
    assert any(10 <= cut <= 14 for cut in get_cuts(learned, "age"))
    assert learned.network.query("lived", {"age": 6, "male": True, "deck": 1})["True"] > 0.7


def test_a_frequent_value_gets_a_bin():
    rng = np.random.default_rng(0)
    hours = np.where(rng.random(600) < 0.7, 40, rng.integers(10, 70, 600))
    learned = learn(pd.DataFrame({"hours": hours, "salaried": hours == 40}))
    assert get_cuts(learned, "hours") == (39, 40)


@pytest.mark.parametrize("shape", NONMONOTONE_SHAPES)
@pytest.mark.parametrize("seed", range(4))
def test_dependence_need_not_be_monotone(shape, seed):
    columns = NONMONOTONE_SHAPES[shape](*np.random.default_rng(seed).normal(size=(3, 500)))
    learned = learn(pd.DataFrame(dict(zip("abc", columns, strict=False))))
    assert len(learned.edges) == len(columns) - 1


@pytest.mark.parametrize("seed", range(10))
def test_a_strong_dependence_is_found_in_24_rows(seed):
    weight, noise = np.random.default_rng(seed).normal(size=(2, 24))
    horsepower = 150 + 50 * weight + 20 * noise
    frame = pd.DataFrame({"weight": (3 + weight).round(2), "hp": horsepower.round()})
    assert get_adjacencies(learn(frame)) == {"hp-weight"}


def test_noise_gets_no_edge():
    """About one table in a thousand gets one by chance."""
    rng = np.random.default_rng(0)
    for row_count, column_count, _ in product((24, 100, 1000), (2, 5, 12), range(12)):
        noise = rng.normal(size=(row_count, column_count))
        noise[:, 1] *= rng.random(row_count) < 0.6
        frame = pd.DataFrame(noise).assign(label=rng.choice(["a", "b"], row_count))
        learned = learn(frame, probabilities=False)
        assert not learned.edges
        assert len(get_cuts(learned, "0")) == 3


@pytest.mark.parametrize("row_count", [25, 60, 400])
@pytest.mark.parametrize("seed", range(5))
def test_monotone_transformations_change_nothing(row_count, seed):
    frame = create_numeric_chain(row_count, seed, digits=1 + seed)
    transformed = frame.assign(x=-frame.x, y=1000 * np.exp(frame.y), z=7 - frame.z)
    expected = learn(frame)
    learned = learn(transformed[::-1])
    assert learned.structure == expected.structure
    assert learned.bits == pytest.approx(expected.bits)
    log_probs = compute_bin_log_probs(learned.network, transformed)
    assert log_probs == pytest.approx(compute_bin_log_probs(expected.network, frame))


def test_weights_count_as_repeated_rows():
    frame = create_numeric_chain(150).assign(n=np.random.default_rng(1).integers(1, 4, 150))
    repeated_frame = frame.loc[frame.index.repeat(frame.n)].drop(columns="n")
    learned = learn(frame, weights="n")
    expected = learn(repeated_frame)
    assert learned.structure == expected.structure
    assert learned.network.schema == expected.network.schema
    (performance,) = compare(frame, criteria="bic", weights="n").criteria
    (expected_performance,) = compare(repeated_frame, criteria="bic").criteria
    assert performance.held_out_bits == pytest.approx(expected_performance.held_out_bits)


@pytest.mark.parametrize(("missing", "labels"), [("estimate", ["<LOD"]), ("state", ["", "<LOD"])])
def test_labels_remain_states_beside_the_bins(missing, labels):
    frame = create_numeric_chain(300)
    frame["x"] = frame.x.astype(str).where(frame.x > -1.5, "<LOD").where(frame.index % 20 > 0, "")
    learned = learn(frame, missing=missing)
    schema = learned.network.schema
    assert schema.states[1] == (*schema.bins[1].labels, *labels)
    assert "x-y" in get_adjacencies(learned)
    assert np.isfinite(compare(frame, criteria="bic", missing=missing).criteria[0].held_out_bits)


def test_bins_respect_the_size_limit_of_the_learner():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 12)) / 9 + rng.normal(size=(400, 1)))
    dataset, _ = read_dataset(frame, {})
    assert max(fit_unconstrained("complete", dataset).dataset.arities) <= 3


def test_constraints_are_satisfied():
    frame = create_numeric_chain(400)
    learned = learn(frame, required=["z->label", "x->label", "y->label"], forbidden=["x->y"])
    assert learned.parents["label"] == ["x", "y", "z"]
    assert "x" not in learned.parents["y"]
    assert not learn(frame, max_parents=0).edges


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_optimal_means_optimal_given_the_cuts(seed, criterion):
    frame = create_numeric_chain(80, seed)
    learned = learn(frame, criterion=criterion)
    optimum = learn(learned.network.schema.encode(frame), criterion=criterion)
    assert learned.optimal == (optimum.bits == pytest.approx(learned.bits))


def test_score_learns_cuts_for_its_structure_or_uses_the_bins_of_a_network():
    frame = create_numeric_chain(400)
    learned = learn(frame)
    assert get_adjacencies(learned) == {"x-y", "label-y"}
    assert score(frame, learned.network).bits == learned.bits
    scored = score(frame, "[x][y][z][label|y]")
    assert scored.parameters <= 3 + 3 + 7 + 8
    assert sum(note.startswith("cut ") for note in scored.notes) == 3


def test_the_commands_qualify_optimality_and_write_the_cuts(run_cli, tmp_path):
    create_numeric_chain(400).to_csv(tmp_path / "a.csv", index=False)
    run_learn = partial(run_cli, "learn", "a.csv", "--criterion", "adaptive")
    assert "proven optimal given the cuts" in run_learn("--out", "a.json").stdout
    assert max(read_network(tmp_path / "a.json").arities) <= 8
    assert run_learn("--json").json["discretized"] == ["x", "y", "z"]
    assert "optimal only given those" in run_cli("compare", "a.csv", "-c", "bic").stdout
    assert "given the cuts" not in run_learn("--bins", 3).stdout
