"""The least squared input that takes a linear system between two states."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import quad_vec
from scipy.linalg import expm

from lib.control.checks import weight
from lib.control.definite import solve
from lib.control.errors import InfeasibleError
from lib.control.scaling import linear_units
from lib.dynamics import Array, NonFiniteError
from lib.dynamics.arrays import vector
from lib.dynamics.steps import linear_model

RANK_TOLERANCE = 1e-11
"""Eigenvalues of the Gramian, scaled to a unit diagonal, below which a direction counts as out of reach."""


@dataclass(frozen=True)
class Steering:
    """`u(t)`, shape (m,), its `cost` ½∫uᵀRu dt, the `gramian` W, shape (n, n), and the `rank` of W."""

    u: Callable[[float], Array] = field(repr=False)
    cost: float
    gramian: Array
    rank: int


def steer(
    A: ArrayLike, B: ArrayLike, x0: ArrayLike, target: ArrayLike, T: float, R: ArrayLike = 1.0
) -> Steering:
    """Take ẋ = Ax + Bu from `x0` to `target` in the time T, with u(t) = R⁻¹Bᵀ exp(Aᵀ(T − t)) W⁺d.

    Here d = target − exp(AT) x0. A singular W is fine if d lies in its range; if not, `InfeasibleError`.
    """
    a, b = linear_model(A, B)
    effort = weight(R, b.shape[1], "R", definite=True)
    if not vector(T, 1, "The time T")[0] > 0:
        raise ValueError(f"The time T is {T}; give a positive time.")
    # In natural units, since the exponential and the quadrature judge their errors by the largest entry.
    units = linear_units(T * a, T * b, T * effort, np.zeros_like(a))
    a, b = a * units / units[:, None], b / units[:, None]
    start, goal = (
        vector(x0, len(a), "The initial state x0") / units,
        vector(target, len(a), "The target") / units,
    )
    gain = solve(effort, b.T)

    def spread(t: float) -> Array:
        transition = expm(a * t)
        return transition @ b @ gain @ transition.T

    with np.errstate(all="ignore"):
        transition = expm(a * T)
        W = quad_vec(spread, 0, T, epsabs=1e-300, epsrel=1e-12, limit=500)[0]
    if not np.isfinite(W).all():
        raise NonFiniteError(f"The Gramian overflows over T={T:g}, because A is unstable. Shorten the time.")
    d, sizes = goal - transition @ start, np.abs(goal) + np.abs(transition) @ np.abs(start)

    moved = np.diag(W) > 0
    per_reach = moved / np.sqrt(np.where(moved, np.diag(W), 1))
    values, vectors = np.linalg.eigh(W * np.outer(per_reach, per_reach))
    reachable = values > RANK_TOLERANCE
    parts = vectors.T @ (d * per_reach)
    multiplier = per_reach * (vectors[:, reachable] @ (parts[reachable] / values[reachable]))
    # A state that the input never moves shares no unit with the others, so it is judged alone.
    missed = np.linalg.norm(parts[~reachable]) > 1e-7 * np.linalg.norm(sizes * per_reach)
    if missed or (np.abs(d) > 1e-7 * sizes)[~moved].any():
        raise InfeasibleError(
            f"The input reaches only {reachable.sum()} of the {len(a)} directions of the state, and the target "
            "needs another. Move the target, or add an input."
        )
    return Steering(
        lambda t: gain @ expm(a.T * (T - t)) @ multiplier,
        float(d @ multiplier / 2),
        W * np.outer(units, units),
        int(reachable.sum()),
    )
