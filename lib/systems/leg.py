"""A thigh and a shank in a vertical plane, hanging from a fixed hip: M(q) q̈ + C q̇ + g(q) + b q̇ = τ.

State x = (q₁, q₂, q̇₁, q̇₂) in rad and rad/s. q₁ is the thigh's angle from straight down and q₂ the shank's
from the line of the thigh, both positive anticlockwise. Input u = (hip torque, knee torque) in N·m.
The defaults are an illustrative datasheet: public values, from which a particular leg may differ.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Model, solve

THIGH, SHANK, G = 0.45, 0.45, 9.81  # m, m, m/s²

UNITS = {
    "thigh_inertia": "kg·m²",  # about the hip
    "thigh_moment": "kg·m",  # mass times distance from the hip to the centre of mass
    "shank_inertia": "kg·m²",  # about the knee
    "shank_moment": "kg·m",  # mass times distance from the knee to the centre of mass
    "shank_mass": "kg",
    "coupling": "kg·m²",  # a constant added to M₁₂, as by a geared knee motor that rides on the thigh
    "viscous": "N·m·s/rad",  # at each joint
}
"""The parameters. The torque is linear in each."""

CONTACT_UNITS = ("m", "N")
"""The units of `reach`, and of the force that opposes it."""


def rates(
    x: Array,
    u: Array,
    t: float,
    thigh_inertia: float = 0.45,
    thigh_moment: float = 1.1,
    shank_inertia: float = 0.3,
    shank_moment: float = 0.6,
    shank_mass: float = 2.5,
    coupling: float = 0.0,
    viscous: float = 0.1,
) -> Any:
    """ẋ, with the parameters in `UNITS`."""
    links = thigh_inertia, thigh_moment, shank_inertia, shank_moment, shank_mass, coupling
    hip, knee, cross, coriolis, weight = _rigid_body(x[:2], x[2:], *links)
    M = np.array([[hip, cross], [cross, knee]])
    return np.concatenate([x[2:], solve(M, u - coriolis - weight - viscous * x[2:])])


def torques(q: Array, v: Array, a: Array, viscous: float, **links: float) -> dict[str, Array]:
    """The terms that sum to τ, N·m, given every parameter by name. All arrays are (2,) or (k, 2).

    "inertia" is the diagonal of M times q̈; "coupling" is the rest of M q̈, with C q̇.
    """
    hip, knee, cross, coriolis, weight = _rigid_body(q, v, **links)
    a1, a2 = a.T
    return {
        "inertia": np.array([hip * a1, knee * a2]).T,
        "coupling": np.array([cross * a2, cross * a1]).T + coriolis,
        "gravity": weight,
        "viscous": viscous * v,
    }


def _rigid_body(
    q: Array,
    v: Array,
    thigh_inertia: float,
    thigh_moment: float,
    shank_inertia: float,
    shank_moment: float,
    shank_mass: float,
    coupling: float,
) -> tuple[Any, Any, Any, Array, Array]:
    """M₁₁, M₂₂, M₁₂, C q̇ and g."""
    (q1, q2), (v1, v2) = q.T, v.T
    c, s = THIGH * shank_moment * np.cos(q2), THIGH * shank_moment * np.sin(q2)
    hip = thigh_inertia + shank_mass * THIGH**2 + shank_inertia + 2 * c
    coriolis = np.array([-s * (2 * v1 + v2) * v2, s * v1**2]).T
    lower = G * shank_moment * np.sin(q1 + q2)
    weight = np.array([G * (thigh_moment + shank_mass * THIGH) * np.sin(q1) + lower, lower]).T
    return hip, shank_inertia, shank_inertia + c + coupling, coriolis, weight


model = Model(rates, nx=4, nu=2)


def payload(mass: float) -> dict[str, float]:
    """What a point mass at the foot, in kg, adds to the parameters."""
    return {"shank_mass": mass, "shank_moment": mass * SHANK, "shank_inertia": mass * SHANK**2}


def reach(q: Array) -> tuple[Any, Array]:
    """The coordinate that a floor limits, the foot's depth below the hip, and its gradient in q.

    q and the gradient are (2,) or (k, 2).
    """
    q1, q2 = q.T
    lower = -SHANK * np.sin(q1 + q2)
    return THIGH * np.cos(q1) + SHANK * np.cos(q1 + q2), np.array([lower - THIGH * np.sin(q1), lower]).T


def joints(x: ArrayLike) -> Array:
    """Hip, knee and foot in m, to the right and up: (3, 2) for one state or q, (k, 3, 2) for k rows."""
    q = np.cumsum(np.asarray(x, dtype=float)[..., :2], axis=-1)
    links = np.stack([np.sin(q), -np.cos(q)], axis=-1) * np.array([[THIGH], [SHANK]])
    return np.concatenate([np.zeros_like(links[..., :1, :]), np.cumsum(links, axis=-2)], axis=-2)
