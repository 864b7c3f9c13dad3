"""A convex quadratic in a box, by an active-set method that also runs inside a recording."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.control.checks import bounds, weight
from lib.control.definite import solve
from lib.dynamics import Array, DynamicsError, where
from lib.dynamics.arrays import vector


@dataclass(frozen=True)
class BoxSolution:
    """The minimiser `u`, with Hu + g − `at_lower` + `at_upper` = 0. The multipliers are never negative."""

    u: Array
    at_lower: Array
    at_upper: Array
    value: float


def box_qp(H: ArrayLike, g: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> BoxSolution:
    """Minimise ½uᵀHu + gᵀu over lower ≤ u ≤ upper, for a positive definite H, shape (m, m)."""
    slope = vector(g, np.size(g), "g")
    curvature = weight(H, len(slope), "H", definite=True)
    low, high = bounds(lower, upper, len(slope))
    u, held = np.clip(0.0, low, high), np.zeros(len(slope))
    for _ in range(100 + 20 * len(slope)):
        before = held
        u, held = improve(curvature, slope, low, high, u, held)
        if (held == before).all():
            force = held * (curvature @ u + slope)
            return BoxSolution(
                u, np.maximum(force, 0), np.maximum(-force, 0), u @ (curvature @ u / 2 + slope)
            )
    raise DynamicsError(
        "The box QP did not converge, because H is singular to rounding. Add a little to its diagonal."
    )


def solve_free(H: Any, held: Any, right: Any) -> Any:
    """Solve H y = right, shape (m,) or (m, k), in the rows that are free. The `held` rows of y are zero."""
    free = 1 - held
    return solve(H * np.outer(free, free) + np.diag(held), (right.T * free).T)


def improve(H: Any, g: Any, lower: Any, upper: Any, u: Any, held: Any) -> tuple[Any, Any]:
    """One move from a feasible `u`, which never raises the value. `held` is 1 for each entry kept on a bound.

    Head for the minimum over the free entries. If a bound is in the way, stop there and hold it. If not,
    release the held entry that pulls inwards hardest. When `held` comes back unchanged, `u` is the minimum.
    """
    move = -solve_free(H, held, H @ u + g)
    walls = [where(d > 0, high, low) for d, low, high in zip(move, lower, upper, strict=True)]
    room = [
        where(d != 0, (w - x) / where(d != 0, d, 1), np.inf) for d, w, x in zip(move, walls, u, strict=True)
    ]
    share = reduce(np.minimum, room, 1.0)
    blocked = [(r <= share) & (share < 1) for r in room]
    u = np.array([where(b, w, x + share * d) for b, w, x, d in zip(blocked, walls, u, move, strict=True)])

    force, rounding = H @ u + g, 1e-13 * (np.abs(H) @ np.abs(u) + np.abs(g))
    pull = [
        where((share >= 1) & (low < high), h * (where(x >= high, f, -f) - r), 0)
        for h, x, f, r, low, high in zip(held, u, force, rounding, lower, upper, strict=True)
    ]
    pull = pull / np.sqrt(np.diag(H))  # Entries in different units can now be compared.
    hardest = reduce(np.maximum, pull)
    return u, np.array(
        [
            where(b, 1.0, where((p > 0) & (p >= hardest), 0.0, h))
            for b, p, h in zip(blocked, pull, held, strict=True)
        ]
    )


def recorded_box_qp(H: Any, g: Any, lower: Any, upper: Any) -> tuple[Any, Any]:
    """`u` and `held` after 2m + 1 moves from zero, which must be feasible. A recording cannot loop until done.

    If that is too few, `u` is still feasible and downhill, and the next pass of the solver carries on from it.
    """
    u, held = 0 * g, pressed(g, lower, upper)
    for _ in range(2 * len(g) + 1):
        u, held = improve(H, g, lower, upper, u, held)
    return u, held


def pressed(g: Any, lower: Any, upper: Any) -> Any:
    """1 for each entry of u = 0 that is on a bound, with the gradient pushing it outwards; otherwise 0."""
    sides = zip(g, lower, upper, strict=True)
    return np.array(
        [where(((low >= 0) & (s > 0)) | ((high <= 0) & (s < 0)), 1.0, 0.0) for s, low, high in sides]
    )
