"""The forward and backward passes of iLQR and DDP, each recorded once for a problem's functions."""

from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from lib.control.backward import action_value, best_policy, policy_value
from lib.control.box import pressed
from lib.control.problem import Problem
from lib.dynamics import Array, Differentiable, clip, where
from lib.dynamics.scan import Scan, hessian, jacobian

INPUT_SHARE = 1e-6
"""The part of μ added to Q_uu directly, for an input that has no first-order effect on the state."""

_recorded: dict[tuple[Any, ...], Scan] = {}


class Motion(NamedTuple):
    x: Array  # (N + 1, n)
    u: Array  # (N, m)
    cost: float  # NaN or infinite if the motion diverged, or left the cost's domain.


class Policy(NamedTuple):
    """δu = α d − K δx, for which the quadratic model predicts the change α·slope + α²·curvature / 2."""

    d: Array  # (N, m)
    K: Array  # (N, m, n)
    slope: float
    curvature: float
    stationarity: float  # The largest |q_u|, leaving out any part that a limit absorbs.


class Passes:
    def __init__(self, problem: Problem, x0: Array, t0: float, second_order: bool) -> None:
        self._problem, self._x0 = problem, x0
        self._times = t0 + problem.step.h * np.arange(problem.steps + 1)
        self._fixed = np.concatenate(
            [
                problem.lower,
                problem.upper,
                list(problem.step.params.values()),
                list(problem.running.params.values()),
            ]
        )
        n, m, shared = problem.step.nx, problem.step.nu, 1 + len(self._fixed)
        limited = bool(np.isfinite([problem.lower, problem.upper]).any())
        # Parameters, limits and the horizon are arguments, so changing them needs no new recording.
        key = problem.step._trace, problem.running._trace, limited
        self._forward = _record(key, lambda: Scan(_forward_body(problem), n, n + 2 * m + m * n + 1, shared))
        sizes = n + n * (n + 1) // 2, n + m + 1, shared
        self._backward = cache(
            lambda steadied: _record(
                (*key, second_order, steadied),
                lambda: Scan(_backward_body(problem, limited, second_order, steadied), *sizes),
            )
        )
        phi = problem.terminal
        self._phi_params = np.array([0, *phi.params.values()])
        self._final = _record((phi._trace,), lambda: Scan(_final_body(phi), 1, n + 1, len(self._phi_params)))

    def rollout(self, u: Array) -> Motion:
        """The motion under these inputs, clipped to the limits."""
        (N, m), n = u.shape, len(self._x0)
        return self.forward(
            Motion(np.zeros((N + 1, n)), u, 0), Policy(0 * u, np.zeros((N, m, n)), 0, 0, 0), 0
        )

    def forward(self, old: Motion, policy: Policy, alpha: float) -> Motion:
        """The nonlinear motion under u = ū + α d − K (x − x̄), clipped to the limits."""
        rows = np.hstack(
            [old.x[:-1], old.u, policy.d, policy.K.reshape(len(old.u), -1), self._times[:-1, None]]
        )
        x, outputs = self._forward(self._x0, rows, np.append(alpha, self._fixed))
        phi = self._problem.terminal
        final = phi.replay(x[-1], np.zeros(phi.nu), self._times[-1], phi.params.values())[0]
        with np.errstate(all="ignore"):
            cost = outputs[:, -1].sum() + final if np.isfinite(x).all() else np.inf
        return Motion(np.vstack([self._x0, x]), outputs[:, :-1], float(cost))

    def backward(self, motion: Motion, mu: float) -> Policy | None:
        """The policy about `motion`, or None if some Q_uu is not positive definite with this much μ."""
        (N, m), n = motion.u.shape, len(self._x0)
        value = self._final(np.zeros(1), np.append(motion.x[-1], self._times[-1])[None], self._phi_params)[1][
            0
        ]
        rows = np.hstack([motion.x[:-1], motion.u, self._times[:-1, None]])[::-1]
        outputs = self._backward(mu > 0)(value, rows, np.append(mu, self._fixed))[1][::-1]
        slope, curvature, stationarity, pivot = outputs[:, -4:].T
        if not (np.isfinite(outputs).all() and pivot.min() > 0):
            return None
        K = outputs[:, m:-4].reshape(N, m, n)
        return Policy(outputs[:, :m], K, slope.sum(), curvature.sum(), float(stationarity.max()))


