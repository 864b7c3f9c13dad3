"""Simulate a rigid body by Moser–Veselov steps, under torques at the nodes or under a sampled controller."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, NotConvergedWarning
from lib.dynamics.arrays import vector
from lib.dynamics.scan import Scan
from lib.rigid_body import checks
from lib.rigid_body.moser_veselov import recorded_step

MAX_STEPS = 5_000_000
MAX_NEWTON_ITERS = 100

TorqueFunction = Callable[[float, Array, Array, Array, Any], ArrayLike]


@dataclass(frozen=True)
class SolverInfo:
    """One entry for each step, describing the last Newton iterate. Nothing after a false flag can be trusted.

    `residual_norm` is the length of vee(F J_d − J_d Fᵀ) − h π½, in kg·m². `converged` says that it is at most the
    tolerance times the length of h π½; the whole budget is spent either way.
    """

    converged: np.ndarray
    residual_norm: Array


def simulate_rigid_body(
    R0: ArrayLike,
    pi0: ArrayLike,
    J: ArrayLike,
    body_torques: ArrayLike,
    dt: ArrayLike,
    newton_iters: int = 8,
    tolerance: float = 1e-10,
    *,
    warn: bool = True,
) -> tuple[Array, Array, SolverInfo]:
    """Attitudes (steps + 1, 3, 3), body momenta (steps + 1, 3) and the solver's report.

    `body_torques` (steps + 1, 3) are values at the nodes, and step k uses rows k and k + 1. `dt` is one interval,
    or one for each step. With J_d = ½ tr(J) I − J and π½ = π + (h/2) τₖ, a step solves F J_d − J_d Fᵀ = h π̂½, and
    sets R⁺ = RF and π⁺ = Fᵀπ½ + (h/2) τₖ₊₁.

    A step whose solve fails is still taken, and is flagged. With `warn`, a run that has any such steps gives one
    `NotConvergedWarning`.
    """
    start, inertia, step = _prepare(R0, pi0, J, newton_iters, tolerance)
    torques = _nodal_torques(body_torques)
    rows = np.column_stack([torques[:-1], torques[1:], _intervals(dt, len(torques) - 1)])
    states, lengths = step(start, rows, inertia)
    Rs, pis = _unpack(np.vstack([start, states]))
    return Rs, pis, _report(lengths, tolerance, warn)


def simulate_controlled_rigid_body(
    R0: ArrayLike,
    pi0: ArrayLike,
    J: ArrayLike,
    torque_fn: TorqueFunction,
    torque_params: Any,
    dt: ArrayLike,
    steps: int,
    newton_iters: int = 8,
    tolerance: float = 1e-10,
    *,
    warn: bool = True,
) -> tuple[Array, Array, Array, SolverInfo]:
    """Attitudes (steps + 1, 3, 3), body momenta (steps + 1, 3), applied torques (steps, 3) and the report.

    `torque_fn(t, R, pi, J, torque_params)` is called once at the start of each interval, with t the sum of the
    earlier intervals. Its value is held in body coordinates until the next, so it enters both half kicks.
    If an unstable loop overflows, the rest of the run is NaN, with its flags false. With `warn`, a run with
    any false flag gives one `NotConvergedWarning`.
    """
    start, inertia, step = _prepare(R0, pi0, J, newton_iters, tolerance)
    intervals = _intervals(dt, steps)
    states, torques, lengths = (np.full(shape, np.nan) for shape in [(steps + 1, 12), (steps, 3), (steps, 2)])
    states[0], t = start, 0.0
    for k, h in enumerate(intervals.tolist()):
        if not np.abs(states[k]).max() < 1e100:
            break
        # Copies, so that a controller which works in place cannot change the history.
        R, pi = states[k, :9].reshape(3, 3).copy(), states[k, 9:].copy()
        torques[k] = vector(
            torque_fn(t, R, pi, inertia.copy(), torque_params), 3, f"The torque from torque_fn at t={t:g}"
        )
        following, measured = step(states[k], np.array([[*torques[k], *torques[k], h]]), inertia)
        states[k + 1], lengths[k], t = following[0], measured[0], t + h
    Rs, pis = _unpack(states)
    return Rs, pis, torques, _report(lengths, tolerance, warn)


def _prepare(
    R0: ArrayLike, pi0: ArrayLike, J: ArrayLike, newton_iters: int, tolerance: float
) -> tuple[Array, Array, Scan]:
    if not isinstance(newton_iters, int | np.integer) or not 0 <= newton_iters <= MAX_NEWTON_ITERS:
        raise ValueError(
            f"newton_iters is {newton_iters!r}; give a whole number from 0 to {MAX_NEWTON_ITERS}."
        )
    if not 0 <= tolerance < np.inf:
        raise ValueError(f"The tolerance is {tolerance!r}; give a finite number, zero or more.")
    start = np.concatenate([checks.rotation(R0, "R0").ravel(), vector(pi0, 3, "The momentum pi0")])
    return start, checks.inertia(J), recorded_step(int(newton_iters))


def _nodal_torques(body_torques: ArrayLike) -> Array:
    wanted = "give one row of three for each node, shape (steps + 1, 3)"
    try:
        torques = np.asarray(body_torques, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"body_torques is not an array of numbers; {wanted}.") from error
    if torques.ndim != 2 or torques.shape[1] != 3 or not len(torques):
        raise ValueError(f"body_torques has shape {torques.shape}; {wanted}.")
    if not np.isfinite(torques).all():
        raise ValueError("body_torques holds NaN or infinity; every torque must be a finite number.")
    return torques


def _intervals(dt: ArrayLike, steps: int) -> Array:
    if not isinstance(steps, int | np.integer) or not 0 <= steps <= MAX_STEPS:
        raise ValueError(f"There are {steps!r} steps; give a whole number from 0 to {MAX_STEPS:,}.")
    h = np.asarray(dt, dtype=float)
    if h.shape not in ((), (steps,)):
        raise ValueError(
            f"dt has shape {h.shape}, for {steps} steps. Give one number, or one interval for each step; "
            "torques at the nodes have the shape (steps + 1, 3)."
        )
    if (bad := h[~((h > 0) & np.isfinite(h))]).size:
        raise ValueError(f"dt holds the step {bad[0]:g}; every step must be positive and finite.")
    return np.broadcast_to(h, steps)


def _unpack(states: Array) -> tuple[Array, Array]:
    return states[:, :9].reshape(-1, 3, 3).copy(), states[:, 9:].copy()


def _report(lengths: Array, tolerance: float, warn: bool) -> SolverInfo:
    residual, impulse = lengths.T
    converged = np.isfinite(residual) & (residual <= tolerance * impulse)
    if warn and not converged.all():
        warnings.warn(
            f"Newton's method did not solve {np.sum(~converged)} of the {len(converged)} steps, so the motion is "
            f"wrong from step {np.argmin(converged)} on. Shorten dt until dt·|ω| is well below 1, or allow more "
            "newton_iters. To study failed steps, pass warn=False and read info.converged.",
            NotConvergedWarning,
            stacklevel=3,
        )
    return SolverInfo(converged, residual.copy())
