"""Our edge probabilities as a learner. A list of thresholds gives a precision-recall curve."""

import mdlstudy


def select_edges(data, seed, *, threshold=0.5):
    """List each pair whose probability of an edge exceeds `threshold`, as an undirected edge."""
    edges = mdlstudy.learn(data, criterion="adaptive", average=True, seed=seed).edges
    pairs = [(edge.parent, edge.child) for edge in edges if edge.probability > threshold]
    return pairs + [pair[::-1] for pair in pairs]
