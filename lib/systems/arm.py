"""A robot arm in a vertical plane: two light links of 1 m, each with a point mass at its far end.

State x = (q₁, q₂, q̇₁, q̇₂) in rad and rad/s. q₁ is measured from the *horizontal* and q₂ from the line of the
first link, both positive anticlockwise. Input u = (shoulder torque, elbow torque) in N·m.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Model

HANGING = (-np.pi / 2, 0.0, 0.0, 0.0)
UPRIGHT = (np.pi / 2, 0.0, 0.0, 0.0)


def rates(
    x: Array, u: Array, t: float, elbow_mass: float = 1.0, tip_mass: float = 1.0, g: float = 9.81
) -> Any:
    """ẋ, from M(q) q̈ + C q̇ + g(q) = u. The masses are in kg."""
    q1, q2, w1, w2 = x
    c, s, total = np.cos(q2), np.sin(q2), elbow_mass + tip_mass
    # In the links' absolute angles M has a constant diagonal, which halves the arithmetic of a derivative.
    inner = u[0] - u[1] + tip_mass * s * (w1 + w2) ** 2 - total * g * np.cos(q1)
    outer = u[1] / tip_mass - s * w1**2 - g * np.cos(q1 + q2)
    first = (inner - tip_mass * c * outer) / (total - tip_mass * c**2)
    return np.array([w1, w2, first, outer - c * first - first])


model = Model(rates, nx=4, nu=2)


def joints(x: ArrayLike) -> Array:
    """Shoulder, elbow and tip in m, to the right and up: (3, 2) for one state, (k, 3, 2) for k states."""
    q = np.cumsum(np.asarray(x, dtype=float)[..., :2], axis=-1)
    links = np.stack([np.cos(q), np.sin(q)], axis=-1)
    return np.concatenate([np.zeros_like(links[..., :1, :]), np.cumsum(links, axis=-2)], axis=-2)
