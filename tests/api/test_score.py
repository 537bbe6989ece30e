"""`score`, against known answers."""

import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from mdlstudy import InputError, Network, evaluate, learn, score

from support.api_examples import HBJ_FRAME, create_single_variable_network
from support.examples import HBJ_NETWORK


@pytest.mark.parametrize(("criterion", "expected_bits"), [("mdl", 38.5479), ("bic", 32.3048)])
def test_known_answers(criterion, expected_bits):
    result = score(HBJ_FRAME, "[H][B|H][J|H]", criterion=criterion, truth=HBJ_NETWORK)
    assert result.bits == pytest.approx(expected_bits, abs=1e-4)
    assert result.parameters == 5
    assert result.kl_bits == pytest.approx(0.292043, abs=1e-6)


def test_round_rows_gives_whole_bits():
    frame = pd.DataFrame({"x": [*"aaab"]})  # θ is 2/3 and 1/3, so rows cost 1 and 2 bits; d is 1
    assert score(frame, "[x]", criterion="mdl(round_rows=true)").bits == 3 * 1 + 2 + 1


def test_unobserved_states_of_the_truth_count():
    frame = pd.DataFrame({"x": [True] * 3, "other": range(3)})
    truth = create_single_variable_network(FALSE=0.5, TRUE=0.5)
    result = score(frame, "[x]", criterion="k2", truth=truth)
    assert result.bits == pytest.approx(-math.log2(1 / 2 * 2 / 3 * 3 / 4))
    assert result.kl_bits == pytest.approx(math.log2(0.5 / 0.2) / 2 + math.log2(0.5 / 0.8) / 2)


def test_labels_that_match_no_state_of_the_truth_are_rejected():
    truth = create_single_variable_network(no=0.5, yes=0.5)
    with pytest.raises(InputError, match="'True' is not among the network's states 'no', 'yes'"):
        score(pd.DataFrame({"x": [True] * 3, "other": range(3)}), "[x]", truth=truth)
    truth = create_single_variable_network(AA=0.5, b=0.5)
    with pytest.raises(InputError, match="differ only in case"):
        score(pd.DataFrame({"x": ["AA", "Aa"]}), "[x]", truth=truth)


def test_a_network_as_the_structure_supplies_its_bins():
    heights = np.random.default_rng(0).normal(size=200)
    frame = pd.DataFrame({"height": heights, "tall": heights > 0})
    learned = learn(frame, criterion="adaptive", bins=3)
    assert score(frame, learned.network, criterion="adaptive").bits == learned.bits
    assert learned.bits != learn(frame, criterion="adaptive").bits


def test_memory_of_a_large_family_is_proportional_to_the_row_count():
    frame = pd.DataFrame(np.random.default_rng(0).integers(20, size=(2000, 6)), columns=[*"abcdef"])
    structure = "[a][b][c][d][e][f|a:b:c:d:e]"
    score(frame, structure, criterion="adaptive")  # loads the kernels
    tracemalloc.start()
    result = score(frame, structure, criterion="adaptive")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.parameters == 19 * (5 + 20**5)
    assert peak_bytes < 20**5  # less than one byte for each parent configuration


def test_labels_match_states_as_in_evaluate():
    network = Network(("dose",), (("007", "5"),), ((),), (np.array([[0.25, 0.75]]),))
    frame = pd.DataFrame({"dose": ["7", "5.0", "5.0", "5"]})
    bits = score(frame, network, criterion="loglik").bits
    assert bits == pytest.approx(4 * evaluate(network, frame).bits_per_row)
