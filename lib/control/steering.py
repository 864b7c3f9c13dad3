"""The least squared input that takes a linear system between two states."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import quad_vec
from scipy.linalg import expm

from lib.control.checks import weight
from lib.control.errors import InfeasibleError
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
    gain = np.linalg.solve(weight(R, b.shape[1], "R", definite=True), b.T)
    if not vector(T, 1, "The time T")[0] > 0:
        raise ValueError(f"The time T is {T}; give a positive time.")
    goal = vector(target, len(a), "The target")
    with np.errstate(all="ignore"):
        drift = expm(a * T) @ vector(x0, len(a), "The initial state x0")
        W = quad_vec(
            lambda t: (E := expm(a * t)) @ b @ gain @ E.T, 0, T, epsabs=1e-300, epsrel=1e-12, limit=500
        )[0]
    if not np.isfinite(W).all():
        raise NonFiniteError(f"The Gramian overflows over T={T:g}, because A is unstable. Shorten the time.")
    # Scaled, so that the rank does not depend on the units of the states.
    scale = np.sqrt(np.where(np.diag(W) > 0, np.diag(W), 1))
    values, vectors = np.linalg.eigh(W / np.outer(scale, scale))
    reachable = values > RANK_TOLERANCE
    d = goal - drift
    multiplier = vectors[:, reachable] @ (vectors[:, reachable].T @ (d / scale) / values[reachable]) / scale
    missed = np.linalg.norm(vectors[:, ~reachable].T @ (d / scale))
    if missed > 1e-7 * (np.linalg.norm(goal / scale) + np.linalg.norm(drift / scale)):
        raise InfeasibleError(
            f"The input reaches only {reachable.sum()} of the {len(a)} directions of the state, and the target "
            "needs another. Move the target, or add an input."
        )
    return Steering(
        lambda t: gain @ expm(a.T * (T - t)) @ multiplier, float(d @ multiplier / 2), W, int(reachable.sum())
    )
