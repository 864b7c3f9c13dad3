"""Instrumental variables, of which least squares is the case Z = Y."""

import numpy as np

from lib.dynamics import Array
from lib.identify.margins import from_replicas


def unit_columns(Y: Array) -> Array:
    """Y with each column that is not zero scaled to length one, which takes the units out of it."""
    size = np.linalg.norm(Y, axis=0)
    return Y / np.where(size > 0, size, 1)


def projection(Y: Array, Z: Array) -> Array:
    """The part of each column of Y that the instruments Z account for. Both have one row for each equation."""
    unit = unit_columns(Z)
    return unit @ np.linalg.lstsq(unit, Y, rcond=1e-9)[0]


def gain(Y: Array, Z: Array) -> Array:
    """(ZᵀY)⁻¹Zᵀ, which turns data into estimates. Y and Z are (N, n), with independent columns."""
    basis, size = np.linalg.qr(Z)[0], np.linalg.norm(Y, axis=0)
    return np.linalg.solve(basis.T @ Y / size, basis.T) / size[:, None]


def solve(Y: Array, y: Array, Z: Array, joints: int = 1) -> tuple[Array, Array]:
    """The p for which Y p − y is perpendicular to Z, and 95 % margins that allow for a correlated residual.

    Y and Z are (k · joints, n), with independent columns. Their rows run through time, then joints.
    """
    G = gain(Y, Z)
    p = G @ y
    return p, from_replicas(G, Y @ p - y, joints).margins
