"""Rotations, twists and the motion of one rigid body.

R maps body coordinates to spatial ones, and Ṙ = R ω̂. The angular velocity ω, the angular momentum π = Jω and the
torque τ are in body coordinates. A twist is (translation, rotation). Units are SI.
"""

from lib.rigid_body.attitude_control import Hold, Track, attitude_error, geometric_pd, geometric_tracking
from lib.rigid_body.groups import exp_se3, exp_so3, hat, hat_se3, log_se3, log_so3, vee, vee_se3
from lib.rigid_body.stepping import SolverInfo, simulate_controlled_rigid_body, simulate_rigid_body

__all__ = [
    "Hold",
    "SolverInfo",
    "Track",
    "attitude_error",
    "exp_se3",
    "exp_so3",
    "geometric_pd",
    "geometric_tracking",
    "hat",
    "hat_se3",
    "log_se3",
    "log_so3",
    "simulate_controlled_rigid_body",
    "simulate_rigid_body",
    "vee",
    "vee_se3",
]
