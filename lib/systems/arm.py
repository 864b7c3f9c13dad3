"""A robot arm in a vertical plane: two light links of 1 m, each with a point mass at its far end.

State x = (q₁, q₂, q̇₁, q̇₂) in rad and rad/s. q₁ is measured from the *horizontal* and q₂ from the line of the
first link, both positive anticlockwise. Input u = (shoulder torque, elbow torque) in N·m.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Model
from lib.systems.chain import Chain, Link, points

HANGING = (-np.pi / 2, 0.0, 0.0, 0.0)
UPRIGHT = (np.pi / 2, 0.0, 0.0, 0.0)
_LEVEL = np.pi / 2  # The zero of q₁, from straight down.


def rates(
    x: Array, u: Array, t: float, elbow_mass: float = 1.0, tip_mass: float = 1.0, g: float = 9.81
) -> Any:
    """ẋ, from M(q) q̈ + C q̇ + g(q) = u. The masses are in kg."""
    links = [Link.point_mass(1.0, elbow_mass), Link.point_mass(1.0, tip_mass)]
    return Chain.of(links, g, _LEVEL).rates(x, u)


model = Model(rates, nx=4, nu=2)


def joints(x: ArrayLike) -> Array:
    """Shoulder, elbow and tip in m, to the right and up: (3, 2) for one state, (k, 3, 2) for k states."""
    return points(x, [1.0, 1.0], _LEVEL)
