"""Where a motion crosses a surface on which a function jumps, and how the time of that crossing moves."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.errors import SwitchError
from lib.dynamics.integration import SAMPLES
from lib.dynamics.model import Differentiable
from lib.dynamics.simulation import Trajectory

SAME_TIME = 1e-9
"""Crossings within this share of the span are one. One so near the start is the start, as after a reset."""

_DERIVATIVES = ("value", "jacobian", "hessian")


@dataclass(frozen=True)
class Switch:
    """A crossing between the times `before` and `after`, which are all but equal.

    `shift` is the derivative of its time in (x, u, the function's parameters).
    """

    before: float
    after: float
    shift: Array


def switches(motion: Trajectory, g: Differentiable, varied: np.ndarray, order: int = 0) -> list[Switch]:
    """The crossings at which g jumps, or with `order` 1 its Jacobian, in order of time.

    `varied` is non-zero for the entries of (x, u, g's parameters) that may change. Raises `SwitchError` where
    the motion has no derivative in those.
    """
    count, may_jump = g._trace.surface_counts
    if count == 0 or not varied.any():
        return []
    path = _Path(motion, g, varied != 0)
    crossable = count if order else may_jump
    times = motion.steps
    if crossable:
        times = np.union1d(times, np.linspace(*motion.span, SAMPLES + 1))
    signs = np.sign(np.nan_to_num([path.surfaces(t) for t in times.tolist()]))

    resting = (signs[:-1] == 0) & (signs[1:] == 0) & (np.diff(times) > path.moment)[:, None]
    for i in np.flatnonzero(resting.any(axis=0)).tolist():
        for k in np.flatnonzero(resting[:, i])[[0, -1]]:
            path.require_smooth(i, float(times[k] + times[k + 1]) / 2, _DERIVATIVES[: order + 2])

    crossings = sorted(
        (*path.bracket(i, float(times[a]), float(times[b])), i)
        for i in range(crossable)
        for a, b in pairwise(np.flatnonzero(signs[:, i]))
        if signs[a, i] != signs[b, i]
    )
    groups: list[list[tuple[float, float, int]]] = []
    for crossing in crossings:
        if groups and crossing[0] - groups[-1][-1][1] < path.moment:
            groups[-1].append(crossing)
        elif crossing[0] > motion.span[0] + path.moment:
            groups.append([crossing])
    return [switch for group in groups if (switch := path.switch(group, _DERIVATIVES[: order + 1]))]


class _Path:
    """The arguments of g along a motion, as points (x, u, parameters, t)."""

    def __init__(self, motion: Trajectory, g: Differentiable, varied: np.ndarray) -> None:
        self.motion, self.g, self.varied = motion, g, np.append(varied, False)
        self.evaluate = g._trace.evaluate
        self.moment = SAME_TIME * (motion.span[1] - motion.span[0])

    def point(self, t: float) -> Array:
        return self.g._point(*self.motion.arguments(self.g, t))

    def surfaces(self, t: float) -> Array:
        return self.evaluate("surfaces", self.point(t))

    def normals(self, point: Array) -> Array:
        return self.evaluate("normals", point).reshape(-1, len(point))

    def bracket(self, i: int, a: float, b: float) -> tuple[float, float]:
        """The last time at which surface i has the sign that it has at a, and the first with the other."""
        side = np.sign(self.surfaces(a)[i])
        before = _last(lambda t: side * self.surfaces(t)[i] > 0, a, b)
        return before, _last(lambda t: side * self.surfaces(t)[i] < 0, b, before)

    def jumps(self, kind: str, a: Array, b: Array) -> np.ndarray:
        """Which entries jump between two neighbouring points. A smooth change would grow with their distance."""
        near = self.evaluate(kind, a), self.evaluate(kind, b)
        far = self.evaluate(kind, a - 500 * (b - a)), self.evaluate(kind, b + 500 * (b - a))
        change = np.abs(near[1] - near[0])
        return (change > np.abs(far[1] - far[0]) / 20) & (change > 1e-10 * np.abs(near).max(axis=0))

    def switch(self, group: list[tuple[float, float, int]], kinds: tuple[str, ...]) -> Switch | None:
        """The switch that these simultaneous crossings make, if anything jumps there and its time can move."""
        # A little wider, so that rounding cannot hide which side a point is on.
        before = group[0][0] - self.moment / 1000
        after = min(max(crossing[1] for crossing in group) + self.moment / 1000, self.motion.span[1])
        a, b = self.point(before), self.point(after)
        velocity = (a - self.point(before - self.moment)) / self.moment
        velocity[: self.g.nx] = self.motion.model(*self.motion.arguments(self.motion.model, before))
        velocity[-1] = 1.0
        # A surface that is jumped over, when the input steps, is crossed at that time whatever else changes.
        reach = np.abs(self.normals(a)) @ (
            np.abs(velocity) * (after - before + self.moment) + 1e-12 * np.abs(a)
        )
        met = np.abs(self.surfaces(after) - self.surfaces(before)) <= 10 * reach
        normals = [self.normals(a)[i] for *_, i in group if met[i] and self.normals(a)[i][self.varied].any()]
        if not normals or not any(self.jumps(kind, a, b).any() for kind in kinds):
            return None
        with np.errstate(all="ignore"):
            shifts = np.array(
                [-np.where(self.varied, normal, 0)[:-1] / (normal @ velocity) for normal in normals]
            )
        if not np.isfinite(shifts).all() or after - before > self.moment:
            raise self.no_derivative(
                before, "touches a surface on which it switches, without passing cleanly"
            )
        if not np.allclose(shifts, shifts[0], rtol=1e-6, atol=0):
            raise self.no_derivative(before, "meets two of its switches at the same instant")
        return Switch(before, after, shifts[0])

    def require_smooth(self, i: int, t: float, kinds: tuple[str, ...]) -> None:
        """The motion rests on surface i, so a change can take it to either side. Those must be alike."""
        point = self.point(t)
        normal = np.nan_to_num(self.normals(point)[i])
        across = np.where(self.varied, np.sign(normal), 0) * (1e-12 * np.abs(point) + 1e-40)
        if self.surfaces(t)[i] == 0 and any(
            self.jumps(k, point - across, point + across).any() for k in kinds
        ):
            raise self.no_derivative(t, "stays exactly on one of its switches, such as the limit of a clip")

    def no_derivative(self, t: float, why: str) -> SwitchError:
        return SwitchError(
            f"{self.g.name} has no derivative along this motion, which near t={t:.6g} {why}. Move the motion "
            "off the switch, or smooth it, with np.tanh(v / 0.01) for np.sign(v), say. For one side alone, stop "
            "at the event and carry the variation across with saltation."
        )


def _last(holds: Callable[[float], bool], a: float, b: float) -> float:
    """The last time on the way from a, where something holds, to b, where it does not."""
    for _ in range(64):
        middle = (a + b) / 2
        a, b = (middle, b) if holds(middle) else (a, middle)
    return a
