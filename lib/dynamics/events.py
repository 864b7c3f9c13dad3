"""The first time that a motion crosses a surface c(x, t) = 0."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from math import ulp

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy.optimize import bisect

from lib.dynamics.arrays import Array
from lib.dynamics.errors import GrazingEventError, MissedEventError, ShapeError, SwitchError
from lib.dynamics.model import Differentiable, Output
from lib.dynamics.simulation import Trajectory
from lib.dynamics.switches import SAME_TIME, switches

DEGREE = 16
"""The degree of the polynomial that stands in for the condition on one stretch of time."""

STRETCHES = 48
"""The span is cut into at least this many, which puts the polynomials' points within 0.2 % of it of each other."""

MAX_HALVINGS = 12
"""How often a stretch is halved when its polynomial does not resolve the condition."""

_NODES = chebpts1(DEGREE + 1)
_TO_COEFFICIENTS = np.linalg.inv(chebvander(_NODES, DEGREE))
_STEEPEST = np.arange(DEGREE + 1) ** 2  # The largest slope of each Chebyshev polynomial.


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
    after a bounce, is not a crossing, and ending on it is. Raises `MissedEventError` if there is none, and
    `GrazingEventError` if the integration cannot tell the motion from one that only touches the surface.
    """
    if direction not in (-1, 0, 1):
        raise ValueError(f"direction is {direction!r}; give +1 (rising), -1 (falling) or 0 (either).")
    c = _Condition(trajectory, condition)
    side, previous, closest = 0.0, trajectory.span[0], np.inf
    touched = None  # When c came within the noise of zero without crossing it.
    for t, noise in c.monotone_pieces():
        now = c(t)
        if side and side * now <= 0:
            if direction != side:
                return c.event(bisect(c, previous, t, xtol=1e-16 * (t - previous)), noise)
            side, touched = np.sign(now), None
        elif abs(now) <= noise:
            touched = t if side else None
        elif touched is not None:
            raise _grazing(touched)
        else:
            side = np.sign(now)
        previous, closest = t, min(closest, abs(now))
    if touched is not None and direction != side:
        return c.event(previous, noise)
    verb = {1: "rise through", -1: "fall through", 0: "cross"}[direction]
    raise MissedEventError(
        f"The condition does not {verb} zero between t={trajectory.span[0]:g} and {previous:g}: it comes "
        f"within {closest:.3g} and ends at {now:.3g}. Simulate for longer, or check the direction."
    )


class _Condition:
    """The condition along a motion, as a function of time."""

    def __init__(self, motion: Trajectory, condition: Output) -> None:
        self.motion, self.c = motion, motion.bind(condition)
        if self.c.size != 1:
            raise ShapeError(
                f"The condition returns {self.c.size} numbers; return one, which is zero at the event."
            )
        self._peak = np.zeros(motion.model.nx)

    def __call__(self, t: float) -> float:
        return float(self.c(*self.motion.arguments(self.c, float(t)))[0])

    def monotone_pieces(self) -> Iterator[tuple[float, float]]:
        """Times between which c is monotone, each with the noise in c there.

        Signs at the steps' ends are not enough: a ball's whole flight, up through a height and down again, can be
        one exact step.
        """
        start, end = self.motion.span
        pending = []
        for a, b in pairwise(self.motion.steps.tolist()):
            count = int(STRETCHES * (b - a) / (end - start)) + 1
            pending += [
                (*stretch, 0) for stretch in pairwise(np.unique(np.linspace(a, b, count + 1)).tolist())
            ]
        pending.reverse()
        while pending:
            a, b, halvings = pending.pop()
            middle = (a + b) / 2
            values = self.motion._read(self.c, middle + (b - a) / 2 * _NODES)[:, 0]
            coefficients, noise = _TO_COEFFICIENTS @ values, self._noise(a, b)
            sizes = np.abs(coefficients)
            # The times are rounded as well as the values, which tells on a short stretch far from t = 0.
            rounding = 1e-13 * sizes.max() + 4 * ulp(middle) / (b - a) * sizes[1:].max()
            if halvings < MAX_HALVINGS and sizes[-3:].max() > noise + rounding and a < middle < b:
                pending += [(middle, b, halvings + 1), (a, middle, halvings + 1)]
                continue
            if a == start:
                yield a, noise
            if sizes[1] <= 2 * sizes[2:] @ _STEEPEST[2:]:  # Otherwise the slope cannot change its sign.
                roots = Chebyshev(coefficients, (a, b)).trim(rounding).deriv().roots()
                for t in np.sort(roots[roots.imag == 0].real):
                    if a < t <= b:
                        yield float(t), noise
            yield b, noise

    def event(self, time: float, noise: float) -> Event:
        """The event at a zero of c, unless that is a graze."""
        model, time = self.motion.model, self._on_arrival(time)
        at = self.motion.arguments(self.c, time)
        flow = model(*self.motion.arguments(model, time))
        rate = float((self.c.jacobians(*at)[0] @ flow + self.c.time_derivative(*at))[0])
        # Look back for as long as the tangent takes to leave the noise. A graze has curved away from it by then.
        back = time - self.motion.span[0]
        if abs(rate) * back > 4 * noise:
            back = max(4 * noise / abs(rate), min(back, 100 * np.spacing(time)))
        if abs(self(time - back) - self(time) + rate * back) >= abs(rate) * back:
            raise _grazing(time)
        return Event(time, at[0], rate, self.motion, self.c)

    def _on_arrival(self, time: float) -> float:
        """If the model switches at the event, rounding must not put the event on the far side of the switch."""
        model, (start, end) = self.motion.model, self.motion.span
        states = np.arange(model.nx + model.nu + len(model.params)) < model.nx
        try:
            crossed = switches(self.motion, model, states) if model._trace.surface_counts[1] else []
        except SwitchError:  # The event exists all the same. Asking for its derivative names the switch.
            return time
        return next((s.before for s in crossed if abs(s.before - time) < SAME_TIME * (end - start)), time)

    def _noise(self, a: float, b: float) -> float:
        """How far the integration error can move c between a and b."""
        start, end = self.motion.span
        around = [a, (a + b) / 2, b, min(end, b + (end - start) / STRETCHES)]
        size = np.abs(self.motion.x(around)).max(axis=0)
        self._peak = np.maximum(self._peak, size)
        at = self.motion.arguments(self.c, (a + b) / 2)
        c_x, c_u = self.c.jacobians(*at)
        if c_u.any():
            raise ValueError("The condition depends on u, which may jump. Write it in x and t alone.")
        # Errors made when the state was large remain, unless the whole motion has decayed since.
        error = 10 * self.motion.tolerance * np.minimum(self._peak, 1e4 * size)
        return float(np.abs(c_x[0]) @ error + 4 * np.spacing(abs(b)) * abs(self.c.time_derivative(*at)[0]))


def _grazing(t: float) -> GrazingEventError:
    return GrazingEventError(
        f"The motion grazes the surface near t={t:.6g}: the condition and its rate vanish together, so the "
        "event time has no derivative. Move the surface or the motion, or tighten the tolerance."
    )
