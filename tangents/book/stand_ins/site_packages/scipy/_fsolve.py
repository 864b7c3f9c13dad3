"""A root of n equations, by Powell's hybrid method. It follows MINPACK's rules, so as to find the root SciPy does."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import norm

from ._common import EPS, as_arguments, needs_notebook

Function = Callable[[np.ndarray], np.ndarray]
MESSAGES = {
    1: "The solution converged.",
    2: "The number of calls to function has reached maxfev.",
    3: "xtol is too small: no further improvement in the approximate solution is possible.",
    4: "The iteration is not making good progress, as measured by the last five Jacobian evaluations.",
    5: "The iteration is not making good progress, as measured by the last ten iterations.",
}


def fsolve(
    func: Callable[..., Any],
    x0: Any,
    args: Any = (),
    fprime: Callable[..., Any] | None = None,
    full_output: bool = False,
    col_deriv: bool = False,
    xtol: float = 1.49012e-08,
    maxfev: int = 0,
    band: Any = None,
    epsfcn: float | None = None,
    factor: float = 100,
    diag: Any = None,
) -> Any:
    """An x near x0 with func(x) = 0. Where SciPy warns and returns a point that is no root, this raises."""
    if band is not None or diag is not None:
        raise needs_notebook("fsolve with band or diag", "Here, leave them out.")
    start, calls = np.array(x0, dtype=float).ravel(), 0

    def f(x: np.ndarray) -> np.ndarray:
        nonlocal calls
        calls += 1
        value = np.array(func(x.copy(), *as_arguments(args)), dtype=float).ravel()
        if value.size != x.size:
            raise TypeError(f"fsolve has {x.size} unknowns, and func returned {value.size} values.")
        return value

    def jacobian(x: np.ndarray, value: np.ndarray) -> np.ndarray:
        if fprime is not None:
            J = np.array(fprime(x.copy(), *as_arguments(args)), dtype=float).reshape(x.size, x.size)
            return J.T if col_deriv else J
        steps = np.sqrt(max(epsfcn or 0, EPS)) * np.where(x == 0, 1, np.abs(x))
        return np.column_stack([f(x + step) - value for step in np.diag(steps)]) / steps

    allowed = maxfev or (100 if fprime else 200) * (start.size + 1)
    x, value, J, status = _search(f, jacobian, start, xtol, factor, lambda: calls >= allowed)
    if full_output:
        orthogonal, triangle = np.linalg.qr(J)
        info = {"nfev": calls, "fvec": value, "fjac": orthogonal.T, "qtf": orthogonal.T @ value}
        return x, info | {"r": triangle[np.triu_indices(x.size)]}, status, MESSAGES[status]
    # The search can also stall at a root, above all at zero, where no relative tolerance can be met.
    near = 1e-8 * (max(norm(x), norm(start)) or 1)
    if status != 1 and not norm(_newton(jacobian(x, value), value)) <= near:
        raise RuntimeError(
            f"fsolve found no root: it stopped at {x}, where func is {value}. {MESSAGES[status]} "
            "Check the equations, or try another x0."
        )
    return x


def _search(
    f: Function,
    jacobian: Callable[[np.ndarray, np.ndarray], np.ndarray],
    x: np.ndarray,
    xtol: float,
    factor: float,
    exhausted: Callable[[], bool],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The last point, f and its Jacobian there, and a key of MESSAGES."""
    value, moved = f(x), False
    successes = failures = slow_steps = slow_jacobians = 0
    while True:
        J = jacobian(x, value)
        columns = norm(J, axis=0)
        if not moved:
            scale = np.where(columns == 0, 1, columns)
            radius = factor * float(norm(scale * x) or 1)
        scale = np.maximum(scale, columns)
        slow_jacobians += 1
        while True:
            step = _dogleg(J / scale, value, radius) / scale
            length = float(norm(scale * step))
            if not moved:
                radius = min(radius, length)
            reached, predicted = f(x + step), value + J @ step
            gain, promised = _reduction(value, reached), _reduction(value, predicted)
            ratio = gain / promised if promised > 0 else 0
            if ratio < 0.1:
                successes, failures, radius = 0, failures + 1, radius / 2
            else:
                successes, failures = successes + 1, 0
                if abs(ratio - 1) <= 0.1:
                    radius = 2 * length
                elif ratio >= 0.5 or successes > 1:
                    radius = max(radius, 2 * length)
            if ratio >= 1e-4:
                x, value, moved = x + step, reached, True
            slow_steps = 0 if gain >= 0.001 else slow_steps + 1
            slow_jacobians = 0 if gain >= 0.1 else slow_jacobians
            size = norm(scale * x)
            for status, stop in (
                (1, radius <= xtol * size or not value.any()),
                (5, slow_steps == 10),
                (4, slow_jacobians == 5),
                (3, 0.1 * max(0.1 * radius, length) <= EPS * size),
                (2, exhausted()),
            ):
                if stop:
                    return x, value, J, status
            if failures == 2:
                break
            if length and np.isfinite(reached).all():  # Broyden's update
                J = J + np.outer((reached - predicted) / length, scale**2 * step / length)


def _reduction(before: np.ndarray, after: np.ndarray) -> float:
    return float(1 - (norm(after) / norm(before)) ** 2) if norm(after) < norm(before) else -1.0


def _newton(J: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Newton's step. Where J is singular, it is very long."""
    orthogonal, triangle = np.linalg.qr(J)
    for i in np.flatnonzero(np.diag(triangle) == 0):
        triangle[i, i] = EPS * (np.abs(triangle[:, i]).max() or 1)
    return -np.linalg.solve(triangle, orthogonal.T @ value)


def _dogleg(J: np.ndarray, value: np.ndarray, radius: float) -> np.ndarray:
    """Go downhill to the linear model's lowest point, then towards Newton's step, and stop at the radius."""
    newton, downhill = _newton(J, value), -J.T @ value
    if norm(newton) <= radius:
        return newton
    if not norm(downhill):
        return radius / norm(newton) * newton
    direction = downhill / norm(downhill)
    distance = norm(downhill) / norm(J @ direction) ** 2
    if distance >= radius:
        return radius * direction
    corner = distance * direction
    onward = (newton - corner) / norm(newton - corner)
    along = corner @ onward
    return corner + (np.sqrt(along**2 + radius**2 - distance**2) - along) * onward
