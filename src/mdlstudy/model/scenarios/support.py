"""How many training rows stand behind a scenario, whatever edges the model has."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mdlstudy._runtime.arrays import MISSING, FloatArray
from mdlstudy.data.rows import Rows
from mdlstudy.model.values.factorization import Factorization
from mdlstudy.model.values.inference import compute_posteriors
from mdlstudy.model.values.mixture import Mixture
from mdlstudy.model.values.question import Question

_MAX_PAIRED_LABELS = 5  # only the rarest ones are paired


def estimate_support(
    network: Factorization, cells: Rows, targets: Sequence[int], seed: int
) -> float | None:
    """Estimate the training rows that have the rarest label, or pair of labels, in `cells`.

    `cells` has one row, and may have further variables after those of `network`. Return None if it
    has no label.
    """
    codes = np.asarray(cells.codes)[: len(network.arities), 0]
    labeled_variables = [
        variable
        for variable in np.flatnonzero(codes != MISSING).tolist()
        if variable not in network.regressions
        or codes[variable] in network.regressions[variable].variable.label_states
    ]
    if not labeled_variables:
        return None

    def compute_probabilities(groups: Sequence[Sequence[int]]) -> FloatArray:
        group_codes = np.full((len(codes), len(groups)), MISSING, np.uint16)
        for index, group in enumerate(map(list, groups)):
            group_codes[group, index] = codes[group]
        rows = Rows(group_codes, dict.fromkeys(network.regressions, np.full(len(groups), np.nan)))
        answer = compute_posteriors(Mixture([network], [1.0]), rows, Question(seed=seed))
        return np.exp(answer.estimate.log_evidence)

    probabilities = compute_probabilities([[variable] for variable in labeled_variables])
    rarest_variables = np.take(labeled_variables, probabilities.argsort()[:_MAX_PAIRED_LABELS])
    if pairs := list(combinations(rarest_variables.tolist(), 2)):
        probabilities = np.append(probabilities, compute_probabilities(pairs))
    sizes = {
        family.child: float(family.row_counts.sum())
        for family in network.families
        if family.row_counts is not None
    }
    sample_size = min(sizes.get(target, max(sizes.values())) for target in targets)
    return sample_size * float(probabilities.min())