def _record(key: tuple[Any, ...], make: Any) -> Scan:
    scan = _recorded.pop(key, None) or make()
    _recorded[key] = scan
    if len(_recorded) > 64:
        del _recorded[next(iter(_recorded))]
    return scan


def _unpack(problem: Problem, shared: Any) -> list[Any]:
    """α or μ, the two limits, and the parameters of the step and of the running cost."""
    m = problem.step.nu
    return [shared[0], *np.split(shared[1:], np.cumsum([m, m, len(problem.step.params)]))]


def _forward_body(problem: Problem) -> Any:
    n, m = problem.step.nx, problem.step.nu

    def body(x: Any, row: Any, shared: Any) -> Any:
        alpha, lower, upper, step_params, cost_params = _unpack(problem, shared)
        x_bar, u_bar, d, K, (t,) = np.split(row, np.cumsum([n, m, m, m * n]))
        u = clip(u_bar + alpha * d - K.reshape(m, n) @ (x - x_bar), lower, upper)
        return problem.step.replay(x, u, t, step_params), [*u, *problem.running.replay(x, u, t, cost_params)]

    return body


def _final_body(phi: Differentiable) -> Any:
    """The gradient and half the Hessian of the terminal cost, from which the backward pass starts."""

    def body(unused: Any, row: Any, shared: Any) -> Any:
        x = row[:-1]
        (value,) = phi.replay(x, np.zeros(phi.nu), row[-1], shared[1:])
        return unused, [*jacobian(value, x)[0], *hessian(value, x)[np.triu_indices(len(x))]]

    return body


def _backward_body(problem: Problem, limited: bool, second_order: bool, steady: bool) -> Any:
    n, m = problem.step.nx, problem.step.nu
    triangle = np.triu_indices(n)

    def body(value: Any, row: Any, shared: Any) -> Any:
        mu, lower, upper, step_params, cost_params = _unpack(problem, shared)
        z, x, u, t, v = row[:-1], row[:n], row[n:-1], row[-1], value[:n]
        P = _symmetric(value[n:], n)
        F, (L,) = problem.step.replay(x, u, t, step_params), problem.running.replay(x, u, t, cost_params)
        DF = jacobian(F, z)
        q, Q = action_value(
            jacobian(L, z)[0], hessian(L, z), DF, hessian(v @ F, z) if second_order else 0, v, P
        )
        Q = _symmetric(Q[np.triu_indices(n + m)], n + m)

        # μ charges for moving the next state, which steadies the policy. Its value is found without μ.
        steadied = Q + mu * (DF.T @ DF + INPUT_SHARE * np.eye(n + m)) if steady else Q
        steadied, room = _pinned(steadied, q[n:], lower - u, upper - u) if limited else (steadied, None)
        d, K = best_policy(q, steadied, n, room)
        v, P = policy_value(q, Q, d, K)

        unabsorbed = np.abs(clip(-q[n:], lower - u, upper - u))
        summary = [
            d @ q[n:],
            d @ Q[n:, n:] @ d,
            reduce(np.maximum, unabsorbed),
            _least_pivot(steadied[n:, n:]),
        ]
        return [*v, *P[triangle]], [*d, *K.ravel(), *summary]

    return body


def _pinned(Q: Any, q_u: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """Q and the room for δu. If Q_uu is indefinite, inputs pressed against a limit are taken out of it.

    Negative curvature in such an input is no fault: a minimum on a limit may well have it.
    """
    n = len(Q) - len(q_u)
    pinned = pressed(q_u, low, high) * where(_least_pivot(Q[n:, n:]) > 0, 0.0, 1.0)
    Q = Q.copy()
    Q[n:, n:] = Q[n:, n:] * np.outer(1 - pinned, 1 - pinned) + np.diag(pinned)
    return Q, (where(pinned, 0.0, low), where(pinned, 0.0, high))


def _symmetric(upper: Any, n: int) -> Any:
    """From its upper triangle. The other half is then never computed, and rounding cannot make it differ."""
    full, triangle = np.empty((n, n), dtype=object), np.triu_indices(n)
    full[triangle] = full.T[triangle] = upper
    return full


def _least_pivot(H: Any) -> Any:
    """Positive exactly when the symmetric H is positive definite."""
    if len(H) == 1:
        return H[0, 0]
    return np.minimum(H[0, 0], _least_pivot(H[1:, 1:] - np.outer(H[1:, 0], H[0, 1:] / H[0, 0])))
