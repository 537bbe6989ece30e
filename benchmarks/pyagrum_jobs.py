"""The jobs of own_data.py, done by pyAgrum. As a script, it runs one and imports nothing of ours.

Usage: python benchmarks/pyagrum_jobs.py '["FUNCTION", ARGUMENT, ...]'
"""

import json
import sys


def learn_parents(data):
    """Learn and fit a network under BIC, and return each variable's parents."""
    network = learn_network(data, "BIC")
    names = {node: network.variable(node).name() for node in network.nodes()}
    return {
        name: [names[parent] for parent in network.parents(node)] for node, name in names.items()
    }


def learn_network(data, score):
    import pyagrum

    learner = pyagrum.BNLearner(data)
    learner.useGreedyHillClimbing()
    getattr(learner, f"useScore{score}")()
    dag = learner.learnDAG()
    learner.useSmoothingPrior(1)
    return learner.learnParameters(dag, False)


def score_structure(data, parent_names):
    import pyagrum

    learner = pyagrum.BNLearner(data)
    learner.useScoreBIC()
    return sum(learner.score(child, parents) for child, parents in parent_names.items())


def compare_scores(frame, fold_count, training_path):
    """Learn inside each fold. The held-out rows are not even scored, which favours the peer."""
    for fold in range(fold_count):
        frame[frame.index % fold_count != fold].to_csv(training_path, index=False)
        for score in ("BIC", "AIC", "BDeu"):
            learn_network(training_path, score)


def compute_kl(true_path, other_path):
    import pyagrum

    networks = [pyagrum.loadBN(path) for path in (true_path, other_path)]
    return pyagrum.ExactBNdistance(*networks).compute()["klPQ"]


def sample_rows(network_path, row_count, output_path):
    """Draw rows into a file, or into a DataFrame if `output_path` is None."""
    import pyagrum

    pyagrum.generateSample(pyagrum.loadBN(network_path), row_count, output_path)


if __name__ == "__main__":
    function_name, *arguments = json.loads(sys.argv[1])
    print(json.dumps(globals()[function_name](*arguments)))
