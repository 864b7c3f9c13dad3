"""The right-hand side of a differential equation, as an integrator may call it."""

from collections.abc import Callable
from math import nextafter

import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.errors import NonFiniteError

Rate = Callable[[float, Array], Array]
"""The right-hand side of ẏ = rate(t, y)."""


class ConfinedRate:
    """A rate on one smooth piece of time. Outside the model's domain it is NaN, so that a trial step is retried.

    `asked` collects the times of the calls, and `last_error` says why the latest one gave NaN.
    """

    def __init__(self, rate: Rate) -> None:
        self.unconfined = rate
        self.asked: list[float] = []
        self.has_failed = False
        self.last_error: NonFiniteError | None = None
        self._low, self._high = -np.inf, np.inf

    def confine(self, a: float, b: float, y: Array) -> None:
        """Keep to times strictly between a and b. A bad start (a, y) is raised: it is no step to retry."""
        self._low, self._high = sorted((nextafter(a, b), nextafter(b, a)))
        self.unconfined(nextafter(a, b), y)

    def __call__(self, t: float, y: Array) -> Array:
        """ẏ, at the time in the piece that is nearest to t."""
        self.asked.append(t)
        try:
            value = self.unconfined(min(max(t, self._low), self._high), y)
        except NonFiniteError as error:
            self.has_failed = True
            if np.isfinite(y).all():
                self.last_error = error
            return np.full_like(y, np.nan)
        self.last_error = None
        return value
