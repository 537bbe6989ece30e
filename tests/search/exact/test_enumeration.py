"""The enumeration and the counting of DAGs."""

from mdlstudy._runtime.limits import count_dags
from mdlstudy.search.exact.enumeration import enumerate_dags

from support.search_problems import list_reference_dags


def test_dag_counts_match_the_known_sequence():
    expected = [1, 3, 25, 543, 29_281, 3_781_503, 1_138_779_265]
    assert [count_dags(variable_count) for variable_count in range(1, 8)] == expected
    assert count_dags(10) == 4_175_098_976_430_598_143


def test_enumeration_matches_the_reference_and_the_count():
    assert enumerate_dags(5) == sorted(list_reference_dags(5).dags)
    assert len(enumerate_dags(5, max_parents=2)) == count_dags(5, max_parents=2)
