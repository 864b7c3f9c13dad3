"""Instrumental variables, with margins that hold when the residual is correlated from sample to sample."""

import numpy as np
from scipy.fft import dct
from scipy.special import stdtrit

from lib.dynamics import Array

REPLICAS = 16
"""The number of cosines from which a margin is estimated. More would assume a shorter memory in the residual."""


def projection(Y: Array, Z: Array) -> Array:
    """The part of each column of Y that the instruments Z account for. Both have one row for each equation."""
    size = np.linalg.norm(Z, axis=0)
    unit = Z / np.where(size > 0, size, np.inf)
    return unit @ np.linalg.lstsq(unit, Y, rcond=1e-9)[0]


def solve(Y: Array, y: Array, Z: Array, joints: int = 1) -> tuple[Array, Array]:
    """The p for which Y p − y is perpendicular to Z, and its 95 % margins. With Z = Y it is least squares.

    Y and Z are (k · joints, n), with independent columns. Their rows run through time, then joints.
    """
    size = np.linalg.norm(Z, axis=0)
    inverse = np.linalg.inv((Z / size).T @ (Y / size)) / np.outer(size, size)
    p = inverse @ (Z.T @ y)
    # The error of p is the sum of these contributions over time. Weighting them by a slow cosine gives a sum
    # with nearly the same variance, and different cosines give nearly independent ones.
    contributions = (Z * (Y @ p - y)[:, None]).reshape(-1, joints, len(p)).sum(axis=1) @ inverse.T
    replicas = np.sqrt(len(contributions)) * dct(contributions, norm="ortho", axis=0)[1 : REPLICAS + 1]
    return p, stdtrit(len(replicas), 0.975) * np.sqrt(np.mean(replicas**2, axis=0))
