"""A problem with constraints on the state, handed to a general solver with every state as an unknown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import casadi as ca
import numpy as np
from numpy.typing import ArrayLike

from lib.control.errors import DivergedError, InfeasibleError
from lib.control.problem import Problem
from lib.dynamics import Array, Differentiable, NonFiniteError, Output, march
from lib.dynamics.arrays import vector
from lib.dynamics.symbols import expression, symbols


@dataclass(frozen=True)
class ConstrainedSolution:
    """States `x` (N + 1, n) and inputs `u` (N, m). `violation` is the largest defect or excess of a constraint."""

    converged: bool
    status: str
    cost: float
    violation: float
    x: Array = field(repr=False)
    u: Array = field(repr=False)


class ConstrainedSolver:
    """`problem` with path(x, ·, t) ≤ 0 at every node after the first, and final(x, ·, t) ≤ 0 at the last.

    Each may return several numbers, and is given u = 0. Nothing is imposed between the nodes. Building the
    solver is slow and calling it is quick. `solver` is "ipopt", or "fatrop", which suits long horizons.
    """

    def __init__(
        self,
        problem: Problem,
        path: Output | None = None,
        final: Output | None = None,
        *,
        solver: str = "ipopt",
        tolerance: float = 1e-8,
    ) -> None:
        if solver not in ("ipopt", "fatrop"):
            raise ValueError(f"There is no solver {solver!r}; choose 'ipopt' or 'fatrop'.")
        self._problem = problem
        n, m, N = problem.step.nx, problem.step.nu, problem.steps
        F, L, phi, along, at_end = (_function(g, n, m) for g in (*problem.parts, path, final))
        start, t0 = ca.SX.sym("start", n), ca.SX.sym("t0")
        unknowns = ca.SX.sym("z", N * (n + m) + n)
        x = [unknowns[k * (n + m) : k * (n + m) + n] for k in range(N + 1)]
        u = [unknowns[k * (n + m) + n : (k + 1) * (n + m)] for k in range(N)]
        t = [t0 + k * problem.step.h for k in range(N + 1)]
        # Stage by stage, which is the order that fatrop needs.
        rows = []
        for k in range(N):
            rows.append((x[k + 1] - F(x[k], u[k], t[k]), True))
            rows.append((along(x[k], 0, t[k]), False) if k else (x[0] - start, True))
        rows += [(along(x[N], 0, t[N]), False), (at_end(x[N], 0, t[N]), False)]
        equality = [equal for row, equal in rows for _ in range(row.numel())]
        self._lowest = np.where(equality, 0, -np.inf)
        program = {
            "x": unknowns,
            "p": ca.vertcat(start, t0),
            "f": sum(L(x[k], u[k], t[k]) for k in range(N)) + phi(x[N], 0, t[N]),
            "g": ca.vertcat(*(row for row, _ in rows)),
        }
        quiet = {"print_time": False, "show_eval_warnings": False, "error_on_fail": False}
        options: Any = {
            "ipopt": {"ipopt": {"tol": tolerance, "print_level": 0, "sb": "yes", "bound_relax_factor": 0}},
            "fatrop": {"fatrop": {"tol": tolerance, "print_level": 0}, "structure_detection": "auto"},
        }[solver]
        self._solve = ca.nlpsol("nlp", solver, program, {**quiet, **options, "equality": equality})

    def __call__(self, x0: ArrayLike, guess: ArrayLike | None = None, t0: float = 0.0) -> ConstrainedSolution:
        """Solve from the rollout of `guess`. Raises `InfeasibleError` if it ends with a constraint unmet."""
        problem, n = self._problem, self._problem.step.nx
        start, u = (
            vector(x0, n, "The initial state x0"),
            np.clip(problem.inputs(guess), problem.lower, problem.upper),
        )
        try:
            x = march(problem.step, start, u, t0)
        except NonFiniteError as error:
            raise DivergedError(
                "The first guess gives a motion that is not finite. Give one that is."
            ) from error

        def packed(states: Any, inputs: Any) -> Array:
            return np.append(np.hstack([(0 * x + states)[:-1], 0 * u + inputs]), (0 * x + states)[-1])

        result = self._solve(
            x0=packed(x, u),
            p=np.append(start, t0),
            lbx=packed(-np.inf, problem.lower),
            ubx=packed(np.inf, problem.upper),
            lbg=self._lowest,
            ubg=0,
        )
        z, g, stats = result["x"].full().ravel(), result["g"].full().ravel(), self._solve.stats()
        violation = float(np.max([g, self._lowest - g], initial=0))
        if not violation < 1e-5:
            raise InfeasibleError(
                f"No motion from x0={start} was found that meets the constraints; the last try misses by "
                f"{violation:.3g} ({stats['return_status']}). Lengthen the horizon, loosen them, or try another guess."
            )
        stages = z[:-n].reshape(problem.steps, -1)
        states, status = np.vstack([stages[:, :n], z[-n:]]), str(stats["return_status"])
        return ConstrainedSolution(
            bool(stats["success"]), status, float(result["f"]), violation, states, stages[:, n:]
        )


def _function(output: Output | None, n: int, m: int) -> Callable[..., Any]:
    """`output` as a CasADi function of (x, u, t); of size zero for None."""
    x, u, t = ca.SX.sym("x", n), ca.SX.sym("u", m), ca.SX.sym("t")
    values = []
    if output is not None:
        g = output if isinstance(output, Differentiable) else Differentiable(output, n, m)
        values = g.replay(symbols(x), symbols(u), symbols(t)[0], g.params.values())
    return ca.Function("g", [x, u, t], [ca.vertcat(ca.SX(0, 1), *map(expression, values))], {"cse": True})
