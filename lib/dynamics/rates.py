"""The right-hand side of a differential equation, as an integrator may call it."""

from collections.abc import Callable
from contextlib import suppress
from math import nextafter

import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.errors import NonFiniteError

Rate = Callable[[float, Array], Array]
"""The right-hand side of ẏ = rate(t, y)."""

Rates = Callable[[Array, Array], Array]
"""A `Rate` at k times and k rows of y, shape (k, n). It may give NaN where the `Rate` would raise."""


class ConfinedRate:
    """A rate on one smooth piece of time. Outside the model's domain it is NaN, so that a trial step is retried.

    `asked` collects the times of the calls, and `last_error` says why the latest one gave NaN.
    """

    def __init__(self, rate: Rate, rates: Rates | None = None) -> None:
        self.unconfined, self._rates = rate, rates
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
        if not self._low <= t <= self._high:
            t = min(max(t, self._low), self._high)
        try:
            value = self.unconfined(t, y)
        except NonFiniteError as error:
            self.has_failed = True
            if np.isfinite(y).all():
                self.last_error = error
            return np.full_like(y, np.nan)
        self.last_error = None
        return value

    def at_times(self, times: Array, ys: Array) -> Array:
        """ẏ at k times inside the piece, for k rows of y."""
        if self._rates is not None and np.isfinite(ys).all():
            with suppress(NonFiniteError):
                if np.isfinite(values := self._rates(times, ys)).all():
                    self.last_error = None
                    return values
        return np.array([self(t, y) for t, y in zip(times.tolist(), ys, strict=True)])
