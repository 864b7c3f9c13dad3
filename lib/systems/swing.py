"""A golf swing as two rigid links in a vertical plane: an arm on a fixed shoulder, and a club on its wrist.

State x = (q₁, q₂, q̇₁, q̇₂) in rad and rad/s. q₁ is the arm's angle from straight down and q₂ the club's angle
from the line of the arm, both positive anticlockwise, which is the direction of the downswing. Input
u = (shoulder torque, wrist torque) in N·m, positive in the same sense. Positions are in metres from the
shoulder, to the right and up. The parameters are illustrative: they were not measured on anyone.
"""

from typing import Any

from numpy.typing import ArrayLike

from lib.dynamics import Array, Model
from lib.systems.chain import Chain, Link, points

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
    # The arm's mass acts only through its moment and inertia, and so does the club's length.
    arm = Link(arm_length, 0.0, arm_moment, arm_inertia)
    club = Link(0.0, club_mass, club_moment, club_inertia)
    return Chain.of([arm, club], g).rates(x, u)


model = Model(rates, nx=4, nu=2)


def joints(x: ArrayLike, arm_length: float = model.params["arm_length"], club_length: float = 1.1) -> Array:
    """Shoulder, wrist and clubhead positions: shape (3, 2) for one state, (k, 3, 2) for k states."""
    return points(x, [arm_length, club_length])
