"""Adaptive integration that restarts at declared jumps and says why it stopped."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from scipy.integrate import DOP853, OdeSolution

from lib.dynamics.arrays import Array, vector
from lib.dynamics.errors import BlowUpError, IntegrationError, NonFiniteError

MAX_STEPS = 20_000
"""The most steps between two breakpoints. A problem that needs more is stiff or chatters."""

Rate = Callable[[float, Array], Array]


def integrate(
    rate: Rate,
    y0: Array,
    span: tuple[float, float],
    breakpoints: Iterable[float] = (),
    tolerance: float = 1e-10,
    max_step: float = np.inf,
) -> OdeSolution:
    """Solve ẏ = rate(t, y) from span[0] to span[1], forward or backward; the result is callable at any t.

    No step crosses a breakpoint, and `rate` is only asked about times strictly inside the current piece, so
    it does not matter which side of a jump owns the instant itself. `tolerance` is relative and absolute.
    """
    start, end = map(float, vector(span, 2, "The time span"))
    if start == end:
        raise ValueError(f"The time span starts and ends at {start:g}; give it some length.")
    if not 1e-13 <= tolerance < 1:
        raise ValueError(f"The tolerance is {tolerance:g}; give a value from 1e-13 up to 1.")
    jumps = [float(vector(t, 1, "A breakpoint")[0]) for t in breakpoints]
    inside = sorted({t for t in jumps if min(start, end) < t < max(start, end)}, reverse=end < start)

    times, pieces, y = [start], [], y0
    for a, b in pairwise([start, *inside, end]):
        inner = _InsidePiece(rate, a, b)
        rate(inner.clamp(a), y)  # A bad starting point is the caller's error, not a step to retry.
        with np.errstate(all="ignore"):
            solver = DOP853(inner, a, y, b, rtol=tolerance, atol=tolerance, max_step=max_step)
            for _ in range(MAX_STEPS):
                solver.step()
                if solver.status == "failed":
                    break
                times.append(solver.t)
                pieces.append(solver.dense_output())
                if solver.status == "finished":
                    break
        if solver.status != "finished":
            raise _diagnose(solver, y0, inner.last_error)
        y = solver.y
    return OdeSolution(times, pieces)


class _InsidePiece:
    """The rate on one smooth piece. A trial step that leaves the model's domain is rejected and retried."""

    def __init__(self, rate: Rate, a: float, b: float) -> None:
        self._rate = rate
        self._low, self._high = sorted((float(np.nextafter(a, b)), float(np.nextafter(b, a))))
        self.last_error: NonFiniteError | None = None

    def clamp(self, t: float) -> float:
        return min(max(t, self._low), self._high)

    def __call__(self, t: float, y: Array) -> Array:
        if not np.isfinite(y).all():
            return np.full_like(y, np.nan)
        try:
            value = self._rate(self.clamp(t), y)
        except NonFiniteError as error:
            self.last_error = error
            return np.full_like(y, np.nan)
        self.last_error = None
        return value


def _diagnose(solver: DOP853, y0: Array, last_error: NonFiniteError | None) -> Exception:
    size = np.abs(solver.y).max()
    if size > 1e5 * (1 + np.abs(y0).max()):
        return BlowUpError(
            f"The solution blows up near t={solver.t:.6g}, where it has reached {size:.2g}. End the interval "
            "earlier, or start from a smaller state or input."
        )
    return last_error or IntegrationError(
        f"The integrator stalled at t={solver.t:.6g}: its steps became too small, or numbered more than "
        f"{MAX_STEPS:,}. Declare jumps in the input as breakpoints, smooth any sign() in the model, or "
        "shorten the interval."
    )
