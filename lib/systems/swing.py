"""A golf swing as two rigid links in a vertical plane: an arm on a fixed shoulder, and a club on its wrist.

State x = (q₁, q₂, q̇₁, q̇₂) in rad and rad/s. q₁ is the arm's angle from straight down and q₂ the club's angle
from the line of the arm, both positive anticlockwise, which is the direction of the downswing. Input
u = (shoulder torque, wrist torque) in N·m, positive in the same sense. Positions are in metres from the
shoulder, to the right and up. The parameters are illustrative: they were not measured on anyone.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Model, solve

TOP = (-2.4, -1.6, 0.0, 0.0)
"""The state at the top of the backswing, at rest."""

TORQUE = (110.0, 18.0)
"""The constant torques of the reference downswing, N·m."""

DURATION = 0.275
"""The length of the reference downswing, s."""


def rates(
    x: Array,
    u: Array,
    t: float,
    arm_length: float = 0.62,  # m, shoulder to wrist
    arm_inertia: float = 1.15,  # kg·m², about the shoulder
    arm_moment: float = 2.0,  # kg·m, mass times distance from the shoulder to the centre of mass
    club_mass: float = 0.33,  # kg
    club_inertia: float = 0.28,  # kg·m², about the wrist
    club_moment: float = 0.27,  # kg·m, mass times distance from the wrist to the centre of mass
    g: float = 9.81,  # m/s²
) -> Any:
    """ẋ, from M(q) q̈ + h(q, q̇) = u."""
    q1, q2, w1, w2 = x
    arm = arm_inertia + club_mass * arm_length**2
    c, s = arm_length * club_moment * np.cos(q2), arm_length * club_moment * np.sin(q2)
    M = np.array([[arm + club_inertia + 2 * c, club_inertia + c], [club_inertia + c, club_inertia]])
    club_weight = g * club_moment * np.sin(q1 + q2)
    arm_weight = g * (arm_moment + club_mass * arm_length) * np.sin(q1)
    h = np.array([-s * (2 * w1 + w2) * w2 + arm_weight + club_weight, s * w1**2 + club_weight])
    return np.concatenate([[w1, w2], solve(M, u - h)])


model = Model(rates, nx=4, nu=2)


def joints(x: ArrayLike, arm_length: float = model.params["arm_length"], club_length: float = 1.1) -> Array:
    """Shoulder, wrist and clubhead positions: shape (3, 2) for one state, (k, 3, 2) for k states."""
    q = np.cumsum(np.asarray(x, dtype=float)[..., :2], axis=-1)
    links = np.stack([np.sin(q), -np.cos(q)], axis=-1) * np.array([[arm_length], [club_length]])
    return np.concatenate([np.zeros_like(links[..., :1, :]), np.cumsum(links, axis=-2)], axis=-2)
