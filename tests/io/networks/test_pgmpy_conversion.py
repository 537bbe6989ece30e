"""Conversion to and from pgmpy's models."""

from pgmpy.factors.discrete import TabularCPD

from mdlstudy import from_pgmpy, read_network, to_pgmpy
from mdlstudy.io.networks.bif_reader import parse_bif
from mdlstudy.io.networks.network_document import to_document

from support.network_files import BIF_TEXT, get_named_probabilities


def test_pgmpy_model_has_each_probability_under_the_same_names():
    survey = read_network("survey")
    model = to_pgmpy(survey)
    for (name, state, assignment), probability in get_named_probabilities(survey).items():
        assert model.get_cpds(name).get_value(**{name: state}, **dict(assignment)) == probability


def test_cpd_may_list_the_states_of_a_parent_in_another_order():
    network = parse_bif(BIF_TEXT)
    model = to_pgmpy(network)
    state_names = {"grass": list(network.states[1]), "rain": ["yes", "no"]}
    model.add_cpds(TabularCPD("grass", 3, network.tables[1][::-1].T, ["rain"], [2], state_names))
    assert to_document(from_pgmpy(model)) == to_document(network)
