"""Algebraic Riccati equations. The matrix sign function finds the stabilising solution; Newton's method refines it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ._common import EPS, needs_notebook
from ._lyapunov import balancing, solve_continuous_lyapunov, solve_discrete_lyapunov, square

NO_SOLUTION = (
    "Failed to find a stabilising solution. Check that b can move every mode of a that does not decay, "
    "and that q sees every mode on the edge of stability."
)


def solve_continuous_are(
    a: Any, b: Any, q: Any, r: Any, e: Any = None, s: Any = None, balanced: bool = True
) -> np.ndarray:
    """The stabilising X with AᵀX + XA − (XB + S) R⁻¹ (XB + S)ᵀ + Q = 0."""
    A, B, Q, R, S = _checked(a, b, q, r, e, s)
    if np.linalg.cond(R) > 1 / EPS:
        raise ValueError("Matrix r is numerically singular.")

    def correction(X: np.ndarray) -> np.ndarray:
        K = np.linalg.solve(R, (X @ B + S).T)
        closed = A - B @ K
        if np.linalg.eigvals(closed).real.max() >= 0:
            raise LinAlgError
        return solve_continuous_lyapunov(closed.T, K.T @ R @ K - A.T @ X - X @ A - Q)

    to_input = np.linalg.inv(R)
    F = A - B @ to_input @ S.T
    hamiltonian = np.block([[F, -B @ to_input @ B.T], [S @ to_input @ S.T - Q, -F.T]])
    return _solution(hamiltonian, np.eye(2 * len(A)), len(A), correction)


def solve_discrete_are(
    a: Any, b: Any, q: Any, r: Any, e: Any = None, s: Any = None, balanced: bool = True
) -> np.ndarray:
    """The stabilising X with AᵀXA − X − (AᵀXB + S) (R + BᵀXB)⁻¹ (AᵀXB + S)ᵀ + Q = 0."""
    A, B, Q, R, S = _checked(a, b, q, r, e, s)

    def correction(X: np.ndarray) -> np.ndarray:
        K = np.linalg.solve(R + B.T @ X @ B, B.T @ X @ A + S.T)
        closed = A - B @ K
        if np.abs(np.linalg.eigvals(closed)).max() >= 1:
            raise LinAlgError
        cost = Q + K.T @ R @ K - S @ K - K.T @ S.T
        return solve_discrete_lyapunov(closed.T, closed.T @ X @ closed - X + cost)

    # The conditions for an optimum are now @ z[k] = then @ z[k + 1], with z = (state, costate, input).
    n, identity, zero = len(A), np.eye(len(A)), np.zeros_like(A)
    now = np.block([[A, zero, B], [-Q, identity, -S], [S.T, 0 * B.T, R]])
    then = np.block([[identity, zero, 0 * B], [zero, A.T, 0 * B], [0 * B.T, -B.T, 0 * R]])
    # Cayley's transform takes the inside of the unit circle to the left half-plane.
    return _solution(now - then, now + then, n, correction)


def _checked(a: Any, b: Any, q: Any, r: Any, e: Any, s: Any) -> tuple[np.ndarray, ...]:
    if e is not None or any(np.iscomplexobj(matrix) for matrix in (a, b, q, r, s)):
        raise needs_notebook(
            "A Riccati equation with e, or complex entries,", "Here, give real a, b, q, r, s."
        )
    A, B = square(a, "a"), np.atleast_2d(np.asarray_chkfinite(b, dtype=float))
    if B.ndim != 2 or len(B) != len(A):
        raise ValueError("Matrix a and b should have the same number of rows.")
    Q, R = square(q, "q", len(A)), square(r, "r", B.shape[1])
    for name, matrix in (("q", Q), ("r", R)):
        if np.linalg.norm(matrix - matrix.T, 1) > 100 * np.spacing(np.linalg.norm(matrix, 1)):
            raise ValueError(f"Matrix {name} should be symmetric/hermitian.")
    S = np.zeros_like(B) if s is None else np.atleast_2d(np.asarray_chkfinite(s, dtype=float))
    if S.shape != B.shape:
        raise ValueError("Matrix b and s should have the same shape.")
    return A, B, Q, R, S


def _solution(
    M: np.ndarray, L: np.ndarray, n: int, correction: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The columns of (I, X, …) span the decaying modes of L⁻¹M. `correction` refuses an X that does not stabilise."""
    try:
        with np.errstate(all="ignore"):
            H = np.linalg.solve(L, M)
            d = balancing(H)
            null = _sign(H * d / d[:, None]) + np.eye(len(H))
            orthogonal, triangle = np.linalg.qr(null[:, n:])
            X = np.linalg.solve(triangle, -orthogonal.T @ null[:, :n])[:n] * d[n : 2 * n, None] / d[:n]
            floor, previous = EPS * np.abs(X).max(), np.inf
            for _ in range(50):
                X = (X + X.T) / 2
                step = correction(X)
                change = np.abs(step).max() / max(np.abs(X).max(), floor, 1e-300)
                # Near a solution that only just fails to stabilise, the steps halve and never stall.
                if change < 1e-14 or previous <= change < 1e-6:
                    return X
                X, previous = X + step, change
    except (LinAlgError, ValueError, OverflowError):
        pass
    raise LinAlgError(NO_SOLUTION)


def _sign(H: np.ndarray) -> np.ndarray:
    """The matrix with H's eigenvectors, and eigenvalues −1 where H's decay and 1 where they grow."""
    for _ in range(100):
        scale = np.exp(np.linalg.slogdet(H)[1] / len(H))
        H, before = (H / scale + scale * np.linalg.inv(H)) / 2, H
        if np.abs(H - before).max() <= 1e-12 * np.abs(H).max():
            break
    return H
