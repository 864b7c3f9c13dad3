"""A point mass on a light rod, driven at the pivot.

State x = (θ, ω) in rad and rad/s, with θ from straight down, positive anticlockwise. Input u = (torque,) in N·m.
"""

from typing import Any

import numpy as np

from lib.dynamics import Array, Model


def rates(x: Array, u: Array, t: float, mass: float = 1.0, length: float = 1.0, g: float = 9.81) -> Any:
    """ẋ, from m ℓ² θ̈ + m g ℓ sin θ = u, in kg, m and m/s²."""
    return np.array([x[1], -g / length * np.sin(x[0]) + u[0] / (mass * length**2)])


model = Model(rates, nx=2, nu=1)
