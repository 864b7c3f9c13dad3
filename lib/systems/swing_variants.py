"""Two relatives of `flexible_swing.activated`, with its eight states, its parameters and its outputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lib.dynamics import Array, Differentiable, solve
from lib.systems.flexible_swing import FlexibleSwing, activated


def _per_joint_rate(output: Differentiable, x: Array, params: Mapping[str, float]) -> Any:
    """The matrix of an output that is linear in q̇."""
    shared = {name: params[name] for name in output.params}
    states = (np.concatenate([x[:3], rate, x[6:]]) for rate in np.eye(3))
    return np.column_stack([output.function(state, None, 0, **shared) for state in states])


def rates_in_air(x: Array, u: Array, t: float, drag: float = 0.001, **params: float) -> Any:
    """ẋ with the force −drag · ‖v‖ v on the head, whose velocity is v. `drag` is in kg/m."""
    M, J = (_per_joint_rate(g, x, params) for g in (activated.momentum, activated.clubhead_velocity))
    v = J @ x[3:6]
    resisted = solve(M, -J.T @ v * drag * np.sqrt(v @ v + 1e-12))  # The root needs a derivative at rest.
    return activated.function(x, u, t, **params) + np.concatenate([np.zeros(3), resisted, np.zeros(2)])


def rigid_rates(x: Array, u: Array, t: float, **params: float) -> Any:
    """ẋ with the shaft locked straight. Start q₃ and q̇₃ at zero; stiffness and damping have no effect."""
    straight = x * np.array([1, 1, 0, 1, 1, 0, 1, 1])
    free, M = (
        activated.function(straight, u, t, **params),
        _per_joint_rate(activated.momentum, straight, params),
    )
    # The lock adds a torque on q₃ alone, so the first two rows of M q̈ are those of the free shaft.
    return np.concatenate([free[:3], solve(M[:2, :2], M[:2] @ free[3:6]), [0], free[6:]])


in_air = FlexibleSwing(rates_in_air, nx=8, nu=2, params=activated.params)
rigid = FlexibleSwing(rigid_rates, nx=8, nu=2, params=activated.params)
