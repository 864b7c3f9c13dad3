"""How much error one step of the integrator may make in each entry."""

import numpy as np

from lib.dynamics.arrays import Array


class Allowance:
    """`tolerance` times the entry's own size, and never less than `floor` (n,) or than rounding allows."""

    def __init__(self, tolerance: float, floor: Array) -> None:
        self.tolerance, self.floor = tolerance, np.maximum(floor, 1e-300)
        self.last_change = np.zeros(len(floor))  # The size of an entry that is passing through zero.
        self.noise = np.zeros(len(floor))  # The rounding error in the rate, where that has limited the steps.
        self.passed_on = np.zeros(len(floor))  # What that noise does to the rates of other entries.

    def absolute(self, h: float) -> Array:
        """The part that does not depend on y, for a step of about h."""
        rounding = 300 * h * np.maximum(self.noise, self.passed_on)
        return self.floor + 8 * self.tolerance * self.last_change + rounding

    def total(self, y: Array, h: float) -> Array:
        """The whole allowance at y."""
        return self.tolerance * np.abs(y) + self.absolute(h)

    def admit(self, noise: Array, y: Array, h: float) -> None:
        """From now on accept this much error in the rate, in those entries where it would limit a step of h."""
        limiting = noise * h > 0.03 * self.tolerance * np.abs(y)
        self.noise = np.where(limiting, np.maximum(self.noise, noise), self.noise)
