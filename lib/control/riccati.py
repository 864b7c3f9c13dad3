"""Linear-quadratic regulators for the cost ½xᵀQ_f x + ½∫(xᵀQx + uᵀRu) dt or its sum."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_discrete_are

from lib.control.checks import weight
from lib.control.definite import solve
from lib.control.errors import InfeasibleError
from lib.control.scaling import linear_units
from lib.dynamics import Array, NonFiniteError, Step
from lib.dynamics.arrays import vector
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
    inverse_effort = solve(effort, np.eye(m))

    def rate(t: float, flat: Array) -> Array:
        (A, B), P = at(t), flat.reshape(n, n)
        change = state + A.T @ P + P @ A - P @ B @ inverse_effort @ B.T @ P
        return -(change + change.T).ravel() / 2

    solution = integrate(rate, final.ravel(), (T, 0.0), (), 1e-10)

    def P(t: float) -> Array:
        if not -1e-9 * T <= t <= T + 1e-9 * T:
            raise ValueError(f"The regulator runs from t=0 to {T:g}; it has no value at t={t:g}.")
        return solution(t).reshape(n, n)

    return Regulator(P, lambda t: inverse_effort @ at(t)[1].T @ P(t))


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
            K.append(solve(effort + B.T @ P[-1] @ B, B.T @ P[-1] @ A))
            closed = A - B @ K[-1]
            # A sum of squares, so rounding cannot make it indefinite.
            P.append(state + K[-1].T @ effort @ K[-1] + closed.T @ P[-1] @ closed)
            if not np.isfinite(P[-1]).all():
                raise NonFiniteError(
                    "The cost overflows: the input cannot reach a growing mode. Shorten the horizon."
                )
    return np.array(P[::-1]), np.array(K[::-1])


def terminal_lqr(step: Step, target: ArrayLike, Q: ArrayLike, R: ArrayLike) -> tuple[Array, Array]:
    """P (n, n) and K (m, n) of the infinite-horizon regulator for `step`, at a `target` that needs no input."""
    goal = vector(target, step.nx, "The target")
    state, effort = weight(Q, step.nx, "Q"), weight(R, step.nu, "R", definite=True)
    A, B = step.jacobians(goal)
    x, u = linear_units(A, B, effort, state), 1 / np.sqrt(np.diag(effort))
    try:
        P = solve_discrete_are(
            A * x / x[:, None], B * u / x[:, None], state * np.outer(x, x), effort * np.outer(u, u)
        )
    except np.linalg.LinAlgError as error:
        raise InfeasibleError(
            "No feedback stabilises the target: the input misses a mode that does not decay."
        ) from error
    # A state that costs nothing is left with rounding, which would not pass as a weight.
    costly = np.diag(P) > 1e-14 * np.abs(P).max()
    P = P * np.outer(costly / x, costly / x)
    K = solve(effort + B.T @ P @ B, B.T @ P @ A)
    if not _rests(step, goal, K, np.sqrt(np.diag(P))):
        raise ValueError(
            "The target is not an equilibrium with zero input. Measure the input from its holding value."
        )
    return P, K


def _rests(step: Step, goal: Array, K: Array, prices: Array) -> bool:
    """Whether the drift from `goal` is mere rounding. `prices` (n,) put the states into one unit."""
    (A, B), following = step.jacobians(goal), step(goal)
    drift = prices @ np.abs(following - goal)
    if drift <= 1e-9 * prices @ np.abs(A) @ np.abs(goal):
        return True
    # Rounding at a goal of zero, as in thrust − weight, shows as a wrong response to a far smaller nudge.
    nudge = 1e-5 * drift / np.where(prices > 0, prices, np.inf)
    blur = step(goal + nudge, -K @ nudge) - following - (A - B @ K) @ nudge
    response = np.abs(A - np.eye(len(A))) @ nudge + np.abs(B @ K) @ nudge
    return bool(prices @ np.abs(blur) > 1e-2 * prices @ response)
