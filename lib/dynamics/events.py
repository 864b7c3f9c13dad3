"""The first time that a motion crosses a surface c(x, t) = 0."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.optimize import bisect

from lib.dynamics.arrays import Array
from lib.dynamics.errors import GrazingEventError, MissedEventError, ShapeError
from lib.dynamics.model import Differentiable, Output
from lib.dynamics.simulation import Trajectory

DEGREE = 16
"""The degree of the polynomial that stands in for the condition on one integrator step."""

MAX_HALVINGS = 12
"""How often a step is halved when that polynomial does not resolve the condition."""


@dataclass(frozen=True)
class Event:
    """A transversal crossing: its `time`, the state `x` (nx,) on arrival, and the `rate` ċ = c_x f + c_t."""

    time: float
    x: Array
    rate: float
    trajectory: Trajectory = field(repr=False)
    condition: Differentiable = field(repr=False)


def first_event(trajectory: Trajectory, condition: Output, *, direction: int = 0) -> Event:
    """The first zero of the scalar `condition` c(x, u, t), which must not depend on u.

    `direction` is +1 for only rising crossings, -1 only falling ones, 0 both. Starting on the surface, as
    after a bounce, is not a crossing. Raises `MissedEventError` if there is none, and `GrazingEventError` if
    the integration is not accurate enough to tell the motion from one that only touches the surface.
    """
    if direction not in (-1, 0, 1):
        raise ValueError(f"direction is {direction!r}; give +1 (rising), -1 (falling) or 0 (either).")
    c = trajectory.model.bind(condition)
    if c.size != 1:
        raise ShapeError(f"The condition returns {c.size} numbers; return one, which is zero at the event.")

    def value(t: float) -> float:
        return float(c(*trajectory.arguments(c, t))[0])

    def noise(t: float) -> float:
        """How far the integration error can move c."""
        x, u, t = trajectory.arguments(c, t)
        c_x, c_u = c.jacobians(x, u, t)
        if c_u.any():
            raise ValueError("The condition depends on u, which may jump. Write it in x and t alone.")
        return 10 * trajectory.tolerance * float(np.abs(c_x[0]) @ (1 + np.abs(x))) + 1e-15

    side, previous, closest = 0.0, trajectory.span[0], np.inf
    touched = None  # When c came within the noise of zero without crossing it.
    for t, fit in _monotone_pieces(value, noise, trajectory.steps):
        now = value(t)
        if side and side * now <= 0:
            if direction != side:
                time = bisect(value, previous, t, xtol=1e-15)
                at = trajectory.arguments(c, time)
                flow = trajectory.model(*trajectory.arguments(trajectory.model, time))
                rate = float((c.jacobians(*at)[0] @ flow + c.time_derivative(*at))[0])
                # A parabola with this slope and curvature turns back within the noise.
                if rate**2 <= 2 * abs(fit.deriv(2)(time)) * noise(time):
                    raise _grazing(time)
                return Event(time, at[0], rate, trajectory, c)
            side, touched = np.sign(now), None
        elif abs(now) <= noise(t):
            touched = t if side else None
        elif touched is not None:
            raise _grazing(touched)
        else:
            side = np.sign(now)
        previous, closest = t, min(closest, abs(now))
    verb = {1: "rise through", -1: "fall through", 0: "cross"}[direction]
    raise MissedEventError(
        f"The condition does not {verb} zero between t={trajectory.span[0]:g} and {previous:g}: it comes "
        f"within {closest:.3g} and ends at {now:.3g}. Simulate for longer, or check the direction."
    )


def _monotone_pieces(
    value: Callable[[float], float], noise: Callable[[float], float], steps: Array
) -> Iterator[tuple[float, Chebyshev]]:
    """Times between which c is monotone, each with the polynomial that leads up to it.

    Signs at the steps' ends are not enough: a ball's whole flight, up through a height and down again, can be
    one exact step.
    """
    pending = [(a, b, 0) for a, b in pairwise(steps)][::-1]
    while pending:
        a, b, halvings = pending.pop()
        fit = Chebyshev.interpolate(np.vectorize(value, otypes=[float]), DEGREE, (a, b))
        middle, rounding = (a + b) / 2, 1e-13 * np.abs(fit.coef).max()
        if halvings < MAX_HALVINGS and np.abs(fit.coef[-3:]).max() > noise(a) + rounding:
            pending += [(middle, b, halvings + 1), (a, middle, halvings + 1)]
            continue
        if a == steps[0]:
            yield a, fit
        roots = fit.trim(rounding).deriv().roots()
        for t in np.sort(roots[roots.imag == 0].real):
            if a < t <= b:
                yield float(t), fit
        yield b, fit


def _grazing(t: float) -> GrazingEventError:
    return GrazingEventError(
        f"The motion grazes the surface near t={t:.6g}: the condition and its rate vanish together, so the "
        "event time has no derivative. Move the surface or the motion, or tighten the tolerance."
    )
