"""Rotations and twists. Simulating a body needs CasADi, and so the notebook."""

from lib.rigid_body.groups import exp_se3, exp_so3, hat, hat_se3, log_se3, log_so3, vee, vee_se3

__all__ = ["exp_se3", "exp_so3", "hat", "hat_se3", "log_se3", "log_so3", "vee", "vee_se3"]
