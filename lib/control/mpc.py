"""Model predictive control that always has an admissible input ready."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lib.control.constrained import MET, ConstrainedSolver
from lib.control.constraints import constraint
from lib.control.ddp import Iterate, Solution, optimise
from lib.control.errors import DivergedError, InfeasibleError
from lib.control.passes import Motion, Passes
from lib.control.plan import Plan
from lib.control.problem import Problem
from lib.dynamics import Array, NonFiniteError, NotConvergedWarning, Output
from lib.dynamics.arrays import vector


@dataclass(frozen=True)
class Decision:
    """The input `u` (m,) to apply now, which is the first of `inputs` (N, m), and the plan that it comes from.

    `status` is the solver's, or "fallback" if the plan is just the previous one shifted, "held back by the terminal
    set" or "outside the terminal set". If the shifted plan diverges, `plan` is None and `cost` is infinite.
    """

    u: Array
    cost: float
    status: str
    in_terminal_set: bool
    inputs: Array = field(repr=False)
    plan: Plan | None = field(repr=False)

    @property
    def converged(self) -> bool:
        """Whether the plan is a local minimum that ends in the terminal set."""
        return self.status == "converged"

    @property
    def x(self) -> Array | None:
        """The planned states, shape (N + 1, n), or None if the plan diverges."""
        return None if self.plan is None else self.plan.x

    states = x


class MPC:
    """Call `start` once, and then the controller itself with the measured state at every step.

    Each call shifts the last plan by a step, appends `terminal_control(x)` at its final state (or repeats its last
    input), and spends the budget on improving that. `terminal_set(x, u, t) ≤ 0` defines the set. Of the plans
    tried, the cheapest that ends in it is kept. If none does, or the minimum lies outside it, IPOPT imposes the set,
    unless the budget is in `seconds` or is zero. With `warn`, each loss of the set gives a `NotConvergedWarning`.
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
        warn: bool = True,
    ) -> None:
        if terminal_set is not None and terminal_control is None:
            raise ValueError(
                "A terminal set needs a terminal_control(x), which keeps the shifted plan inside it."
            )
        self.iterations, self.seconds, self.method, self.warn = iterations, seconds, method, warn
        self._control, self._set = terminal_control, None
        if terminal_set is not None:
            self._set = constraint(problem, terminal_set, "terminal_set", at_end=True)
        self.problem = problem
        self._guess: Array | None = None
        self._was_in_set = True

    @property
    def problem(self) -> Problem:
        """What is solved at each step. Assign a copy from `with_params` or `with_limits` to change it under way."""
        return self._problem

    @problem.setter
    def problem(self, problem: Problem) -> None:
        self._problem = problem
        self._set = None if self._set is None else problem.bind(self._set, "terminal_set")
        self._solver: ConstrainedSolver | None = None

    def start(self, x0: ArrayLike, guess: ArrayLike | None = None, t: float = 0.0) -> Decision:
        """Make the first plan, with no budget. Raises `InfeasibleError` if none is found that ends in the set."""
        self._guess = None
        first = optimise(self.problem, x0, guess, method=self.method, t0=t, warn=False)
        plan = self._plan(first.history[-1], first.status, t)
        if plan.violation > 0:
            forced = self._force_into_set(first, t)
            if forced is None:
                raise InfeasibleError(
                    "No first plan was found that ends in the terminal set. Lengthen the horizon."
                )
            plan = forced
        if self.warn and not plan.converged:
            message = f"The first plan did not converge ({plan.status}). Try another guess."
            warnings.warn(message, NotConvergedWarning, stacklevel=2)
        self._guess, self._was_in_set = plan.u, True
        return _decision(plan)

    def __call__(self, x: ArrayLike, t: float = 0.0, *, iterations: int | None = None) -> Decision:
        """Decide the input for the state x at the time t. `iterations` replaces the budget for this step."""
        if self._guess is None:
            raise RuntimeError("There is no plan yet. Call start(x0) before the first step.")
        state = vector(x, self.problem.step.nx, "The measured state x")
        budget = self.iterations if iterations is None else iterations
        guess = np.clip(self._guess, self.problem.lower, self.problem.upper)
        try:
            result = optimise(
                self.problem,
                state,
                guess,
                method=self.method,
                iterations=budget,
                seconds=self.seconds,
                t0=t,
                warn=False,
            )
        except (DivergedError, NonFiniteError):
            decision = Decision(guess[0], np.inf, "fallback", False, guess, None)
        else:
            decision = _decision(self._choose(result, t, may_force=budget > 0 and self.seconds == np.inf))
        was_in_set, self._was_in_set = self._was_in_set, decision.in_terminal_set
        self._guess = self._shifted(decision)
        if self.warn and was_in_set and not decision.in_terminal_set:
            fault = (
                "The plan diverges"
                if decision.plan is None
                else "No plan was found that ends in the terminal set"
            )
            warnings.warn(
                f"{fault} from x={state}. The input is within its limits, but nothing is guaranteed until "
                "in_terminal_set is true again. Lengthen the horizon, or allow a larger budget.",
                NotConvergedWarning,
                stacklevel=2,
            )
        return decision

    def _choose(self, result: Solution, t: float, may_force: bool) -> Plan:
        """The cheapest plan that ends in the set; failing that, the cheapest of all."""
        improved = result.converged or result.iterations > 0
        best = self._plan(result.history[-1], result.status if improved else "fallback", t)
        if best.violation == 0:
            return best
        arriving = [
            plan
            for k, iterate in enumerate(result.history[:-1])
            if (
                plan := self._plan(iterate, "held back by the terminal set" if k else "fallback", t)
            ).violation
            == 0
        ]
        if may_force and (result.converged or not arriving) and (forced := self._force_into_set(result, t)):
            arriving.append(forced)
        if arriving:
            return min(arriving, key=lambda plan: plan.cost)
        return self._plan(result.history[-1], "outside the terminal set" if improved else "fallback", t)

    def _force_into_set(self, free: Solution, t: float) -> Plan | None:
        """The plan that IPOPT finds with the set as a constraint, or None if it finds none."""
        self._solver = self._solver or ConstrainedSolver(self.problem, final=self._set)
        try:
            found = self._solver(free.x[0], free.u, t, margin=MET / 10, warn=False)
        except (InfeasibleError, DivergedError):
            return None
        plan = self._plan(Passes(self.problem, free.x[0], t, False).rollout(found.u), found.status, t)
        return plan if plan.violation == 0 else None

    def _plan(self, motion: Motion | Iterate, status: str, t: float) -> Plan:
        """Its violation is how far it ends outside the set."""
        excess = 0.0
        if self._set is not None:
            excess = float(self._set(motion.x[-1], None, self.problem.times(t)[-1]).max(initial=0))
        return Plan(status, motion.cost, excess, motion.x, motion.u)

    def _shifted(self, decision: Decision) -> Array:
        last = decision.inputs[-1]
        if self._control and decision.x is not None:
            last = vector(self._control(decision.x[-1]), len(last), "The terminal control")
        return np.vstack([decision.inputs[1:], last])


def _decision(plan: Plan) -> Decision:
    return Decision(plan.u[0], plan.cost, plan.status, plan.violation == 0, plan.u, plan)
