"""A root between two points, by Brent's method."""

from collections.abc import Callable
from math import copysign, isnan
from typing import Any

from ._common import EPS, OptimizeResult, as_arguments


def brentq(
    f: Callable[..., Any],
    a: float,
    b: float,
    args: Any = (),
    xtol: float = 2e-12,
    rtol: float = 4 * EPS,
    maxiter: int = 100,
    full_output: bool = False,
    disp: bool = True,
) -> Any:
    """A point between a and b at which f changes sign."""
    if xtol <= 0 or rtol < 4 * EPS:
        raise ValueError(
            f"The tolerances are too small: xtol must be positive, and rtol at least {4 * EPS:g}."
        )
    calls = 0

    def value(x: float) -> float:
        nonlocal calls
        calls += 1
        if isnan(y := float(f(x, *as_arguments(args)))):
            raise ValueError(f"The function value at x={x} is NaN; solver cannot continue.")
        return y

    root, converged = _search(value, float(a), float(b), float(xtol), float(rtol), maxiter)
    if disp and not converged:
        raise RuntimeError(f"Failed to converge after {maxiter} iterations.")
    if not full_output:
        return root
    return root, OptimizeResult(
        converged=converged,
        flag="converged" if converged else "convergence error",
        function_calls=calls,
        iterations=calls - 1 if converged else maxiter,
        root=root,
        method="brentq",
    )


def _search(
    f: Callable[[float], float], last: float, x: float, xtol: float, rtol: float, maxiter: int
) -> tuple[float, bool]:
    """x is the best point so far, `last` the one before it, and `far` the other end of the bracket."""
    f_last, f_x = f(last), f(x)
    if f_last == 0 or f_x == 0:
        return (last if f_last == 0 else x), True
    if (f_last < 0) == (f_x < 0):
        raise ValueError("f(a) and f(b) must have different signs")
    for _ in range(maxiter):
        if (f_last < 0) != (f_x < 0):
            far, f_far = last, f_last
            step = earlier_step = x - last
        if abs(f_far) < abs(f_x):
            last, x, far, f_last, f_x, f_far = x, far, x, f_x, f_far, f_x
        tolerance, halfway = (xtol + rtol * abs(x)) / 2, (far - x) / 2
        if f_x == 0 or abs(halfway) < tolerance:
            return x, True
        trial = float("inf")
        if abs(earlier_step) > tolerance and abs(f_x) < abs(f_last):
            slope, far_slope = (f_last - f_x) / (last - x), (f_far - f_x) / (far - x)
            if last == far:  # The secant
                trial = -f_x * (x - last) / (f_x - f_last)
            elif denominator := far_slope * slope * (f_far - f_last):  # Inverse quadratic interpolation
                trial = -f_x * (f_far * far_slope - f_last * slope) / denominator
        if 2 * abs(trial) < min(abs(earlier_step), 3 * abs(halfway) - tolerance):
            earlier_step, step = step, trial
        else:
            earlier_step = step = halfway
        last, f_last = x, f_x
        x += step if abs(step) > tolerance else copysign(tolerance, halfway)
        f_x = f(x)
    return x, False
