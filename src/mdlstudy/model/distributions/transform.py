"""Monotone transforms that make a skewed variable more nearly symmetric."""

from dataclasses import dataclass

import numpy as np

from mdlstudy._runtime.arrays import FloatArray


@dataclass(frozen=True, slots=True)
class PowerTransform:
    """John and Draper's modulus transform of (x − `center`) / `scale`, defined for all numbers.

    A `power` of 1 is linear, and 0 is logarithmic on either side of `center`.
    """

    power: float = 1.0
    center: float = 0.0
    scale: float = 1.0

    def apply(self, numbers: FloatArray) -> FloatArray:
        """Transform `numbers`."""
        scaled = (numbers - self.center) / self.scale
        if self.power == 1:
            return scaled
        magnitudes = np.log1p(np.abs(scaled))
        if self.power:
            magnitudes = np.expm1(self.power * magnitudes) / self.power
        return np.copysign(magnitudes, scaled)

    @np.errstate(over="ignore")
    def invert(self, transformed: FloatArray) -> FloatArray:
        """Return the numbers that `apply` maps to `transformed`."""
        if self.power == 1:
            return self.center + self.scale * transformed
        magnitudes = np.abs(transformed)
        if self.power:
            magnitudes = np.log1p(self.power * magnitudes) / self.power
        return self.center + self.scale * np.copysign(np.expm1(magnitudes), transformed)
