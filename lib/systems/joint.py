"""One driven joint carrying a link: J q̈ + b q̇ + mgℓ sin q = τ.

State x = (q, q̇) in rad and rad/s, with q from straight down, positive anticlockwise. Input u = (τ,) in N·m.
The defaults are an illustrative datasheet: public values, from which a particular joint may differ.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Model
from lib.systems.chain import G, points
from lib.systems.mechanism import Joint, Mechanism, Parameter, Tip

LENGTH = 0.5
"""From the axis to the tip, where a payload hangs, m."""


def rates(
    x: Array, u: Array, t: float, gravity: float = 1.4, inertia: float = 0.8, viscous: float = 0.12
) -> Any:
    """ẋ, with `gravity` mgℓ in N·m, `inertia` J in kg·m² and `viscous` b in N·m·s/rad."""
    return np.array([x[1], (u[0] - viscous * x[1] - gravity * np.sin(x[0])) / inertia])


model = Model(rates, nx=2, nu=1)


def torques(q: Array, v: Array, a: Array, gravity: float, inertia: float, viscous: float) -> dict[str, Array]:
    """The terms that sum to τ, N·m, at angle q, velocity v and acceleration a. Each has the shape of q."""
    return {"inertia": inertia * a, "gravity": gravity * np.sin(q), "viscous": viscous * v}


def payload(mass: float) -> dict[str, float]:
    """What a point mass at the tip, in kg, adds to the parameters."""
    return {"gravity": mass * G * LENGTH, "inertia": mass * LENGTH**2}


def reach(q: Array) -> tuple[Any, Array]:
    """The coordinate that a padded stop limits, which is q itself, and its gradient. q is (1,) or (k, 1)."""
    return q.T[0], np.ones(q.shape)


def joints(x: ArrayLike) -> Array:
    """Axis and tip in m, to the right and up: shape (2, 2) for one state or angle, (k, 2, 2) for k rows."""
    return points(np.atleast_1d(x), [LENGTH])


mechanism = Mechanism(
    [Joint("joint")],
    [
        Parameter("gravity", "N·m", "gravity", model.params["gravity"]),
        Parameter("inertia", "kg·m²", "inertia", model.params["inertia"]),
        Parameter("viscous", "N·m·s/rad", "viscous", model.params["viscous"]),
    ],
    torques,
    Tip(payload, reach, units=("rad", "N·m")),
)
"""What `Student(joint)` fits and `Oracle(joint)` simulates."""

UNITS = {parameter.name: parameter.unit for parameter in mechanism.parameters}
"""The unit of each parameter."""
