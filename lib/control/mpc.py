"""Model predictive control that always has an admissible input ready."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_discrete_are

from lib.control.checks import weight
from lib.control.constrained import ConstrainedSolver
from lib.control.ddp import Iterate, optimise
from lib.control.errors import DivergedError, InfeasibleError
from lib.control.problem import Problem
from lib.dynamics import Array, Differentiable, NonFiniteError, Output, Step
from lib.dynamics.arrays import vector


@dataclass(frozen=True)
class Decision:
    """The input `u` (m,) to apply now, from the plan `inputs` (N, m), which gives `states` (N + 1, n) and `cost`.

    `status` is the solver's, or "fallback" if the plan is just the previous one shifted. `in_terminal_set` says
    whether the plan ends in the set. If the shifted plan diverges, `states` is None and `cost` is infinite.
    """

    u: Array
    cost: float
    status: str
    in_terminal_set: bool
    inputs: Array = field(repr=False)
    states: Array | None = field(repr=False)


class MPC:
    """Call `start` once, and then the controller itself with the measured state at every step.

    Each call shifts the last plan by a step, appends `terminal_control(x)` at its final state (or repeats its last
    input), and spends the budget on improving that. `terminal_set(x, u, t) ≤ 0` defines the set. Of the plans
    tried, the cheapest that ends in it is kept; if none does, the cheapest of all.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        iterations: int = 5,
        seconds: float = np.inf,
        terminal_control: Callable[[Array], ArrayLike] | None = None,
        terminal_set: Output | None = None,
        method: Literal["ilqr", "ddp"] = "ilqr",
    ) -> None:
        self.problem, self.iterations, self.seconds, self.method = problem, iterations, seconds, method
        if terminal_set is not None and terminal_control is None:
            raise ValueError(
                "A terminal set needs a terminal_control(x), which keeps the shifted plan inside it."
            )
        if not isinstance(terminal_set, Differentiable | None):
            with np.errstate(all="ignore"):
                probe = terminal_set(np.zeros(problem.step.nx), np.zeros(problem.step.nu), 0.0)
            if np.asarray(probe).dtype == bool:
                raise TypeError(
                    "terminal_set returns True or False. Return a number that is at most zero inside the set, "
                    "such as e @ P @ e - level."
                )
            terminal_set = Differentiable(terminal_set, problem.step.nx, problem.step.nu)
        self._control, self._set = terminal_control, terminal_set
        self._guess: Array | None = None

    def start(self, x0: ArrayLike, guess: ArrayLike | None = None, t: float = 0.0) -> Decision:
        """Make the first plan, with no budget. Raises `InfeasibleError` if none is found that ends in the set."""
        self._guess = None
        first = optimise(self.problem, x0, guess, method=self.method, t0=t)
        plan, status = first.history[-1], str(first.status)
        if self._set is not None and not self._arrives(plan, t):
            inside = self._set

            def with_margin(x: Array, u: Array, t: float) -> Array:
                return inside.replay(x, u, t, inside.params.values()) + 1e-6

            found = ConstrainedSolver(self.problem, final=with_margin)(x0, first.u, t)
            plan = optimise(self.problem, x0, found.u, iterations=0, t0=t, warn=False).history[0]
            status = "converged" if found.converged else "stalled"
            if not self._arrives(plan, t):
                raise InfeasibleError(
                    "No first plan was found that ends in the terminal set. Lengthen the horizon."
                )
        self._guess = plan.u
        return Decision(plan.u[0], plan.cost, status, True, plan.u, plan.x)

    def __call__(self, x: ArrayLike, t: float = 0.0, *, iterations: int | None = None) -> Decision:
        """Decide the input for the state x at the time t. `iterations` replaces the budget for this step."""
        if self._guess is None:
            raise RuntimeError("There is no plan yet. Call start(x0) before the first step.")
        state = vector(x, self.problem.step.nx, "The measured state x")
        budget = self.iterations if iterations is None else iterations
        try:
            result = optimise(
                self.problem,
                state,
                self._guess,
                method=self.method,
                iterations=budget,
                seconds=self.seconds,
                t0=t,
                warn=False,
            )
        except (DivergedError, NonFiniteError):
            decision = Decision(self._guess[0], np.inf, "fallback", False, self._guess, None)
        else:
            arriving = next((plan for plan in reversed(result.history) if self._arrives(plan, t)), None)
            plan = arriving or result.history[-1]
            if plan is result.history[-1] and (result.converged or result.iterations):
                status = str(result.status)
            else:
                status = "fallback" if plan is result.history[0] else "held back by the terminal set"
            decision = Decision(plan.u[0], plan.cost, status, arriving is not None, plan.u, plan.x)
        self._guess = self._shifted(decision)
        return decision

    def _arrives(self, plan: Iterate, t: float) -> bool:
        end = t + self.problem.steps * self.problem.step.h
        return self._set is None or bool((self._set(plan.x[-1], None, end) <= 0).all())

    def _shifted(self, decision: Decision) -> Array:
        last = decision.inputs[-1]
        if self._control and decision.states is not None:
            last = vector(self._control(decision.states[-1]), len(last), "The terminal control")
        return np.vstack([decision.inputs[1:], np.clip(last, self.problem.lower, self.problem.upper)])


def terminal_lqr(step: Step, target: ArrayLike, Q: ArrayLike, R: ArrayLike) -> tuple[Array, Array]:
    """P (n, n) and K (m, n) of the infinite-horizon regulator for `step`, at a `target` that needs no input."""
    goal = vector(target, step.nx, "The target")
    if not np.allclose(step(goal), goal, rtol=1e-9, atol=1e-9):
        raise ValueError(
            "The target is not an equilibrium with zero input. Measure the input from its holding value."
        )
    (A, B), effort = step.jacobians(goal), weight(R, step.nu, "R", definite=True)
    try:
        P = solve_discrete_are(A, B, weight(Q, step.nx, "Q"), effort)
    except np.linalg.LinAlgError as error:
        raise InfeasibleError(
            "No feedback stabilises the target: the input misses a mode that does not decay."
        ) from error
    return P, np.linalg.solve(effort + B.T @ P @ B, B.T @ P @ A).astype(float)
