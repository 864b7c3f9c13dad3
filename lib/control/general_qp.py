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

FEASIBLE = 1e-12
"""How far a constraint may be exceeded, as a share of the problem's size."""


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

    # DAQP's tolerances are absolute. It gets a unit diagonal, rows of unit length, and an answer of about one.
    units = 1 / np.sqrt(np.diag(curvature))
    lengths = np.linalg.norm(rows * units, axis=1)
    if ((lengths == 0) & ((low > 0) | (high < 0))).any():
        raise InfeasibleError("A row of C is zero, and its bounds exclude zero. Loosen them.")
    lengths[lengths == 0] = 1
    demanded = np.max(np.maximum(low, -high) / lengths, initial=0)
    size = max(demanded, np.abs(slope * units).max()) or 1.0
    solver = _solver(*rows.shape)
    result = solver(
        h=curvature * np.outer(units, units),
        g=slope * units / size,
        a=rows * units / lengths[:, None],
        lba=low / (lengths * size),
        uba=high / (lengths * size),
    )
    z = size * units * result["x"].full().ravel()
    slack = 1e-7 * np.abs(rows) @ np.abs(z) + 10 * FEASIBLE * size * lengths
    if not (
        solver.stats()["success"] and (low - slack <= rows @ z).all() and (rows @ z <= high + slack).all()
    ):
        raise InfeasibleError("The solver found no point that meets all the constraints. Loosen one of them.")
    multipliers = size * result["lam_a"].full().ravel() / lengths
    return QPSolution(z, multipliers, float(z @ curvature @ z / 2 + slope @ z))


@lru_cache(maxsize=32)
def _solver(rows: int, n: int) -> Any:
    shapes = {"h": ca.Sparsity.dense(n, n), "a": ca.Sparsity.dense(rows, n)}
    return ca.conic("qp", "daqp", shapes, {"error_on_fail": False, "daqp": {"primal_tol": FEASIBLE}})
