"""Model strings."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlstudy import InputError
from mdlstudy.graph.dag import Dag
from mdlstudy.graph.model_string import build_dag, format_model_string, parse_model_string

from support import reference

SEEDED = settings(derandomize=True, max_examples=300, database=None)

DAGS = st.sampled_from([*map(Dag.from_parents, reference.enumerate_dags(4))])
NAMES = st.lists(st.text('ab []|:"\n'), min_size=4, max_size=4, unique=True)
PADDING = st.sampled_from(["", " ", "\n", "\t "])


def read_dag(text, names):
    return build_dag(parse_model_string(text), names)


@SEEDED
@given(NAMES, DAGS)
def test_round_trip_with_arbitrary_names(names, dag):
    assert read_dag(format_model_string(dag, tuple(names)), names) == dag


@st.composite
def generate_model_strings(draw):
    """Generate a DAG over ABCD, and a valid string for it with any order, quoting and spacing."""

    def format_name(variable):
        quote = draw(st.sampled_from(["", '"']))
        return f"{draw(PADDING)}{quote}{'ABCD'[variable]}{quote}{draw(PADDING)}"

    dag = draw(DAGS)
    text = ""
    for child in draw(st.permutations(range(4))):
        parents = ":".join(map(format_name, draw(st.permutations(dag.get_parents(child)))))
        separator = "|" if parents else ""
        text += f"{draw(PADDING)}[{format_name(child)}{separator}{parents}]{draw(PADDING)}"
    return dag, text


@SEEDED
@given(generate_model_strings())
def test_order_quoting_and_spacing_do_not_matter(example):
    dag, text = example
    assert read_dag(text, "ABCD") == dag


@SEEDED
@given(generate_model_strings(), st.data())
def test_unbalanced_delimiter_is_rejected(example, data):
    _, text = example
    index = data.draw(st.integers(0, len(text)))
    delimiter = data.draw(st.sampled_from('[]"'))
    with pytest.raises(InputError):
        read_dag(text[:index] + delimiter + text[index:], "ABCD")


@SEEDED
@given(st.lists(st.sampled_from([*'AB []|:"', "[A]", "[B|A]", "[A|B]"]), max_size=8))
def test_arbitrary_text_without_a_required_variable_raises_an_input_error(fragments):
    with pytest.raises(InputError, match=r"structure|variable|parent twice"):
        read_dag("".join(fragments), "ABC")


def test_error_lists_the_cycle():
    with pytest.raises(InputError, match="cycle: B -> C -> D -> B"):
        read_dag("[A|B][B|D][C|B][D|C]", "ABCD")
