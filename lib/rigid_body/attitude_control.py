"""Two controllers on SO(3), each a `torque_fn` for `simulate_controlled_rigid_body`. Torques are in the body."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from lib.dynamics import Array, solve
from lib.dynamics.arrays import vector
from lib.rigid_body import checks
from lib.rigid_body.groups import hat, vee


@dataclass(frozen=True)
class Hold:
    """For `geometric_pd`: a `target` attitude (3, 3), a `stiffness` in N·m/rad and a `damping` in N·m·s/rad."""

    target: ArrayLike
    stiffness: float
    damping: float

    def __post_init__(self) -> None:
        checks.rotation(self.target, "The target")
        vector([self.stiffness, self.damping], 2, "The pair (stiffness, damping)")


@dataclass(frozen=True)
class Track:
    """For `geometric_tracking`. `reference(t)` gives R_d, and its rate ω_d and ω̇_d in its own body coordinates."""

    reference: Callable[[float], tuple[Array, Array, Array]]
    stiffness: float
    damping: float

    def __post_init__(self) -> None:
        vector([self.stiffness, self.damping], 2, "The pair (stiffness, damping)")


def attitude_error(R: ArrayLike, target: ArrayLike) -> Array:
    """sin θ times the axis of the turn from `target` to R, in body coordinates. It is also zero at θ = π."""
    return vee(checks.entries(target, (3, 3), "The target").T @ checks.entries(R, (3, 3), "R"))


def geometric_pd(t: float, R: Array, pi: Array, J: Array, params: Hold) -> Array:
    """τ = −k_R e_R − k_ω ω, shape (3,)."""
    if not isinstance(params, Hold):
        raise TypeError("The parameters of geometric_pd are Hold(target, stiffness, damping).")
    return -params.stiffness * attitude_error(R, params.target) - params.damping * solve(J, pi)


def geometric_tracking(t: float, R: Array, pi: Array, J: Array, params: Track) -> Array:
    """The torque (3,) that makes J ė_ω = −k_R e_R − k_ω e_ω, where e_ω = ω − RᵀR_d ω_d."""
    if not isinstance(params, Track):
        raise TypeError("The parameters of geometric_tracking are Track(reference, stiffness, damping).")
    target, target_rate, target_acceleration = params.reference(t)
    omega, into_body = solve(J, pi), R.T @ checks.rotation(target, "The reference attitude")
    wanted = into_body @ checks.entries(target_rate, (3,), "The reference rate")
    speeding = into_body @ checks.entries(target_acceleration, (3,), "The reference acceleration")
    feedforward = hat(omega) @ pi + J @ (speeding - hat(omega) @ wanted)
    return feedforward - params.stiffness * attitude_error(R, target) - params.damping * (omega - wanted)
