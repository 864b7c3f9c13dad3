"""Rotations, poses and inertias, checked once on the way in. Every refusal is a ValueError."""

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array
from lib.dynamics.arrays import matrix

ROTATION_TOLERANCE = 1e-6
"""The largest entry allowed in RᵀR − I. It admits single precision, and not a matrix typed to three digits."""


def rotation(value: ArrayLike, name: str) -> Array:
    R = matrix(value, 3, 3, name)
    if (drift := np.abs(R.T @ R - np.eye(3)).max()) > ROTATION_TOLERANCE:
        raise ValueError(
            f"{name} is not a rotation: its columns miss being orthonormal by {drift:.2g}. Build it with exp_so3, "
            "or take the nearest rotation, U @ Vh from np.linalg.svd."
        )
    if np.linalg.det(R) < 0:
        raise ValueError(f"{name} is a reflection, not a rotation. Reverse one axis to make it right-handed.")
    return R


def pose(value: ArrayLike, name: str) -> tuple[Array, Array]:
    """The rotation (3, 3) and the position (3,) in a homogeneous matrix."""
    T = matrix(value, 4, 4, name)
    if np.abs(T[3] - [0, 0, 0, 1]).max() > ROTATION_TOLERANCE:
        raise ValueError(f"The last row of {name} is {T[3]}, and must be (0, 0, 0, 1). Is it transposed?")
    return rotation(T[:3, :3], f"The upper left block of {name}"), T[:3, 3]


def inertia(value: ArrayLike) -> Array:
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
