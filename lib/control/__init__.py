"""Optimal control: Riccati equations, quadratic programs, iLQR and DDP, and model predictive control."""

from lib.control.box import box_qp
from lib.control.constrained import ConstrainedSolver
from lib.control.ddp import NotConvergedWarning, Solution, optimise
from lib.control.errors import BoundsError, DivergedError, IndefiniteError, InfeasibleError
from lib.control.general_qp import solve_qp
from lib.control.mpc import MPC, terminal_lqr
from lib.control.problem import Problem, quadratic_cost
from lib.control.riccati import discrete_lqr, finite_lqr
from lib.control.steering import steer

__all__ = [
    "MPC",
    "BoundsError",
    "ConstrainedSolver",
    "DivergedError",
    "IndefiniteError",
    "InfeasibleError",
    "NotConvergedWarning",
    "Problem",
    "Solution",
    "box_qp",
    "discrete_lqr",
    "finite_lqr",
    "optimise",
    "quadratic_cost",
    "solve_qp",
    "steer",
    "terminal_lqr",
]
