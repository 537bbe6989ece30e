"""The sample size that each edge needs, from its detection probability at several sizes."""

from collections.abc import Mapping
from math import ceil, floor, log10

import numpy as np
from scipy.special import ndtri

from mdlstudy._runtime.arrays import FloatArray
from mdlstudy.analysis.crossing import find_last_crossing

TARGET_PROBABILITY = 0.8
_PROBIT_RANGE = (0.01, 0.999)


def find_required_sizes(probabilities_by_size: Mapping[int, FloatArray]) -> list[int | None]:
    """Find the size from which each edge's probability stays at `TARGET_PROBABILITY` or above.

    The sizes must be ascending. A probability's normal quantile is nearly linear in √N, so that is
    what is interpolated. The result is rounded up to two significant digits.
    """
    sizes = np.array(list(probabilities_by_size))
    probabilities = np.array(list(probabilities_by_size.values())).clip(*_PROBIT_RANGE)
    required_sizes: list[int | None] = []
    for margins in (ndtri(probabilities) - ndtri(TARGET_PROBABILITY - 1e-9)).T:
        root = find_last_crossing(np.sqrt(sizes), margins)
        if root == np.inf:
            required_sizes.append(None)
            continue
        size = round(max(root, sizes[0] ** 0.5) ** 2)
        unit = 10 ** max(floor(log10(size)) - 1, 0)
        required_sizes.append(ceil(size / unit) * unit)
    return required_sizes
