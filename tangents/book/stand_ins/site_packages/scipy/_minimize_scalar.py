"""A local minimum of a function of one number, by Brent's mixture of parabolas and golden sections."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._common import OptimizeResult, as_arguments, needs_notebook

GOLDEN_RATIO = (1 + 5**0.5) / 2
GOLDEN_SECTION = 2 - GOLDEN_RATIO
Function = Callable[[Any], Any]


def minimize_scalar(
    fun: Callable[..., Any],
    bracket: Any = None,
    bounds: Any = None,
    args: Any = (),
    method: Any = None,
    tol: float | None = None,
    options: dict[str, Any] | None = None,
) -> OptimizeResult:
    """A local minimum within `bounds`, or downhill from `bracket`."""
    method = str(method or ("brent" if bounds is None else "bounded")).lower()
    if method not in ("brent", "bounded"):
        raise needs_notebook(f"minimize_scalar(method={method!r})", "Here it is 'brent' or 'bounded'.")
    if (method == "bounded") != (bounds is not None):
        raise ValueError("The method 'bounded' needs `bounds`, and no other method takes them.")
    options, accuracy, calls = options or {}, "xatol" if method == "bounded" else "xtol", 0
    if unknown := options.keys() - {accuracy, "maxiter", "disp"}:
        raise ValueError(f"The method {method!r} has no option {min(unknown)!r}. Try {accuracy} or maxiter.")
    tol, maxiter = options.get(accuracy, tol), options.get("maxiter", 500)

    def f(x: Any) -> Any:
        nonlocal calls
        calls += 1
        return np.asarray(fun(np.float64(x), *as_arguments(args)), dtype=float).reshape(())[()]

    if method == "bounded":
        low, high = bounds
        if not -np.inf < low <= high < np.inf:
            raise ValueError(f"The bounds must be finite, with the lower first, not {bounds}.")
        x = low + GOLDEN_SECTION * (high - low)
        relative, absolute = 1.48e-8, (1e-5 if tol is None else tol) / 3
    else:
        low, x, high = _bracket(f, (0.0, 1.0) if bracket is None else bracket)
        relative, absolute = 1.48e-8 if tol is None else tol, 1e-11
    x, value, steps = _search(f, min(low, high), x, max(low, high), relative, absolute, maxiter)
    if np.isnan(value):
        raise ValueError(f"The function value at x={x} is NaN. Give bounds within which it is defined.")
    success = steps < maxiter
    message = "Solution found." if success else "Maximum number of iterations reached."
    return OptimizeResult(
        message=message, success=success, status=int(not success), fun=value, x=x, nit=steps, nfev=calls
    )


def _bracket(f: Function, points: Any) -> tuple[Any, Any, Any]:
    """Three points in order, of which the middle one is lowest. Given two, it walks downhill in growing steps."""
    if len(points) == 3:
        a, b, c = points
        if not (min(a, c) < b < max(a, c) and f(b) < min(f(a), f(c))):
            raise ValueError("The bracket's middle point must lie between the others, and be the lowest.")
        return a, b, c
    a, b = map(float, points)
    fa, fb = f(a), f(b)
    if fa < fb:
        a, b, fa, fb = b, a, fb, fa
    c = b + GOLDEN_RATIO * (b - a)
    fc = f(c)
    while fc < fb and abs(c) < 1e50:
        p, q = (b - a) * (fb - fc), (b - c) * (fb - fa)
        vertex = b - ((b - c) * q - (b - a) * p) / (2 * (q - p) if abs(q - p) > 1e-21 else 2e-21)
        reach = (vertex - b) / (c - b)
        if 0 < reach < 1:
            if (lowest := f(vertex)) < fc:
                return b, vertex, c
            if lowest > fb:
                return a, b, vertex
        d = b + min(reach, 110) * (c - b) if reach > 1 else c + GOLDEN_RATIO * (c - b)
        fd = f(d)
        if 1 < reach < 110 and fd < fc:
            b, c, fb, fc = c, d, fc, fd
            d = c + GOLDEN_RATIO * (c - b)
            fd = f(d)
        a, b, c, fa, fb, fc = b, c, d, fb, fc, fd
    if not (np.isfinite(fb) and (fb < fc or fb == fc < fa)):
        raise RuntimeError("minimize_scalar found no minimum downhill. Check the sign, or give bounds.")
    return a, b, c


def _search(
    f: Function, low: Any, x: Any, high: Any, relative: float, absolute: float, maxiter: int
) -> tuple[Any, Any, int]:
    """x is the best point so far, w the second best and v the third."""
    x = w = v = np.float64(x)
    fx = fw = fv = f(x)
    step = earlier_step = 0.0
    for count in range(maxiter):
        middle, tolerance = (low + high) / 2, relative * abs(x) + absolute
        if abs(x - middle) <= 2 * tolerance - (high - low) / 2:
            return x, fx, count
        # The parabola through the three points has its vertex at x + p / q.
        with np.errstate(all="ignore"):
            r, s = (x - w) * (fx - fv), (x - v) * (fx - fw)
            p, q = ((x - w) * r - (x - v) * s) * np.sign(s - r), 2 * abs(s - r)
            shrinking = abs(earlier_step) > tolerance and abs(p) < abs(q * earlier_step / 2)
        if shrinking and low < x + p / q < high:
            earlier_step, step = step, p / q
            if min(x + step - low, high - x - step) < 2 * tolerance:
                step = np.copysign(tolerance, middle - x)
        else:
            earlier_step = (low if x >= middle else high) - x
            step = GOLDEN_SECTION * earlier_step
        u = x + np.copysign(max(abs(step), tolerance), step)
        if (fu := f(u)) <= fx:
            low, high = (x, high) if u >= x else (low, x)
            v, w, x, fv, fw, fx = w, x, u, fw, fx, fu
        else:
            low, high = (u, high) if u < x else (low, u)
            if fu <= fw or w == x:
                v, w, fv, fw = w, u, fw, fu
            elif fu <= fv or v in (x, w):
                v, fv = u, fu
    return x, fx, maxiter
