"""Thousands of fixed steps in milliseconds: record one step, then repeat it outside Python."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import casadi as ca
import numpy as np

from lib.dynamics.arrays import Array, vector
from lib.dynamics.errors import ShapeError
from lib.dynamics.model import Model
from lib.dynamics.scan import Scan
from lib.dynamics.symbols import expression, symbols
from lib.dynamics.tracing import Trace

_BLOCK = 100  # Steps per call: one recording then serves a run of any length.


class Rollout:
    """The recursion x[k + 1] = step(x[k], u[k]), with `step` written in NumPy as a model is."""

    def __init__(self, step: Callable[[Any, Any], Any], nx: int, nu: int) -> None:
        def body(x: Any, u: Any, _shared: Any) -> tuple[Any, Any]:
            if len(following := list(step(x, u))) != nx:
                raise ShapeError(f"The step returns {len(following)} entries for nx={nx}; give one each.")
            return following, []

        self.nx, self.nu, self._scan = nx, nu, Scan(body, nx, nu, 0)

    def __call__(self, x0: Array, inputs: Array) -> Array:
        """The states, shape (k + 1, nx), for `inputs` (k, nu). A run that diverges holds inf or NaN."""
        if np.ndim(inputs) != 2 or np.shape(inputs)[1] != self.nu:
            raise ShapeError(f"The inputs have shape {np.shape(inputs)}; give a row of {self.nu} per step.")
        padded = np.zeros((len(inputs) + -len(inputs) % _BLOCK, self.nu))
        padded[: len(inputs)] = inputs
        states = np.empty((len(padded) + 1, self.nx))
        states[0] = vector(x0, self.nx, "The initial state x0")
        for k in range(0, len(padded), _BLOCK):
            states[k + 1 : k + 1 + _BLOCK] = self._scan(states[k], padded[k : k + _BLOCK], np.empty(0))[0]
        return states[: len(inputs) + 1]


def runge_kutta(rate: Callable[[int, Any], Any], x: Any, h: Any) -> Any:
    """One classical fourth-order step of length h. `rate(i, x)` is ẋ after i = 0, 1 or 2 half steps."""
    k1 = rate(0, x)
    k2 = rate(1, x + h / 2 * k1)
    k3 = rate(1, x + h / 2 * k2)
    return x + h / 6 * (k1 + 2 * k2 + 2 * k3 + rate(2, x + h * k3))


def sensitive_rollout(model: Model, x0: Array, u: Callable[[Array], Array], t: Array) -> tuple[Array, Array]:
    """The states at the times t (k,), one Runge–Kutta step apart, and the exact derivatives of those states.

    `u` maps k times to inputs (k, nu). Returns x (k, nx) and ∂x/∂(parameters, x0), (k, nx, len(params) + nx).
    """
    nx, params, h = model.nx, list(model.params.values()), np.diff(t)
    stages = [u(t[:-1] + share * h) for share in (0, 0.5, 1)]
    inputs = np.column_stack([*stages, np.tile(params, (len(h), 1)), t[:-1], h])
    start = np.concatenate([vector(x0, nx, "The initial state x0"), np.zeros(nx * len(params)), *np.eye(nx)])
    rows = _with_variations(model._trace, nx, model.nu, len(params))(start, inputs)
    return rows[:, :nx], rows[:, nx:].reshape(len(t), -1, nx).transpose(0, 2, 1)


@lru_cache(maxsize=16)
def _with_variations(trace: Trace, nx: int, nu: int, count: int) -> Rollout:
    f = ca.Function("f", [trace._point], [trace._value])

    def step(state: Any, inputs: Any) -> Any:
        z, w = ca.vertcat(*map(expression, state)), ca.vertcat(*map(expression, inputs))
        x, S = z[:nx], ca.reshape(z[nx:], nx, count + nx)
        p, t, h = w[3 * nu : 3 * nu + count], w[-2], w[-1]
        new = runge_kutta(lambda i, y: f(ca.vertcat(y, w[i * nu : (i + 1) * nu], p, t + i * h / 2)), x, h)
        direct = ca.horzcat(ca.jacobian(new, p), ca.SX(nx, nx))
        return symbols(ca.vertcat(new, ca.vec(ca.jacobian(new, x) @ S + direct)))

    return Rollout(step, nx * (1 + count + nx), 3 * nu + count + 2)
