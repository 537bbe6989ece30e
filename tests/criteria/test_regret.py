"""The multinomial regret."""

from math import log

import pytest

from mdlstudy.criteria.regret import compute_regret, create_regret_cache, get_regret

from support import reference


@pytest.mark.parametrize(
    ("draw_count", "expected_nats"), [(50, (13.24, 60.00, 153.28)), (500, (22.67, 144.03, 603.93))]
)
def test_regret_matches_published_values(draw_count, expected_nats):
    bits = [compute_regret(draw_count, outcome_count) for outcome_count in (10.0, 100.0, 1000.0)]
    assert [value * log(2) for value in bits] == pytest.approx(expected_nats, abs=0.005)


@pytest.mark.parametrize("cache_length", [1, None], ids=["colliding", "full"])
def test_cached_regret_matches_the_recurrence(cache_length):
    cache = create_regret_cache(100)[:cache_length]
    for draw_count in (0, 1, 2, 17, 1000):
        for outcome_count in (1, 2, 3, 50, 300):
            expected = pytest.approx(reference.compute_regret(draw_count, outcome_count), abs=1e-10)
            assert get_regret(draw_count, float(outcome_count), cache) == expected
            assert get_regret(draw_count, float(outcome_count), cache) == expected  # a cache hit
