"""How much error one step of the integrator may make in each entry."""

import numpy as np

from lib.dynamics.arrays import Array


class Allowance:
    """`tolerance` times the entry's own size, and never less than `floor` (n,) or than rounding allows."""

    def __init__(self, tolerance: float, floor: Array) -> None:
        self.tolerance, self.floor = tolerance, np.maximum(floor, 1e-300)
        self.last_change = np.zeros(len(floor))  # The size of an entry that is passing through zero.
        # The rounding error in the rate, where it limits the steps: what holds everywhere, and what holds nearby.
        self.lasting, self.local = np.zeros(len(floor)), np.zeros(len(floor))
        self.passed_on = np.zeros(len(floor))  # That noise, with what it does to the rates of other entries.

    @property
    def noise(self) -> Array:
        """The rounding error that is being allowed for, in each entry of the rate."""
        return np.maximum(self.lasting, self.local)

    def absolute(self, h: float) -> Array:
        """The part that does not depend on y, for a step of about h."""
        rounding = 300 * h * self.passed_on
        return self.floor + 8 * self.tolerance * self.last_change + rounding

    def total(self, y: Array, h: float) -> Array:
        """The whole allowance at y."""
        return self.tolerance * np.abs(y) + self.absolute(h)

    def limiting(self, noise: Array, y: Array, h: float) -> Array:
        """`noise` in those entries of the rate where it would limit a step of h, and zero in the others."""
        return np.where(noise * h > 0.03 * self.tolerance * np.abs(y), noise, 0.0)
