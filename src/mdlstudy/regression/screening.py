"""Screening of new terms: the gain of each basis times an existing term, from one pass of rows."""

from mdlstudy._runtime.arrays import CodeArray, FloatArray, IntArray
from mdlstudy._runtime.jit import kernel
from mdlstudy.regression.features import BasisKind

MOMENT_COUNT = 5  # of each segment: Σg, Σg·x, Σw, Σw·x and Σw·x²

_HINGE = int(BasisKind.RISING_HINGE)
_STEP = int(BasisKind.STEP_ABOVE)
_MIN_NORM = 1e-6  # relative to the multiplier's; a basis below it is collinear with that


@kernel
def screen_ordered_feature(
    gradients: FloatArray,
    weights: FloatArray,
    values: FloatArray,
    segments: CodeArray,
    knots: FloatArray,
    moments: FloatArray,
    reductions: FloatArray,
    choices: IntArray,
) -> None:
    """Find how far m·x, and then the best hinge or step times m, reduce the sum of squares.

    For each multiplier m, a row of `gradients` holds w·residual·m, and one of `weights` holds w·m².
    A row of `reductions` gets both reductions, and one of `choices` gets the kind and the knot.
    """
    for multiplier in range(len(gradients)):
        moments[:] = 0.0
        gradient_row = gradients[multiplier]
        weight_row = weights[multiplier]
        for row in range(len(values)):
            segment = segments[row]
            value = values[row]
            gradient = gradient_row[row]
            weight = weight_row[row]
            moments[segment, 0] += gradient
            moments[segment, 1] += gradient * value
            moments[segment, 2] += weight
            moments[segment, 3] += weight * value
            moments[segment, 4] += weight * value * value
        _scan_knots(moments, knots, reductions[multiplier], choices[multiplier])


@kernel
def _scan_knots(
    moments: FloatArray, knots: FloatArray, reductions: FloatArray, choice: IntArray
) -> None:
    for segment in range(len(knots) - 1, -1, -1):  # accumulates from above
        for moment in range(MOMENT_COUNT):
            moments[segment, moment] += moments[segment + 1, moment]
    reductions[:] = 0.0
    total_weight = moments[0, 2]
    if total_weight <= 0:
        return
    mean = moments[0, 3] / total_weight
    variation = moments[0, 4] - mean * moments[0, 3]
    if variation <= _MIN_NORM * moments[0, 4]:
        return
    intercept = moments[0, 0] / total_weight
    slope = (moments[0, 1] - mean * moments[0, 0]) / variation
    reductions[0] = slope * slope * variation
    for position in range(len(knots)):
        above = moments[position + 1]
        knot = knots[position]
        for kind in (_HINGE, _STEP):
            # The products of the basis with the residual, with 1, with x and with itself.
            gradient = above[0]
            total = above[2]
            cross_moment = above[3]
            norm = above[2]
            if kind == _HINGE:
                gradient = above[1] - knot * above[0]
                total = above[3] - knot * above[2]
                cross_moment = above[4] - knot * above[3]
                norm = cross_moment - knot * total
            covariation = cross_moment - mean * total
            gradient -= intercept * total + slope * covariation
            norm -= total * total / total_weight + covariation * covariation / variation
            min_norm = _MIN_NORM * (variation if kind == _HINGE else total_weight)
            if norm > min_norm and gradient * gradient / norm > reductions[1]:
                reductions[1] = gradient * gradient / norm
                choice[0] = kind
                choice[1] = position


@kernel
def screen_nominal_feature(
    gradients: FloatArray,
    weights: FloatArray,
    segments: CodeArray,
    moments: FloatArray,
    reductions: FloatArray,
) -> None:
    """Fill `reductions`, by multiplier and state, as `screen_ordered_feature` does for m·x."""
    for multiplier in range(len(gradients)):
        moments[:] = 0.0
        gradient_row = gradients[multiplier]
        weight_row = weights[multiplier]
        for row in range(len(segments)):
            moments[segments[row], 0] += gradient_row[row]
            moments[segments[row], 1] += weight_row[row]
        total_gradient = 0.0
        total_weight = 0.0
        for state in range(len(moments)):
            total_gradient += moments[state, 0]
            total_weight += moments[state, 1]
        for state in range(len(moments)):
            fraction = moments[state, 1] / total_weight
            gradient = moments[state, 0] - fraction * total_gradient
            norm = moments[state, 1] * (1 - fraction)
            is_usable = norm > _MIN_NORM * total_weight
            reductions[multiplier, state] = gradient * gradient / norm if is_usable else 0.0


@kernel
def sum_by_group(
    values: FloatArray, weights: FloatArray, groups: CodeArray, sums: FloatArray
) -> None:
    """Add each row of `values` times `weights` to that of `sums`, by the columns' `groups`."""
    for index in range(len(values)):
        for row in range(len(groups)):
            sums[index, groups[row]] += values[index, row] * weights[row]
