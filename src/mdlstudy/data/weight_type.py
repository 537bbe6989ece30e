"""The types of row weights. `--help` imports this module, so it must not import NumPy."""

from typing import Literal

WeightType = Literal["frequency", "sampling"]
