"""Tables with a known structure, and helpers for the tests of learners."""

from itertools import product

import numpy as np
import pandas as pd

from mdlstudy.graph.constraints import Constraints
from mdlstudy.learners.pipeline import fit_model
from mdlstudy.learners.registry import parse_learner


def create_numeric_chain(row_count, seed=0, digits=2):
    """Create a table with the structure x → y → label, and an independent z."""
    x, y_noise, z, label_noise = np.random.default_rng(seed).normal(size=(4, row_count))
    y = x + y_noise / 2
    frame = pd.DataFrame({"x": x, "y": y, "z": z}).round(digits)
    return frame.assign(label=np.where(y + label_noise / 3 > 0.5, "high", "low"))


def create_binary_chain(row_count, seed=0):
    """Create a table with the structure a → b → c, where each copies the last with p = 0.8."""
    rng = np.random.default_rng(seed)
    columns = {}
    values = rng.integers(2, size=row_count)
    for name in "abc":
        values = np.where(rng.random(row_count) < 0.8, values, 1 - values)
        columns[name] = values
    return pd.DataFrame(columns).map("ny".__getitem__)


def mask_at_random(frame, missing_rate, seed=0):
    """Make each cell of `frame` missing with probability `missing_rate`."""
    return frame.mask(np.random.default_rng([seed, 1]).random(frame.shape) < missing_rate)


def get_adjacencies(learned):
    """Return each edge of a `Learned` as its two names, sorted and joined by a hyphen."""
    return {"-".join(sorted((edge.parent, edge.child))) for edge in learned.edges}


def query_joint(model):
    """Map each row of state indices to its probability under `model`."""
    rows = product(*map(range, model.arities))
    return dict(zip(rows, model.query(model.names).values(), strict=True))


def fit_unconstrained(specification, dataset, **keywords):
    """Run the learner of `specification` on `dataset`, with seed 0 and no constraints."""
    constraints = Constraints.from_limits(dataset.variable_count)
    rng = np.random.default_rng(0)
    return fit_model(parse_learner(specification), dataset, constraints, rng, **keywords)
