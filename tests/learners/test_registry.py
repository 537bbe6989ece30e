"""Specifications of learners, including a user's functions and their options."""

from functools import partial

import numpy as np
import pytest

import mdlstudy
from mdlstudy import InputError
from mdlstudy.learners.registry import canonicalize_specification, parse_learner

from support.examples import create_random_network

TRUTH = create_random_network((2, 3, 2, 3), seed=1, edge_count=5)


def compute_penalized_bits(family, bits_per_parameter):
    counts = family.counts
    totals = counts.sum(axis=-1, keepdims=True)
    frequencies = np.where(counts > 0, counts / np.maximum(totals, 1), 1)
    return bits_per_parameter * counts[..., 1:].size - (counts * np.log2(frequencies)).sum()


def test_a_function_is_accepted_wherever_a_name_is():
    frame = TRUTH.sample(256)
    user_bic = partial(compute_penalized_bits, bits_per_parameter=4)  # log₂(256) / 2
    learned = mdlstudy.learn(frame, criterion=user_bic, fit="kt")
    expected = mdlstudy.learn(frame, criterion="bic(fit=kt)")
    assert learned.criterion == "compute_penalized_bits(bits_per_parameter=4)(fit=kt)"
    assert learned.structure == expected.structure
    assert learned.bits == pytest.approx(expected.bits)
    assert mdlstudy.kl(learned.network, expected.network) == 0
    assert mdlstudy.score(frame, learned.structure, criterion=user_bic).bits == learned.bits
    comparison = mdlstudy.compare(TRUTH.sample(512), criteria=[user_bic, "bic"], folds=2)
    first, second = comparison.criteria
    assert first.held_out_bits == pytest.approx(second.held_out_bits)


def test_options_reach_a_function_as_keywords(tmp_path):
    frame = TRUTH.sample(200)
    script = tmp_path / "methods.py"
    script.write_text(
        "def raise_options(frame, *, seed, **options):\n    raise ValueError(options)\n"
        "def get_cost(family, cost):\n    return cost\n"
    )
    options = "a=1e-2, b=bic-d, c='x, y)', d=true, e=(1, 2)"
    with pytest.raises(InputError) as raised:
        mdlstudy.learn(frame, learner=f"{script}:raise_options({options})")
    expected_message = "{'a': 0.01, 'b': 'bic-d', 'c': 'x, y)', 'd': True, 'e': (1, 2)} (line 2)"
    assert expected_message in str(raised.value)

    assert mdlstudy.score(frame, TRUTH, criterion=f"{script}:get_cost(cost=3)").bits == 12
    comparison = mdlstudy.compare(frame, criteria=f"{script}:get_cost(cost=[1, 2], fit=kt)")
    expected_titles = [f"{script}:get_cost(cost={cost}, fit=kt)" for cost in (1, 2)]
    assert [performance.criterion for performance in comparison.criteria] == expected_titles
    for invalid_options, message in [("d=3", "argument"), ("cost=[1, 2]", "give one value")]:
        with pytest.raises(InputError, match=message):
            mdlstudy.learn(frame, criterion=f"{script}:get_cost({invalid_options})")


@pytest.mark.parametrize(
    "specification", ["chow_liu(fit=kt)", "mixture(fit=kt, draws=5)", "mixture(of=bic(fit=kt))"]
)
def test_the_estimator_is_the_option_fit(specification):
    assert canonicalize_specification(specification) == specification


def test_the_estimator_field_is_not_an_option():
    with pytest.raises(InputError, match="unknown option 'estimator'"):
        parse_learner("chow_liu(estimator=kt)")
