"""Drive a model with a recorded input, and differentiate the motion that results."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from lib.dynamics import Array, Model
from lib.dynamics.rollout import Rollout, runge_kutta
from lib.dynamics.scan import jacobian
from lib.dynamics.tracing import Trace


def sensitive_rollout(
    model: Model, x0: Array, u: Callable[[Array], Array], t: Array, pushes: Array
) -> tuple[Array, Array]:
    """The states (k, nx) at the times t (k,), one Runge–Kutta step apart, and their exact derivatives.

    `u` maps a time in each step to the inputs (k − 1, nu). `pushes` (k − 1, nu, m) are m changes of the input,
    each constant over a step. The derivatives (k, nx, len(params) + nx + m) are in the parameters, in x0,
    and in the size of each push.
    """
    nx, params, h = model.nx, list(model.params.values()), np.diff(t)
    stages = [u(t[:-1] + share * h) for share in (0, 0.5, 1)]
    inputs = np.column_stack([t[:-1], h, np.tile(params, (len(h), 1)), *stages, pushes.reshape(len(h), -1)])
    S0 = np.eye(nx, len(params) + nx + pushes.shape[2], k=len(params))
    rollout = _with_variations(model._trace, nx, model.nu, len(params), pushes.shape[2])
    rows = rollout(np.concatenate([x0, S0.ravel()]), inputs)
    return rows[:, :nx], rows[:, nx:].reshape(len(t), nx, -1)


@lru_cache(maxsize=16)
def _with_variations(trace: Trace, nx: int, nu: int, count: int, m: int) -> Rollout:
    def step(state: Any, inputs: Any) -> Any:
        x, S = state[:nx], state[nx:].reshape(nx, -1)
        (t, h), p, stages, pushes = np.split(inputs, np.cumsum([2, count, 3 * nu]))
        u = stages.reshape(3, nu)
        new = runge_kutta(lambda i, y: trace.replay(np.array([*y, *u[i], *p, t + i * h / 2])), x, h)
        slopes = jacobian(new, np.concatenate([x, p, stages if m else []]))
        following = slopes[:, :nx] @ S
        following[:, :count] += slopes[:, nx : nx + count]
        if m:
            following[:, -m:] += slopes[:, nx + count :] @ np.tile(pushes.reshape(nu, m), (3, 1))
        return np.concatenate([new, following.ravel()])

    return Rollout(step, nx * (1 + count + nx + m), 2 + count + (3 + m) * nu)
