"""iLQR beside IPOPT and fatrop on the arm, a warm MPC step, and growth with the horizon."""

import multiprocessing
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil

from lib.control import MPC, ConstrainedSolver, Problem, optimise, quadratic_cost, terminal_lqr
from lib.dynamics import explicit_step
from lib.systems import arm

H, STATE_WEIGHT, INPUT_WEIGHT = 0.02, np.array([1, 1, 0.1, 0.1]), 0.01
OPTIMUM, TOLERANCE, ROUNDS = 6.22557131, 1e-7, 21


def lift() -> Problem:
    running = quadratic_cost(arm.UPRIGHT, H * STATE_WEIGHT, H * INPUT_WEIGHT)
    return Problem(
        explicit_step(arm.model, H), 100, running, quadratic_cost(arm.UPRIGHT, [1000, 1000, 100, 100])
    )


def measure(_out: Path) -> dict[str, float]:
    return _solvers() | _mpc() | _growth()


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return 1e3 * (time.perf_counter() - start), result


def _solvers() -> dict[str, float]:
    def prepared(name: str) -> Callable[[], Any]:
        if name in ("ipopt", "fatrop"):
            solve: Callable[[], Any] = partial(
                ConstrainedSolver(lift(), solver=name, tolerance=TOLERANCE), arm.HANGING
            )
        else:
            solve = partial(
                optimise, lift(), arm.HANGING, method="ddp" if name == "ddp" else "ilqr", tolerance=TOLERANCE
            )
        if abs(solve().cost - OPTIMUM) > 5e-9:
            sys.exit(f"{name} does not reach {OPTIMUM}, so its time is not comparable.")
        return solve

    set_up = {name: _timed(partial(prepared, name)) for name in ("ilqr", "ddp", "ipopt", "fatrop")}
    rounds = [{name: _timed(solve)[0] for name, (_, solve) in set_up.items()} for _ in range(ROUNDS)]
    ms = {name: median(times[name] for times in rounds) for name in set_up}
    return {
        **{f"{name}_ms": value for name, value in ms.items()},
        **{f"{name}_setup_ms": first - ms[name] for name, (first, _) in set_up.items()},
        "ilqr_vs_best_nlp": ms["ilqr"] / min(ms["ipopt"], ms["fatrop"]),
    }


def _mpc() -> dict[str, float]:
    """Balancing a heavier arm than the model's, with limited torques and a shove every second."""
    base, rng = lift(), np.random.default_rng(0)
    P, K = terminal_lqr(base.step, arm.UPRIGHT, H * STATE_WEIGHT, H * INPUT_WEIGHT)
    problem = Problem(base.step, 30, base.running, quadratic_cost(arm.UPRIGHT, P), lower=-20, upper=20)
    mpc = MPC(problem, iterations=3, terminal_control=lambda x: -K @ (x - arm.UPRIGHT))
    plant, x, times = base.step.with_params(tip_mass=1.1), np.add(arm.UPRIGHT, [0.4, -0.3, 0, 0]), []
    mpc.start(x)
    for k in range(1, 2001):
        ms, decision = _timed(partial(mpc, x))
        times.append(ms)
        x = plant(x, decision.u) + (k % 50 == 0) * np.append([0, 0], rng.uniform(-1, 1, 2))
        if np.abs(x - arm.UPRIGHT)[:2].max() > 1.5:
            sys.exit("The arm fell, so this is not a measurement of a working controller.")
    return {
        "mpc_step_median_ms": median(times),
        "mpc_step_p99_ms": np.percentile(times, 99),
        "mpc_step_worst_ms": max(times),
    }


def _one_iteration(problem: Problem) -> None:
    # Near the hanging rest a full step is accepted, so every horizon makes the same passes.
    result = optimise(problem, np.add(arm.HANGING, 0.01), iterations=1, tolerance=1e-300, warn=False)
    assert result.history[-1].alpha == 1


def _settling(steps: int) -> Problem:
    return Problem(
        explicit_step(arm.model, H), steps, quadratic_cost(arm.HANGING, H * STATE_WEIGHT, H * INPUT_WEIGHT)
    )


def _bytes(steps: int) -> float:
    """What stays resident, which includes CasADi's loops, plus the peak of NumPy's temporary arrays."""
    problem = _settling(steps)
    _one_iteration(problem.with_horizon(2))
    before = psutil.Process().memory_info().rss
    _one_iteration(problem)
    resident = psutil.Process().memory_info().rss - before
    tracemalloc.start()
    _one_iteration(problem)
    return float(resident + tracemalloc.get_traced_memory()[1])


def _growth() -> dict[str, float]:
    problems = [_settling(steps) for steps in (1000, 10_000)]
    short, long = np.median(
        [[_timed(partial(_one_iteration, p))[0] for p in problems] for _ in range(ROUNDS)], axis=0
    )
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        small, large = fresh.map(_bytes, (10_000, 100_000), chunksize=1)
    return {"horizon_x10_time": long / short, "horizon_x10_memory": large / small}
