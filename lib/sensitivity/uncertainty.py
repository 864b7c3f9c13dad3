"""The covariance of the state, to first order in the uncertainty."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, ShapeError, Trajectory
from lib.dynamics.arrays import vector
from lib.sensitivity.history import History, solve_along, span_of
from lib.sensitivity.switching import Jump, jumps
from lib.sensitivity.variations import Variation


def covariance(
    reference: Trajectory,
    variations: Sequence[Variation] = (),
    coefficients: ArrayLike | None = None,
    *,
    initial: ArrayLike | None = None,
    noise: ArrayLike | None = None,
) -> History:
    """P(t), shape (nx, nx): the sum of up to three independent sources.

    - Random amplitudes of k first `variations`, with covariance `coefficients` (k, k): Σᵢⱼ Cᵢⱼ ηᵢ ηⱼᵀ.
    - A start with covariance `initial` (nx, nx): Φ P₀ Φᵀ.
    - White input noise of intensity `noise` (nu, nu), in input units² × seconds: Ṗ = AP + PAᵀ + B W Bᵀ.
    """
    span, model = span_of(reference), reference.model
    if not all(isinstance(eta, Variation) and eta.reference is reference for eta in variations):
        raise ValueError("Each of the variations must be a first_variation of this same reference.")
    if variations and coefficients is None:
        raise ValueError("Give coefficients, the covariance matrix of the variations' amplitudes.")
    C = _covariance_matrix(coefficients, len(variations), "coefficients")
    P0, W = _covariance_matrix(initial, model.nx, "initial"), _covariance_matrix(noise, model.nu, "noise")
    crossed = jumps(reference, model, inputs=bool(W.any()))
    for jump in crossed:
        jump.require_density()

    def rate(t: float, P: Array) -> Array:
        A, B = model.jacobians(*reference.arguments(model, t))
        return A @ P + P @ A.T + B @ W @ B.T

    def across(jump: Jump, P: Array) -> Array:
        return jump.saltation @ P @ jump.saltation.T

    resets = {jump.time: partial(across, jump) for jump in crossed}
    spread = solve_along(reference, rate, P0, span, resets=resets) if P0.any() or W.any() else lambda t: P0

    def total(t: float) -> Array:
        rows = np.reshape([eta(t) for eta in variations], (-1, model.nx))
        P = spread(t) + rows.T @ C @ rows
        return (P + P.T) / 2

    return History(span, total)


def _covariance_matrix(value: ArrayLike | None, n: int, name: str) -> Array:
    if value is None:
        return np.zeros((n, n))
    matrix = np.atleast_2d(np.array(value, dtype=float))
    if matrix.shape != (n, n):
        raise ShapeError(f"{name} has shape {np.shape(value)}; give a covariance matrix of shape {(n, n)}.")
    # Tested as correlations, so that a small variance beside a large one counts as much.
    deviations = np.sqrt(np.abs(np.diag(vector(matrix.ravel(), n * n, name).reshape(n, n))))
    deviations[deviations == 0] = deviations.max() or 1.0
    scaled = matrix / np.outer(deviations, deviations)
    if np.abs(scaled - scaled.T).max() > 1e-8 or np.linalg.eigvalsh(scaled)[0] < -1e-8:
        raise ValueError(f"{name} is not a covariance: make it symmetric, with no negative eigenvalue.")
    return matrix
