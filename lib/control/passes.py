"""The forward and backward passes of iLQR and DDP, each recorded once for a problem's functions."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from lib.control.backward import action_value, best_policy, policy_value
from lib.control.box import pressed
from lib.control.definite import least_pivot
from lib.control.problem import Problem
from lib.control.recordings import recorded
from lib.control.scaling import Units, natural_units
from lib.dynamics import Array, Differentiable, clip, where
from lib.dynamics.scan import Scan, hessian, jacobian

INPUT_SHARE = 1e-6
"""The part of μ added to Q_uu directly, for an input that has no first-order effect on the state."""

_upper = cache(np.triu_indices)


class Motion(NamedTuple):
    """States `x` (N + 1, n) and inputs `u` (N, m). The `cost` is not finite if the motion left its domain."""

    x: Array
    u: Array
    cost: float


class Policy(NamedTuple):
    """δu = α d − K δx, with d (N, m) and K (N, m, n). It predicts the change α·slope + α²·curvature / 2.

    `gradient` (N, m) is q_u, or zero where a limit absorbs it. The sizes are sums over the steps, in units of
    cost, against which the predicted change is judged.
    """

    d: Array
    K: Array
    gradient: Array
    slope: float = 0.0
    curvature: float = 0.0
    cost_size: float = 0.0  # |L| and |φ|
    input_size: float = 0.0  # |Qᵢᵢ| uᵢ²: what changing each input by its own size would cost
    first_order_size: float = 0.0  # |qᵢ zᵢ|, over the states and the inputs
    second_order_size: float = 0.0  # |Qᵢᵢ| zᵢ², likewise


class _Shared(NamedTuple):
    """What every step of a recorded pass is given. `tuning` is α going forward, and μ's weights going back."""

    lower: Any
    upper: Any
    step_params: Any
    cost_params: Any
    tuning: Any


class Passes:
    """The passes of `problem` from the state x0 at the time t0. They are DDP's if `second_order`, else iLQR's."""

    def __init__(self, problem: Problem, x0: Array, t0: float, second_order: bool) -> None:
        self._problem, self._x0, self.second_order = problem, x0, second_order
        self._times = problem.times(t0)
        params = [list(g.params.values()) for g in (problem.step, problem.running)]
        self._fixed = np.concatenate([problem.lower, problem.upper, *params])
        self._limited = bool(np.isfinite([problem.lower, problem.upper]).any())
        self._units: Units | None = None
        self._traces = problem.step._trace, problem.running._trace
        phi, n = problem.terminal, len(x0)
        self._final_params = np.array([self._times[-1], *phi.params.values()])
        self._final, self._final_value = (
            recorded(
                (phi._trace, expand), partial(Scan, _final_body(phi, expand), 0, n, len(self._final_params))
            )
            for expand in (False, True)
        )

    def rollout(self, u: Array) -> Motion:
        """The motion under the inputs u (N, m), clipped to the limits."""
        (N, m), n = u.shape, len(self._x0)
        return self.forward(Motion(np.zeros((N + 1, n)), u, 0), Policy(0 * u, np.zeros((N, m, n)), 0 * u), 0)

    def forward(self, old: Motion, policy: Policy, alpha: float) -> Motion:
        """The nonlinear motion under u = ū + α d − K (x − x̄), clipped to the limits."""
        gains = policy.K.reshape(len(old.u), -1)
        rows = np.concatenate([old.x[:-1], old.u, policy.d, gains, self._times[:-1, None]], axis=1)
        x, outputs = self._run(_forward_body, (), self._x0, rows, [alpha])
        final = self._final(np.empty(0), x[-1:], self._final_params)[1].item()
        with np.errstate(all="ignore"):
            cost = outputs[:, -1].sum() + final if np.isfinite(x).all() else np.inf
        return Motion(np.concatenate([self._x0[None], x]), outputs[:, :-1], float(cost))

    def backward(self, motion: Motion, mu: float) -> Policy | None:
        """The policy about `motion`, or None if some Q_uu is not positive definite with this much μ."""
        policy, pivots, _ = self._backward(motion, mu, self.second_order)
        finite = np.isfinite(policy.slope + policy.curvature) and np.isfinite(policy.K).all()
        return policy if finite and pivots.min() > 0 else None

    def way_down(self, motion: Motion, trace: float) -> Policy | None:
        """A policy along which the exact curvature is negative, by more than this trace of μ; or None.

        It changes the input at the last step whose Q_uu is indefinite, and lets the later steps respond.
        """
        for mu in (0.0, trace):
            policy, pivots, Q_uu = self._backward(motion, mu, True)
            if not (pivots <= 0).any():
                return None
        k, units = np.flatnonzero(pivots <= 0)[-1], self._natural_units(motion).u
        values, vectors = np.linalg.eigh(np.nan_to_num(Q_uu[k] * np.outer(units, units)))
        lowest = vectors[:, 0]
        d, K = np.zeros_like(policy.d), policy.K.copy()
        d[k], K[: k + 1] = units * lowest * np.sign(lowest[np.abs(lowest).argmax()]), 0
        return Policy(d, K, 0 * d, curvature=values[0])

    def _backward(self, motion: Motion, mu: float, second_order: bool) -> tuple[Policy, Array, Array]:
        """The policy, and the least pivot (N,) of each Q_uu (N, m, m)."""
        (N, m), n = motion.u.shape, len(self._x0)
        final = self._final_value(np.empty(0), motion.x[-1:], self._final_params)[1][0]
        rows = np.concatenate([motion.x[:-1], motion.u, self._times[:-1, None]], axis=1)[::-1]
        tuning = np.empty(0)
        if mu:  # It multiplies the identity in natural units.
            units = self._natural_units(motion)
            tuning = mu * units.cost / np.concatenate([units.x, units.u]) ** 2
        outputs = self._run(_backward_body, (self._limited, second_order, mu > 0), final[1:], rows, tuning)[
            1
        ][::-1]
        d, gradient = outputs[:, :m], outputs[:, m : 2 * m]
        blocks = outputs[:, 2 * m : -7].reshape(N, m, n + m)  # K beside Q_uu
        pivots, (slope, curvature, running, *sizes) = outputs[:, -7], outputs[:, -6:].sum(axis=0).tolist()
        policy = Policy(d, blocks[:, :, :n], gradient, slope, curvature, running + abs(final[0]), *sizes)
        return policy, pivots, blocks[:, :, n:]

    def _natural_units(self, motion: Motion) -> Units:
        """Found about the first motion that needs them, and then kept, so that μ keeps its meaning."""
        self._units = self._units or natural_units(self._problem, motion.x, motion.u, self._times[0])
        return self._units

    def _run(
        self, body: Callable[..., Any], options: tuple[bool, ...], carry: Array, rows: Array, tuning: Any
    ) -> tuple[Array, Array]:
        # Parameters, limits and the horizon are arguments, so changing them needs no new recording.
        problem, shared = self._problem, np.concatenate([self._fixed, tuning])
        scan = recorded(
            (body, self._traces, options),
            lambda: Scan(body(problem, *options), len(carry), rows.shape[1], len(shared)),
        )
        return scan(carry, rows, shared)


