"""Weights and bounds, checked once on the way in."""

import numpy as np
from numpy.typing import ArrayLike

from lib.control.errors import BoundsError, IndefiniteError
from lib.dynamics import Array, ShapeError
from lib.dynamics.arrays import matrix


def weight(value: ArrayLike, n: int, name: str, *, definite: bool = False) -> Array:
    """A symmetric weight, shape (n, n). A number or a flat list gives its diagonal."""
    if np.ndim(value) < 2 and np.size(value) in (1, n):
        value = np.diag(np.broadcast_to(np.asarray(value, dtype=float), n))
    elif np.ndim(value) == 1:
        raise ShapeError(
            f"{name} has {np.size(value)} entries; give one number, {n} for a diagonal, or a matrix."
        )
    W = matrix(value, n, n, name)
    # With a unit diagonal, the tests do not depend on the units of the variables.
    roots = np.sqrt(np.abs(np.diag(W)))
    sizes = np.outer(roots, roots)
    if (np.abs(W - W.T) > 1e-9 * np.maximum(sizes, np.abs(W))).any():
        raise IndefiniteError(
            f"{name} is not symmetric. Its quadratic form is that of ({name} + {name}.T) / 2."
        )
    lowest = np.linalg.eigvalsh(W / np.where(sizes > 0, sizes, 1))[0]
    if lowest < -1e-10 or W[sizes == 0].any():
        raise IndefiniteError(
            f"{name} has a negative eigenvalue, so the cost has no minimum. Check its signs, and that no "
            f"{name}[i, j]² exceeds {name}[i, i] · {name}[j, j]."
        )
    if definite and lowest <= 1e-15:
        raise IndefiniteError(
            f"{name} is singular, so the cost has no unique minimum. Make it positive definite."
        )
    return (W + W.T) / 2


def bounds(lower: ArrayLike, upper: ArrayLike, n: int) -> tuple[Array, Array]:
    """Two arrays of shape (n,), from numbers or lists. Either may hold infinities."""
    if any(np.ndim(side) > 1 or np.size(side) not in (1, n) for side in (lower, upper)):
        raise ShapeError(f"Give each bound as one number, or as a flat list of {n}.")
    low, high = (np.broadcast_to(np.asarray(side, dtype=float), n).copy() for side in (lower, upper))
    if not ((low <= high) & (low < np.inf) & (high > -np.inf)).all():
        raise BoundsError(f"Nothing lies between lower={low} and upper={high}. Make each lower ≤ its upper.")
    return low, high
