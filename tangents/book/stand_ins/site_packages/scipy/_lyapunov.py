"""Lyapunov equations, each solved as one linear system in the entries of X."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ._common import EPS, needs_notebook

MAX_STATES = 30
"""The work grows as the sixth power of this."""


def solve_continuous_lyapunov(a: Any, q: Any) -> np.ndarray:
    """The X with A X + X Aᴴ = Q."""
    return _solve(a, q, discrete=False)


def solve_discrete_lyapunov(a: Any, q: Any, method: str | None = None) -> np.ndarray:
    """The X with A X Aᴴ − X + Q = 0. Both methods have the same answer."""
    if method is not None and method.lower() not in ("direct", "bilinear"):
        raise ValueError(f"Unknown solver {method}")
    return _solve(a, q, discrete=True)


def square(value: Any, name: str, size: int | None = None) -> np.ndarray:
    """`value` as a finite square matrix."""
    matrix = np.atleast_2d(np.asarray_chkfinite(value)) * 1.0
    size = size or len(matrix)
    if matrix.shape != (size, size):
        raise ValueError(f"Matrix {name} has shape {matrix.shape}, and should be {size} × {size}.")
    if size > MAX_STATES:
        raise needs_notebook(f"An equation of size {size}", f"Here the limit is {MAX_STATES}.")
    return matrix


def balancing(A: np.ndarray) -> np.ndarray:
    """Powers of two, d, such that each row of A * d / d[:, None] is about as large as its column."""
    sizes, d = np.abs(A), np.ones(len(A))
    np.fill_diagonal(sizes, 0)
    for _ in range(20):
        before = d.copy()
        for i in range(len(A)):
            row, column = sizes[i] @ d / d[i], sizes[:, i] @ (d[i] / d)
            if row and column:
                d[i] *= 2.0 ** int((np.log2(row) - np.log2(column)) / 2)
        if (d == before).all():
            break
    return d


def _solve(a: Any, q: Any, discrete: bool) -> np.ndarray:
    A = square(a, "a")
    Q, d = square(q, "q", len(A)), balancing(A)
    A, scale, identity = A * d / d[:, None], np.outer(d, d), np.eye(len(A))
    poles = np.linalg.eigvals(A)
    if discrete:
        system = np.eye(A.size) - np.kron(A, A.conj())
        gap = np.abs(1 - np.outer(poles, poles.conj())).min()
    else:
        system = np.kron(A, identity) + np.kron(identity, A.conj())
        gap = np.abs(poles[:, None] + poles.conj()).min() / (np.abs(poles).max() or 1)
    if gap <= 4 * EPS:
        pair = "multiply to one" if discrete else "sum to zero"
        raise LinAlgError(f"The Lyapunov equation has no unique solution: two eigenvalues of a {pair}.")
    return np.linalg.solve(system, (Q / scale).ravel()).reshape(A.shape) * scale
