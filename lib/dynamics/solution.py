"""The solution of a differential equation, as one polynomial for each of the integrator's steps."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lib.dynamics.arrays import Array

_POWERS = np.arange(8.0)  # The integrators' own interpolants have a degree of at most seven.
_NODES = (1 - np.cos(np.pi * _POWERS[1:] / 7)) / 2
_VANDERMONDE = _NODES[:, None] ** _POWERS[1:]


@dataclass(frozen=True)
class Piece:
    """y = Σ coefficients[k] sᵏ, where s runs from 0 at `start` to 1 at `end`. `coefficients` has shape (8, n)."""

    start: float
    end: float
    coefficients: Array

    @classmethod
    def through(cls, start: float, end: float, y: Array, interpolant: Callable[[Array], Array]) -> Self:
        """The piece that begins at `y` and follows SciPy's `interpolant`, which maps k times to (n, k)."""
        changes = interpolant(start + _NODES * (end - start)).T - y
        return cls(start, end, np.vstack([y, np.linalg.solve(_VANDERMONDE, changes)]))

    @classmethod
    def straight(cls, start: float, end: float, y: Array, change: Array) -> Self:
        """The straight line from `y` to `y + change`."""
        return cls(start, end, np.vstack([y, change, np.zeros((len(_POWERS) - 2, len(y)))]))

    def values_and_rates(self, times: Array) -> tuple[Array, Array]:
        """y and ẏ at k times, each of shape (k, n)."""
        length = self.end - self.start
        powers = ((times[:, None] - self.start) / length) ** _POWERS
        return powers @ self.coefficients, (powers[:, :-1] * _POWERS[1:]) @ self.coefficients[1:] / length


class Solution:
    """y(t): shape (n,) at one time, (k, n) at k times. Where y jumps, it is the value on arrival.

    `steps` holds the ends of the pieces, and `jumps` the times at which the rate was known or found to jump.
    """

    def __init__(self, pieces: Sequence[Piece], jumps: Sequence[float]) -> None:
        self.steps = np.array([pieces[0].start, *(piece.end for piece in pieces)])
        self.jumps = tuple(map(float, jumps))
        self._pieces = pieces
        self._coefficients = np.array([piece.coefficients for piece in pieces])
        self._direction = 1.0 if self.steps[-1] > self.steps[0] else -1.0
        self._joints = (self._direction * self.steps[1:-1]).tolist()

    def __call__(self, t: float | Array) -> Array:
        """y at one time or at several."""
        if isinstance(t, float):  # Other equations ask for one time, thousands of times.
            piece = self._pieces[bisect_left(self._joints, self._direction * t)]
            return (((t - piece.start) / (piece.end - piece.start)) ** _POWERS).dot(piece.coefficients)
        times = np.asarray(t, dtype=float)
        k = np.searchsorted(self._joints, self._direction * times)
        s = (times - self.steps[k]) / (self.steps[k + 1] - self.steps[k])
        return np.einsum("...p,...pn->...n", s[..., None] ** _POWERS, self._coefficients[k])
