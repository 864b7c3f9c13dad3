"""One Moser–Veselov step, written in NumPy so that it can be recorded.

With the Cayley parameter f, F = I + 2(f̂ + f̂²)/(1 + f·f), the equation F J_d − J_d Fᵀ = h π̂½ becomes
2(Jf + f × Jf) = (1 + f·f) h π½. Any f gives a rotation, so even a failed solve stays on the group.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from lib.dynamics import solve, where
from lib.dynamics.scan import Scan
from lib.rigid_body.groups import hat

LARGEST_CAYLEY = 1e6
"""A Newton iterate beyond this, or NaN, is discarded. It would be a turn within 2e-6 rad of π."""


@lru_cache(maxsize=64)  # A sweep over more budgets than this would record the step anew at every call.
def recorded_step(newton_iters: int) -> Scan:
    """Carries (R, π), takes a row (τ at the start, τ at the end, h) and the flat J.

    It outputs the lengths of the residual and of h π½, both in kg·m².
    """

    def body(state: Any, row: Any, J: Any) -> tuple[Any, Any]:
        R, pi, h = state[:9].reshape(3, 3), state[9:], row[6]
        half = pi + h / 2 * row[:3]
        F, residual = _turn(J.reshape(3, 3), h * half, newton_iters)
        following = np.concatenate([(R @ F).ravel(), F.T @ half + h / 2 * row[3:6]])
        return following, [residual, h * np.sqrt(half @ half)]

    return Scan(body, carry=12, row=7, shared=9)


def _turn(J: Any, impulse: Any, newton_iters: int) -> tuple[Any, Any]:
    """F, and the length of vee(F J_d − J_d Fᵀ) − `impulse`."""

    def defect(f: Any) -> Any:
        return 2 * (J @ f + hat(f) @ (J @ f)) - (1 + f @ f) * impulse

    f = solve(J, impulse) / 2
    for _ in range(newton_iters):
        slope = 2 * (J + hat(f) @ J - hat(J @ f) - np.outer(impulse, f))
        trial = f - solve(slope, defect(f))
        f = where(trial @ trial < LARGEST_CAYLEY**2, trial, f)
    W, left = hat(f), defect(f) / (1 + f @ f)
    return np.eye(3) + 2 * (W + W @ W) / (1 + f @ f), np.sqrt(left @ left)