def _unpack(problem: Problem, shared: Any) -> _Shared:
    m = problem.step.nu
    return _Shared(
        *np.split(shared, np.cumsum([m, m, len(problem.step.params), len(problem.running.params)]))
    )


def _forward_body(problem: Problem) -> Any:
    n, m = problem.step.nx, problem.step.nu

    def body(x: Any, row: Any, shared: Any) -> Any:
        lower, upper, step_params, cost_params, (alpha,) = _unpack(problem, shared)
        x_bar, u_bar, d, K, (t,) = np.split(row, np.cumsum([n, m, m, m * n]))
        u = clip(u_bar + alpha * d - K.reshape(m, n) @ (x - x_bar), lower, upper)
        return problem.step.replay(x, u, t, step_params), [*u, *problem.running.replay(x, u, t, cost_params)]

    return body


def _final_body(phi: Differentiable, expand: bool) -> Any:
    """φ, and if `expand` its gradient and half its Hessian too, from which the backward pass starts."""

    def body(nothing: Any, x: Any, shared: Any) -> Any:
        (value,) = phi.replay(x, np.zeros(phi.nu), shared[0], shared[1:])
        if not expand:
            return nothing, [value]
        return nothing, [value, *jacobian(value, x)[0], *hessian(value, x)[_upper(len(x))]]

    return body


def _backward_body(problem: Problem, limited: bool, second_order: bool, steady: bool) -> Any:
    n, m = problem.step.nx, problem.step.nu

    def body(value: Any, row: Any, shared: Any) -> Any:
        lower, upper, step_params, cost_params, mu = _unpack(problem, shared)
        z, x, u, t = row[:-1], row[:n], row[n:-1], row[-1]
        v, P = value[:n], _symmetric(value[n:], n)
        F, (L,) = problem.step.replay(x, u, t, step_params), problem.running.replay(x, u, t, cost_params)
        DF, D2F = jacobian(F, z), hessian(v @ F, z) if second_order else 0
        q, Q = action_value(jacobian(L, z)[0], hessian(L, z), DF, D2F, v, P)
        Q = _symmetric(Q[_upper(n + m)], n + m)

        # μ charges for moving the next state, which steadies the policy. Its value is found without μ.
        steadied = Q + (DF.T * mu[:n]) @ DF + INPUT_SHARE * np.diag(mu) if steady else Q
        room, unabsorbed = None, q[n:]
        if limited:
            low, high = _room(lower, u), _room(upper, u)
            absorbed = pressed(q[n:], low, high)
            steadied, room = _pinned(steadied, absorbed, low, high)
            unabsorbed = q[n:] * (1 - absorbed)
        d, K = best_policy(q, steadied, n, room)
        v, P = policy_value(q, Q, d, K)

        Q_uu, squares = steadied[n:, n:], np.abs(np.diag(Q)) * z * z
        sums = [d @ q[n:], d @ Q[n:, n:] @ d, abs(L), squares[n:].sum(), np.abs(q * z).sum(), squares.sum()]
        return [*v, *P[_upper(n)]], [*d, *unabsorbed, *np.hstack([K, Q_uu]).ravel(), least_pivot(Q_uu), *sums]

    return body


def _room(limit: Any, u: Any) -> Any:
    """limit − u, or zero for an input that a step has left within rounding of it."""
    return np.array(
        [where(abs(gap) <= 1e-13 * abs(entry), 0.0, gap) for gap, entry in zip(limit - u, u, strict=True)]
    )


def _pinned(Q: Any, absorbed: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """Q and the room for δu. If Q_uu is indefinite, inputs pressed against a limit are taken out of it.

    Negative curvature in such an input is no fault: a minimum on a limit may well have it.
    """
    n = len(Q) - len(absorbed)
    pinned = absorbed * where(least_pivot(Q[n:, n:]) > 0, 0.0, 1.0)
    Q = Q.copy()
    Q[n:, n:] = Q[n:, n:] * np.outer(1 - pinned, 1 - pinned) + np.diag(pinned)
    return Q, (where(pinned, 0.0, low), where(pinned, 0.0, high))


def _symmetric(upper: Any, n: int) -> Any:
    """From its upper triangle. The other half is then never computed, and rounding cannot make it differ."""
    full = np.empty((n, n), dtype=object)
    full[_upper(n)] = full.T[_upper(n)] = upper
    return full
