"""Rotations, poses and inertias, checked once on the way in. Every refusal is a ValueError."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, ShapeError
from lib.dynamics.arrays import matrix, vector
from lib.dynamics.symbols import Symbol

ROTATION_TOLERANCE = 1e-6
"""The largest entry allowed in RᵀR − I. It admits single precision, and not a matrix typed to three digits."""


def entries(value: ArrayLike, shape: tuple[int, ...], name: str) -> Any:
    """A vector or matrix of this shape: finite numbers, or the symbols of a model that is being recorded."""
    array = np.asarray(value, dtype=object)
    if any(isinstance(entry, Symbol) for entry in array.flat):
        if array.shape != shape:
            raise ShapeError(f"{name} has shape {array.shape}; give one of shape {shape}.")
        return array
    if len(shape) == 1:
        return vector(value, shape[0], name)
    return matrix(value, shape[0], shape[1], name)


def rotation(value: ArrayLike, name: str) -> Array:
    """A rotation matrix (3, 3). Of symbols, only the shape can be checked."""
    R = entries(value, (3, 3), name)
    if R.dtype == object:
        return R
    if (drift := np.abs(R.T @ R - np.eye(3)).max()) > ROTATION_TOLERANCE:
        raise ValueError(
            f"{name} is not a rotation: its columns miss being orthonormal by {drift:.2g}. Build it with exp_so3, "
            "and multiply rotations with @. If it has only drifted, take the nearest rotation, U @ Vh from "
            "np.linalg.svd."
        )
    if np.linalg.det(R) < 0:
        raise ValueError(f"{name} is a reflection, not a rotation. Reverse one axis to make it right-handed.")
    return R


def pose(value: ArrayLike, name: str) -> tuple[Array, Array]:
    """The rotation (3, 3) and the position (3,) in a homogeneous matrix."""
    T = entries(value, (4, 4), name)
    if T.dtype != object:
        # A transposed pose has its position in the last row, and that may be small in any units.
        allowed = ROTATION_TOLERANCE * min(1, np.abs(T[:3, 3]).max())
        if np.abs(T[3, :3]).max() > allowed or abs(T[3, 3] - 1) > ROTATION_TOLERANCE:
            raise ValueError(f"The last row of {name} is {T[3]}, and must be (0, 0, 0, 1). Is it transposed?")
    return rotation(T[:3, :3], f"The upper left block of {name}"), T[:3, 3]


def inertia(value: ArrayLike) -> Array:
    """A symmetric, positive definite inertia (3, 3), in kg·m²."""
    if np.shape(np.asarray(value, dtype=object)) == (3,):
        raise ValueError("The inertia J has shape (3,); give a 3 × 3 matrix, such as np.diag(J).")
    J = matrix(value, 3, 3, "The inertia J")
    if np.abs(J - J.T).max() > 1e-6 * np.abs(J).max():
        raise ValueError("The inertia J is not symmetric. Check that J[i, j] equals J[j, i].")
    if (lowest := np.linalg.eigvalsh(J)[0]) <= 0:
        raise ValueError(
            f"The inertia J is not positive definite: it has the principal moment {lowest:.3g}. Check its signs."
        )
    return (J + J.T) / 2
