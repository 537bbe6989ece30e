"""Other libraries' algorithms, as learners. Copy those that you need; each needs its library."""

import importlib
import math
import random
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.special import gammaln


def _drop_constant_columns(data):
    """Drop each column with one observed state. It has no edge, and these libraries fail on it."""
    return data.loc[:, data.nunique() > 1]


def pc(data, *, alpha=0.01, depth=2):
    """Run pgmpy's PC with the chi-squared test. An undirected edge is listed in both directions."""
    from pgmpy.causal_discovery import PC

    estimator = PC(
        ci_test="chi_square", significance_level=alpha, max_cond_vars=depth, show_progress=False
    )
    estimator.fit(_drop_constant_columns(data))
    return _undirect_cycles(estimator.causal_graph_.edges())


def _undirect_cycles(edges):
    """Add the reverse of each of `edges` on a directed cycle, which conflicting tests can cause."""
    import networkx as nx

    arrows = nx.DiGraph(
        [(parent, child) for parent, child in edges if (child, parent) not in edges]
    )
    reversed_edges = [
        (child, parent) for parent, child in arrows.edges if nx.has_path(arrows, child, parent)
    ]
    return [*edges, *reversed_edges]


def ges(data):
    """Run pgmpy's greedy equivalence search under BIC."""
    from pgmpy.causal_discovery import GES

    return GES(scoring_method="bic-d").fit(_drop_constant_columns(data)).causal_graph_.edges()


def miic(data):
    """Run pyAgrum's MIIC."""
    import pyagrum

    labels = "s" + _drop_constant_columns(data).astype(str)  # so that none is read as a number
    learner = pyagrum.BNLearner(labels)
    learner.useMIIC()
    graph = learner.learnPDAG()
    id_pairs = [*graph.arcs(), *graph.edges(), *(edge[::-1] for edge in graph.edges())]
    return [(learner.nameFromId(parent), learner.nameFromId(child)) for parent, child in id_pairs]


def boss(data, seed):
    """Run causal-learn's best order score search: under BDeu, or under BIC on raw numbers."""
    return _run_permutation_search("BOSS", data, seed)


def grasp(data, seed):
    """Run causal-learn's greedy relaxation of the sparsest permutation, scored as in `boss`."""
    return _run_permutation_search("GRaSP", data, seed)


def _run_permutation_search(name, data, seed):
    module = importlib.import_module(f"causallearn.search.PermutationBased.{name}")
    search = getattr(module, name.lower())
    data = _drop_constant_columns(data)
    random.seed(seed)
    if (data.dtypes == "float64").all():
        graph = search(data.to_numpy(), "local_score_BIC_from_cov", verbose=False).graph
    else:
        codes = data.apply(lambda column: column.factorize()[0]).to_numpy()
        with patch.object(module, "local_score_BDeu", create_bdeu_score(codes)):
            graph = search(codes, "local_score_BDeu", verbose=False).graph
    # There, -1 at [i, j] is the tail at i of an edge to j. An undirected edge has two tails.
    return [(data.columns[tail], data.columns[head]) for tail, head in np.argwhere(graph == -1)]


def create_bdeu_score(codes):
    """Create a much faster equivalent of causal-learn's `local_score_BDeu`, for these `codes`."""
    columns = np.ascontiguousarray(codes.T, np.int64)
    arities = (columns.max(axis=1) + 1).tolist()
    other_count = len(arities) - 1

    @cache
    def compute_log_evidence(variables):
        cells = np.zeros(len(codes), np.int64)
        for variable in variables:
            cells = cells * arities[variable] + columns[variable]
        cell_count = math.prod(arities[variable] for variable in variables)
        counts = np.bincount(cells) if cell_count < 10_000 else np.unique_counts(cells).counts
        return (gammaln(counts[counts > 0] + 1 / cell_count) - gammaln(1 / cell_count)).sum()

    def compute_score(data, child, parents, parameters):
        log_prior = len(parents) * math.log(1 / other_count)
        log_prior += (other_count - len(parents)) * math.log1p(-1 / max(other_count, 2))
        family_evidence = compute_log_evidence(tuple(sorted([*parents, child])))
        return log_prior + family_evidence - compute_log_evidence(tuple(sorted(parents)))

    return compute_score


TABU_SCRIPT = """
suppressMessages(library(bnlearn))
args <- commandArgs(TRUE)
data <- read.csv(args[1], colClasses = "factor", check.names = FALSE)
write.table(arcs(tabu(data, score = args[2])), quote = FALSE, row.names = FALSE, col.names = FALSE)
"""


def tabu(data, *, score="bic"):
    """Run bnlearn's tabu search through Rscript. R gets only indices, so it changes no name."""
    data = _drop_constant_columns(data)
    codes = data.apply(lambda column: column.cat.codes)
    with tempfile.TemporaryDirectory() as directory:
        csv_path = Path(directory, "rows.csv")
        codes.to_csv(csv_path, index=False, header=list(range(data.shape[1])))
        output = subprocess.check_output(["Rscript", "-e", TABU_SCRIPT, csv_path, score], text=True)
    return [[data.columns[int(index)] for index in line.split()] for line in output.splitlines()]
