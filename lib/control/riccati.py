"""Linear-quadratic regulators over a finite horizon, for the cost ½xᵀQ_f x + ½∫(xᵀQx + uᵀRu) dt or its sum."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from lib.control.checks import weight
from lib.dynamics import Array, NonFiniteError
from lib.dynamics.integration import integrate
from lib.dynamics.steps import linear_model

Matrices = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True)
class Regulator:
    """`P(t)`, shape (n, n), and `K(t)`, shape (m, n): u = −K(t) x costs ½xᵀP(t)x from the time t."""

    P: Callable[[float], Array] = field(repr=False)
    K: Callable[[float], Array] = field(repr=False)


def finite_lqr(
    system: Matrices | Callable[[float], Matrices], Q: ArrayLike, R: ArrayLike, Q_f: ArrayLike, T: float
) -> Regulator:
    """Integrate the Riccati equation from T back to zero.

    `system` is (A, B), or a function of time that returns them, such as a trajectory's `jacobians`.
    """
    if not 0 < T < np.inf:
        raise ValueError(f"The horizon T is {T}; give a positive, finite time.")

    def at(t: float) -> tuple[Array, Array]:
        return linear_model(*(system(t) if callable(system) else system))

    n, m = at(T)[1].shape
    state, effort, final = weight(Q, n, "Q"), weight(R, m, "R", definite=True), weight(Q_f, n, "Q_f")
    scale = max(final.max(), T * state.max()) or 1.0  # The integrator's tolerance is absolute too.

    def rate(t: float, flat: Array) -> Array:
        (A, B), P = at(t), scale * flat.reshape(n, n)
        change = state + A.T @ P + P @ A - P @ B @ np.linalg.solve(effort, B.T @ P)
        return -(change + change.T).ravel() / (2 * scale)

    solution = integrate(rate, final.ravel() / scale, (T, 0.0), (), 1e-10)

    def P(t: float) -> Array:
        if not -1e-9 * T <= t <= T + 1e-9 * T:
            raise ValueError(f"The regulator runs from t=0 to {T:g}; it has no value at t={t:g}.")
        return scale * solution(t).reshape(n, n)

    return Regulator(P, lambda t: np.linalg.solve(effort, at(t)[1].T @ P(t)).astype(float))


def discrete_lqr(
    system: Matrices | Callable[[int], Matrices], Q: ArrayLike, R: ArrayLike, Q_f: ArrayLike, steps: int
) -> tuple[Array, Array]:
    """P, shape (steps + 1, n, n), and K, shape (steps, m, n), for x⁺ = Ax + Bu with uₖ = −Kₖxₖ.

    `system` is (A, B), or a function of the step's number k that returns them.
    """
    if not isinstance(steps, int | np.integer) or steps < 1:
        raise ValueError(f"The horizon is {steps!r}; give a whole number of steps, 1 or more.")
    models = [linear_model(*(system(k) if callable(system) else system)) for k in range(steps)]
    n, m = models[0][1].shape
    state, effort = weight(Q, n, "Q"), weight(R, m, "R", definite=True)
    P, K = [weight(Q_f, n, "Q_f")], []
    with np.errstate(all="ignore"):
        for A, B in reversed(models):
            K.append(np.linalg.solve(effort + B.T @ P[-1] @ B, B.T @ P[-1] @ A))
            closed = A - B @ K[-1]
            # A sum of squares, so rounding cannot make it indefinite.
            P.append(state + K[-1].T @ effort @ K[-1] + closed.T @ P[-1] @ closed)
            if not np.isfinite(P[-1]).all():
                raise NonFiniteError(
                    "The cost overflows: the input cannot reach a growing mode. Shorten the horizon."
                )
    return np.array(P[::-1]), np.array(K[::-1])
