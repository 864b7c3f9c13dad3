"""One solver for iLQR and full DDP."""

import time
import warnings
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lib.control.errors import DivergedError
from lib.control.passes import Motion, Passes, Policy
from lib.control.problem import Problem
from lib.dynamics import Array
from lib.dynamics.arrays import vector

SUFFICIENT = 0.1
"""The share of the predicted decrease that a step must deliver."""

SHORTEST_STEP, LONGEST_STEP = 2.0**-10, 4.0
MU_LEAST, MU_MOST, MU_FACTOR = 1e-6, 1e12, 1.6

Status = Literal["converged", "stalled", "out of iterations", "out of time"]


class NotConvergedWarning(RuntimeWarning):
    """The solver stopped at a plan that is admissible, and not stationary."""


class Iterate(NamedTuple):
    """A motion, and the step α and regularisation μ that led to it. Both are zero for the first guess."""

    x: Array
    u: Array
    cost: float
    alpha: float
    mu: float


@dataclass(frozen=True)
class Solution:
    """States `x` (N + 1, n), inputs `u` (N, m) and gains `K` (N, m, n), for feedback u = uₖ − Kₖ(x − xₖ).

    `stationarity` is the largest |q_u| that no limit absorbs, in cost per unit of input, or infinity if it
    was not evaluated; `K` is then zero. `violation` is the largest excess over an input limit. The states
    are a rollout, so the dynamics hold exactly. `history` starts with the first guess.
    """

    status: Status
    cost: float
    stationarity: float
    violation: float
    x: Array = field(repr=False)
    u: Array = field(repr=False)
    K: Array = field(repr=False)
    history: tuple[Iterate, ...] = field(repr=False)

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    @property
    def iterations(self) -> int:
        """The number of accepted steps."""
        return len(self.history) - 1


def optimise(
    problem: Problem,
    x0: ArrayLike,
    guess: ArrayLike | None = None,
    *,
    method: Literal["ilqr", "ddp"] = "ilqr",
    tolerance: float = 1e-6,
    iterations: int = 500,
    seconds: float = np.inf,
    t0: float = 0.0,
    stretch: bool = True,
    warn: bool = True,
) -> Solution:
    """Improve the inputs `guess` (zero by default, and clipped to the limits) towards a local minimum.

    It has converged when `stationarity` is at most `tolerance`. Otherwise it returns the best plan found and,
    with `warn`, raises a `NotConvergedWarning`. `seconds` is checked before each pass, so it may overrun by one.

    With `stretch`, iLQR may take steps longer than α = 1 near a minimum, which saves about half its iterations.
    """
    if method not in ("ilqr", "ddp"):
        raise ValueError(f"There is no method {method!r}; choose 'ilqr' or 'ddp'.")
    if not (tolerance > 0 and iterations >= 0 and seconds >= 0):
        raise ValueError("Give a positive tolerance, and iterations and seconds of zero or more.")
    deadline = time.perf_counter() + seconds
    passes = Passes(problem, vector(x0, problem.step.nx, "The initial state x0"), t0, method == "ddp")
    motion = passes.rollout(problem.inputs(guess))
    if not np.isfinite(motion.cost):
        raise DivergedError(
            "The first guess gives a motion or a cost that is not finite. Give a guess that stays bounded and "
            "inside any barrier, or shorten the horizon or the step."
        )
    history = [Iterate(*motion, 0.0, 0.0)]
    with np.errstate(all="ignore"):  # A trial that overflows is simply rejected.
        status, policy = _descend(
            passes, history, tolerance, iterations, deadline, stretch and method == "ilqr"
        )

    x, u, cost, _, _ = history[-1]
    K, stationarity = (
        (policy.K, policy.stationarity) if policy else (np.zeros((*u.shape, x.shape[1])), np.inf)
    )
    if warn and status != "converged":
        advice = {
            "stalled": "No step lowers the cost. It may have a kink, a saddle or no minimum: try another guess.",
            "out of iterations": "Allow more iterations, or pass this result's u as the guess.",
            "out of time": "Allow more seconds, or pass this result's u as the guess.",
        }[status]
        message = f"The solver did not converge ({status}; stationarity {stationarity:.2g}). {advice}"
        warnings.warn(message, NotConvergedWarning, stacklevel=2)
    violation = float(np.max([problem.lower - u, u - problem.upper], initial=0))
    return Solution(status, cost, stationarity, violation, x, u, K, tuple(history))


def _descend(
    passes: Passes, history: list[Iterate], tolerance: float, iterations: int, deadline: float, stretch: bool
) -> tuple[Status, Policy | None]:
    """Append to `history` until there is a reason to stop. The policy is that about its last motion."""
    mu, factor, policy, first = 0.0, 1.0, None, 1.0
    while mu <= MU_MOST:
        if time.perf_counter() >= deadline:
            return "out of time", policy
        motion = Motion(*history[-1][:3])
        policy = passes.backward(motion, mu)
        if policy and policy.stationarity <= tolerance:
            # Without μ the quadratic model must have a minimum here too; a trace of μ admits a flat one.
            plain = (passes.backward(motion, 0.0) or passes.backward(motion, MU_LEAST)) if mu else policy
            return ("converged", policy._replace(K=plain.K)) if plain else ("stalled", policy)
        if policy and len(history) > iterations:
            return "out of iterations", policy
        if policy and (found := _line_search(passes, motion, policy, first, deadline)):
            history.append(Iterate(*found[0], found[1], mu))
            first = _next_step(motion, policy, *found) if stretch and not mu and found[1] >= first else 1.0
            factor = min(factor, 1.0) / MU_FACTOR
            mu, policy = (mu * factor if mu * factor > MU_LEAST else 0.0), None
        else:
            factor = max(factor, 1.0) * MU_FACTOR
            mu = max(mu * factor, MU_LEAST)
    return "stalled", policy


def _line_search(
    passes: Passes, motion: Motion, policy: Policy, alpha: float, deadline: float
) -> tuple[Motion, float] | None:
    rounding = 1e-14 * abs(motion.cost)
    while alpha >= SHORTEST_STEP and time.perf_counter() < deadline:
        predicted = min(alpha, 1) * policy.slope + min(alpha, 1) ** 2 * policy.curvature / 2
        trial = passes.forward(motion, policy, alpha)
        # Close to a minimum the decrease is lost in rounding, and the full step is taken on trust.
        slack = rounding if alpha == 1 else 0.0
        if predicted < 0 and -np.inf < trial.cost - motion.cost <= SUFFICIENT * predicted + slack:
            return trial, alpha
        alpha = 1.0 if alpha > 1 else alpha / 2
    return None


def _next_step(old: Motion, policy: Policy, new: Motion, alpha: float) -> float:
    """The α that would have been best this time, by a parabola through what happened (Barzilai and Borwein).

    iLQR misjudges the curvature in much the same way from one pass to the next.
    """
    curvature = 2 * (new.cost - old.cost - alpha * policy.slope) / alpha**2
    close = 1e-12 * abs(old.cost) < -policy.slope < 1e-2 * abs(old.cost)
    return float(np.clip(-policy.slope / curvature, 1, LONGEST_STEP)) if close and curvature > 0 else 1.0
