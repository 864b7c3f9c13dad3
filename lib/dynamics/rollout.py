"""Thousands of fixed steps in milliseconds: record one step, then repeat it outside Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lib.dynamics.arrays import Array, vector
from lib.dynamics.errors import ShapeError
from lib.dynamics.scan import Scan


class Rollout:
    """The recursion x[k + 1] = step(x[k], u[k]), with `step` written in NumPy as a model is."""

    def __init__(self, step: Callable[[Any, Any], Any], nx: int, nu: int) -> None:
        def body(x: Any, u: Any, _shared: Any) -> tuple[Any, Any]:
            if len(following := list(step(x, u))) != nx:
                raise ShapeError(f"The step returns {len(following)} entries for nx={nx}; give one each.")
            return following, []

        self.nx, self.nu, self._scan = nx, nu, Scan(body, nx, nu, 0)

    def __call__(self, x0: Array, inputs: Array) -> Array:
        """The states, shape (k + 1, nx), for `inputs` (k, nu). A run that diverges holds inf or NaN."""
        if np.ndim(inputs) != 2 or np.shape(inputs)[1] != self.nu:
            raise ShapeError(f"The inputs have shape {np.shape(inputs)}; give a row of {self.nu} per step.")
        start = vector(x0, self.nx, "The initial state x0")
        states, _ = self._scan(start, inputs, np.empty(0))
        return np.vstack([start, states])


def runge_kutta(rate: Callable[[int, Any], Any], x: Any, h: Any) -> Any:
    """One classical fourth-order step of length h. `rate(i, x)` is ẋ after i = 0, 1 or 2 half steps."""
    k1 = rate(0, x)
    k2 = rate(1, x + h / 2 * k1)
    k3 = rate(1, x + h / 2 * k2)
    return x + h / 6 * (k1 + 2 * k2 + 2 * k3 + rate(2, x + h * k3))
