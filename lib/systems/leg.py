"""A thigh and a shank in a vertical plane, hanging from a fixed hip: M(q) q̈ + C q̇ + g(q) + b q̇ = τ.

State x = (q₁, q₂, q̇₁, q̇₂) in rad and rad/s. q₁ is the thigh's angle from straight down and q₂ the shank's
from the line of the thigh, both positive anticlockwise. Input u = (hip torque, knee torque) in N·m.
The defaults are an illustrative datasheet: public values, from which a particular leg may differ.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Model, solve
from lib.systems.chain import Chain, Link, depth, points
from lib.systems.mechanism import Joint, Mechanism, Parameter, Tip

THIGH, SHANK = 0.45, 0.45  # m


def rates(
    x: Array,
    u: Array,
    t: float,
    thigh_inertia: float = 0.45,  # about the hip
    thigh_moment: float = 1.1,  # mass times distance from the hip to the centre of mass
    shank_inertia: float = 0.3,  # about the knee
    shank_moment: float = 0.6,  # mass times distance from the knee to the centre of mass
    shank_mass: float = 2.5,
    coupling: float = 0.0,  # a constant added to M₁₂, as by a geared knee motor that rides on the thigh
    viscous: float = 0.1,  # at each joint
) -> Any:
    """ẋ, with the parameters in `UNITS`."""
    chain = _chain(thigh_inertia, thigh_moment, shank_inertia, shank_moment, shank_mass)
    q, v = np.split(np.asarray(x), 2)
    M = chain.mass_matrix(q) + coupling * (1 - np.eye(2))
    bias = sum(chain.torques(q, v, np.zeros(2)).values()) + viscous * v
    return np.concatenate([v, solve(M, u - bias)])


def torques(
    q: Array, v: Array, a: Array, viscous: float, coupling: float, **links: float
) -> dict[str, Array]:
    """The terms that sum to τ, N·m, given every parameter by name. All arrays are (2,) or (k, 2).

    "inertia" is the diagonal of M times q̈; "coupling" is the rest of M q̈, with C q̇.
    """
    parts = _chain(**links).torques(q, v, a)
    return parts | {"coupling": parts["coupling"] + coupling * a[..., ::-1], "viscous": viscous * v}


def _chain(
    thigh_inertia: float, thigh_moment: float, shank_inertia: float, shank_moment: float, shank_mass: float
) -> Chain:
    thigh = Link(
        THIGH, 0.0, thigh_moment, thigh_inertia
    )  # Its mass acts only through its moment and inertia.
    return Chain.of([thigh, Link(SHANK, shank_mass, shank_moment, shank_inertia)])


model = Model(rates, nx=4, nu=2)


def payload(mass: float) -> dict[str, float]:
    """What a point mass at the foot, in kg, adds to the parameters."""
    return {"shank_mass": mass, "shank_moment": mass * SHANK, "shank_inertia": mass * SHANK**2}


def reach(q: Array) -> tuple[Any, Array]:
    """The coordinate that a floor limits, the foot's depth below the hip, and its gradient in q.

    q and the gradient are (2,) or (k, 2).
    """
    return depth(q, [THIGH, SHANK])


def joints(x: ArrayLike) -> Array:
    """Hip, knee and foot in m, to the right and up: (3, 2) for one state or q, (k, 3, 2) for k rows."""
    return points(x, [THIGH, SHANK])


mechanism = Mechanism(
    [Joint("hip"), Joint("knee")],
    [
        Parameter("thigh_inertia", "kg·m²", "inertia", model.params["thigh_inertia"]),
        Parameter("thigh_moment", "kg·m", "gravity", model.params["thigh_moment"]),
        Parameter("shank_inertia", "kg·m²", "inertia", model.params["shank_inertia"]),
        Parameter("shank_moment", "kg·m", "gravity", model.params["shank_moment"]),
        Parameter("shank_mass", "kg", "gravity", model.params["shank_mass"]),
        Parameter("coupling", "kg·m²", "coupling", model.params["coupling"]),
        Parameter("viscous", "N·m·s/rad", "viscous", model.params["viscous"]),
    ],
    torques,
    Tip(payload, reach),
)
"""What `Student(leg)` fits and `Oracle(leg)` simulates."""

UNITS = {parameter.name: parameter.unit for parameter in mechanism.parameters}
"""The unit of each parameter."""
