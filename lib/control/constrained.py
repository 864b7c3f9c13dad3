"""A problem with constraints on the state, handed to a general solver."""

import warnings
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lib.control.constraints import constraint, peaks
from lib.control.errors import DivergedError, InfeasibleError
from lib.control.passes import Passes
from lib.control.plan import Plan
from lib.control.problem import Problem
from lib.control.scaling import Units, natural_units
from lib.control.transcription import Answer, Program
from lib.dynamics import Array, NotConvergedWarning, Output
from lib.dynamics.arrays import vector
from lib.dynamics.steps import ExplicitStep

MET = 1e-6
"""A constraint is met if its excess is below this share of its natural size, or below a looser tolerance."""

NUDGE = 1e-6
"""The share by which a guess is disturbed. A symmetric one would otherwise lead the solver to a saddle."""

RESCALINGS, TIGHTENINGS = 3, 12


class ConstrainedSolver:
    """`problem` with path(x, u, t) ≤ 0 throughout, and final(x, ·, t) ≤ 0 at the last node.

    Each may return several numbers. Building the solver is slow and calling it is quick. `solver` is "ipopt", or
    "fatrop", which suits long horizons. `tolerance` is relative.

    `path` is imposed at the nodes, and the motion of an `explicit_step` may break it between them. By default
    `between_nodes` is "check": `violation` is then the true excess, and such a plan is not `converged`. "enforce"
    tightens the constraint until it holds there too, and "ignore" solves and judges the discrete problem alone.
    """

    def __init__(
        self,
        problem: Problem,
        path: Output | None = None,
        final: Output | None = None,
        *,
        solver: str = "ipopt",
        tolerance: float = 1e-8,
        between_nodes: Literal["check", "enforce", "ignore"] = "check",
    ) -> None:
        if solver not in ("ipopt", "fatrop"):
            raise ValueError(f"There is no solver {solver!r}; choose 'ipopt' or 'fatrop'.")
        if between_nodes not in ("check", "enforce", "ignore"):
            raise ValueError(f"between_nodes is {between_nodes!r}; choose 'check', 'enforce' or 'ignore'.")
        if not 0 < tolerance < 1:
            raise ValueError(f"The tolerance is {tolerance!r}; give a share between 0 and 1.")
        self._problem, self._met = problem, max(MET, tolerance)
        self._path = None if path is None else constraint(problem, path, "The path constraint")
        self._final = (
            None if final is None else constraint(problem, final, "The final constraint", at_end=True)
        )
        self._between = between_nodes if isinstance(problem.step, ExplicitStep) else "ignore"
        inside = (0.25, 0.5, 0.75) if self._between == "enforce" else ()
        self._program = Program(problem, self._path, self._final, inside, solver, tolerance)

    def __call__(
        self,
        x0: ArrayLike,
        guess: ArrayLike | None = None,
        t0: float = 0.0,
        *,
        margin: float = 0.0,
        warn: bool = True,
    ) -> Plan:
        """Solve from the rollout of `guess`. Raises `InfeasibleError` if it ends with a constraint unmet.

        The plan stays inside each constraint by the share `margin` of its natural size. With `warn`, one that is
        not `converged` gives a `NotConvergedWarning`.
        """
        problem = self._problem
        start = vector(x0, problem.step.nx, "The initial state x0")
        first = Passes(problem, start, t0, False).rollout(problem.inputs(guess))
        if not np.isfinite(first.x).all():
            raise DivergedError("The first guess gives a motion that is not finite. Give one that is.")

        answer, units = self._solve_in_natural_units(first.x, first.u, t0, margin)
        if answer.message == "Diverging_Iterates":
            raise DivergedError("The cost seems to have no minimum: the solver's motions grow without bound.")
        if not answer.relative_miss < 10 * self._met:
            raise InfeasibleError(
                f"No motion from x0={start} was found that meets the constraints; the last try misses by "
                f"{answer.miss:.3g} ({answer.message}). Lengthen the horizon, loosen them, or try another guess."
            )
        if self._between == "enforce":
            answer = self._tighten(answer, start, t0, units, margin)

        excess = self._excess(answer, t0, units)
        violation, status, advice = float(np.max(excess, initial=answer.miss)), "converged", ""
        if not answer.success:
            status, advice = "stalled", f"It stopped with {answer.message}. Try another guess."
        elif not (excess <= self._met * units.constraints).all():
            status = "broken between nodes"
            advice = f"The path constraint reaches {violation:.3g} there. "
            if self._between == "check":
                advice += "Pass between_nodes='enforce' to hold it, or 'ignore' if only the nodes matter."
            else:
                advice += "Shorten the step, and check that the start itself meets it."
        if warn and status != "converged":
            warnings.warn(
                f"The solver did not converge ({status}). {advice}", NotConvergedWarning, stacklevel=2
            )
        return Plan(status, answer.cost, violation, answer.x, answer.u)

    def _solve_in_natural_units(self, x: Array, u: Array, t0: float, margin: float) -> tuple[Answer, Units]:
        """The guess suggests the units. If the answer turns out to be of quite another size, solve again in its."""
        start, kept = x[0], None
        units = natural_units(self._problem, x, u, t0, self._path, self._final)
        u = u + NUDGE * units.u * np.random.default_rng(0).uniform(-1, 1, u.shape)
        for _ in range(RESCALINGS):
            answer = self._program.solve(x, u, start, t0, units, self._margins(units, margin))
            if kept is None or answer.success or not kept[0].success:
                kept = answer, units
            x, u = answer.x, answer.u
            better = natural_units(self._problem, x, u, t0, self._path, self._final)
            ratios = np.hstack(better) / np.hstack(units)
            if ratios.min() > 0.01 and (answer.success or ratios.max() < 100):
                break
            units = better
        assert kept is not None
        return kept

    def _margins(self, units: Units, margin: float) -> Array:
        return np.tile(margin * units.constraints, (self._problem.steps + 1, 1))

    def _excess(self, answer: Answer, t0: float, units: Units) -> Array:
        """By how much each constraint is exceeded during each step, as far as that is checked: (N, constraints)."""
        excess = np.zeros((self._problem.steps, len(units.constraints)))
        if self._path is not None and self._between != "ignore":
            excess[:, : self._path.size] = np.maximum(
                peaks(self._problem, self._path, answer.x, answer.u, t0), 0
            )
        return excess

    def _tighten(self, answer: Answer, start: Array, t0: float, units: Units, margin: float) -> Answer:
        """Back away from the constraint, in each step that still breaks it between the imposed instants."""
        margins = self._margins(units, margin)
        for _ in range(TIGHTENINGS):
            excess = self._excess(answer, t0, units)
            broken = excess > self._met * units.constraints
            if not broken.any():
                break
            wanted = np.where(broken, 2 * margins[:-1] + excess, 0)
            margins[:-1] = np.maximum(margins[:-1], wanted)
            margins[1:-1] = np.maximum(margins[1:-1], wanted[:-1])
            tighter = self._program.solve(answer.x, answer.u, start, t0, units, margins)
            if not tighter.success:
                break
            answer = tighter
        return answer
