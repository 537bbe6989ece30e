"""Sample network files, and generators of networks to write."""

import itertools

import numpy as np
from hypothesis import strategies as st

from mdlstudy import Network, Schema
from mdlstudy.model.distributions.table import TableDistribution
from mdlstudy.model.distributions.tree import LEAF, DecisionTree, TreeDistribution

# The next four hold the same network.
BIF_TEXT = """network "two" { property author = "a; b"; }
/* a comment */ variable rain { type discrete [ 2 ] { no, yes }; property position = (1, 2); }
variable grass { type discrete[3] { "dry" "a bit wet" "wet" }; }  // another
probability ( rain ) { table 0.75, 0.25; }
probability ( grass | rain ) { (yes) 0.1, 0.2, 0.7; (no) 0.5, 0.5, 0; }"""
HUGIN_TEXT = r"""net { node_size = (80 40); HR_Desc = "50% of a {node}; \"quoted\" % still text"; }
node rain { label = "Root node"; % states = ("yes" "no");
  states = ("no" "yes"); }
discrete node grass { states = ("dry" "a bit wet" "wet"); position = (1 2); }
potential (grass | rain) { model_nodes = (); model_data = ( );
  data = ((0.5 0.5 0)  % rain = "no
          (0.1 0.2 0.7)); experience = (5 5); }
potential (rain |) { data = (0.75 0.25); }"""
XMLBIF_TEXT = """<?xml version="1.0"?><!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<BIF VERSION="0.3"><NETWORK><NAME>two</NAME>
<VARIABLE><NAME> rain </NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME><PROPERTY/></VARIABLE>
<VARIABLE TYPE="nature"><NAME>grass</NAME><PROPERTY>drawn by hand</PROPERTY>
<OUTCOME>dry</OUTCOME><OUTCOME>a bit wet</OUTCOME><OUTCOME><![CDATA[wet]]></OUTCOME></VARIABLE>
<DEFINITION><FOR>grass</FOR><GIVEN>rain</GIVEN>
<TABLE>0.5 0.5 0 <!-- 1 --> 0.1 0.2 0.7</TABLE></DEFINITION>
<DEFINITION><FOR>rain</FOR><TABLE>0.75 0.25</TABLE></DEFINITION></NETWORK></BIF>"""
XDSL_TEXT = """<?xml version="1.0"?><smile version="1.0" id="two"><nodes>
<cpt id="rain"><state id="no"/><state id="yes"/><probabilities>0.75 0.25</probabilities></cpt>
<cpt id="grass"><state id="dry"/><state id="a bit wet"/><state id="wet"/><parents>rain</parents>
<probabilities>0.5 0.5 0 0.1 0.2 0.7</probabilities><property id="by">hand</property></cpt>
</nodes><extensions><genie app="GeNIe 4"/></extensions></smile>"""

JSON_TEXT = """{"format": 2, "variables": [{"name": "age", "states": ["(-inf, 2]", "(2, inf)", ""],
"cuts": [2], "parents": [], "table": [[0.5, 0.25, 0.25]]}]}"""
TREE_JSON_TEXT = """\
{"format": 3, "variables": [
  {"name": "hose", "states": ["off", "low", "high"], "parents": [], "table": [[0.5, 0.25, 0.25]]},
  {"name": "rain", "states": ["no", "yes"], "parents": [], "table": [[0.75, 0.25]]},
  {"name": "wet", "states": ["no", "yes"], "parents": ["hose", "rain"], "tree": \
{"split": "rain", "branches": {
    "no": {"split": "hose", "branches": {
      "off": [1.0, 0.0],
      "low": [0.5, 0.5],
      "high": [0.2, 0.8]}},
    "yes": [0.1, 0.9]}}}]}
"""
TEXT_BY_SUFFIX = {
    "bif": BIF_TEXT,
    "net": HUGIN_TEXT,
    "xmlbif": XMLBIF_TEXT,
    "xdsl": XDSL_TEXT,
    "json": JSON_TEXT,
}

# These collide with each other or with keywords when they are converted to BIF identifiers.
EDGE_CASE_NAMES = [
    *("a", "A", "a b", "a_b", "a_b_2", "<5", "5", "-5", "table1", "default", "never", "property"),
    *("a variable", "probability x", "10", "ü", "u", "", "漢"),
]
_NAMES = st.sampled_from(EDGE_CASE_NAMES) | st.text('a"\\/*{};,\n\r\u2028 &', max_size=4)


def get_named_probabilities(network):
    """Return every probability of `network`, keyed by (name, state, parent assignment)."""
    probabilities = {}
    for child, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        parent_names = [network.names[parent] for parent in parents]
        configurations = itertools.product(*(network.states[parent] for parent in parents))
        for configuration, row in zip(configurations, table, strict=True):
            assignment = frozenset(zip(parent_names, configuration, strict=True))
            for state, probability in zip(network.states[child], row, strict=True):
                probabilities[network.names[child], state, assignment] = probability
    return probabilities


@st.composite
def generate_schemas(draw, variable_count):
    """Generate a schema whose names and states need escaping, with 1 to 3 states each."""
    names = draw(st.lists(_NAMES, min_size=variable_count, max_size=variable_count, unique=True))
    states = [draw(st.lists(_NAMES, min_size=1, max_size=3, unique=True)) for _ in names]
    return Schema.of(names, states)


@st.composite
def generate_networks(draw):
    """Generate a network of three tables, in which parents do not precede their children."""
    schema = draw(generate_schemas(3))
    parents = ((2, 1), (), (1,))
    rng = np.random.default_rng(0)
    tables = []
    for state_count, child_parents in zip(schema.arities, parents, strict=True):
        row_count = np.prod([schema.arities[parent] for parent in child_parents], dtype=int)
        tables.append(rng.dirichlet(np.ones(state_count), row_count))
    return Network.from_tables(schema, parents, tables)


@st.composite
def generate_tree_networks(draw, schema):
    """Generate a network over `schema` with a table for its first variable, and trees otherwise."""
    rng = np.random.default_rng(draw(st.integers(0, 9)))
    distributions = [TableDistribution(0, (), rng.dirichlet(np.ones(schema.arities[0]), 1))]

    def draw_splits(parent_arities, unused_positions):
        position = draw(st.sampled_from([*unused_positions, LEAF]))
        splits = [position]
        if position != LEAF:
            remaining_positions = [other for other in unused_positions if other != position]
            for _ in range(parent_arities[position]):
                splits += draw_splits(parent_arities, remaining_positions)
        return splits

    for child in range(1, len(schema.names)):
        parents = tuple(draw(st.permutations(range(child))))
        parent_arities = tuple(schema.arities[parent] for parent in parents)
        tree = DecisionTree(parent_arities, tuple(draw_splits(parent_arities, range(child))))
        probabilities = rng.dirichlet(np.ones(schema.arities[child]), tree.leaf_count)
        distributions.append(TreeDistribution(child, parents, tree, probabilities))
    return Network.from_distributions(schema, distributions)
