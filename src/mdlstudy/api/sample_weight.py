"""scikit-learn's `sample_weight`, as a column of weights for `learn`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mdlstudy._runtime.errors import InputError
from mdlstudy.preprocessing.labels import normalize_label


def add_sample_weight(
    frame: pd.DataFrame, options: Mapping[str, Any], sample_weight: Any
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return `frame` with a column for `sample_weight`, and `options` that declare it.

    Unless `options` have a `weight_type`, integers are frequencies, even in repeated rows.
    """
    if options.get("weights"):
        raise InputError("pass sample_weight or the option weights, not both")
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (len(frame),)):
        raise InputError(f"sample_weight must have shape ({len(frame)},); got {weights.shape}")
    if not np.isfinite(weights).all():
        raise InputError("sample_weight must be finite; got NaN or infinity")
    weights_name = "sample_weight"
    used_names = set(map(normalize_label, frame.columns))
    while weights_name in used_names:
        weights_name += "_"
    weight_type = options.get("weight_type") or ("sampling" if (weights % 1).any() else "frequency")
    weighted_frame = frame.assign(**{weights_name: np.broadcast_to(weights, len(frame))})
    return weighted_frame, {**options, "weights": weights_name, "weight_type": weight_type}
