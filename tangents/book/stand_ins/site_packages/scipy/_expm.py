"""The matrix exponential, by scaling and squaring (Al-Mohy and Higham, 2009)."""

from math import ceil, comb, log2, perm
from typing import Any

import numpy as np

from ._common import EPS

PADE = [comb(13, k) / perm(26, k) for k in range(14)]
"""The numerator of the Padé approximant of degree 13. The denominator's odd terms have the other sign."""
REACH = 4.25
"""Up to this size of matrix, the approximant is exact to rounding."""
LEADING_ERROR = 1 / (comb(26, 13) * perm(27))


def expm(A: Any) -> np.ndarray:
    """The exponential of a square matrix, or of each in a stack."""
    A = np.asarray(A)
    A = A.astype(complex if np.iscomplexobj(A) else float)
    if A.size == 1 and A.ndim < 2:
        A = A.reshape(1, 1)
    if A.ndim < 2 or A.shape[-1] != A.shape[-2]:
        raise np.linalg.LinAlgError(f"expm needs a square matrix, and this has shape {A.shape}.")
    result = np.empty_like(A)
    for index in np.ndindex(A.shape[:-2]):
        result[index] = _exponential(A[index])
    return result


def _exponential(A: np.ndarray) -> np.ndarray:
    triangular = not np.tril(A, -1).any()
    if not np.triu(A, 1).any():
        return np.diag(np.exp(np.diag(A))) if triangular else _exponential(A.T).T
    if not np.isfinite(A).all():
        return np.full_like(A, np.nan)
    halvings = _halvings(A)
    E = _pade(A * 2.0**-halvings)
    for left in reversed(range(halvings)):
        E = E @ E
        if triangular:  # The diagonal is known, and squaring would lose a slow mode beside a fast one.
            np.fill_diagonal(E, np.exp(np.diag(A) * 2.0**-left))
    return E


def _halvings(A: np.ndarray) -> int:
    """Judged by the powers of A. Its norm alone would halve a badly scaled matrix until no digits were left."""
    with np.errstate(all="ignore"):
        d6, d8, d10 = (_norm(np.linalg.matrix_power(A, k)) ** (1 / k) for k in (6, 8, 10))
        size = np.fmin(np.maximum(d8, np.minimum(d6, d10)), _norm(A))
    halvings = ceil(log2(max(size / REACH, 1)))
    # Powers that are small only through cancellation need more.
    B = np.abs(A) * 2.0**-halvings
    error = LEADING_ERROR * _norm(np.linalg.matrix_power(B, 27)) / _norm(B)
    return halvings + ceil(log2(max(2 * error / EPS, 1)) / 26)


def _pade(A: np.ndarray) -> np.ndarray:
    square, identity = A @ A, np.eye(len(A))
    even, odd = PADE[12] * identity, PADE[13] * identity
    for k in range(10, -1, -2):
        even, odd = even @ square + PADE[k] * identity, odd @ square + PADE[k + 1] * identity
    odd = A @ odd
    return identity + 2 * np.linalg.solve(even - odd, odd)


def _norm(A: np.ndarray) -> float:
    return float(np.abs(A).sum(axis=0).max())
