"""Quadratic programs with any linear constraints, by the active-set solver DAQP."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import casadi as ca
import numpy as np
from numpy.typing import ArrayLike

from lib.control.checks import bounds, weight
from lib.control.errors import InfeasibleError
from lib.dynamics import Array
from lib.dynamics.arrays import matrix, vector


@dataclass(frozen=True)
class QPSolution:
    """The minimiser `z` (n,), and a multiplier for each row: positive at an upper bound, negative at a lower."""

    z: Array
    multipliers: Array
    value: float


def solve_qp(H: ArrayLike, g: ArrayLike, C: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> QPSolution:
    """Minimise ½zᵀHz + gᵀz subject to lower ≤ Cz ≤ upper. H is positive definite, and C has shape (k, n)."""
    slope = vector(g, np.size(g), "g")
    curvature = weight(H, len(slope), "H", definite=True)
    rows = matrix(C, len(np.atleast_2d(np.asarray(C, dtype=object))), len(slope), "C")
    low, high = bounds(lower, upper, len(rows))
    solver = _solver(*rows.shape)
    result = solver(h=curvature, g=slope, a=rows, lba=low, uba=high)
    z = result["x"].full().ravel()
    slack = 1e-7 * (1 + np.abs(rows) @ np.abs(z))
    if not (
        solver.stats()["success"] and (low - slack <= rows @ z).all() and (rows @ z <= high + slack).all()
    ):
        raise InfeasibleError("The solver found no point that meets all the constraints. Loosen one of them.")
    return QPSolution(z, result["lam_a"].full().ravel(), float(z @ curvature @ z / 2 + slope @ z))


@lru_cache(maxsize=32)
def _solver(rows: int, n: int) -> Any:
    shapes = {"h": ca.Sparsity.dense(n, n), "a": ca.Sparsity.dense(rows, n)}
    return ca.conic("qp", "daqp", shapes, {"error_on_fail": False, "daqp": {"primal_tol": 1e-9}})
