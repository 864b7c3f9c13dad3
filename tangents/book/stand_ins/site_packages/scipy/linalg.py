"""The matrix exponential, and the Lyapunov and Riccati equations."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ._common import needs_notebook
from ._expm import expm
from ._lyapunov import solve_continuous_lyapunov, solve_discrete_lyapunov
from ._riccati import solve_continuous_are, solve_discrete_are

__all__ = [
    "LinAlgError",
    "block_diag",
    "expm",
    "inv",
    "solve",
    "solve_continuous_are",
    "solve_continuous_lyapunov",
    "solve_discrete_are",
    "solve_discrete_lyapunov",
]


def block_diag(*arrs: Any) -> np.ndarray:
    """The matrix with these blocks down its diagonal. A flat list is a row."""
    blocks = [np.atleast_2d(block) for block in arrs or ([],)]
    if any(block.ndim > 2 for block in blocks):
        raise needs_notebook("block_diag of stacks of matrices", "Here each block is one matrix.")
    whole = np.zeros(np.sum([block.shape for block in blocks], axis=0), np.result_type(*blocks))
    row = column = 0
    for block in blocks:
        whole[row : row + block.shape[0], column : column + block.shape[1]] = block
        row, column = row + block.shape[0], column + block.shape[1]
    return whole


def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> np.ndarray:
    """The inverse of a square matrix."""
    return np.linalg.inv(_as_assumed(np.asarray_chkfinite(a) if check_finite else a, assume_a, lower))


def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> np.ndarray:
    """The x with a @ x = b."""
    if check_finite:
        a, b = np.asarray_chkfinite(a), np.asarray_chkfinite(b)
    a = _as_assumed(np.atleast_2d(a), assume_a, lower)
    return np.linalg.solve(a.mT if transposed else a, np.atleast_1d(b))


def _as_assumed(a: Any, assume_a: str | None, lower: bool) -> np.ndarray:
    """SciPy reads only one triangle of a matrix that is said to be symmetric."""
    a = np.asarray(a)
    if assume_a in (None, "gen", "general"):
        return a
    if assume_a not in ("sym", "symmetric", "pos", "positive definite") or np.iscomplexobj(a):
        raise needs_notebook(f"assume_a={assume_a!r} for this matrix", "Here, leave it out.")
    upper = np.triu(a.mT if lower else a)
    a = upper + np.triu(upper, 1).mT
    if assume_a.startswith("pos"):
        np.linalg.cholesky(a)  # Raises unless it is positive definite.
    return a
