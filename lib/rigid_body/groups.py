"""Hat, vee, exponential and logarithm on SO(3) and SE(3). A twist is ξ = (ρ, φ), translation first."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from lib.dynamics import Array
from lib.dynamics.arrays import matrix, vector
from lib.rigid_body import checks

SERIES_BELOW = 0.05
"""Below this angle (θ − sin θ)/θ³ comes from its series, whose first omitted term is then under 1e-17."""


def hat(w: ArrayLike) -> Array:
    """The skew matrix (3, 3) with hat(w) @ v = w × v."""
    x, y, z = vector(w, 3, "The vector")
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def vee(W: ArrayLike) -> Array:
    """The vector (3,) of the skew part of W, so that vee(hat(w)) = w."""
    M = matrix(W, 3, 3, "The matrix")
    return np.array([M[2, 1] - M[1, 2], M[0, 2] - M[2, 0], M[1, 0] - M[0, 1]]) / 2


def exp_so3(phi: ArrayLike) -> Array:
    """The rotation (3, 3) by |φ| rad about φ, in the right-handed sense."""
    return Rotation.from_rotvec(np.array(vector(phi, 3, "The rotation vector"))).as_matrix()


def log_so3(R: ArrayLike) -> Array:
    """The rotation vector (3,) of R, no longer than π. At exactly π either of ±φ may be returned."""
    return Rotation.from_matrix(checks.rotation(R, "R").copy()).as_rotvec()


def hat_se3(xi: ArrayLike) -> Array:
    """The matrix (4, 4) of a twist (ρ, φ): hat(φ) beside ρ, over a row of zeros."""
    rho, phi = np.split(vector(xi, 6, "The twist"), 2)
    return np.block([[hat(phi), rho[:, None]], [np.zeros((1, 4))]])


def vee_se3(X: ArrayLike) -> Array:
    """The twist (6,) of such a matrix."""
    M = matrix(X, 4, 4, "The matrix")
    return np.concatenate([M[:3, 3], vee(M[:3, :3])])


def exp_se3(xi: ArrayLike) -> Array:
    """The pose (4, 4) reached by holding the body velocity ξ = (ρ, φ) for unit time."""
    rho, phi = np.split(vector(xi, 6, "The twist"), 2)
    T = np.eye(4)
    T[:3, :3], T[:3, 3] = exp_so3(phi), _mean_rotation(phi) @ rho
    return T


def log_se3(T: ArrayLike) -> Array:
    """The twist (6,) of a pose (4, 4), with |φ| ≤ π. Its ρ is not the position unless φ is parallel to it."""
    R, position = checks.pose(T, "T")
    phi = log_so3(R)
    return np.concatenate([np.linalg.solve(_mean_rotation(phi), position), phi])


def _mean_rotation(phi: Array) -> Array:
    """∫₀¹ Exp(sφ) ds."""
    angle, W = np.linalg.norm(phi), hat(phi)
    first = np.sinc(angle / (2 * np.pi)) ** 2 / 2  # (1 − cos θ)/θ², without the cancellation
    if angle < SERIES_BELOW:
        second = 1 / 6 - angle**2 / 120 + angle**4 / 5040 - angle**6 / 362880
    else:
        second = (angle - np.sin(angle)) / angle**3
    return np.eye(3) + first * W + second * W @ W
