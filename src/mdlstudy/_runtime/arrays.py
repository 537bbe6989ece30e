"""Type aliases for the arrays that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
CodeArray = NDArray[np.uint16]  # state indices
CountArray = NDArray[np.uint32]  # unsigned, so that indexing with one needs no sign check
WordArray = NDArray[np.uint64]  # bit sets
IndexArray = NDArray[np.integer[Any]]  # in the narrowest dtype that holds the indices

MISSING = 65535  # the code of a missing value in a CodeArray
