"""Hat, vee, exponential and logarithm on SO(3) and SE(3). A twist is ξ = (ρ, φ), translation first.

Each works inside a `Model` too. Small angles take a series in θ², since θ = |φ| has no derivative at zero.
"""

from math import factorial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, solve, where
from lib.rigid_body import checks

SERIES_BELOW, SERIES_TERMS = 0.1, 8
"""Below this angle, in rad, a series of so many terms is exact to rounding, and so are its derivatives."""


def hat(w: ArrayLike) -> Array:
    """The skew matrix (3, 3) with hat(w) @ v = w × v."""
    x, y, z = checks.entries(w, (3,), "The vector")
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def vee(W: ArrayLike) -> Array:
    """The vector (3,) of the skew part of W, so that vee(hat(w)) = w."""
    M = checks.entries(W, (3, 3), "The matrix")
    return np.array([M[2, 1] - M[1, 2], M[0, 2] - M[2, 0], M[1, 0] - M[0, 1]]) / 2


def exp_so3(phi: ArrayLike) -> Array:
    """The rotation (3, 3) by |φ| rad about φ, in the right-handed sense."""
    turn = checks.entries(phi, (3,), "The rotation vector")
    W, (first, second, _) = hat(turn), _coefficients(turn @ turn)
    return np.eye(3) + first * W + second * W @ W


def log_so3(R: ArrayLike) -> Array:
    """The rotation vector (3,) of R, no longer than π. At exactly π either of ±φ may be returned."""
    w, v = _quaternion(checks.rotation(R, "R"))
    # |v| / w = tan(θ/2). Each branch gets harmless arguments where it is not taken.
    small = v @ v < (w * SERIES_BELOW / 2) ** 2
    safe_w, length = where(small, w, 1.0), np.sqrt(where(small, 1.0, v @ v))
    series = sum((-(v @ v) / safe_w**2) ** k / (2 * k + 1) for k in range(SERIES_TERMS)) / safe_w
    return 2 * where(small, series, np.arctan2(length, w) / length) * v


def hat_se3(xi: ArrayLike) -> Array:
    """The matrix (4, 4) of a twist (ρ, φ): hat(φ) beside ρ, over a row of zeros."""
    rho, phi = np.split(checks.entries(xi, (6,), "The twist"), 2)
    return np.block([[hat(phi), rho[:, None]], [np.zeros((1, 4))]])


def vee_se3(X: ArrayLike) -> Array:
    """The twist (6,) of such a matrix."""
    M = checks.entries(X, (4, 4), "The matrix")
    return np.concatenate([M[:3, 3], vee(M[:3, :3])])


def exp_se3(xi: ArrayLike) -> Array:
    """The pose (4, 4) reached by holding the body velocity ξ = (ρ, φ) for unit time."""
    rho, phi = np.split(checks.entries(xi, (6,), "The twist"), 2)
    position = _mean_rotation(phi) @ rho
    return np.block([[exp_so3(phi), position[:, None]], [np.eye(4)[3:]]])


def log_se3(T: ArrayLike) -> Array:
    """The twist (6,) of a pose (4, 4), with |φ| ≤ π. Its ρ is not the position unless φ is parallel to it."""
    R, position = checks.pose(T, "T")
    phi = log_so3(R)
    return np.concatenate([solve(_mean_rotation(phi), position), phi])


def _mean_rotation(phi: Array) -> Array:
    """∫₀¹ Exp(sφ) ds."""
    W, (_, second, third) = hat(phi), _coefficients(phi @ phi)
    return np.eye(3) + second * W + third * W @ W


def _coefficients(angle_squared: Any) -> list[Any]:
    """sin θ / θ, (1 − cos θ) / θ² and (θ − sin θ) / θ³."""
    small = angle_squared < SERIES_BELOW**2
    angle, square = np.sqrt(where(small, 1.0, angle_squared)), where(small, angle_squared, 0.0)
    closed = np.sin(angle) / angle, 2 * (np.sin(angle / 2) / angle) ** 2, (angle - np.sin(angle)) / angle**3
    return [
        where(small, sum((-square) ** k / factorial(2 * k + order) for k in range(SERIES_TERMS)), form)
        for order, form in enumerate(closed, start=1)
    ]


def _quaternion(R: Array) -> tuple[Any, Any]:
    """A positive multiple of R's quaternion (w, v), with w ≥ 0.

    Every row of 4 q qᵀ is a multiple of q. The one with the largest diagonal entry loses no digits.
    """
    trace, skew = np.trace(R), 2 * vee(R)
    rows = np.vstack([[1 + trace, *skew], np.column_stack([skew, R + R.T + (1 - trace) * np.eye(3)])])
    q, largest = rows[0], rows[0, 0]
    for i in (1, 2, 3):
        q, largest = where(rows[i, i] > largest, rows[i], q), np.maximum(rows[i, i], largest)
    q = where(q[0] < 0, -q, q)
    return q[0], q[1:]
